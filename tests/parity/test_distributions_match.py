"""Distributions beside PyTorch's: the same answers, and after the same seed the same draws."""

import numpy as np
import pytest
import torch
from distribution_cases import ROWS, answers

import rushlight as rl

# PyTorch draws the first from another law than its density's, and draws regular Wishart matrices a second time.
OWN_DRAWS = {"LKJCholesky", "Wishart"}


def assert_close(ours, theirs, name=""):
    assert (str(ours.dtype), ours.shape) == (str(theirs.dtype), theirs.shape), name
    np.testing.assert_allclose(ours.tolist(), theirs.tolist(), rtol=2e-4, atol=5e-5, err_msg=name)


@pytest.mark.parametrize("row", ROWS, ids=repr)
def test_answers(row):
    ours, theirs = (row.make(lib, row.tensors(lib, "float32")) for lib in (rl, torch))
    torch.manual_seed(0)
    values = theirs.sample((4,))
    found, expected = answers(ours, rl.tensor(values.numpy())), answers(theirs, values)
    assert found.keys() >= expected.keys()
    if row.name == "Kumaraswamy":
        del expected["mode"]  # PyTorch's is always NaN.
    for name in expected:
        assert_close(found[name], expected[name], name)


@pytest.mark.parametrize("shape", [(), (3, 7)])
@pytest.mark.parametrize("row", [row for row in ROWS if row.name not in OWN_DRAWS], ids=repr)
def test_seeded_draws(row, shape):
    draws = []
    for lib in (rl, torch):
        lib.manual_seed(5)
        distribution = row.make(lib, row.tensors(lib, "float32"))
        draws.append(
            [distribution.sample(shape), distribution.has_rsample and distribution.rsample(shape), lib.rand(2)]
        )
    for ours, theirs in zip(*draws):
        if theirs is not False:
            assert_close(ours, theirs)

"""The op table gives the same values and gradients under a dispatch mode, and on a wrapper subclass."""

import contextlib
import re

import pytest
from op_cases import families
from wrappers import Box, Log, unboxed

import rushlight as rl
from rushlight.testing import assert_close


def outcome(case, wrap, differentiate):
    tensors = [wrap(rl.from_numpy(array)) for array in case.arrays(case.dtypes[0])]
    leaves = [each for each, spec in zip(tensors, case.specs) if spec.varies and each._kind.differentiable]
    for leaf in leaves if differentiate else ():
        leaf.requires_grad_()
    rl.manual_seed(0)
    results = case.run(rl, tensors)
    tracked = [each.abs().sum() for each in results if rl.is_tensor(each) and each.requires_grad]
    grads = rl.autograd.grad(tracked, leaves, allow_unused=True) if tracked and differentiate and leaves else ()
    return [unboxed(each) for each in (*results, *grads)]


# These read their operands' elements, or write through a view with a gradient. A wrapper refuses both.
REFUSED = {"istft", "put", "diagonal_scatter", "select_scatter", "slice_scatter"}


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("family", families())
@pytest.mark.parametrize("wrap", [rl.as_tensor, Box], ids=["mode", "wrapper"])
def test_dispatch_changes_no_result(family, wrap):
    for place, case in enumerate(families()[family]):
        for differentiate in ["grad" not in case.skipped] + [False] * (place % 4 == 0):
            expected = outcome(case, rl.as_tensor, differentiate)
            try:
                with contextlib.nullcontext() if wrap is Box else Log():
                    found = outcome(case, wrap, differentiate)
            except (RuntimeError, NotImplementedError) as error:
                assert wrap is Box and (callable(case.op) or case.op in REFUSED), case
                assert re.search("not strided|needs a strided|elements directly", str(error)), case
            else:
                assert_close(found, expected, rtol=1e-3, atol=1e-4, equal_nan=True, msg=str(case))

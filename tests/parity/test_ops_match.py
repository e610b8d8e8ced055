"""The recorded values of the op table are what PyTorch gives. `ops/test_recorded_values.py` holds rushlight to them."""

import math

import numpy as np
import pytest
import torch
from op_cases import all_cases, families
from op_outcomes import MOST_KEPT, assert_same_outcome, outcome, variants
from op_records import FOLDER, HOW_TO_RECORD, assert_same_record, key_of, load, record_of, recorded

import rushlight as rl

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

ROWS = [pytest.param(name, case, id=f"{name}/{case}") for name, cases in families().items() for case in cases]


@pytest.mark.parametrize("family, case", ROWS)
def test_the_record_is_current(family, case):
    assert_same_record(case, recorded(family, case), record_of(torch, case))


def is_large(case):
    return any(math.prod(spec.shape) > MOST_KEPT for spec in case.specs)


@pytest.mark.parametrize("case", [row for row in all_cases() if is_large(*row.values)])
def test_rows_that_are_recorded_in_part_match_in_full(case):
    for dtype, layout in variants(case):
        assert_same_outcome(case, dtype, *(outcome(lib, case, dtype, layout, most=math.inf) for lib in (rl, torch)))


def test_every_record_has_a_row():
    keys = {name: set(map(key_of, cases)) for name, cases in families().items()}
    assert {path.stem: set(load(path.stem)) for path in FOLDER.glob("*.npz")} == keys, HOW_TO_RECORD


@pytest.mark.parametrize("shape, strides", [((5, 6, 2), (1, 1, 7)), ((5, 5, 2), (5, 5, 5)), ((6, 3), (1, 1))])
def test_overlapping_windows_are_updated_in_the_same_order(shape, strides):
    rng = np.random.default_rng(0)
    memory, other = rng.normal(size=60), rng.normal(size=shape)
    ours, theirs = (lib.tensor(memory).as_strided(shape, strides).atan2_(lib.tensor(other)) for lib in (rl, torch))
    np.testing.assert_allclose(ours.numpy(), theirs.numpy(), rtol=1e-12, atol=1e-12, strict=True)

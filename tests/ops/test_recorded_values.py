"""Every row of the op table against the values that PyTorch gave for it. See `op_records`."""

import copy
import importlib
import pkgutil

import pytest
from op_cases import Case, T, families
from op_outcomes import assert_same_outcome, outcome, variants
from op_records import key_of, load, recorded

import rushlight as rl
from rushlight._dispatch import Fused
from rushlight._dispatch.levels import Level
from rushlight._dispatch.registry import PRIMITIVES

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

ROWS = [pytest.param(name, case, id=f"{name}/{case}") for name, cases in families().items() for case in cases]


@pytest.mark.parametrize("family, case", ROWS)
def test_results_and_gradients(family, case):
    record = recorded(family, case)
    for dtype, layout in variants(case):
        print(dtype, layout)
        assert_same_outcome(case, dtype, outcome(rl, case, dtype, layout), record["outcomes"][f"{dtype} {layout}"])


def has_in_place_form(family, case):
    return load(family).get(key_of(case), {}).get("in_place") is not None


@pytest.mark.parametrize("family, case", [row for row in ROWS if has_in_place_form(*row.values)])
def test_in_place_form(family, case):
    record, dtype = recorded(family, case), case.dtypes[0]
    if record["in_place"] == "refused":
        with pytest.raises(RuntimeError):
            outcome(rl, case, dtype, in_place=True)
        return
    results, grads = outcome(rl, case, dtype, in_place=True)
    (expected,), expected_grads = copy.deepcopy(record["outcomes"][f"{dtype} contiguous"])
    # A comparison in place keeps its input's dtype, and so can have a gradient where the plain form has none.
    expected.elements = expected.elements.astype(case.arrays(dtype)[0].dtype)
    expected.strides = results[0].strides
    assert_same_outcome(case, dtype, (results, grads if expected_grads else []), ([expected], expected_grads))


def test_a_changed_row_has_no_record():
    with pytest.raises(AssertionError, match="make record"):
        recorded("elementwise", Case("exp", T(3, low=-1.234)))


class Watching(Level):
    is_transform = False

    def __init__(self):
        self.seen = set()

    def process(self, primitive, args):
        self.seen.add(primitive)
        return primitive(*args)


def test_the_table_runs_every_fused_kernel():
    """Gradient kernels are `Fused` primitives of their own, so this covers both directions."""
    for module in pkgutil.walk_packages(importlib.import_module("rushlight._ops").__path__, "rushlight._ops."):
        importlib.import_module(module.name)
    fused = {each for each in PRIMITIVES.values() if isinstance(each, Fused)}
    with Watching() as level:
        for row in ROWS:
            if "float32" in (case := row.values[1]).dtypes:
                outcome(rl, case, "float32")
    assert len(fused) > 30
    # Only a GPU has this one, and `tests/backends/cuda` runs it.
    assert sorted(each.name for each in fused - level.seen) == ["attention_backward_from_result"]

"""Every row of the op table against PyTorch. See `op_cases`."""

import numpy as np
import pytest
import torch
from op_cases import all_cases

import rushlight as rl

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

TOLERANCES = {"float16": 4e-3, "float32": 2e-5, "complex64": 2e-5}
LAYOUTS = {
    "contiguous": lambda lib, array: lib.tensor(array),
    "transposed": lambda lib, array: lib.tensor(array.T.copy()).permute(tuple(range(array.ndim))[::-1]),
    "stepped": lambda lib, array: lib.tensor(np.stack([array, array], -1))[..., 1],
}


def outcome(lib, case, dtype, layout, op=None):
    tensors = [LAYOUTS[layout](lib, array) for array in case.arrays(dtype)]
    has_gradient = "grad" not in case.skipped and dtype.startswith(("float32", "float64", "complex"))
    leaves = [each.requires_grad_() for spec, each in zip(case.specs, tensors) if spec.varies and has_gradient]
    if op is not None:
        tensors[0] = tensors[0].clone()
    results = case.run(lib, tensors, op)
    tracked = [each for each in results if getattr(each, "requires_grad", False)]
    if not tracked:
        return results, []
    rng = np.random.default_rng(1)
    seeds = [rng.normal(size=x.shape) + (1j * rng.normal(size=x.shape) if x.is_complex() else 0) for x in tracked]
    seeds = [lib.tensor(np.array(seed)).to(each.dtype) for seed, each in zip(seeds, tracked)]
    return results, lib.autograd.grad(tracked, leaves, seeds, materialize_grads=True)


def assert_same(ours, theirs, tolerance, strides=False):
    assert len(ours) == len(theirs)
    for mine, wanted in zip(ours, theirs):
        if not torch.is_tensor(wanted):
            assert mine == wanted
            continue
        assert (mine.shape, str(mine.dtype)) == (wanted.shape, str(wanted.dtype))
        np.testing.assert_allclose(mine.numpy(force=True), wanted.numpy(force=True), rtol=tolerance, atol=tolerance)
        if strides and wanted.numel():
            stepped = [dim for dim, size in enumerate(wanted.shape) if size > 1]
            assert [mine.stride(dim) for dim in stepped] == [wanted.stride(dim) for dim in stepped]


def tolerance_for(case, dtype, results):
    dtypes = [dtype, *(str(getattr(each, "dtype", "")).removeprefix("torch.") for each in results)]
    return max(TOLERANCES.get(each, 1e-9) for each in dtypes) * case.tolerance


@pytest.mark.parametrize("case", all_cases())
def test_results_and_gradients(case):
    for dtype in case.dtypes:
        for layout in LAYOUTS if dtype == case.dtypes[0] else ["contiguous"]:
            print(dtype, layout)
            ours, theirs = (outcome(lib, case, dtype, layout) for lib in (rl, torch))
            tolerance = tolerance_for(case, dtype, theirs[0])
            assert_same(ours[0], theirs[0], tolerance, "strides" not in case.skipped)
            assert_same(ours[1], theirs[1], tolerance * 5)


def has_in_place_form(case):
    return isinstance(case.op, str) and case.specs[:1] == [*case.args[:1]] and hasattr(torch.Tensor, f"{case.op}_")


@pytest.mark.parametrize("case", [row for row in all_cases("inplace") if has_in_place_form(row.values[0])])
def test_in_place_form(case):
    op, dtype = f"Tensor.{case.op}_", case.dtypes[0]
    expected = outcome(torch, case, dtype, "contiguous")
    try:
        with torch.no_grad():
            case.run(torch, [torch.tensor(array) for array in case.arrays(dtype)], op)
    except RuntimeError:
        with pytest.raises(RuntimeError):
            outcome(rl, case, dtype, "contiguous", op)
        return
    results, grads = outcome(rl, case, dtype, "contiguous", op)
    tolerance = tolerance_for(case, dtype, expected[0])
    assert_same(results, [each.to(getattr(torch, str(results[0].dtype)[6:])) for each in expected[0]], tolerance)
    if expected[1]:
        assert_same(grads, expected[1], tolerance * 5)


@pytest.mark.parametrize("shape, strides", [((5, 6, 2), (1, 1, 7)), ((5, 5, 2), (5, 5, 5)), ((6, 3), (1, 1))])
def test_overlapping_windows_are_updated_in_the_same_order(shape, strides):
    rng = np.random.default_rng(0)
    memory, other = rng.normal(size=60), rng.normal(size=shape)
    ours, theirs = (lib.tensor(memory).as_strided(shape, strides).atan2_(lib.tensor(other)) for lib in (rl, torch))
    assert_same([ours], [theirs], 1e-12)

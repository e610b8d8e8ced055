"""What a library gives for a row of the op table, as plain data, and whether two such outcomes agree."""

from dataclasses import dataclass

import numpy as np
from op_cases import uniform

TOLERANCES = {"float16": 4e-3, "float32": 2e-5, "complex64": 2e-5}
# Of a larger tensor only this many elements are kept, evenly spread from the first to the last.
MOST_KEPT = 2000
LAYOUTS = {
    "contiguous": lambda lib, array: lib.tensor(array),
    "transposed": lambda lib, array: lib.tensor(array.T.copy()).permute(tuple(range(array.ndim))[::-1]),
    "stepped": lambda lib, array: lib.tensor(np.stack([array, array], -1))[..., 1],
}


@dataclass
class Values:
    """A tensor, apart from its library. `strides` has only those that matter: of dimensions with several elements."""

    elements: np.ndarray
    shape: list[int]
    strides: list[int]


def variants(case):
    """The dtypes and layouts in which a row runs."""
    return [(case.dtypes[0], layout) for layout in LAYOUTS] + [(dtype, "contiguous") for dtype in case.dtypes[1:]]


def outcome(lib, case, dtype, layout="contiguous", in_place=False, most=MOST_KEPT):
    """The results, and the gradients of a weighted sum of them."""
    tensors = [LAYOUTS[layout](lib, array) for array in case.arrays(dtype)]
    has_gradient = "grad" not in case.skipped and dtype.startswith(("float32", "float64", "complex"))
    leaves = [each.requires_grad_() for spec, each in zip(case.specs, tensors) if spec.varies and has_gradient]
    if in_place:
        tensors[0] = tensors[0].clone()
    results = case.run(lib, tensors, f"Tensor.{case.op}_" if in_place else None)
    tracked = [each for each in results if getattr(each, "requires_grad", False)]
    bits = np.random.PCG64(1)
    weights = [_weight(lib, bits, each) for each in tracked]
    grads = lib.autograd.grad(tracked, leaves, weights, materialize_grads=True) if tracked else []
    return [_plain(lib, each, most) for each in results], [_plain(lib, each, most) for each in grads]


def _weight(lib, bits, result):
    real, imaginary = uniform(bits, -1.5, 1.5, (2, *result.shape))
    return lib.tensor(np.array(real + 1j * imaginary if result.is_complex() else real)).to(result.dtype)


def _plain(lib, value, most):
    if not lib.is_tensor(value):
        return value
    strides = [stride for stride, size in zip(value.stride(), value.shape) if size > 1]
    elements = value.numpy(force=True).ravel()
    if elements.size > most:
        elements = elements[np.arange(most) * (elements.size - 1) // (most - 1)]
    return Values(elements, [*value.shape], strides if elements.size else [])


def has_in_place_form(lib, case):
    writable = isinstance(case.op, str) and case.specs[:1] == [*case.args[:1]] and "inplace" not in case.skipped
    return writable and hasattr(lib.Tensor, f"{case.op}_")


def assert_same_outcome(case, dtype, found, expected):
    dtypes = [dtype, *(each.elements.dtype.name for each in expected[0] if isinstance(each, Values))]
    tolerance = max(TOLERANCES.get(each, 1e-9) for each in dtypes) * case.tolerance
    _assert_same(found[0], expected[0], tolerance, "strides" not in case.skipped)
    _assert_same(found[1], expected[1], 5 * tolerance, False)


def _assert_same(found, expected, tolerance, with_strides):
    np.testing.assert_equal(len(found), len(expected))
    for ours, wanted in zip(found, expected):
        if not isinstance(wanted, Values):
            np.testing.assert_equal(ours, wanted)
            continue
        np.testing.assert_equal(ours.shape, wanted.shape)
        np.testing.assert_allclose(ours.elements, wanted.elements, rtol=tolerance, atol=tolerance, strict=True)
        assert not with_strides or ours.strides == wanted.strides, f"strides {ours.strides}, not {wanted.strides}"

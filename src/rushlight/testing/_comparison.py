"""`assert_close`."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np

import rushlight as rl
from rushlight import Tensor
from rushlight._base.formats import SPARSE

# (rtol, atol). Other dtypes must match exactly.
_TOLERANCES = {
    rl.float16: (1e-3, 1e-5),
    rl.bfloat16: (1.6e-2, 1e-5),
    rl.float32: (1.3e-6, 1e-5),
    rl.float64: (1e-7, 1e-7),
}
_NUMBERS = (bool, int, float, complex, np.generic)


def _pairs(actual: Any, expected: Any, path: str) -> Iterator[tuple[Any, Any, str]]:
    if all(isinstance(each, Mapping) for each in (actual, expected)):
        if actual.keys() != expected.keys():
            raise AssertionError(f"The keys of the mappings{path} do not match: {[*actual]} != {[*expected]}.")
        for key in expected:
            yield from _pairs(actual[key], expected[key], f"{path or ' at '}[{key!r}]")
    elif all(isinstance(each, Sequence) and not isinstance(each, str) for each in (actual, expected)):
        if len(actual) != len(expected):
            raise AssertionError(f"The lengths of the sequences{path} differ: {len(actual)} != {len(expected)}.")
        for place, pair in enumerate(zip(actual, expected)):
            yield from _pairs(*pair, f"{path or ' at '}[{place}]")
    elif actual is not None or expected is not None:
        yield actual, expected, path


def _as_tensors(actual: Any, expected: Any, allow_subclasses: bool) -> tuple[Tensor, Tensor]:
    if isinstance(actual, _NUMBERS) and isinstance(expected, _NUMBERS):
        return rl.tensor(np.array(np.array(actual).item())), rl.tensor(np.array(np.array(expected).item()))
    related = isinstance(actual, type(expected)) or isinstance(expected, type(actual))
    if not isinstance(actual, Tensor | np.ndarray) or not (
        related if allow_subclasses else type(actual) is type(expected)
    ):
        raise TypeError(f"assert_close: cannot compare {type(actual).__name__} with {type(expected).__name__}.")
    return tuple(each.data if isinstance(each, Tensor) else rl.tensor(each) for each in (actual, expected))  # type: ignore[return-value]


def _difference(actual: Tensor, expected: Tensor, rtol: float, atol: float, equal_nan: bool) -> str | None:
    if actual.layout is not expected.layout:
        actual, expected = actual.to_dense(), expected.to_dense()
    elif actual.layout in SPARSE:
        actual, expected = actual.to_sparse().coalesce(), expected.to_sparse().coalesce()
        if not actual.indices().cpu().equal(expected.indices().cpu()):
            return f"The sparse tensors store different indices:\n{actual.indices()}\n{expected.indices()}"
        actual, expected = actual.values(), expected.values()
    dtype = rl.promote_types(actual.dtype, expected.dtype)
    actual, expected = actual.to("cpu", dtype), expected.to("cpu", dtype)
    close = rl.isclose(actual, expected, rtol, atol, equal_nan) if rtol or atol or equal_nan else actual == expected
    if close.all():
        return None
    wide = rl.complex128 if dtype.is_complex else rl.float64
    absolute = (actual.to(wide) - expected.to(wide)).abs()
    lines = [
        f"Tensor-likes are not {'close' if rtol or atol else 'equal'}!\n",
        f"Mismatched elements: {int((close == 0).sum())} / {close.numel()}",
    ]
    for kind, errors, allowed in (("absolute", absolute, atol), ("relative", absolute / expected.to(wide).abs(), rtol)):
        errors = rl.where(close, 0, errors)
        place = tuple(map(int, np.unravel_index(int(errors.argmax()), errors.shape)))
        lines.append(f"Greatest {kind} difference: {errors[place].item()} at index {place} (up to {allowed} allowed)")
    return "\n".join(lines)


def assert_close(
    actual: Any,
    expected: Any,
    *,
    allow_subclasses: bool = True,
    rtol: float | None = None,
    atol: float | None = None,
    equal_nan: bool = False,
    check_device: bool = True,
    check_dtype: bool = True,
    check_layout: bool = True,
    check_stride: bool = False,
    msg: str | Callable[[str], str] | None = None,
) -> None:
    """Raise `AssertionError` unless `abs(actual - expected) <= atol + rtol * abs(expected)` everywhere.

    Both may be tensors, arrays, numbers, or sequences and mappings of them. The tolerances default by dtype. `msg`
    replaces the message, or rewrites it if it is a function.
    """
    __tracebackhide__ = True
    if (rtol is None) != (atol is None):
        raise ValueError(f"assert_close: give both rtol and atol or neither, but got rtol={rtol} and atol={atol}.")
    checks = {"shape": True, "dtype": check_dtype, "device": check_device, "layout": check_layout}
    for first, second, path in _pairs(actual, expected, ""):
        ours, theirs = _as_tensors(first, second, allow_subclasses)
        attributes = [(name, getattr(ours, name), getattr(theirs, name)) for name, wanted in checks.items() if wanted]
        attributes += [("stride()", ours.stride(), theirs.stride())] if check_stride else []
        problem = next(
            (f"The values for attribute '{n}' do not match: {a} != {b}." for n, a, b in attributes if a != b), None
        )
        if problem is None and not (ours.is_meta or theirs.is_meta):
            defaults = max(_TOLERANCES.get(each.dtype.to_real(), (0.0, 0.0)) for each in (ours, theirs))
            problem = _difference(
                ours, theirs, *(defaults if rtol is None or atol is None else (rtol, atol)), equal_nan
            )
        if problem is not None:
            problem += path and f"\n\nThe failure is{path}."
            raise AssertionError(problem if msg is None else msg if isinstance(msg, str) else msg(problem))


def assert_allclose(
    actual: Any,
    expected: Any,
    rtol: float | None = None,
    atol: float | None = None,
    equal_nan: bool = True,
    msg: str = "",
) -> None:
    """The older, looser `assert_close`, which converts both sides to the dtype of `actual`."""
    actual = rl.as_tensor(actual)
    if rtol is None and atol is None:
        rtol, atol = {rl.float16: (1e-3, 1e-3), rl.float32: (1e-4, 1e-5), rl.float64: (1e-5, 1e-8)}.get(
            actual.dtype, (0, 0)
        )
    expected = rl.as_tensor(expected, actual.dtype)
    assert_close(actual, expected, rtol=rtol, atol=atol, equal_nan=equal_nan, msg=msg or None)

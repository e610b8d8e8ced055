"""Pointwise primitives. A forward becomes one fused kernel if it can be traced, and otherwise runs on CuPy's ufuncs."""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import partial
from typing import Any

import cupy
import numpy as np

from rushlight._backends.cuda import copying, faults
from rushlight._backends.cuda.descriptors import Descriptor
from rushlight._backends.cuda.elementwise import Elementwise, computed_in, strides_of_result
from rushlight._backends.cuda.expressions import Symbol, Untraceable
from rushlight._backends.cuda.forwards.table import on_host
from rushlight._backends.cuda.memory import OnGpu, empty, through_cupy
from rushlight._base.quiet import quietly
from rushlight._core.vocabulary import Vocabulary

_ROOT_HALF = math.sqrt(0.5)
_POLYNOMIALS = ["hermite_polynomial_h", "hermite_polynomial_he", "laguerre_polynomial_l", "legendre_polynomial_p"]
_POLYNOMIALS += [f"{shifted}chebyshev_polynomial_{kind}" for shifted in ("", "shifted_") for kind in "tuvw"]
# docs/cuda.md lists these.
ON_HOST = frozenset({*_POLYNOMIALS, "airy_ai"})


def _special(name: str) -> Callable[..., Any]:
    def function(xp: Any, *operands: Any) -> Any:
        if xp.library is not cupy:
            raise Untraceable
        import cupyx.scipy.special

        return getattr(cupyx.scipy.special, name)(*operands)

    return function


def _polygamma(xp: Any, input: Any, n: int) -> Any:
    return _special("zeta")(xp, n + 1.0, input.astype(np.float64)) * ((-1) ** (n + 1) * math.exp(math.lgamma(n + 1)))


def _trigamma(xp: Any, input: Any) -> Any:
    wide = input.astype(np.float64)
    mirrored = _special("zeta")(xp, 2.0, xp.where(wide < 0.5, 1 - wide, wide))
    return xp.where(wide < 0.5, (math.pi / xp.sin(math.pi * wide)) ** 2 - mirrored, mirrored)


def _digamma(xp: Any, input: Any) -> Any:
    at_poles = xp.where(input == 0, xp.copysign(math.inf, -input), math.nan)
    return xp.where((input <= 0) & (input == xp.floor(input)), at_poles, _special("digamma")(xp, input))


def _log_ndtr(xp: Any, input: Symbol) -> Any:
    scaled = input * -_ROOT_HALF
    tail = xp.log(scaled.through("erfcx") / 2) - scaled * scaled
    return xp.where(input < -1, tail, xp.log1p((-scaled).through("erfc") / -2))


def _finite(xp: Any, input: Any, nan: Any, posinf: Any, neginf: Any) -> Any:
    if input.dtype.kind == "c":
        return _finite(xp, input.real, nan, posinf, neginf) + 1j * _finite(xp, input.imag, nan, posinf, neginf)
    if input.dtype.kind != "f":
        return input
    most = float(np.finfo(input.dtype).max)
    above = xp.where(input == math.inf, most if posinf is None else posinf, input)
    below = xp.where(input == -math.inf, -most if neginf is None else neginf, above)
    return xp.where(input != input, 0.0 if nan is None else nan, below)


def _next_after(xp: Any, input: Any, other: Any, dtype: Any) -> Any:
    if xp.library is not cupy:
        raise Untraceable
    return xp.nextafter(input.astype(dtype.numpy), other.astype(dtype.numpy)).astype(input.dtype)


_ON_SYMBOLS = Vocabulary(np, lambda name, input: input.through(name))
_ON_ARRAYS: Vocabulary = Vocabulary(cupy, lambda name, input: _special(name)(_ON_ARRAYS, input))
_CUPY_NAMES = {
    **{name: name for name in ("i0", "i0e", "i1", "i1e", "zeta")},
    **{f"bessel_{name}": name for name in ("j0", "j1", "y0", "y1")},
    **{f"modified_bessel_{name}": name for name in ("i0", "i1", "k0", "k1")},
    **{f"scaled_modified_bessel_{name}": f"{name}e" for name in ("k0", "k1")},
    "igamma": "gammainc",
    "igammac": "gammaincc",
}
# In place of forwards that call the CPU's kernels, or NumPy functions that are no ufuncs.
_FORWARDS: dict[str, Callable[..., Any]] = {
    **{name: _special(theirs) for name, theirs in _CUPY_NAMES.items()},
    "angle": lambda xp, input: (
        xp.arctan2(input.imag, input.real)
        if input.dtype.kind == "c"
        else xp.where(input != input, input, (input < 0) * math.pi)
    ),
    "digamma": _digamma,
    "log_ndtr": _log_ndtr,
    "nan_to_num": _finite,
    "ndtri": lambda xp, input: input.through("normcdfinv"),
    "nextafter": _next_after,
    "polygamma": lambda xp, input, n: _polygamma(xp, input, n) if xp.library is cupy else _special("zeta")(xp),
    "round_to_decimals": lambda xp, input, decimals: xp.where(
        decimals < 0,
        xp.rint(input / 10.0 ** abs(decimals)) * 10.0 ** abs(decimals),
        xp.rint(input * 10.0 ** abs(decimals)) / 10.0 ** abs(decimals),
    ),
    "trigamma": _trigamma,
}

# For integers, with the names in their errors. CuPy's `fmod` would take them through double.
_DIVISIONS = {"floor_divide": "floor_divide", "fmod": "fmod", "remainder": "remainder", "trunc_divide": "div"}


def _divide_integers(name: str, dtype: np.dtype[Any], input: Symbol, other: Symbol, *complaint: Symbol) -> Symbol:
    other = other.astype(dtype)
    divisor = other.astype(bool).through("checked", other, other, *complaint, dtype=dtype)
    return input.astype(dtype).through(f"whole_{name}", divisor)


class Kernel:
    """`(*operands, out)` to the result, for a `Pointwise` primitive whose promoted operands are of one kind."""

    def __init__(self, primitive: Any, kind: Any, result_kind: Any) -> None:
        self.primitive, self.kind, self.dtype = primitive, kind, result_kind.numpy
        self.forward = _FORWARDS.get(primitive.name, primitive.forward)
        self.fused = Elementwise(partial(self.forward, _ON_SYMBOLS), self.dtype)
        self.traceable = not kind.dtype.is_complex and primitive.name not in ON_HOST
        self.by_zero = ""
        if (op := _DIVISIONS.get(primitive.name)) and not kind.differentiable:
            self.fused = Elementwise(partial(_divide_integers, primitive.name, kind.numpy), self.dtype, "checks.cu")
            self.by_zero = f"{op}: ZeroDivisionError: an integer was divided by zero. Mask the zeros, or use floats."

    def __call__(self, *arguments: Any) -> OnGpu:
        *operands, out = arguments
        for place, operand in enumerate(operands):
            if type(operand) is np.ndarray:
                operands[place] = copying.full((), operand.dtype, operand)
            elif type(operand) is int and place in self.primitive.promoted:
                operands[place] = self._fitted(operand)
        if self.by_zero:
            result = self.fused(*operands, *faults.complaint(RuntimeError, self.by_zero), out=out)
            faults.after_check()
            return result
        if self.traceable:
            try:
                return self.fused(*operands, out=out)
            except Untraceable:
                pass
        return self._unfused(operands, out)

    def _fitted(self, number: int) -> int | float:
        """An int that a launch can carry."""
        if self.kind.differentiable:
            return float(number)
        if not -(2**63) <= number < 2**64:
            raise OverflowError(f"{self.primitive.name}: the int {number} does not fit in 64 bits. Use a float.")
        return number - 2**64 if number >= 2**63 else number

    def _unfused(self, operands: list[Any], out: OnGpu) -> OnGpu:
        arrays = [each for each in operands if type(each) is Descriptor]
        shape, wide = np.broadcast_shapes(*[each.shape for each in arrays]), self.kind.wide.numpy
        if out is None:
            out = empty(shape, self.dtype, strides_of_result(shape, arrays))
        if not out.size:
            return out
        for place, operand in enumerate(operands):
            if place in self.primitive.promoted:
                is_array = type(operand) is Descriptor
                operands[place] = _as(operand, wide) if is_array else copying.full((), wide, operand)
            elif type(operand) is Descriptor:
                operands[place] = _as(operand, computed_in(operand.dtype))
        if self.primitive.name in ON_HOST:
            copying.assign(out, on_host(self.forward, *operands))
        else:
            copying.assign(out, quietly(through_cupy, partial(self.forward, _ON_ARRAYS), *operands))
        return out


def _as(array: OnGpu, dtype: np.dtype[Any]) -> OnGpu:
    return array if array.dtype == dtype else copying.cast(array, dtype)

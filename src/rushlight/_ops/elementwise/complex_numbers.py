"""Making complex numbers, and their angles and conjugates."""

from __future__ import annotations

from typing import Any

from rushlight._backends.cpu.special import native
from rushlight._base import dtypes
from rushlight._base.dtypes import DType
from rushlight._core.arguments import check_same_dtype, check_tensors
from rushlight._core.tensor import Tensor
from rushlight._dispatch.out_forms import IN_PLACE, write_out
from rushlight._dispatch.pointwise import Pointwise
from rushlight._dispatch.public import public
from rushlight._memory.layout import Array
from rushlight._ops.elementwise.arithmetic import conjugate, flat
from rushlight._ops.elementwise.comparison import where


def _paired(xp: Any, real: Array, imag: Array) -> Array:
    # `real + 1j * imag` would turn an infinite imaginary part into a NaN real one.
    result = xp.empty(xp.broadcast_shapes(real.shape, imag.shape), xp.result_type(real, 1j))
    result.real, result.imag = real, imag
    return result


_complex = Pointwise(
    "complex",
    forward=_paired,
    d_real=lambda grad: grad.real,
    d_imag=lambda grad: grad.imag,
    returns=DType.to_complex,
    holomorphic=False,
)


def _check_parts(op: str, first: Tensor, second: Tensor, out: Any) -> None:
    check_tensors(op, first, second)
    if first.dtype not in (dtypes.float16, dtypes.float32, dtypes.float64):
        raise RuntimeError(f"{op}: expected float16, float32 or float64, but got {first.dtype}. Use `.float()`.")
    check_same_dtype(op, first, second)
    if isinstance(out, Tensor) and out.dtype is not first.dtype.to_complex():
        raise RuntimeError(f"{op}: out must have dtype {first.dtype.to_complex()}, but has {out.dtype}.")


@public(name="complex")
def from_parts(real: Tensor, imag: Tensor, *, out: Tensor | None = None) -> Tensor:
    """Return the complex numbers with these real and imaginary parts."""
    _check_parts("complex", real, imag, out)
    return _complex(real, imag, out)


@public(autocast="float32 on cpu")
def polar(abs: Tensor, angle: Tensor, *, out: Tensor | None = None) -> Tensor:
    """Return the complex numbers with these magnitudes and angles."""
    _check_parts("polar", abs, angle, out)
    return _complex(abs * angle.cos(), abs * angle.sin(), out)


def _angle_of(xp: Any, input: Array) -> Array:
    if input.dtype.kind == "c":
        return native("atan2", input.imag, input.real)
    return xp.where(input != input, input, (input < 0) * xp.pi)


def _angle_rule(grad: Tensor, input: Tensor) -> Tensor:
    return (
        where(input == 0, 0, grad * 1j / conjugate(where(input == 0, 1, input))) if input.is_complex() else flat(grad)
    )


_angle = Pointwise(
    "angle", forward=_angle_of, d_input=_angle_rule, to_float=True, returns=DType.to_real, holomorphic=False
)


@public(method=True)
def angle(input: Tensor, *, out: Tensor | None = None) -> Tensor:
    """Return the angle of each element from the positive real axis, in radians."""
    return _angle(input, out)


@public(method=True, inplace=True)
def conj_physical(input: Tensor, *, out: Tensor | None = None) -> Tensor:
    """Return the complex conjugate, computed at once. `conj` returns a view."""
    if input.is_complex():
        return conjugate(input, out)
    return input if out is None or out is IN_PLACE else write_out("conj_physical", out, input, (input,))

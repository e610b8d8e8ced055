"""Sums, differences, products, quotients and powers, element by element."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from rushlight._base import dtypes
from rushlight._base.dtypes import COMPLEXES, NUMBERS, DType
from rushlight._core.arguments import check_either_tensor, check_tensors, fitted_number
from rushlight._core.promotion import as_number, common_dtype, dtype_of_number
from rushlight._core.tensor import Tensor
from rushlight._core.types import Number, Operand
from rushlight._dispatch.out_forms import IN_PLACE
from rushlight._dispatch.pointwise import Pointwise
from rushlight._dispatch.public import SWAPPED, WRITES_FIRST, CastRule, method, operator, public
from rushlight._ops.elementwise.comparison import where


def _refuse_bools(*operands: Any) -> None:
    if any(each.dtype is dtypes.bool_ if isinstance(each, Tensor) else type(each) is bool for each in operands):
        raise NotImplementedError("sub: subtraction with a bool is not supported. Use `~` or `^` on masks.")


_add = Pointwise(
    "add",
    forward=lambda xp, input, other: input + other,
    d_input=lambda grad: grad,
    d_other=lambda grad: grad,
    numbers=True,
)
_sub = Pointwise(
    "sub",
    check=_refuse_bools,
    dtypes=NUMBERS,
    forward=lambda xp, input, other: input - other,
    d_input=lambda grad: grad,
    d_other=lambda grad: _neg(grad),
    numbers=True,
)
_add_scaled = Pointwise(
    "add_scaled",
    forward=lambda xp, input, other, alpha: xp.fma(other, alpha, input),
    d_input=lambda grad: grad,
    d_other=lambda grad, alpha: _mul(grad, alpha),
    numbers=True,
    shown_as="add",
)
_mul = Pointwise(
    "mul",
    forward=lambda xp, input, other: input * other,
    d_input=lambda grad, other: _mul(grad, other),
    d_other=lambda grad, input: _mul(grad, input),
    numbers=True,
    scales=True,
)
_div = Pointwise(
    "div",
    forward=lambda xp, input, other: xp.divide(input, other),
    d_input=lambda grad, other: _div(grad, other),
    # Dividing twice keeps `other ** 2` from overflowing.
    d_other=lambda grad, input, other: _mul(_neg(grad), _div(_div(input, other), other)),
    to_float=True,
    numbers=True,
    scales=True,
)
_neg = Pointwise(
    "neg", dtypes=NUMBERS, forward=lambda xp, input: -input, d_input=lambda grad: _neg(grad), exact_out=True
)


def _checked_alpha(op: str, alpha: Any, input: Operand, other: Operand) -> Number:
    if (type(alpha) is float or type(alpha) is int) and isinstance(input, Tensor) and input._kind.differentiable:
        return alpha
    alpha = as_number(op, alpha.item() if isinstance(alpha, Tensor) else alpha)
    dtype = common_dtype([each if isinstance(each, Tensor) else as_number(op, each) for each in (input, other)])
    if dtype_of_number(alpha).category > max(dtype.category, dtypes.INTEGER) or (
        type(alpha) is bool and dtype is not dtypes.bool_
    ):
        raise RuntimeError(f"{op}: alpha must not be a {type(alpha).__name__}, here {alpha}, for operands of {dtype}.")
    return bool(alpha) if dtype is dtypes.bool_ else alpha


@public(method=True, inplace=True)
def add(input: Operand, other: Operand, *, alpha: Number = 1, out: Tensor | None = None) -> Tensor:
    """Return `input + alpha * other`.

    >>> rl.add(rl.tensor([1, 2]), 3, alpha=10)
    tensor([31, 32])
    """
    if type(alpha) is int and alpha == 1:
        return _add(input, other, out)
    return _add_scaled(input, other, _checked_alpha("add", alpha, input, other), out=out)


@public(method=True, inplace=True, aliases=["subtract"])
def sub(input: Operand, other: Operand, *, alpha: Number = 1, out: Tensor | None = None) -> Tensor:
    """Return `input - alpha * other`."""
    if type(alpha) is int and alpha == 1:
        return _sub(input, other, out)
    scale = _checked_alpha("sub", alpha, input, other)
    return _sub(input, other) if type(scale) is bool else _add_scaled(input, other, -scale, out=out)


@public
def rsub(input: Tensor, other: Operand, alpha: Number = 1) -> Tensor:
    """Return `other - alpha * input`."""
    check_tensors("rsub", input)
    return sub(other, input, alpha=alpha)


@public(method=True, inplace=True, aliases=["multiply"])
def mul(input: Operand, other: Operand, *, out: Tensor | None = None) -> Tensor:
    """Return `input * other`."""
    return _mul(input, other, out)


@public(method=True, inplace=True)
def true_divide(input: Operand, other: Operand, *, out: Tensor | None = None) -> Tensor:
    """Return `input / other`. Integers are divided as floats."""
    return _div(input, other, out)


@public(method=True, inplace=True, aliases=["negative"])
def neg(input: Tensor, *, out: Tensor | None = None) -> Tensor:
    """Return `-input`."""
    return _neg(input, out)


@public(method=True)
def positive(input: Tensor) -> Tensor:
    """Return `input` itself."""
    if input._kind.dtype is dtypes.bool_:
        raise RuntimeError("positive: unary `+` is not supported on a bool tensor.")
    return input


conjugate = Pointwise(
    "conj_physical",
    dtypes=COMPLEXES,
    forward=lambda xp, input: xp.conjugate(input),
    d_input=lambda grad: conjugate(grad),
    holomorphic=False,
    exact_out=True,
)


def flat(grad: Tensor) -> Tensor:
    """The rule of an op that is constant between its jumps."""
    return grad.new_zeros(()).expand_as(grad)


def _sgn_rule(grad: Tensor, input: Tensor, result: Tensor) -> Tensor:
    if not input.is_complex():
        return flat(grad)
    return where(input == 0, 0, 1j * result * (conjugate(result) * grad).imag / _abs(input))


def _direction(xp: Any, input: Any) -> Any:
    if input.dtype.kind != "c":
        return input if input.dtype == bool else xp.sign(input)
    # NumPy guesses a direction for an infinite number. PyTorch divides it by its infinite size.
    return xp.where(xp.isinf(input), complex("nan+nanj"), xp.sign(input))


_sgn = Pointwise(
    "sgn",
    forward=_direction,
    d_input=_sgn_rule,
    holomorphic=False,
    exact_out=True,
)
_abs = Pointwise(
    "abs",
    dtypes=NUMBERS,
    forward=lambda xp, input: xp.abs(input),
    d_input=lambda grad, input: _mul(grad, _sgn(input)),
    returns=DType.to_real,
    holomorphic=False,
    exact_out=lambda input: not input.is_complex(),
)


@public(method=True, inplace=True)
def sgn(input: Tensor, *, out: Tensor | None = None) -> Tensor:
    """Return `input / abs(input)`, and 0 for 0."""
    return _sgn(input, out)


@public(name="abs", method=True, inplace=True, aliases=["absolute"])
def absolute(input: Tensor, *, out: Tensor | None = None) -> Tensor:
    """Return the absolute value of each element."""
    if out is IN_PLACE and input.is_complex():
        raise RuntimeError("abs_: a complex tensor cannot hold its own absolute value in place. Use `abs`.")
    return _abs(input, out)


_square = Pointwise(
    "square",
    forward=lambda xp, input: input * input,
    d_input=lambda grad, input: _mul(grad, _mul(input, 2)),
    shown_as="pow",
)
_sqrt = Pointwise(
    "sqrt",
    forward=lambda xp, input: xp.sqrt(input),
    d_input=lambda grad, result: _div(grad, _mul(result, 2)),
    to_float=True,
)
_rsqrt = Pointwise(
    "rsqrt",
    forward=lambda xp, input: 1 / xp.sqrt(input),
    d_input=lambda grad, result: grad * -0.5 * (result * result * result),
    to_float=True,
)
_cube = Pointwise(
    "cube",
    forward=lambda xp, input: input * input * input,
    d_input=lambda grad, input: _mul(grad, _mul(_square(input), 3)),
    shown_as="pow",
)
_inverse_square = Pointwise(
    "inverse_square",
    forward=lambda xp, input: 1 / (input * input),
    d_input=lambda grad, input: _mul(grad, _div(-2, _cube(input))),
    shown_as="pow",
)
_reciprocal = Pointwise(
    "reciprocal",
    forward=lambda xp, input: 1 / input,
    d_input=lambda grad, result: _mul(_neg(grad), _square(result)),
    to_float=True,
)


def _pow_by_base(grad: Tensor, input: Tensor, exponent: Any) -> Tensor:
    if not isinstance(exponent, Tensor):
        return grad * (exponent * power(input, exponent - 1)) if exponent else flat(grad)
    return where(exponent == 0, 0, grad * (exponent * _pow(input, exponent - 1)))


def _pow_by_exponent(grad: Tensor, input: Any, exponent: Tensor, result: Tensor) -> Tensor:
    base = input if isinstance(input, Tensor) else result.new_full((), input)
    # 0 ** x is flat for x >= 0, where the formula gives 0 * -inf.
    level = (base == 0) * (exponent.real >= 0) * (exponent == exponent.real)
    return grad * where(level, 0, result * base.log())


def _raised(xp: Any, input: Any, exponent: Any) -> Any:
    if xp.result_type(input, exponent).kind != "i":
        return xp.power(input, exponent)
    # A whole number to a negative power is 0, unless it is 1 or -1.
    negative = exponent < 0
    return xp.power(input, xp.where(negative, exponent & 1, exponent)) * (~negative | (xp.abs(input) == 1))


_pow = Pointwise("pow", forward=_raised, d_input=_pow_by_base, d_exponent=_pow_by_exponent, numbers=True)
_first_power = Pointwise("first_power", forward=lambda xp, input: input, d_input=lambda grad: grad, shown_as="pow")
_SIMPLE_POWERS: dict[Any, Callable[..., Tensor]] = {
    1: _first_power,
    2: _square,
    3: _cube,
    0.5: _sqrt,
    -0.5: _rsqrt,
    -1: _reciprocal,
    -2: _inverse_square,
}


@public(name="pow", method=True, inplace=True, autocast="float32 on gpu")
def power(input: Operand, exponent: Operand, *, out: Tensor | None = None) -> Tensor:
    """Return `input ** exponent`."""
    if isinstance(input, Tensor) and (type(exponent) is int or type(exponent) is float):
        if input._kind.differentiable:
            if exponent in _SIMPLE_POWERS:
                return _SIMPLE_POWERS[exponent](input, out)
        elif type(exponent) is int and exponent < 0:
            raise RuntimeError(
                f"pow: integers to negative integer powers, here {exponent}, are not allowed. Use floats."
            )
        elif type(exponent) is int and exponent > 127:
            fitted_number("pow", exponent, common_dtype((input, exponent)))
    check_either_tensor("pow", input, exponent)
    return _pow(input, exponent, out)


@public(method=True, inplace=True)
def float_power(input: Operand, exponent: Operand, *, out: Tensor | None = None) -> Tensor:
    """Return `input ** exponent`, computed in float64 or complex128."""
    check_either_tensor("float_power", input, exponent)
    operands = [each if isinstance(each, Tensor) else as_number("float_power", each) for each in (input, exponent)]
    dtype = dtypes.complex128 if common_dtype(operands).is_complex else dtypes.float64
    target = input if out is IN_PLACE else out
    if isinstance(target, Tensor) and target.dtype is not dtype:
        raise RuntimeError(f"float_power: the result has dtype {dtype}, but its output has {target.dtype}.")
    base, degree = (each.to(dtype) if isinstance(each, Tensor) else each for each in operands)
    return power(base, degree, out=out)


@public(method=True, inplace=True)
def square(input: Tensor, *, out: Tensor | None = None) -> Tensor:
    """Return `input * input`."""
    return _square(input, out) if input._kind.differentiable else power(input, 2, out=out)


@public(method=True, inplace=True)
def sqrt(input: Tensor, *, out: Tensor | None = None) -> Tensor:
    """Return the square root of each element."""
    return _sqrt(input, out)


@public(method=True, inplace=True, autocast="float32 on gpu")
def rsqrt(input: Tensor, *, out: Tensor | None = None) -> Tensor:
    """Return `1 / sqrt(input)`."""
    return _rsqrt(input, out)


@public(method=True, inplace=True, autocast="float32 on gpu")
def reciprocal(input: Tensor, *, out: Tensor | None = None) -> Tensor:
    """Return `1 / input`."""
    return _reciprocal(input, out)


def binary_operators(name: str, run: Callable[..., Tensor], autocast: CastRule = None) -> None:
    """Offer `run(input, other, out=None)` as `__name__`, its reflected form and its in-place form."""
    operator(f"__{name}__", run, autocast)
    operator(f"__r{name}__", run, passing=SWAPPED)
    operator(f"__i{name}__", run, passing=WRITES_FIRST)


binary_operators("add", _add)
binary_operators("sub", _sub)
binary_operators("mul", _mul)
binary_operators("truediv", _div)
binary_operators("div", _div)
binary_operators("pow", power, autocast="float32 on gpu")


@method
def __neg__(self: Tensor) -> Tensor:
    return _neg(self)


@method
def __abs__(self: Tensor) -> Tensor:
    return _abs(self)


method(name="__pos__")(positive)

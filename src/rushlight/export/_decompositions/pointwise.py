"""Elementwise arithmetic."""

from __future__ import annotations

import math
from typing import Any

import rushlight as rl
from rushlight import Tensor
from rushlight.export._decompositions.common import (
    Function,
    as_tensor_like,
    real,
)
from rushlight.export._operators import aten


def _divide(input: Tensor, other: Any, mode: str | None) -> Tensor:
    if mode is None:
        return input / other
    if not (rest := (rl.fmod if mode == "trunc" else rl.remainder)(input, other)).is_floating_point():
        return aten.floor_divide(input - rest, other) if mode == "trunc" else aten.floor_divide(input, other)
    return (
        (input / other).trunc()
        if mode == "trunc"
        else rl.where(as_tensor_like(other, input) == 0, input / other, ((input - rest) / other).round())
    )


def _shift_right(input: Tensor, other: Any) -> Tensor:
    dtype = rl.result_type(input, other)
    value, count = input.to(dtype).long(), as_tensor_like(other, input).to(dtype).long()
    # A count that is negative, or past the last digit, leaves only the sign.
    return rl.where((count < 0) | (count > 62), -(value < 0).long(), value // 2 ** count.clamp(0, 62)).to(dtype)


def _remainder(input: Any, other: Any) -> Tensor:
    rest = rl.fmod(as_tensor_like(input, other), other)
    return rl.where((rest != 0) & ((rest < 0) != (as_tensor_like(other, rest) < 0)), rest + other, rest)


def _atan2(y: Tensor, x: Tensor) -> Tensor:
    angle = rl.where((x == 0) & (y == 0), 0.0, (y / x).atan())
    return rl.where(x < 0, angle + rl.where(y < 0, -math.pi, angle.new_full((), math.pi)), angle)


def _log1p(input: Tensor) -> Tensor:
    """Dividing by the sum as it was rounded restores what the rounding lost."""
    rounded = real(input) + 1
    return rl.where((rounded == 1) | (rounded == math.inf), real(input), rounded.log() * (input / (rounded - 1)))


def _expm1(input: Tensor) -> Tensor:
    half = (real(input) / 2).tanh()
    return rl.where(input.abs() < 1, 2 * half / (1 - half), input.exp() - 1)


def _nan_to_num(input: Tensor, nan: Any, high: Any, low: Any) -> Tensor:
    if not input.is_floating_point():
        return input.clone()
    largest = rl.finfo(input.dtype).max
    finite = input.masked_fill(input == math.inf, largest if high is None else high)
    return finite.masked_fill(input == -math.inf, -largest if low is None else low).masked_fill(input.isnan(), nan or 0)


def _isclose(input: Tensor, other: Tensor, rtol: float, atol: float, equal_nan: bool) -> Tensor:
    gap = (input - other).abs()
    is_close = (input == other) | (gap.isfinite() & (gap <= atol + rtol * other.abs()))
    return is_close | (input.isnan() & other.isnan()) if equal_nan else is_close


def _logaddexp(input: Tensor, other: Tensor) -> Tensor:
    return rl.where(
        input.isinf() & (input == other), input, input.maximum(other) + (-(input - other).abs()).exp().log1p()
    )


TABLE: dict[str, Function] = {
    "rsub": lambda input, other, alpha: aten.sub(as_tensor_like(other, input), input, alpha=alpha),
    "true_divide": aten.div,
    "floor_divide": lambda input, other: rl.div(input, other, rounding_mode="floor"),
    "div.Tensor_mode div.Scalar_mode": _divide,
    "remainder": _remainder,
    "__and__": aten.bitwise_and,
    "__or__": aten.bitwise_or,
    "__xor__": aten.bitwise_xor,
    "bitwise_left_shift __lshift__": lambda input, other: (
        input * (2 ** as_tensor_like(other, input).long()).to(rl.result_type(input, other))
    ),
    "bitwise_right_shift __rshift__": _shift_right,
    "square": lambda input: input * input,
    "rsqrt": lambda input: input.sqrt().reciprocal(),
    "trunc": lambda input: rl.where(input < 0, input.ceil(), input.floor()),
    "round.decimals": lambda input, decimals: (input * 10.0**decimals).round() / 10.0**decimals,
    "frac": lambda input: input - input.trunc(),
    "sign": lambda input: (
        (input > 0).to(input.dtype) - (input < 0).to(input.dtype) if input.is_signed() else (input > 0).to(input.dtype)
    ),
    "allclose": lambda *args: aten.item(aten.isclose(*args).all()),
    "sgn": lambda input: NotImplemented if input.is_complex() else input.sign(),
    "clamp_min": lambda input, low: input.clamp(low),
    "clamp_max": lambda input, high: input.clamp(None, high),
    "clip": aten.clamp,
    "addcmul": lambda input, first, second, value: input + first * second * value,
    "addcdiv": lambda input, first, second, value: input + first / second * value,
    "lerp": lambda start, end, weight: start + (end - start) * weight,
    "fmax": lambda input, other: rl.where(other.isnan() | (input > other), input, other),
    "fmin": lambda input, other: rl.where(other.isnan() | (input < other), input, other),
    "heaviside": lambda input, values: rl.where(input == 0, values, (input > 0).to(input.dtype)),
    "exp2 special_exp2": lambda input: 2.0**input,
    "expm1": _expm1,
    "log1p": _log1p,
    "log2": lambda input: input.log() / math.log(2),
    "log10": lambda input: input.log() / math.log(10),
    "logaddexp": _logaddexp,
    "logit": lambda input, eps: ((p := input if eps is None else input.clamp(eps, 1 - eps)) / (1 - p)).log(),
    "xlogy.Tensor": lambda input, other: rl.where((input == 0) & ~other.isnan(), 0.0, input * other.log()),
    "erfc": lambda input: 1 - input.erf(),
    "special_ndtr": lambda input: ((input / math.sqrt(2)).erf() + 1) / 2,
    "atan2": _atan2,
    "hypot": lambda input, other: (input * input + other * other).sqrt(),
    "sinc": lambda input: rl.where(input == 0, 1.0, (input * math.pi).sin() / (input * math.pi)),
    "deg2rad": lambda input: input * (math.pi / 180),
    "rad2deg": lambda input: input * (180 / math.pi),
    "isfinite": lambda input: ~(input.isnan() | input.isinf()),
    "isposinf": lambda input: input.isinf() & (input > 0),
    "isneginf": lambda input: input.isinf() & (input < 0),
    "isclose": _isclose,
    "nan_to_num": _nan_to_num,
}

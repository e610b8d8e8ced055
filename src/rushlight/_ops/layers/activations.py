"""The activation functions of `nn.functional`."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from rushlight._base import dtypes
from rushlight._base.limits import finfo
from rushlight._core.arguments import check_dtype, check_same_dtype, normalize_dim
from rushlight._core.tensor import Tensor
from rushlight._dispatch import Binary
from rushlight._dispatch.activation import Activation, float32_kernel
from rushlight._dispatch.fused import Fused, fusable, fusable_backward, narrowed, pull_back, widened
from rushlight._dispatch.out_forms import IN_PLACE
from rushlight._dispatch.public import FUNCTIONAL, TORCH, public
from rushlight._memory.layout import Array

_SELU_SCALE = 1.0507009873554805
_SELU_FLOOR = _SELU_SCALE * 1.6732632423543772
# The tanh form of GELU is `x * sigmoid(x * (_LINEAR + _CUBIC * x**2))`.
_LINEAR = math.sqrt(8 / math.pi)
_CUBIC = _LINEAR * 0.044715


def _gelu_gradient(grad: Tensor, input: Tensor) -> Tensor:
    density = (input * input * -0.5).exp() / math.sqrt(2 * math.pi)
    return grad * ((input * math.sqrt(0.5)).erf() * 0.5 + 0.5 + input * density)


def _gelu_tanh_gradient(grad: Tensor, input: Tensor) -> Tensor:
    square = input * input
    gate = (input * (_LINEAR + _CUBIC * square)).sigmoid()
    return grad * (gate + input * gate * (1 - gate) * (_LINEAR + 3 * _CUBIC * square))


def _silu_gradient(grad: Tensor, input: Tensor) -> Tensor:
    gate = input.sigmoid()
    return grad * gate * (1 + input * (1 - gate))


def _mish_gradient(grad: Tensor, input: Tensor) -> Tensor:
    gate = (-_log_sigmoid(-input)).tanh()
    return grad * (gate + input * input.sigmoid() * (1 - gate * gate))


_leaky_relu = Activation(
    "leaky_relu",
    forward=lambda xp, input, slope: xp.where(input > 0, input, input * slope),
    d_input=lambda grad, input, slope: grad.where(input > 0, grad * slope),
)
_elu = Activation(
    "elu",
    forward=lambda xp, input, alpha, rate: xp.where(input > 0, input, alpha * xp.expm1(input * rate)),
    # The clamp keeps the branch that is not taken finite, or its derivative would be NaN.
    d_input=lambda grad, input, alpha, rate: grad.where(
        input > 0, grad * (alpha * rate) * (input.clamp(max=0) * rate).exp()
    ),
)
_selu = Activation(
    "selu",
    forward=lambda xp, input: xp.where(input > 0, input * _SELU_SCALE, xp.expm1(input) * _SELU_FLOOR),
    d_input=lambda grad, input: grad * (input.clamp(max=0).exp() * _SELU_FLOOR).masked_fill(input > 0, _SELU_SCALE),
)
_gelu = Activation(
    "gelu",
    # NumPy has no erf. Only half types come here, and they arrive as float32.
    forward=lambda xp, input: float32_kernel("gelu")(input, None),
    d_input=_gelu_gradient,
)
_gelu_tanh = Activation(
    "gelu_tanh",
    forward=lambda xp, input: input / (1 + xp.exp(-input * (_LINEAR + _CUBIC * input * input))),
    d_input=_gelu_tanh_gradient,
)
_silu = Activation(
    "silu", forward=lambda xp, input: input / (1 + xp.exp(-input)), d_input=_silu_gradient, dtypes=dtypes.FLOATS
)
_mish = Activation("mish", forward=lambda xp, input: input * xp.tanh(xp.logaddexp(0, input)), d_input=_mish_gradient)
_softplus = Activation(
    "softplus",
    forward=lambda xp, input, beta, limit: xp.where(input * beta > limit, input, xp.logaddexp(0, input * beta) / beta),
    d_input=lambda grad, input, beta, limit: grad.where(input * beta > limit, grad * (input * beta).sigmoid()),
)
_log_sigmoid = Activation(
    "log_sigmoid",
    forward=lambda xp, input: -xp.logaddexp(0, -input),
    d_input=lambda grad, input: grad * (-input).sigmoid(),
)
_hardtanh = Activation(
    "hardtanh",
    forward=lambda xp, input, low, high: xp.minimum(xp.maximum(input, low), high),
    d_input=lambda grad, input, low, high: grad.masked_fill((input <= low) | (input >= high), 0),
    dtypes=dtypes.REALS - dtypes.BOOLS,
)
_hardsigmoid = Activation(
    "hardsigmoid",
    forward=lambda xp, input: xp.clip(input + 3, 0, 6) / 6,
    d_input=lambda grad, input: (grad / 6).where(input.abs() < 3, 0),
)
_hardswish = Activation(
    "hardswish",
    forward=lambda xp, input: input * xp.clip(input + 3, 0, 6) / 6,
    d_input=lambda grad, input: (grad * (input / 3 + 0.5)).where(input < 3, grad).masked_fill(input <= -3, 0),
)
_hardshrink = Activation(
    "hardshrink",
    forward=lambda xp, input, radius: xp.where(abs(input) <= radius, 0, input),
    d_input=lambda grad, input, radius: grad.masked_fill(input.abs() <= radius, 0),
)
_softshrink = Activation(
    "softshrink",
    forward=lambda xp, input, radius: input - xp.clip(input, -radius, radius),
    d_input=lambda grad, input, radius: grad.masked_fill(input.abs() <= radius, 0),
)
_threshold = Activation(
    "threshold",
    forward=lambda xp, input, limit, value: xp.where(input <= limit, value, input),
    d_input=lambda grad, input, limit, value: grad.masked_fill(input <= limit, 0),
    dtypes=dtypes.REALS - dtypes.BOOLS,
)


def _in_place(inplace: bool) -> Any:
    return IN_PLACE if inplace else None


@public(into=FUNCTIONAL)
def leaky_relu(input: Tensor, negative_slope: float = 0.01, inplace: bool = False) -> Tensor:
    """Return `input` where it is positive, and `negative_slope * input` elsewhere.

    >>> rl.nn.functional.leaky_relu(rl.tensor([-2.0, 3.0]), 0.5)
    tensor([-1.,  3.])
    """
    return _leaky_relu(input, negative_slope, out=_in_place(inplace))


@public(into=FUNCTIONAL)
def leaky_relu_(input: Tensor, negative_slope: float = 0.01) -> Tensor:
    """Store `leaky_relu(input)` in `input`."""
    return leaky_relu(input, negative_slope, True)


@public(into=FUNCTIONAL)
def elu(input: Tensor, alpha: float = 1.0, inplace: bool = False) -> Tensor:
    """Return `input` where it is positive, and `alpha * (exp(input) - 1)` elsewhere."""
    return _elu(input, alpha, 1.0, out=_in_place(inplace))


@public(into=FUNCTIONAL)
def elu_(input: Tensor, alpha: float = 1.0) -> Tensor:
    """Store `elu(input)` in `input`."""
    return elu(input, alpha, True)


@public(into=(TORCH, FUNCTIONAL))
def celu(input: Tensor, alpha: float = 1.0, inplace: bool = False) -> Tensor:
    """Return `input` where it is positive, and `alpha * (exp(input / alpha) - 1)` elsewhere."""
    if alpha == 0:
        raise RuntimeError("celu: alpha cannot be 0, since the input is divided by it. Use `relu`.")
    return _elu(input, alpha, 1 / alpha, out=_in_place(inplace))


@public(into=(TORCH, FUNCTIONAL))
def celu_(input: Tensor, alpha: float = 1.0) -> Tensor:
    """Store `celu(input)` in `input`."""
    return celu(input, alpha, True)


@public(into=(TORCH, FUNCTIONAL))
def selu(input: Tensor, inplace: bool = False) -> Tensor:
    """Return the scaled `elu` that keeps a standard normal input at mean 0 and variance 1."""
    return _selu(input, out=_in_place(inplace))


@public(into=(TORCH, FUNCTIONAL))
def selu_(input: Tensor) -> Tensor:
    """Store `selu(input)` in `input`."""
    return selu(input, True)


@public(into=FUNCTIONAL, out=True)
def gelu(input: Tensor, *, approximate: str = "none") -> Tensor:
    """Return `input` times the standard normal distribution function, or with "tanh" times an estimate of it."""
    if approximate not in ("none", "tanh"):
        raise RuntimeError(f"gelu: approximate must be either 'none' or 'tanh', not {approximate!r}.")
    return _gelu(input) if approximate == "none" else _gelu_tanh(input)


@public(into=FUNCTIONAL)
def silu(input: Tensor, inplace: bool = False) -> Tensor:
    """Return `input * sigmoid(input)`."""
    return _silu(input, out=_in_place(inplace))


@public(into=FUNCTIONAL)
def mish(input: Tensor, inplace: bool = False) -> Tensor:
    """Return `input * tanh(softplus(input))`."""
    return _mish(input, out=_in_place(inplace))


@public(into=FUNCTIONAL, out=True)
def softplus(input: Tensor, beta: float = 1.0, threshold: float = 20.0) -> Tensor:
    """Return `log(1 + exp(beta * input)) / beta`, or just `input` where `beta * input` is above `threshold`."""
    return _softplus(input, beta, threshold)


@public(into=FUNCTIONAL, out=True)
def logsigmoid(input: Tensor) -> Tensor:
    """Return `log(sigmoid(input))`, which stays finite for very negative inputs."""
    return _log_sigmoid(input if input._array.flags.c_contiguous else input.contiguous())


def _held(input: Tensor, low: float, high: float, inplace: bool) -> Tensor:
    if not input._kind.dtype.is_signed and min(low, high) < 0:
        raise RuntimeError(f"hardtanh: {input.dtype} cannot hold the limits {low} and {high}. Use a signed dtype.")
    return _hardtanh(input, low, high, out=_in_place(inplace))


@public(into=FUNCTIONAL)
def hardtanh(input: Tensor, min_val: float = -1.0, max_val: float = 1.0, inplace: bool = False) -> Tensor:
    """Return `input` held between two limits. Unlike that of `clamp`, the gradient at a limit is zero."""
    if min_val > max_val:
        raise ValueError(f"hardtanh: min_val {min_val} cannot be greater than max_val {max_val}. Swap them.")
    return _held(input, min_val, max_val, inplace)


@public(into=FUNCTIONAL)
def hardtanh_(input: Tensor, min_val: float = -1.0, max_val: float = 1.0) -> Tensor:
    """Store `hardtanh(input)` in `input`."""
    return _held(input, min_val, max_val, True)


@public(into=FUNCTIONAL)
def relu6(input: Tensor, inplace: bool = False) -> Tensor:
    """Return `input` held between 0 and 6."""
    return _hardtanh(input, 0, 6, out=_in_place(inplace))


@public(into=FUNCTIONAL)
def hardsigmoid(input: Tensor, inplace: bool = False) -> Tensor:
    """Return a ramp from 0 at -3 to 1 at 3."""
    return _hardsigmoid(input, out=_in_place(inplace))


@public(into=FUNCTIONAL)
def hardswish(input: Tensor, inplace: bool = False) -> Tensor:
    """Return `input * hardsigmoid(input)`."""
    return _hardswish(input, out=_in_place(inplace))


@public(into=(TORCH, FUNCTIONAL), method=True, out=True)
def hardshrink(input: Tensor, lambd: float = 0.5) -> Tensor:
    """Return `input`, with zeros where it is within `lambd` of zero."""
    return _hardshrink(input, lambd)


@public(into=FUNCTIONAL, out=True)
def softshrink(input: Tensor, lambd: float = 0.5) -> Tensor:
    """Return `input` moved towards zero by `lambd`, but not past it."""
    if not lambd >= 0 or (lambd > 1 and input.is_floating_point() and lambd > finfo(input.dtype).max):
        raise RuntimeError(f"softshrink: lambd must be from 0 to the largest {input.dtype}, but is {lambd}.")
    return _softshrink(input, lambd)


@public(into=(TORCH, FUNCTIONAL), out="cast")
def threshold(input: Tensor, threshold: float, value: float, inplace: bool = False) -> Tensor:
    """Return `input` where it is above `threshold`, and `value` elsewhere."""
    return _threshold(input, threshold, value, out=_in_place(inplace))


@public(into=(TORCH, FUNCTIONAL))
def threshold_(input: Tensor, threshold: float, value: float) -> Tensor:
    """Store `threshold(input)` in `input`."""
    return _threshold(input, threshold, value, out=IN_PLACE)


@public(into=FUNCTIONAL)
def softsign(input: Tensor) -> Tensor:
    """Return `input / (1 + abs(input))`."""
    return input / (input.abs() + 1)


@public(into=FUNCTIONAL)
def tanhshrink(input: Tensor) -> Tensor:
    """Return `input - tanh(input)`."""
    return input - input.tanh()


_prelu = Binary(
    "prelu",
    dtypes=dtypes.REAL_FLOATS,
    forward=lambda xp, input, slope: xp.where(input > 0, input, input * slope),
    d_input=lambda grad, input, slope: (
        _leaky_relu.gradient(grad, input, slope) if fusable_backward(grad) else grad.where(input > 0, grad * slope)
    ),
    d_slope=lambda grad, input: grad * input.clamp(max=0),
)


@public(into=(TORCH, FUNCTIONAL), method=True)
def prelu(input: Tensor, weight: Tensor) -> Tensor:
    """Return a `leaky_relu` with the slopes `weight`: one for all, or one for each entry of dimension 1."""
    check_same_dtype("prelu", input, weight)
    shape, count = input._array.shape, weight._array.size
    channels = shape[1] if len(shape) > 1 else 1
    if weight._array.ndim > 1 or count not in (1, channels):
        raise RuntimeError(
            f"prelu: weight has shape {tuple(weight.shape)}, but input of shape {shape} takes 1 slope or {channels}."
        )
    if count != 1 and len(shape) > 2:
        weight = weight.view(count, *[1] * (len(shape) - 2))
    return _prelu(input, weight if shape else weight.view(()))


@public(into=TORCH)
def rrelu(
    input: Tensor, lower: float = 1 / 8, upper: float = 1 / 3, training: bool = False, generator: Any = None
) -> Tensor:
    """Return a `leaky_relu` with slopes drawn from `[lower, upper)` in training, and with their mean otherwise."""
    if not -math.inf < lower <= upper < math.inf:
        raise RuntimeError(f"rrelu: the bounds {lower} and {upper} must be finite, and the lower must come first.")
    input = input.contiguous()
    if not training:
        return _leaky_relu(input, (lower + upper) / 2)
    check_dtype("rrelu", input.dtype, dtypes.REAL_FLOATS)
    leaking = input <= 0
    # Only the elements that leak use up a random number, as in PyTorch.
    draws = input.new_empty(int(leaking.sum()), dtype=dtypes.float64).uniform_(lower, upper, generator=generator)
    return input * input.new_ones(input.shape).masked_scatter(leaking, narrowed(draws, input))


@public(into=(TORCH, FUNCTIONAL))
def rrelu_(
    input: Tensor, lower: float = 1 / 8, upper: float = 1 / 3, training: bool = False, generator: Any = None
) -> Tensor:
    """Store `rrelu(input)` in `input`."""
    return input.copy_(rrelu(input.clone(), lower, upper, training, generator))


@public(name="rrelu", into=FUNCTIONAL)
def functional_rrelu(
    input: Tensor, lower: float = 1 / 8, upper: float = 1 / 3, training: bool = False, inplace: bool = False
) -> Tensor:
    """Return a `leaky_relu` with slopes drawn from `[lower, upper)` in training, and with their mean otherwise."""
    return (rrelu_ if inplace else rrelu)(input, lower, upper, training)


_gated, _gate_gradient = float32_kernel("gated"), float32_kernel("gate_backward")


def _halves(array: Array, dim: int) -> tuple[Array, Array]:
    before, half = (slice(None),) * dim, array.shape[dim] // 2
    return array[(*before, slice(half))], array[(*before, slice(half, None))]


def _glu_gradient_array(xp: Any, grad: Array, input: Array, dim: int) -> Array:
    result = np.empty_like(input)
    (value, gate), (d_value, d_gate) = _halves(input, dim), _halves(result, dim)
    _gated(grad, gate, d_value)
    _gate_gradient(grad, value, gate, d_gate)
    return result


def _glu_twin(input: Tensor, dim: int) -> Tensor:
    half = input.shape[dim] // 2
    return input.narrow(dim, 0, half) * input.narrow(dim, half, half).sigmoid()


def _glu_backward(grad: Tensor, needs: Sequence[bool], input: Tensor, dim: int) -> Sequence[Tensor | None]:
    if fusable_backward(grad):
        return (_glu_gradient(grad, input, dim),)
    return pull_back(_glu_twin, grad, needs, input, dim)


_glu_gradient = Fused("glu_backward", _glu_gradient_array)
_glu = Fused("glu", lambda xp, input, dim: _gated(*_halves(input, dim), None), backward=_glu_backward)


@public(into=FUNCTIONAL)
def glu(input: Tensor, dim: int = -1) -> Tensor:
    """Return the first half of `input` along `dim`, times the sigmoid of the second half."""
    shape = input._array.shape
    dim = normalize_dim("glu", dim, len(shape))
    if not shape or shape[dim] % 2:
        raise RuntimeError(f"glu: cannot halve dimension {dim} of shape {shape}. Its size must be even.")
    if fusable(input):
        return _glu(input, dim)
    check_dtype("glu", input.dtype, dtypes.REAL_FLOATS)
    return narrowed(_glu_twin(widened(input), dim), input)

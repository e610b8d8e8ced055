"""The activation functions of `nn.functional`."""

from __future__ import annotations

import math
from collections.abc import Callable, Collection, Sequence
from typing import Any

import numpy as np

from rushlight._backends.cpu.pointwise import float32_kernel
from rushlight._base import dtypes
from rushlight._base.limits import finfo
from rushlight._core.arguments import check_dtype, check_same_dtype, fitted_number, normalize_dim
from rushlight._core.kinds import CPU_FLOAT32
from rushlight._core.tensor import Tensor
from rushlight._dispatch import Pointwise
from rushlight._dispatch.expressions import Gradient
from rushlight._dispatch.fused import Fused, fusable, fusable_backward, narrowed, pull_back, widened
from rushlight._dispatch.out_forms import IN_PLACE
from rushlight._dispatch.public import FUNCTIONAL, TORCH, public
from rushlight._dispatch.rules import parameter_names
from rushlight._dispatch.schemas import like_arguments
from rushlight._memory.layout import Array

_SELU_SCALE = 1.0507009873554805
_SELU_FLOOR = _SELU_SCALE * 1.6732632423543772
# The tanh form of GELU is `x * sigmoid(x * (_LINEAR + _CUBIC * x**2))`.
_LINEAR = math.sqrt(8 / math.pi)
_CUBIC = _LINEAR * 0.044715
_PLAIN_NUMBERS = {int, float}


def _activation(
    name: str,
    forward: Callable[..., Any],
    d_input: Callable[..., Any],
    accepted: Collection[dtypes.DType] = dtypes.REAL_FLOATS,
) -> Callable[..., Tensor]:
    """An op `(input, *numbers, out=None)`, from the expressions for it and for its gradient."""
    rule, options = Gradient(f"{name}_backward", d_input), parameter_names(forward)[0][2:]
    if not options:
        return Pointwise(name, forward=forward, d_input=rule, dtypes=accepted)
    primitive = Pointwise(name, forward=forward, d_input=rule, dtypes=accepted, unpromoted=options)

    def run(input: Tensor, *numbers: Any, out: Any = None) -> Tensor:
        kind = input._kind
        if kind is not CPU_FLOAT32 or not _PLAIN_NUMBERS.issuperset(map(type, numbers)):
            check_dtype(name, kind.dtype, accepted)
            numbers = tuple([fitted_number(name, number, kind.wide.dtype) for number in numbers])
        return primitive(input, *numbers, out=out)

    return run


def _gelu_tanh_gradient(xp: Any, grad: Any, input: Any) -> Any:
    square = input * input
    gate = xp.sigmoid(input * xp.fma(square, _CUBIC, _LINEAR))
    return grad * xp.fma(input * gate * (1 - gate), xp.fma(square, 3 * _CUBIC, _LINEAR), gate)


def _silu_gradient(xp: Any, grad: Any, input: Any) -> Any:
    gate = xp.sigmoid(input)
    return grad * (gate * xp.fma(input, 1 - gate, 1))


def _mish_gate(xp: Any, input: Any) -> tuple[Any, Any]:
    """`tanh(softplus(input))`, which rounds to 1 before the input reaches 20, and its slope."""
    power = xp.exp(xp.minimum(input, 20))
    growth = power * (power + 2)
    share = 1 / (growth + 2)
    return growth * share, xp.where(input > 20, 0, 4 * power * (power + 1) * share * share)


def _mish_gradient(xp: Any, grad: Any, input: Any) -> Any:
    gate, slope = _mish_gate(xp, input)
    return grad * xp.fma(input, slope, gate)


def _leaky(xp: Any, input: Any, slope: Any) -> Any:
    return xp.where(input > 0, input, input * slope)


def _leaky_gradient(xp: Any, grad: Any, input: Any, slope: Any) -> Any:
    return xp.where(input > 0, grad, grad * slope)


def _shrink_gradient(xp: Any, grad: Any, input: Any, radius: Any) -> Any:
    return xp.where(abs(input) <= radius, 0, grad)


_leaky_relu = _activation("leaky_relu", _leaky, _leaky_gradient)
# In these two gradients the minimum keeps the branch that is not taken finite, or its derivative would be NaN.
_elu = _activation(
    "elu",
    lambda xp, input, alpha, rate: xp.where(input > 0, input, alpha * xp.expm1(input * rate)),
    lambda xp, grad, input, alpha, rate: xp.where(
        input > 0, grad, grad * alpha * rate * xp.exp(xp.minimum(input, 0) * rate)
    ),
)
_selu = _activation(
    "selu",
    lambda xp, input: xp.where(input > 0, input * _SELU_SCALE, xp.expm1(input) * _SELU_FLOOR),
    lambda xp, grad, input: grad * xp.where(input > 0, _SELU_SCALE, xp.exp(xp.minimum(input, 0)) * _SELU_FLOOR),
)
_gelu = _activation(
    "gelu",
    lambda xp, input: input * xp.normal_cdf(input),
    lambda xp, grad, input: grad * xp.fma(input, xp.normal_density(input), xp.normal_cdf(input)),
)
_gelu_tanh = _activation(
    "gelu_tanh",
    lambda xp, input: input / (1 + xp.exp(input * xp.fma(input * input, -_CUBIC, -_LINEAR))),
    _gelu_tanh_gradient,
)
_silu = _activation("silu", lambda xp, input: input / (1 + xp.exp(-input)), _silu_gradient, dtypes.FLOATS)
_mish = _activation("mish", lambda xp, input: input * _mish_gate(xp, input)[0], _mish_gradient)
_softplus = _activation(
    "softplus",
    lambda xp, input, beta, limit: xp.where(input * beta > limit, input, xp.softplus(input * beta) / beta),
    lambda xp, grad, input, beta, limit: xp.where(input * beta > limit, grad, grad * xp.sigmoid(input * beta)),
)
_log_sigmoid = _activation(
    "log_sigmoid", lambda xp, input: -xp.softplus(-input), lambda xp, grad, input: grad * xp.sigmoid(-input)
)
_hardtanh = _activation(
    "hardtanh",
    lambda xp, input, low, high: xp.clip(input, low, high),
    lambda xp, grad, input, low, high: xp.where((input <= low) | (input >= high), 0, grad),
    dtypes.REALS - dtypes.BOOLS,
)
_hardsigmoid = _activation(
    "hardsigmoid",
    lambda xp, input: xp.clip(input + 3, 0, 6) / 6,
    lambda xp, grad, input: xp.where(abs(input) < 3, grad / 6, 0),
)
_hardswish = _activation(
    "hardswish",
    lambda xp, input: input * xp.clip(input + 3, 0, 6) / 6,
    lambda xp, grad, input: xp.where(input <= -3, 0, xp.where(input < 3, grad * (input / 3 + 0.5), grad)),
)
_hardshrink = _activation(
    "hardshrink", lambda xp, input, radius: xp.where(abs(input) <= radius, 0, input), _shrink_gradient
)
_softshrink = _activation(
    "softshrink", lambda xp, input, radius: input - xp.clip(input, -radius, radius), _shrink_gradient
)
_threshold = _activation(
    "threshold",
    lambda xp, input, limit, value: xp.where(input <= limit, value, input),
    lambda xp, grad, input, limit, value: xp.where(input <= limit, 0, grad),
    dtypes.REALS - dtypes.BOOLS,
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


@public(into=FUNCTIONAL, out=True, autocast="float32 on gpu")
def softplus(input: Tensor, beta: float = 1.0, threshold: float = 20.0) -> Tensor:
    """Return `log(1 + exp(beta * input)) / beta`, or just `input` where `beta * input` is above `threshold`."""
    return _softplus(input, beta, threshold)


@public(into=FUNCTIONAL, out=True)
def logsigmoid(input: Tensor) -> Tensor:
    """Return `log(sigmoid(input))`, which stays finite for very negative inputs."""
    return _log_sigmoid(input if input._contiguous else input.contiguous())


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


_prelu = Pointwise(
    "prelu",
    dtypes=dtypes.REAL_FLOATS,
    forward=_leaky,
    d_input=Gradient("prelu_backward", _leaky_gradient),
    d_slope=lambda grad, input: grad * input.clamp(max=0),
)


@public(into=(TORCH, FUNCTIONAL), method=True, autocast="low")
def prelu(input: Tensor, weight: Tensor) -> Tensor:
    """Return a `leaky_relu` with the slopes `weight`: one for all, or one for each entry of dimension 1."""
    check_same_dtype("prelu", input, weight)
    shape, count = input._shape, weight._numel
    channels = shape[1] if len(shape) > 1 else 1
    if weight._ndim > 1 or count not in (1, channels):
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


_gated = Pointwise(
    "gated",
    forward=lambda xp, value, gate: value / (1 + xp.exp(-gate)),
    d_value=lambda grad, gate: _gated(grad, gate),
    d_gate=Gradient(
        "gate_backward", lambda xp, grad, value, gate: grad * value * ((share := xp.sigmoid(gate)) * (1 - share))
    ),
)
_gated_array, _gate_gradient = float32_kernel("gated"), float32_kernel("gate_backward")


def _halves(array: Array, dim: int) -> tuple[Array, Array]:
    before, half = (slice(None),) * dim, array.shape[dim] // 2
    return array[(*before, slice(half))], array[(*before, slice(half, None))]


def _glu_gradient_array(xp: Any, grad: Array, input: Array, dim: int) -> Array:
    result = np.empty_like(input)
    (value, gate), (d_value, d_gate) = _halves(input, dim), _halves(result, dim)
    _gated_array(grad, gate, d_value)
    _gate_gradient(grad, value, gate, d_gate)
    return result


def _glu_twin(input: Tensor, dim: int) -> Tensor:
    half = input.shape[dim] // 2
    return _gated(input.narrow(dim, 0, half), input.narrow(dim, half, half))


def _glu_backward(grad: Tensor, needs: Sequence[bool], input: Tensor, dim: int) -> Sequence[Tensor | None]:
    if fusable_backward(grad):
        return (_glu_gradient(grad, input, dim),)
    return pull_back(_glu_twin, grad, needs, input, dim)


_glu_gradient = Fused("glu_backward", _glu_gradient_array, operands="grad input", shape=like_arguments(1))
_glu = Fused(
    "glu",
    lambda xp, input, dim: _gated_array(*_halves(input, dim), None),
    backward=_glu_backward,
    shape=lambda input, dim: (_halves(input._array, dim)[0].shape, input.dtype),
)


@public(into=FUNCTIONAL)
def glu(input: Tensor, dim: int = -1) -> Tensor:
    """Return the first half of `input` along `dim`, times the sigmoid of the second half."""
    shape = input._shape
    dim = normalize_dim("glu", dim, len(shape))
    if not shape or shape[dim] % 2:
        raise RuntimeError(f"glu: cannot halve dimension {dim} of shape {shape}. Its size must be even.")
    if fusable(input):
        return _glu(input, dim)
    check_dtype("glu", input.dtype, dtypes.REAL_FLOATS)
    return narrowed(_glu_twin(widened(input), dim), input)

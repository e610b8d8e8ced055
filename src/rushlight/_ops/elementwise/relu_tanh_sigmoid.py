"""`relu`, `tanh` and `sigmoid`. The derivative of each follows from its result, and has a kernel of its own."""

from __future__ import annotations

from rushlight._base.dtypes import BOOLS, REALS
from rushlight._core.tensor import Tensor
from rushlight._dispatch.out_forms import IN_PLACE
from rushlight._dispatch.pointwise import Binary, Unary
from rushlight._dispatch.public import FUNCTIONAL, TORCH, public
from rushlight._ops.base.creation import zeros_like

_relu = Unary(
    "relu",
    dtypes=REALS - BOOLS,
    forward=lambda xp, input: xp.maximum(input, 0),
    d_input=lambda grad, result: _relu_backward.apply(grad, result),
)
_relu_backward = Binary(
    "relu_backward",
    forward=lambda xp, incoming, output: xp.where(output <= 0, 0, incoming),
    d_incoming=lambda grad, output: _relu_backward.apply(grad, output),
    d_output=lambda grad: zeros_like(grad),
)
_tanh = Unary(
    "tanh",
    forward=lambda xp, input: xp.tanh(input),
    d_input=lambda grad, result: _tanh_backward.apply(grad, result),
    to_float=True,
)
_tanh_backward = Binary(
    "tanh_backward",
    forward=lambda xp, incoming, output: incoming * xp.fma(-output, output, 1),
    d_incoming=lambda grad, output: _tanh_backward.apply(grad, output),
    d_output=lambda grad, incoming, output: grad * incoming * output * -2,
)
_sigmoid = Unary(
    "sigmoid",
    forward=lambda xp, input: xp.sigmoid(input),
    d_input=lambda grad, result: _sigmoid_backward.apply(grad, result),
    to_float=True,
)
_sigmoid_backward = Binary(
    "sigmoid_backward",
    forward=lambda xp, incoming, output: incoming * (1 - output) * output,
    d_incoming=lambda grad, output: _sigmoid_backward.apply(grad, output),
    d_output=lambda grad, incoming, output: grad * incoming * (1 - 2 * output),
)


@public(into=(TORCH, FUNCTIONAL), method=True)
def relu(input: Tensor, inplace: bool = False) -> Tensor:
    """Return `max(input, 0)` elementwise."""
    return _relu.apply(input, IN_PLACE if inplace else None)


@public(into=(TORCH, FUNCTIONAL), method=True)
def relu_(input: Tensor) -> Tensor:
    """Set the negative elements to 0."""
    return _relu.apply(input, IN_PLACE)


@public(method=True, inplace=True, aliases=["nn.functional.tanh"])
def tanh(input: Tensor, *, out: Tensor | None = None) -> Tensor:
    """Return the hyperbolic tangent of each element."""
    return _tanh.apply(input, out)


@public(method=True, inplace=True, aliases=["nn.functional.sigmoid", "special.expit"])
def sigmoid(input: Tensor, *, out: Tensor | None = None) -> Tensor:
    """Return `1 / (1 + exp(-input))`."""
    return _sigmoid.apply(input, out)

"""`relu`, `tanh` and `sigmoid`. The derivative of each follows from its result, and has a kernel of its own."""

from __future__ import annotations

from rushlight._base.dtypes import BOOLS, REALS
from rushlight._core.tensor import Tensor
from rushlight._dispatch.out_forms import IN_PLACE
from rushlight._dispatch.pointwise import Pointwise
from rushlight._dispatch.public import FUNCTIONAL, TORCH, public
from rushlight._ops.base.creation import zeros_like

_relu = Pointwise(
    "relu",
    dtypes=REALS - BOOLS,
    forward=lambda xp, input: xp.maximum(input, 0),
    d_input=lambda grad, result: _relu_backward(grad, result),
)
_relu_backward = Pointwise(
    "relu_backward",
    forward=lambda xp, incoming, output: xp.where(output <= 0, 0, incoming),
    d_incoming=lambda grad, output: _relu_backward(grad, output),
    d_output=lambda grad: zeros_like(grad),
)
_tanh = Pointwise(
    "tanh",
    forward=lambda xp, input: xp.tanh(input),
    d_input=lambda grad, result: _tanh_backward(grad, result),
    to_float=True,
)
_tanh_backward = Pointwise(
    "tanh_backward",
    forward=lambda xp, incoming, output: incoming * xp.fma(-output, output, 1),
    d_incoming=lambda grad, output: _tanh_backward(grad, output),
    d_output=lambda grad, incoming, output: grad * incoming * output * -2,
)
_sigmoid = Pointwise(
    "sigmoid",
    forward=lambda xp, input: xp.sigmoid(input),
    d_input=lambda grad, result: _sigmoid_backward(grad, result),
    to_float=True,
)
_sigmoid_backward = Pointwise(
    "sigmoid_backward",
    forward=lambda xp, incoming, output: incoming * (1 - output) * output,
    d_incoming=lambda grad, output: _sigmoid_backward(grad, output),
    d_output=lambda grad, incoming, output: grad * incoming * (1 - 2 * output),
)


@public(into=(TORCH, FUNCTIONAL), method=True)
def relu(input: Tensor, inplace: bool = False) -> Tensor:
    """Return `max(input, 0)` elementwise."""
    return _relu(input, IN_PLACE if inplace else None)


@public(into=(TORCH, FUNCTIONAL), method=True)
def relu_(input: Tensor) -> Tensor:
    """Set the negative elements to 0."""
    return _relu(input, IN_PLACE)


@public(method=True, inplace=True, aliases=["nn.functional.tanh"])
def tanh(input: Tensor, *, out: Tensor | None = None) -> Tensor:
    """Return the hyperbolic tangent of each element."""
    return _tanh(input, out)


@public(method=True, inplace=True, aliases=["nn.functional.sigmoid", "special.expit"])
def sigmoid(input: Tensor, *, out: Tensor | None = None) -> Tensor:
    """Return `1 / (1 + exp(-input))`."""
    return _sigmoid(input, out)

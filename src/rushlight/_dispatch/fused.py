"""Choosing between a fused native kernel and its composite twin.

    def softplus(input):
        return _fused(input) if fusable(input) else _twin(input)

`create_graph` is known only when backward runs, so a fused primitive's reverse rule chooses again, with
`fusable_backward`: between a primitive for the gradient kernel, and Tensor ops or `pull_back` of the twin.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any, TypeVar

import numpy as np

from rushlight._base.state import current, switched
from rushlight._core.kinds import CPU_FLOAT32
from rushlight._core.tensor import Tensor, alias_of, new_tensor
from rushlight._dispatch.primitive import Primitive
from rushlight._tape.backward import gradients
from rushlight._tape.history import node_of
from rushlight._tape.nodes import AccumulateGrad

MaybeTensor = TypeVar("MaybeTensor", bound="Tensor | None")


class Fused(Primitive):
    """A primitive that runs a native kernel on `fusable` tensors, and gives float32. Its call has nothing to decide."""

    def __init__(self, name: str, forward: Callable[..., Any], **options: Any) -> None:
        super().__init__(name, forward=forward, exact=True, finished=True, **options)
        self.options = options

    @cached_property
    def on_gpu(self) -> Primitive:
        """The same op for tensors that are `gpu_fusable`, if `_backends/cuda/forwards` has a kernel of this name."""
        return Primitive(self.name, forward=self.forward, exact=True, registered=False, **self.options)

    def apply(self, *args: Any) -> Any:
        state = current.state
        if state.level is not None:
            return state.level.intercept(self, args)
        arrays = [arg._array if isinstance(arg, Tensor) else arg for arg in args]
        made, counter = self.forward(np, *arrays), state.counter
        if type(made) is tuple:
            result: Any = tuple([new_tensor(each, CPU_FLOAT32, counter) for each in made])
        else:
            result = new_tensor(made, CPU_FLOAT32, counter)
        if state.grad_enabled and self.differentiable:
            self.record(args, result)
        return result

    __call__ = apply


def fusable(*tensors: Tensor | None) -> bool:
    """Whether all are float32 on the CPU, outside any transform."""
    for tensor in tensors:
        if tensor is not None and tensor._kind is not CPU_FLOAT32:
            return False
    level = current.state.level
    return level is None or not level.transforms


def fusable_backward(*tensors: Tensor | None) -> bool:
    """Whether a gradient kernel, which has no derivative of its own, may run on these."""
    return not current.state.grad_enabled and fusable(*tensors)


def gpu_fusable(first: Tensor, *others: Tensor | None) -> bool:
    """Whether all are float32 on one GPU, outside any transform, and the first has elements."""
    kind, level = first._kind, current.state.level
    if not kind.is_cuda or kind.numpy != np.float32 or not first._array.size or (level and level.transforms):
        return False
    return all([tensor is None or tensor._kind is kind for tensor in others])


def gpu_fusable_backward(grad: Tensor) -> bool:
    return not current.state.grad_enabled and gpu_fusable(grad)


def fused_or_twin(fused: Fused, twin: Callable[..., Any], *tensors: Any) -> Callable[..., Any]:
    """For an op that has a kernel on the GPU too: whichever of its three forms can serve."""
    return fused if fusable(*tensors) else fused.on_gpu if gpu_fusable(*tensors) else twin


def widened(tensor: MaybeTensor) -> MaybeTensor:
    """A half-precision tensor as float32, so that a twin rounds only once, or a fused kernel can serve."""
    if tensor is None or tensor._kind.wide is tensor._kind:
        return tensor
    return tensor.to(tensor._kind.wide.dtype)  # type: ignore[return-value]


def narrowed(result: Tensor, like: Tensor) -> Tensor:
    """`result` with the dtype of `like`."""
    return result if result._kind is like._kind else result.to(like._kind.dtype)


def pull_back(twin: Callable[..., Tensor], grad: Tensor, needs: Sequence[bool], *args: Any) -> list[Tensor | None]:
    """The gradients of `twin(*args)`, aligned with `args`, found by running and differentiating it."""
    create_graph = current.state.grad_enabled
    operands = list(args)
    with switched(grad_enabled=True, saved_tensor_hooks=None):
        for place, (arg, need) in enumerate(zip(args, needs)):
            # Operands must be distinct, with nodes of their own, or one's gradient would include another's.
            if need and create_graph and node_of(arg) is not None:
                operands[place] = arg.view_as(arg)
            elif need:
                operands[place] = alias_of(arg)
                operands[place]._node = AccumulateGrad(operands[place])
        result = twin(*operands)
    wanted = [operand for operand, need in zip(operands, needs) if need]
    found = iter(gradients(result, wanted, grad, create_graph=create_graph))
    return [next(found) if need else None for need in needs]

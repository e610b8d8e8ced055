"""Choosing between a fused native kernel and its composite twin.

    def softplus(input):
        return _fused(input) if fusable(input) else _twin(input)

`create_graph` is known only when backward runs, so a fused primitive's reverse rule chooses again, with
`fusable_backward`: between a primitive for the gradient kernel, and Tensor ops or `pull_back` of the twin.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, TypeVar

from rushlight._base.dtypes import bfloat16, float16, float32
from rushlight._base.state import current, switched
from rushlight._core.kinds import CPU_FLOAT32, CPU_FLOAT64
from rushlight._core.tensor import Tensor, alias_of
from rushlight._dispatch.primitive import Primitive
from rushlight._native import new_leaf_node
from rushlight._tape.backward import gradients
from rushlight._tape.history import node_of

MaybeTensor = TypeVar("MaybeTensor", bound="Tensor | None")


class Fused(Primitive):
    """A primitive that runs a native kernel on float32 tensors: those that are `fusable`, or that it `serves`.

    Args:
        doubles: On the CPU it `serves` float64 too.
    """

    def __init__(self, name: str, forward: Callable[..., Any] | str, doubles: bool = False, **options: Any) -> None:
        self.doubles = doubles
        super().__init__(name, forward=forward, exact=True, finished=True, **options)


def fusable(*tensors: Tensor | None, doubles: bool = False) -> bool:
    """Whether all are float32 on the CPU, outside any transform. With `doubles`, all may be float64 instead."""
    kind = CPU_FLOAT64 if doubles and tensors[0] is not None and tensors[0]._kind is CPU_FLOAT64 else CPU_FLOAT32
    for tensor in tensors:
        if tensor is not None and tensor._kind is not kind:
            return False
    level = current.state.level
    return level is None or not level.transforms


def fusable_backward(*tensors: Tensor | None, doubles: bool = False) -> bool:
    """Whether a gradient kernel, which has no derivative of its own, may run on these."""
    return not current.state.grad_enabled and fusable(*tensors, doubles=doubles)


def serves(primitive: Primitive, first: Tensor, *others: Tensor | None) -> bool:
    """Like `fusable`, on any one device whose back end has a kernel for `primitive`."""
    kind, level = first._kind, current.state.level
    for tensor in others:
        if tensor is not None and tensor._kind is not kind:
            return False
    if level is not None and level.transforms:
        return False
    if kind is CPU_FLOAT64:
        return getattr(primitive, "doubles", False)
    return kind is CPU_FLOAT32 or (kind.dtype is float32 and first._numel > 0 and kind.backend.has_kernel(primitive))


def serves_halves(primitive: Primitive, first: Tensor, *others: Tensor) -> bool:
    """Whether these are of one half type, on an accelerator that has `primitive`. Its kernel reads them as stored."""
    kind = first._kind
    if not kind.is_accelerator or kind.dtype not in (float16, bfloat16) or kind.layout is not None or not fusable():
        return False
    return all([each._kind is kind for each in others]) and first._numel > 0 and kind.backend.has_kernel(primitive)


def serves_backward(primitive: Primitive, grad: Tensor) -> bool:
    """Like `fusable_backward`, on any device."""
    return not current.state.grad_enabled and (serves(primitive, grad) or serves_halves(primitive, grad))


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
                operands[place]._node = new_leaf_node(operands[place])
        result = twin(*[widened(each) if isinstance(each, Tensor) else each for each in operands])
    wanted = [operand for operand, need in zip(operands, needs) if need]
    found = iter(gradients(result, wanted, widened(grad), create_graph=create_graph))
    return [next(found) if need else None for need in needs]

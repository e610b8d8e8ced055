"""The clipping of all of a model's gradients as two calls, for devices on which every launch is dear."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from rushlight._base.dtypes import REAL_FLOATS
from rushlight._core.tensor import Tensor
from rushlight._dispatch import Mutation, Primitive
from rushlight._dispatch.levels import intercepted
from rushlight._memory.layout import Array


def _scale_down(xp: Any, norm: Array, most: float, *tensors: Array) -> None:
    for each in tensors:
        each *= xp.minimum(most / (norm + 1e-6), 1)


joint_norm = Primitive(
    "joint_norm",
    forward=lambda xp, *tensors: xp.sqrt(sum([xp.square(each).sum() for each in tensors])),
    shape=lambda *tensors: ((), tensors[0].dtype),
    operands="tensors",
)
scale_down_ = Mutation(
    "scale_down_", forward=_scale_down, writes=lambda norm, most, *tensors: tensors, operands="norm tensors"
)


def go_together(primitive: Primitive, tensors: Sequence[Tensor]) -> bool:
    """Whether these are distinct plain tensors of one kind, on an accelerator that has a kernel for `primitive`."""
    if type(tensors[0]) is not Tensor:
        return False
    kind = tensors[0]._kind
    if not kind.is_accelerator or kind.layout is not None or kind.dtype not in REAL_FLOATS or intercepted():
        return False
    are_alike = all([type(each) is Tensor and each._kind is kind and not each._is_lazy for each in tensors])
    return are_alike and len(set(map(id, tensors))) == len(tensors) and kind.backend.has_kernel(primitive)

"""Overwriting a tensor's elements."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from rushlight._base import dtypes
from rushlight._base.callers import warn
from rushlight._base.state import current
from rushlight._core.arguments import fitted_number
from rushlight._core.promotion import broadcasts_to
from rushlight._core.tensor import Tensor
from rushlight._core.types import Operand
from rushlight._dispatch.levels import intercepted
from rushlight._dispatch.mutation import Mutation, write
from rushlight._dispatch.primitive import WRITE
from rushlight._dispatch.public import method, public
from rushlight._memory.copying import assign
from rushlight._ops.base.creation import filled
from rushlight._tape.history import is_expanded


@method
def copy_(self: Tensor, other: Operand, non_blocking: bool = False) -> Tensor:
    """Overwrite this tensor with `other`, broadcast and cast to fit, and return it. Gradients flow to `other`."""
    if not isinstance(other, Tensor):
        return fill_(self, other)
    shape = self._shape
    if other._shape != shape and not broadcasts_to(other._shape, shape):
        raise RuntimeError(
            f"copy_: a source of shape {tuple(other.shape)} does not broadcast to the shape {shape} of the target. "
            "Each size must match, or be 1 in the source."
        )
    if other._kind is not self._kind:
        if other._kind.is_meta and not self._kind.is_meta:
            raise NotImplementedError("copy_: cannot copy out of a meta tensor, which has no data.")
        if other.is_complex() and not self.is_complex() and self.dtype is not dtypes.bool_:
            warn(f"copy_: casting {other.dtype} to {self.dtype} discards the imaginary part.")
        if non_blocking and self._kind.is_accelerator:
            with self._kind.backend.without_waiting():
                write(self, other)
            return self
    write(self, other)
    return self


class _Fill(Mutation):
    family = WRITE

    def mutate(self, args: Sequence[Any]) -> None:
        target, value = args
        if target._is_lazy or (current.state.grad_enabled and target.requires_grad):
            write(target, filled(target._kind, (), value))
        else:
            super().mutate(args)


_fill = _Fill(
    "fill_", forward=lambda xp, target, value: assign(target, xp.array(value)), writes=lambda target, value: (target,)
)


@public(method=True)
def fill_(input: Tensor, value: Operand) -> Tensor:
    """Set every element to a number or a 0-d tensor, and return the tensor."""
    target = input[tuple(slice(None if step else 1) for step in input.stride())] if is_expanded(input) else input
    if isinstance(value, Tensor):
        if value.ndim:
            raise RuntimeError(f"fill_: value must be a 0-dimensional tensor, but has shape {tuple(value.shape)}.")
        copy_(target, value)
        return input
    value = fitted_number("fill_", value, input._kind.dtype)
    write(target, filled(input._kind, (), value)) if intercepted() else _fill(target, value)
    return input


@public(method=True)
def zero_(input: Tensor) -> Tensor:
    """Set every element to zero, and return the tensor."""
    return fill_(input, 0)


@public
def fill(input: Tensor, value: Operand) -> Tensor:
    """Return a tensor like `input` that holds `value` everywhere."""
    return fill_(input.clone(), value)

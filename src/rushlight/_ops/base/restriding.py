"""Setting a tensor's sizes and strides by hand, and changing them in place."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import Any

import numpy as np

from rushlight._base import formats
from rushlight._base.state import current
from rushlight._core.arguments import as_int, as_ints, check_sizes, spread_ints
from rushlight._core.tensor import Tensor, mark_written
from rushlight._core.types import Dims
from rushlight._dispatch.levels import note_read, transforming
from rushlight._dispatch.public import member, method, public
from rushlight._dispatch.view import View
from rushlight._memory.formats import format_strides, strides_for_copy
from rushlight._memory.layout import (
    Array,
    Shape,
    address_of,
    byte_offset,
    contiguous_strides,
    has_strides,
    memory_order,
    root_of,
    span,
    storage_bytes,
    strided_view,
    strides_of,
)
from rushlight._ops.base import reshaping
from rushlight._ops.base.creation import unset_value
from rushlight._ops.base.ranges import arange
from rushlight._tape.history import check_history_writable, replace_node
from rushlight._tape.leaves import renew_leaf_node


def _strided(xp: Any, input: Array, shape: Shape, strides: Shape, offset: int, input_strides: Shape) -> Array:
    memory, start = storage_bytes(input), byte_offset(input) + offset * input.itemsize
    if not has_strides(input, input_strides):
        raise RuntimeError(
            f"as_strided: cannot follow a gradient or tangent through strides {input_strides}. Clone first."
        )
    needed = span(shape, strides) * input.itemsize
    if start < 0 or (needed and start + needed > memory.size):
        raise RuntimeError(
            f"as_strided: sizes {shape} with strides {strides} from element {start // input.itemsize} are out of "
            f"bounds for a storage of {memory.size // input.itemsize} elements."
        )
    return strided_view(memory, input.dtype, shape, strides, start)


def _gather_back(
    grad: Tensor, input_shape: Shape, shape: Shape, strides: Shape, offset: int, input_strides: Shape
) -> Tensor:
    """Add the gradient up in a copy of the storage, and share each sum among the input's elements that lie there."""
    first = min(offset, 0)
    length = max(span(input_shape, input_strides), offset + span(shape, strides)) - first
    places = arange(length, device=grad.device)
    written = places.as_strided(shape, strides, offset - first).reshape(-1)
    read = places.as_strided(input_shape, input_strides, -first).reshape(-1)
    totals = grad.new_zeros(length).index_put((written,), grad.reshape(-1), accumulate=True)
    sharers = places.new_zeros(length).index_put((read,), places.new_ones(()), accumulate=True)
    return (totals[read] / sharers[read]).reshape(input_shape)


def _stride_each(
    self: View, size: int, batched: Any, input: Tensor, shape: Shape, strides: Shape, *rest: Any
) -> Tensor:
    return self(input, (size, *shape), (input.stride(0), *strides), rest[0], input.stride())


# The offset counts from the input's first element, so that the view can be taken again of a gradient or a tangent.
_as_strided = View("as_strided", forward=_strided, d_input=_gather_back, batch=_stride_each)


@member
def _strided_from(self: Tensor, shape: Shape, strides: Shape, offset: int) -> Tensor:
    return _as_strided(self, shape, strides, offset, self.stride())


@public(method=True)
def as_strided(input: Tensor, size: Sequence[int], stride: Sequence[int], storage_offset: int | None = None) -> Tensor:
    """Return a view of the tensor's storage with any sizes, strides and offset, all counted in elements."""
    shape, strides = as_ints("as_strided", "size", size), as_ints("as_strided", "stride", stride)
    if len(shape) != len(strides) or min(strides, default=0) < 0:
        raise RuntimeError(f"as_strided: strides {strides} do not suit sizes {shape}. Give one each, none negative.")
    own = input.storage_offset()
    offset = 0 if storage_offset is None else as_int("as_strided", "storage_offset", storage_offset) - own
    return _strided_from(input, check_sizes("as_strided", shape), strides, offset)


def _add_in_place_form(function: Callable[..., Tensor], name: str) -> None:
    def become_view(self: Tensor, *args: Any, **kwargs: Any) -> Tensor:
        if current.state.grad_enabled and self.requires_grad:
            check_history_writable(name, self)
        view = function(self, *args, **kwargs)
        if view._wrap is not None and (self._wrap is None or self._wrap.level is not view._wrap.level):
            raise RuntimeError(f"{name}: a transform cannot reshape a tensor from outside. Drop the underscore.")
        if self._view is not None:
            view._view.restriction = self._view.restriction
            self._view = view._view
        self._array, self._wrap = view._array, view._wrap
        if view._node is not None:
            replace_node(self, view._node)
        renew_leaf_node(self)
        mark_written(self)
        return self

    become_view.__doc__ = f"Make this tensor the view that `{function.__name__}` would return."
    method(name=name)(become_view)


for _function in (reshaping.t, reshaping.transpose, reshaping.swapaxes, reshaping.squeeze, reshaping.unsqueeze):
    _add_in_place_form(_function, f"{_function.__name__}_")
_add_in_place_form(reshaping.transpose, "swapdims_")
_add_in_place_form(as_strided, "as_strided_")


def replace_array(op: str, tensor: Tensor, array: Array) -> Tensor:
    """Point `tensor` at other memory, which no history can describe."""
    if tensor._wrap is not None or transforming():
        raise RuntimeError(f"{op}: a tensor's storage cannot be changed inside a transform. Make a new tensor.")
    note_read(op, tensor)
    tensor._array, tensor._view = array, None
    renew_leaf_node(tensor)
    mark_written(tensor)
    return tensor


def _resize(self: Tensor, shape: Shape, strides: Shape) -> Tensor:
    array = self._array
    if self.requires_grad:
        raise RuntimeError(f"resize_: cannot resize variables that require grad, here to {shape}. Use `.detach()`.")
    memory, start, origin = storage_bytes(array), byte_offset(array), self._view
    needed = start + math.prod(shape) * array.itemsize
    if needed > memory.size:
        old, memory, origin = memory, self._kind.backend.empty((needed,), memory.dtype), None
        if (unset := unset_value(self.dtype)) is not None:
            self._kind.backend.assign(strided_view(memory, array.dtype, shape, strides, start), np.array(unset))
        self._kind.backend.assign(memory[: old.size], old)
    replace_array("resize_", self, strided_view(memory, array.dtype, shape, strides, start))
    if origin is not None:
        # Still a view of its base, though by other steps, which are found when they are needed.
        self._view, origin.base_array = origin, None
    return self


@method
def resize_(
    self: Tensor, *sizes: Dims, size: Sequence[int] | None = None, memory_format: formats.memory_format | None = None
) -> Tensor:
    """Give this tensor another shape over its storage, read in order. Elements beyond the old storage are unfilled."""
    shape = check_sizes("resize_", spread_ints("resize_", "size", sizes, size))
    if memory_format is None:
        return self if shape == self._array.shape else _resize(self, shape, contiguous_strides(shape))
    return _resize(self, shape, format_strides("resize_", shape, memory_format))


@public(method=True)
def resize_as_(input: Tensor, the_template: Tensor, *, memory_format: formats.memory_format | None = None) -> Tensor:
    """Resize this tensor to the shape of another."""
    if memory_format is formats.preserve_format:
        return _resize_like(input, the_template)
    return resize_(input, the_template.shape, memory_format=memory_format)


@member
def _resize_like(self: Tensor, other: Tensor) -> Tensor:
    shape = other._array.shape
    return _resize(self, shape, strides_for_copy("resize_", other._array, None) or contiguous_strides(shape))


@method
def is_set_to(self: Tensor, tensor: Tensor) -> bool:
    """Return whether both tensors show the same memory, with the same sizes and strides."""
    mine, theirs = self._array, tensor._array
    same_layout = mine.shape == theirs.shape and strides_of(mine) == strides_of(theirs)
    return same_layout and root_of(mine) is root_of(theirs) and address_of(mine) == address_of(theirs)


@method
def dim_order(self: Tensor, *, ambiguity_check: bool | list[formats.memory_format] = False) -> tuple[int, ...]:
    """Return the dimensions in the order in which they lie in memory, the slowest first.

    With `ambiguity_check`, raise if the strides leave the order open. Given as a list of memory formats, it accepts a
    tensor that is in one of them, unless that is both contiguous and channels last.
    """
    listed = [] if isinstance(ambiguity_check, bool) else ambiguity_check
    if not isinstance(listed, list) or not all(isinstance(each, formats.memory_format) for each in listed):
        raise TypeError(f"dim_order: ambiguity_check must be a bool or a list of memory formats, not {listed!r}.")
    shape, strides = self._array.shape, self.stride()
    is_both = self.is_contiguous() and self.is_contiguous(formats.channels_last)
    if ambiguity_check is not False:
        is_open = 1 in shape or any(first == second for first, second in pairwise(strides))
        if is_both or (is_open and not any(self.is_contiguous(each) for each in listed)):
            raise RuntimeError(f"dim_order: shape {shape} with strides {strides} has no unique dim order.")
    return tuple(range(len(shape)) if self.is_contiguous() and not is_both else memory_order(self._array))

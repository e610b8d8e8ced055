"""Setting a tensor's sizes and strides by hand, and changing them in place."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import Any

from rushlight import _native
from rushlight._base import formats
from rushlight._base.devices import META
from rushlight._base.dtypes import uint8
from rushlight._base.state import current, switched
from rushlight._core.arguments import as_int, as_ints, check_sizes, spread_ints
from rushlight._core.kinds import kind_of
from rushlight._core.storages import BORROWED, storage_of
from rushlight._core.tensor import Tensor, mark_written, strided_tensor
from rushlight._core.types import Dims
from rushlight._dispatch.levels import note_read, transforming
from rushlight._dispatch.public import member, method, public
from rushlight._dispatch.view import View
from rushlight._memory.formats import format_strides, strides_for_copy
from rushlight._memory.layout import (
    Array,
    Shape,
    byte_offset,
    contiguous_strides,
    has_strides,
    memory_order,
    span,
    storage_bytes,
    strided_view,
)
from rushlight._ops.base import reshaping
from rushlight._ops.base.creation import unset_value
from rushlight._ops.base.ranges import arange
from rushlight._tape.history import Route, base_of, check_history_writable, check_inference_writable, replace_node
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
    if not _may_overlap(shape, strides):
        totals = grad.new_zeros(length)
        totals._strided_from(shape, strides, offset - first).copy_(grad)
    else:
        written = arange(length, device=grad.device).as_strided(shape, strides, offset - first).reshape(-1)
        totals = grad.new_zeros(length).index_put((written,), grad.reshape(-1), accumulate=True)
    if not _may_overlap(input_shape, input_strides):
        return totals._strided_from(input_shape, input_strides, -first)
    read = arange(length, device=grad.device).as_strided(input_shape, input_strides, -first).reshape(-1)
    sharers = read.new_zeros(length).index_put((read,), read.new_ones(()), accumulate=True)
    return (totals[read] / sharers[read]).reshape(input_shape)


def _may_overlap(shape: Shape, strides: Shape) -> bool:
    return _native.described(kind_of(uint8, META), shape, strides).may_overlap_itself


def _stride_each(
    self: View, size: int, batched: Any, input: Tensor, shape: Shape, strides: Shape, *rest: Any
) -> Tensor:
    return self(input, (size, *shape), (input.stride(0), *strides), rest[0], input.stride())


# The offset counts from the input's first element, so that the view can be taken again of a gradient or a tangent.
_as_strided = View("as_strided", forward=_strided, d_input=_gather_back, batch=_stride_each)


@member
def _strided_from(self: Tensor, shape: Shape, strides: Shape, offset: int) -> Tensor:
    return _as_strided(self, shape, strides, offset, self.stride())


@member
def _retraced(self: Tensor, route: Route) -> Tensor:
    # The flags count from the stored elements, so the base's are undone first and the view's applied last.
    stored = self._flagged(*route.base_flags)
    if stored.is_complex() and not route.is_complex:
        stored = reshaping.view_as_real(stored)
    offset = route.offset // stored.itemsize
    if route.is_complex and not stored.is_complex():
        pairs = stored._strided_from((*route.shape, 2), (*[2 * step for step in route.strides], 1), offset)
        return reshaping.view_as_complex(pairs)._flagged(*route.flags)
    return stored._strided_from(route.shape, route.strides, offset)._flagged(*route.flags)


@public(method=True)
def as_strided(input: Tensor, size: Sequence[int], stride: Sequence[int], storage_offset: int | None = None) -> Tensor:
    """Return a view of the tensor's storage with any sizes, strides and offset, all counted in elements."""
    shape, strides = as_ints("as_strided", "size", size), as_ints("as_strided", "stride", stride)
    if len(shape) != len(strides) or (strides and min(strides) < 0):
        raise RuntimeError(f"as_strided: strides {strides} do not suit sizes {shape}. Give one each, none negative.")
    own = input.storage_offset()
    offset = 0 if storage_offset is None else as_int("as_strided", "storage_offset", storage_offset) - own
    return _strided_from(input, check_sizes("as_strided", shape), strides, offset)


def _add_in_place_form(function: Callable[..., Tensor], name: str) -> None:
    def become_view(self: Tensor, *args: Any, **kwargs: Any) -> Tensor:
        if current.state.grad_enabled and self.requires_grad:
            check_history_writable(name, self)
        check_inference_writable(name, self)
        view = function(self, *args, **kwargs)
        if view._wrap is not None and (self._wrap is None or self._wrap.level is not view._wrap.level):
            raise RuntimeError(f"{name}: a transform cannot reshape a tensor from outside. Drop the underscore.")
        self._elements, self._wrap = view._elements, view._wrap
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


def replace_elements(op: str, tensor: Tensor, model: Tensor) -> Tensor:
    """Give `tensor` the memory and layout of `model`, which no history can describe."""
    if tensor._wrap is not None or transforming():
        raise RuntimeError(f"{op}: a tensor's storage cannot be changed inside a transform. Make a new tensor.")
    check_inference_writable(op, tensor)
    note_read(op, tensor)
    tensor._elements = model._elements
    base_of(tensor)
    renew_leaf_node(tensor)
    mark_written(tensor)
    return tensor


def _resize(self: Tensor, shape: Shape, strides: Shape) -> Tensor:
    if self.requires_grad and not self._inference:
        raise RuntimeError(f"resize_: cannot resize variables that require grad, here to {shape}. Use `.detach()`.")
    block = self._storage_block
    resized = strided_tensor(block, self._kind, self.storage_offset(), shape, strides)
    with switched(level=None):
        resized = resized._flagged(self._elements.conjugated, self._elements.negated)
    old, needed = block.nbytes, resized._elements.reach
    if needed > old and self._wrap is None:
        storage = storage_of(block, self.device)
        if block in BORROWED or (self._kind.is_cpu and storage.is_shared()):
            raise RuntimeError(
                f"resize_: shape {shape} needs {needed} bytes, but the storage of {old} is not resizable, as NumPy, a "
                "buffer or another process shares it. Clone the tensor first."
            )
        storage._reallocate(needed)
        if (unset := unset_value(self.dtype)) is not None:
            storage._elements(self.dtype)[-(-old // self.itemsize) :].fill_(unset)
    return replace_elements("resize_", self, resized)


@method
def resize_(
    self: Tensor, *sizes: Dims, size: Sequence[int] | None = None, memory_format: formats.memory_format | None = None
) -> Tensor:
    """Give this tensor another shape over its storage, read in order. Elements beyond the old storage are unfilled."""
    shape = check_sizes("resize_", spread_ints("resize_", "size", sizes, size))
    if memory_format is None:
        return self if shape == self._shape else _resize(self, shape, contiguous_strides(shape))
    return _resize(self, shape, format_strides("resize_", shape, memory_format))


@public(method=True)
def resize_as_(input: Tensor, the_template: Tensor, *, memory_format: formats.memory_format | None = None) -> Tensor:
    """Resize this tensor to the shape of another."""
    if memory_format is formats.preserve_format:
        return _resize_like(input, the_template)
    return resize_(input, the_template.shape, memory_format=memory_format)


@member
def _resize_like(self: Tensor, other: Tensor) -> Tensor:
    shape = other._shape
    return _resize(self, shape, strides_for_copy("resize_", other, None) or contiguous_strides(shape))


@method
def is_set_to(self: Tensor, tensor: Tensor) -> bool:
    """Return whether both tensors show the same memory, with the same sizes and strides."""
    same_layout = self._shape == tensor._shape and self.stride() == tensor.stride()
    return (
        same_layout
        and self._storage_block is tensor._storage_block
        and self._elements.offset == tensor._elements.offset
    )


@method
def dim_order(self: Tensor, *, ambiguity_check: bool | list[formats.memory_format] = False) -> tuple[int, ...]:
    """Return the dimensions in the order in which they lie in memory, the slowest first.

    With `ambiguity_check`, raise if the strides leave the order open. Given as a list of memory formats, it accepts a
    tensor that is in one of them, unless that is both contiguous and channels last.
    """
    listed = [] if isinstance(ambiguity_check, bool) else ambiguity_check
    if not isinstance(listed, list) or not all(isinstance(each, formats.memory_format) for each in listed):
        raise TypeError(f"dim_order: ambiguity_check must be a bool or a list of memory formats, not {listed!r}.")
    shape, strides = self._shape, self.stride()
    is_both = self.is_contiguous() and self.is_contiguous(formats.channels_last)
    if ambiguity_check is not False:
        is_open = 1 in shape or any(first == second for first, second in pairwise(strides))
        if is_both or (is_open and not any(self.is_contiguous(each) for each in listed)):
            raise RuntimeError(f"dim_order: shape {shape} with strides {strides} has no unique dim order.")
    return tuple(range(len(shape)) if self.is_contiguous() and not is_both else memory_order(self._elements))

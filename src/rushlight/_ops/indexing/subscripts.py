"""`tensor[...]`, for reading and for writing.

An index is split in two. Ints, slices and None make a view. Tensors, lists and masks then pick from that view with
one primitive, whose integer indices apply to adjacent dimensions from `dim` on.
"""

from __future__ import annotations

import operator
from collections.abc import Sequence
from types import EllipsisType, NoneType
from typing import Any

import numpy as np

from rushlight import _native
from rushlight._backends.cpu.scatter import add_at
from rushlight._base import dtypes
from rushlight._base.callers import warn
from rushlight._base.devices import CPU
from rushlight._core.arguments import fitted_number
from rushlight._core.promotion import broadcast_shape, broadcasts_to
from rushlight._core.tensor import Tensor, is_batched
from rushlight._core.types import Operand
from rushlight._dispatch.mutation import Update
from rushlight._dispatch.primitive import Primitive, with_batch
from rushlight._dispatch.public import method, public
from rushlight._memory.layout import Array, Shape
from rushlight._ops.base.conversion import cast
from rushlight._ops.base.creation import filled
from rushlight._ops.base.from_data import copy_of_data
from rushlight._ops.base.nonzero import nonzero_indices
from rushlight._ops.base.outputs import unexpanded
from rushlight._ops.base.ranges import arange
from rushlight._ops.base.reshaping import reshaped
from rushlight._ops.base.slicing import ALL, selected, sliced
from rushlight._ops.base.writing import copy_, fill_
from rushlight._ops.elementwise.comparison import where
from rushlight._tape.history import is_expanded

_NO_NUMBERS = (list, tuple, slice, Tensor, np.ndarray, NoneType, EllipsisType)
_ASSIGNABLE = (Tensor, int, float, complex, np.generic)


def _out_of_bounds(shape: Shape, dim: int, indices: Sequence[Array]) -> IndexError:
    for place, (size, index) in enumerate(zip(shape[dim:], indices), dim):
        wrong = index[(index < -size) | (index >= size)]
        if wrong.size:
            return IndexError(f"index {wrong.flat[0]} is out of bounds for dimension {place} with size {size}.")
    return IndexError(f"Cannot index a tensor of shape {shape} with shapes {[index.shape for index in indices]}.")


def _pick(xp: Any, input: Any, dim: int, *indices: Array) -> Array:
    plain = input.flags.c_contiguous and all([index.flags.c_contiguous for index in indices])
    try:
        if plain and len(indices) == 1:
            return xp.asarray(input.take(indices[0], dim))
        picked = xp.array(input[(*[ALL] * dim, *indices, ...)], copy=None if indices[0].ndim else True)
    except IndexError:
        raise _out_of_bounds(input.shape, dim, indices) from None
    if plain or not picked.size:
        return xp.asarray(picked, order="C")
    # The result follows the memory order of the operands, as that of a pointwise op does.
    after = input.ndim - dim - len(indices)
    kept = input[(*[ALL] * dim, *[0] * len(indices), *[None] * (picked.ndim - dim - after), ...)]
    lined_up = [index[(..., *[None] * after)] for index in indices]
    result = _native.empty_like_result(input.dtype, xp.broadcast_to(kept, picked.shape), *lined_up)
    result[...] = picked
    return result


def _put(xp: Any, input: Any, values: Array, accumulate: bool, dim: int, *indices: Array) -> None:
    if accumulate:
        add_at("index_put", input, dim, indices, values)
        return
    try:
        input[(*[ALL] * dim, *indices, ...)] = values
    except IndexError:
        raise _out_of_bounds(input.shape, dim, indices) from None


def _picked_shape(shape: Shape, dim: int, indices: Sequence[Any]) -> Shape:
    common = indices[0]._shape if len(indices) == 1 else broadcast_shape("index", *[each._shape for each in indices])
    return (*shape[:dim], *common, *shape[dim + len(indices) :])


def _padded(tensor: Tensor, ndim: int) -> Tensor:
    """A batched tensor with `ndim` dimensions after the batch."""
    return sliced(tensor, (ALL, *[None] * (ndim + 1 - tensor.ndim), ...))


def _with_batch_index(size: int, batched: Sequence[bool], indices: Sequence[Tensor]) -> list[Tensor]:
    rank = max(index.ndim - has_batch for index, has_batch in zip(indices, batched))
    lined_up = [_padded(index, rank) if has_batch else index for index, has_batch in zip(indices, batched)]
    return [_padded(arange(size, device=indices[0].device), rank), *lined_up]


def _pick_each(self: Primitive, size: int, batched: Sequence[bool], input: Tensor, dim: int, *indices: Tensor) -> Any:
    if not any(batched[2:]):
        return self(input, dim + 1, *indices)
    everyone, *lined_up = _with_batch_index(size, batched[2:], indices)
    if batched[0]:
        return self(input.movedim(0, dim), dim, everyone, *lined_up).movedim(dim, 0)
    return self(input, dim, *lined_up).movedim(dim, 0)


def _put_each(self: Primitive, size: int, batched: Sequence[bool], *args: Any) -> Tensor:
    input, values = with_batch(size, batched[:2], args[:2])
    accumulate, dim, *indices = args[2:]
    lined_up = _with_batch_index(size, batched[4:], indices)
    values = _padded(values, input.ndim - len(lined_up) + lined_up[0].ndim - 1)
    return self(input.movedim(0, dim), values.movedim(0, dim), accumulate, dim, *lined_up).movedim(dim, 0)


picked = Primitive(
    "index",
    forward=_pick,
    d_input=lambda grad, input_shape, dim, indices: put.on_fresh(
        grad.new_zeros(input_shape), grad, True, dim, *indices
    ),
    exact=True,
    finished=True,
    shape=lambda input, dim, *indices: (_picked_shape(input.shape, dim, indices), input.dtype),
    batch=_pick_each,
    linear=True,
    operands="input indices",
)
put = Update(
    "index_put",
    forward=_put,
    d_input=lambda grad, accumulate, dim, indices: (
        grad if accumulate else put(grad, grad.new_zeros(()), False, dim, *indices)
    ),
    d_values=lambda grad, dim, indices: picked(grad, dim, *indices),
    exact=True,
    batch=_put_each,
    linear=True,
    operands="input values indices",
)


def _as_entry(entry: Any) -> Any:
    """One part of an index as an int, a slice, None, an Ellipsis, a bool, a mask or a tensor of int64."""
    if entry is None or entry is ...:
        return entry
    if type(entry) is slice:
        return _checked_slice(entry)
    if isinstance(entry, (bool, np.bool_)):
        return bool(entry)
    if not isinstance(entry, Tensor):
        if not isinstance(entry, (list, tuple, range, np.ndarray)):
            if not hasattr(entry, "__index__"):
                raise (TypeError if isinstance(entry, str) else IndexError)(
                    f"Only integers, slices, `...`, None, and integer or bool tensors are valid indices: got {entry!r}."
                )
            return operator.index(entry)
        entry = copy_of_data("index", entry, None, CPU)
        if entry.dtype is dtypes.uint8:
            warn("An array of uint8 indexes as a mask, which is deprecated. Convert it to bool or to int.")
        elif entry.dtype is not dtypes.bool_:
            entry = cast(entry, dtypes.int64)
    dtype = entry._kind.dtype
    is_mask = dtype is dtypes.bool_ or dtype is dtypes.uint8
    if not entry._ndim and not entry._kind.differentiable and not is_batched(entry) and not entry.is_meta:
        return bool(entry) if is_mask else operator.index(entry)
    if not is_mask and dtype is not dtypes.int64 and dtype is not dtypes.int32:
        raise IndexError(f"Tensors used as indices must be long, int, byte or bool, not {dtype}. Use `.long()`.")
    return cast(entry, dtypes.bool_ if is_mask else dtypes.int64)


def _checked_slice(entry: slice) -> slice:
    try:
        start, stop, step = [None if x is None else operator.index(x) for x in (entry.start, entry.stop, entry.step)]
    except TypeError:
        raise TypeError(f"Slice indices must be integers or None, but got {entry}.") from None
    if step is not None and step <= 0:
        raise ValueError(f"A slice's step must be greater than zero, but is {step}. Use `flip` to reverse.")
    return slice(start, stop, step)


def _as_entries(index: Any) -> Sequence[Any]:
    if isinstance(index, tuple):
        return index
    # PyTorch reads a short list that holds anything but numbers as a tuple.
    if type(index) is list and len(index) < 32 and any([isinstance(entry, _NO_NUMBERS) for entry in index]):
        return index
    return (index,)


def _split_index(input: Tensor, index: Any) -> tuple[Tensor, dict[int, Tensor]]:
    """The view that the simple entries make, and the tensors that pick from it, by dimension."""
    parts = _native.split_index(input, index, False)
    key, selects, pickers = parts or _native.split_index(input, tuple(map(_as_entry, _as_entries(index))), True)
    if not parts:
        for dim, picker in pickers.items():
            if type(picker) is bool:
                pickers[dim] = filled(input._kind.with_dtype(dtypes.int64), (int(picker),), 0)
    return (selected if selects else sliced)(input, key) if key else input, pickers


def _line_up(view: Tensor, pickers: dict[int, Tensor]) -> tuple[Tensor, int, list[Tensor]]:
    """The arguments of `picked` and `put`. Dimensions that are not adjacent move to the front."""
    dims: list[int] = []
    indices: list[Tensor] = []
    for dim, picker in pickers.items():
        found = nonzero_indices(picker) if picker._kind.dtype is dtypes.bool_ else (picker,)
        dims += range(dim, dim + len(found))
        indices += found
    if len(indices) > 1:
        try:
            broadcast_shape("index", *[index._shape for index in indices])
        except RuntimeError as mismatch:
            raise IndexError(f"Indexing tensors could not be broadcast together: {mismatch}") from None
    if not view._kind.is_cpu:
        indices = [index.to(view.device) for index in indices]
    if dims[-1] - dims[0] == len(dims) - 1:
        return view, dims[0], indices
    return view.movedim(dims, tuple(range(len(dims)))), 0, indices


@method
def __getitem__(self: Tensor, index: Any) -> Tensor:
    if shape := self._shape:
        if type(index) is int and -shape[0] <= index < shape[0]:
            return selected(self, (index, ...))
        if type(index) is Tensor and index._ndim and index._kind.dtype is dtypes.int64 and self._kind.is_cpu:
            return picked(self, 0, index)
    view, pickers = _split_index(self, index)
    if not pickers:
        return view
    view, dim, indices = _line_up(view, pickers)
    return picked(view, dim, *indices)


def _without_leading_ones(value: Tensor, ndim: int) -> Tensor:
    extra = value._ndim - ndim
    return value.view(value.shape[extra:]) if extra > 0 and set(value.shape[:extra]) == {1} else value


def _unexpanded_pickers(op: str, view: Tensor, pickers: dict[int, Tensor]) -> tuple[Tensor, dict[int, Tensor]]:
    """A view with each location of an expanded `view` once, and the indices in it of what `pickers` pick."""
    once, coordinates = unexpanded(op, view), {}
    for dim, size in enumerate(once.shape):
        along = arange(size, device=view.device).view(size, *[1] * (once.ndim - dim - 1)).expand(view.shape)
        along, first, indices = _line_up(along, pickers)
        coordinates[dim] = picked(along, first, *indices)
    return once, coordinates


def _write_picked(op: str, view: Tensor, pickers: dict[int, Tensor], values: Tensor, accumulate: bool) -> None:
    if values.dtype is not view.dtype:
        if values.numel() != 1:
            raise RuntimeError(
                f"{op}: the source and destination dtypes must match, but got {values.dtype} for {view.dtype}. "
                f"Convert the values with `.to({view.dtype})`."
            )
        values = cast(values, view.dtype)
    if is_expanded(view):
        view, pickers = _unexpanded_pickers(op, view, pickers)
    (dim, mask), *others = pickers.items()
    if not others and not accumulate and mask.dtype is dtypes.bool_ and values.numel() == 1:
        # No shape depends on the mask's values this way, so it works under `vmap` and on the meta device too.
        if trailing := view._ndim - dim - mask._ndim:
            mask = mask[(..., *[None] * trailing)]
        mask = mask.to(view.device) if view._kind.is_accelerator else mask
        copy_(view, where(mask.clone() if view.requires_grad else mask, reshaped(values, ()), view))
        return
    view, dim, indices = _line_up(view, pickers)
    shape = _picked_shape(view._shape, dim, indices)
    values = _without_leading_ones(values, len(shape))
    if not broadcasts_to(values._shape, shape):
        raise RuntimeError(
            f"{op}: shape mismatch: values of shape {tuple(values.shape)} cannot be broadcast to the indexing result "
            f"of shape {tuple(shape)}."
        )
    put.inplace(view, values, accumulate, dim, *indices)


@method
def __setitem__(self: Tensor, index: Any, value: Operand) -> None:
    if not isinstance(value, _ASSIGNABLE):
        raise TypeError(f"Can't assign a {type(value).__name__} to a tensor. Convert it with `torch.as_tensor`.")
    view, pickers = _split_index(self, index)
    if pickers:
        if not isinstance(value, Tensor):
            value = filled(self._kind, (), fitted_number("index_put_", value, self.dtype))
        _write_picked("index_put_", view, pickers, value, False)
    elif isinstance(value, Tensor):
        copy_(view, _without_leading_ones(value, view._ndim))
    else:
        fill_(view, value)


@public(method=True)
def index_put_(input: Tensor, indices: Sequence[Tensor | None], values: Tensor, accumulate: bool = False) -> Tensor:
    """Do `input[indices] = values`, or add them with `accumulate`, once for each time that a position is named."""
    if not isinstance(indices, (tuple, list)) or not all(
        [each is None or isinstance(each, Tensor) for each in indices]
    ):
        raise TypeError(f"index_put_: indices must be a tuple of tensors, but got {type(indices).__name__}.")
    view, pickers = _split_index(input, tuple([ALL if each is None else each for each in indices]))
    if pickers:
        _write_picked("index_put_", view, pickers, values, accumulate)
    else:
        copy_(view, view + values if accumulate else _without_leading_ones(values, view.ndim))
    return input


@public(method=True)
def index_put(input: Tensor, indices: Sequence[Tensor | None], values: Tensor, accumulate: bool = False) -> Tensor:
    """Return a copy of `input` after `index_put_`."""
    return index_put_(writable_copy(input, values, *indices), indices, values, accumulate)


def coordinates(positions: Tensor, shape: Shape) -> list[Tensor]:
    """The indices for positions in a flattened tensor. One that is out of bounds makes the first index so."""
    found = []
    for size in reversed(shape[1:]):
        found.append(positions % size)
        positions = positions // size
    return [positions, *reversed(found)]


def writable_copy(input: Tensor, *sources: Any) -> Tensor:
    """A copy of `input` that can take values from `sources`: under `vmap`, it is batched if one of them is."""
    for source in sources:
        if isinstance(source, Tensor) and is_batched(source):
            input = where(source.new_ones((), dtype=dtypes.bool_), input, input)
    return input.clone()

"""Views without sharing: `*_copy` returns a copy of a view, and `*_scatter` a copy with that view replaced."""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence
from typing import Any

from rushlight._base import dtypes
from rushlight._base.errors import OutOfBounds
from rushlight._base.formats import contiguous_format
from rushlight._core.arguments import as_int, normalize_dim
from rushlight._core.tensor import Tensor
from rushlight._dispatch.out_forms import write_out
from rushlight._dispatch.public import public
from rushlight._memory.layout import span
from rushlight._ops.base import reshaping, slicing
from rushlight._ops.base.conversion import cast, detach
from rushlight._ops.base.creation import filled
from rushlight._ops.base.outputs import laid_out_like
from rushlight._ops.base.ranges import arange
from rushlight._ops.base.restriding import as_strided
from rushlight._ops.elementwise.comparison import where
from rushlight._ops.indexing.subscripts import writable_copy


def _add_copying_form(name: str, view: Callable[..., Any]) -> None:
    @functools.wraps(view)
    def copy(input: Tensor, *args: Any, out: Any = None, **kwargs: Any) -> Any:
        shared = view(input, *args, **kwargs)
        if out is not None:
            write_out(f"{name}_copy", out, shared, (input,))
            return None if isinstance(shared, tuple) else out
        if isinstance(shared, tuple):
            return tuple([each.clone(memory_format=contiguous_format) for each in shared])
        return shared.clone(memory_format=contiguous_format)

    copy.__doc__ = f"Return what `{name}` does, in contiguous memory of its own."
    public(name=f"{name}_copy", method=name == "narrow", out=True)(copy)


def _alias(input: Tensor) -> Tensor:
    return input


def _view(input: Tensor, size: Any = None, *, dtype: dtypes.DType | None = None) -> Tensor:
    return input.contiguous().view(size) if dtype is None else input.contiguous().view(dtype)


def _part_of_sparse(name: str) -> Callable[[Tensor], Tensor]:
    def part(input: Tensor) -> Tensor:
        return getattr(input, name)()

    return part


def _narrow(input: Tensor, dim: int, start: int, length: int) -> Tensor:
    if as_int("narrow_copy", "dim", dim) >= input.ndim > 0:
        raise OutOfBounds(f"narrow_copy: dimension {dim} is out of range for shape {tuple(input.shape)}.")
    return slicing.narrow(input, dim, start, length)


def _slice(input: Tensor, dim: int = 0, start: int | None = None, end: int | None = None, step: int = 1) -> Tensor:
    if not input.ndim:
        raise IndexError("slice: cannot be applied to a 0-dim tensor. Give it a dimension with `.unsqueeze(0)`.")
    if as_int("slice", "step", step) <= 0:
        raise RuntimeError(f"slice: the step must be positive, but is {step}. Use `flip` to reverse.")
    return input[slicing.along(normalize_dim("slice", dim, input.ndim), slice(start, end, step))]


for _name in ("expand", "permute", "squeeze", "t", "transpose", "unsqueeze", "view_as_complex", "view_as_real"):
    _add_copying_form(_name, getattr(reshaping, _name))
for _name in ("diagonal", "select", "split_with_sizes", "unbind", "unfold"):
    _add_copying_form(_name, getattr(slicing, _name))
for _function in (_alias, _view, _narrow, _slice, as_strided, detach):
    _add_copying_form(_function.__name__.lstrip("_"), _function)
_add_copying_form("split", slicing.split_method)
for _name in ("values", "indices", "crow_indices", "col_indices", "ccol_indices", "row_indices"):
    _add_copying_form(_name, _part_of_sparse(_name))


def _check_fills(op: str, part: Tensor, src: Tensor) -> None:
    if src.shape != part.shape:
        raise RuntimeError(
            f"{op}: src must have the shape {tuple(part.shape)} of the part, but has {tuple(src.shape)}."
        )


def _with_part(op: str, input: Tensor, src: Tensor, view: Callable[..., Tensor], *options: Any) -> Tensor:
    result = writable_copy(input, src)
    part = view(result, *options)
    _check_fills(op, part, src)
    part.copy_(src)
    return result


@public(method=True, out=True)
def select_scatter(input: Tensor, src: Tensor, dim: int, index: int) -> Tensor:
    """Return a copy of `input` with `src` in the place of `input.select(dim, index)`."""
    return _with_part("select_scatter", input, src, slicing.select, dim, index)


@public(method=True, out=True)
def slice_scatter(
    input: Tensor, src: Tensor, dim: int = 0, start: int | None = None, end: int | None = None, step: int = 1
) -> Tensor:
    """Return a copy of `input` with `src` in the place of the slice `start:end:step` along `dim`."""
    return _with_part("slice_scatter", input, src, _slice, dim, start, end, step)


@public(method=True, out=True)
def diagonal_scatter(input: Tensor, src: Tensor, offset: int = 0, dim1: int = 0, dim2: int = 1) -> Tensor:
    """Return a copy of `input` with `src` in the place of `input.diagonal(offset, dim1, dim2)`."""
    return _with_part("diagonal_scatter", input, src, slicing.diagonal, offset, dim1, dim2)


@public(method=True, out=True)
def as_strided_scatter(
    input: Tensor, src: Tensor, size: Sequence[int], stride: Sequence[int], storage_offset: int | None = None
) -> Tensor:
    """Return what `input` would hold after `input.as_strided(size, stride, storage_offset).copy_(src)`."""
    part = as_strided(input.detach(), size, stride, storage_offset)
    _check_fills("as_strided_scatter", part, src)
    if not src.numel():
        return input.clone()
    # The write is rehearsed with the positions in `src`, on a stand-in for the storage.
    written, read = ((each.shape, each.stride(), each.storage_offset()) for each in (part, input))
    length = max(start + span(shape, strides) for shape, strides, start in (written, read))
    origins = filled(input._kind.with_dtype(dtypes.int64), (length,), -1)
    origins.as_strided(*written).copy_(arange(src.numel(), device=input.device).view(src.shape))
    origins = origins.as_strided(*read)
    return laid_out_like(where(origins >= 0, cast(src, input.dtype).take(origins), input), input)

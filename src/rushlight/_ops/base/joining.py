"""Joining tensors along a dimension, old or new."""

from __future__ import annotations

from collections.abc import Sequence
from functools import reduce
from typing import Any

from rushlight._backends.cpu import arrays as cpu
from rushlight._base import formats
from rushlight._base.quiet import quietly
from rushlight._core.arguments import normalize_dim
from rushlight._core.promotion import promote_types
from rushlight._core.tensor import Tensor
from rushlight._dispatch.primitive import Primitive, along_dims
from rushlight._dispatch.public import public
from rushlight._memory.layout import Array, Shape
from rushlight._native import is_channels_last
from rushlight._ops.base.conversion import cast
from rushlight._ops.base.outputs import stored

# Below this many elements in a part, NumPy's one call beats a native copy for each.
_FEW = 1024


def _joined_shape(dim: int, shapes: Sequence[Shape]) -> Shape:
    return (*shapes[0][:dim], sum([shape[dim] for shape in shapes]), *shapes[0][dim + 1 :])


def _concatenated(xp: Any, dim: int, *tensors: Array) -> Array:
    if tensors[0].size < _FEW and tensors[-1].size < _FEW:
        return xp.ascontiguousarray(xp.concatenate(tensors, dim))
    result = quietly(xp.empty, _joined_shape(dim, [each.shape for each in tensors]), tensors[0].dtype)
    leading, start = (slice(None),) * dim, 0
    for each in tensors:
        cpu.assign(result[(*leading, slice(start, start := start + each.shape[dim]))], each)
    return result


def _stacked(xp: Any, dim: int, *tensors: Array) -> Array:
    if not dim and tensors[0].size < _FEW and tensors[0].dtype.isbuiltin == 1:
        return xp.array(tensors, tensors[0].dtype, order="C")
    key = (slice(None),) * dim + (None, ...)
    return _concatenated(xp, dim, *[each[key] for each in tensors])


_cat = Primitive(
    "cat",
    forward=_concatenated,
    backward=lambda grad, needs, dim, tensors_shape: (None, *grad.split([shape[dim] for shape in tensors_shape], dim)),
    exact=True,
    finished=True,
    shape=lambda dim, *tensors: (_joined_shape(dim, [each.shape for each in tensors]), tensors[0].dtype),
    batch=along_dims,
    linear=True,
    operands="tensors",
)
_stack = Primitive(
    "stack",
    forward=_stacked,
    backward=lambda grad, needs, dim: (None, *grad.unbind(dim)),
    exact=True,
    finished=True,
    shape=lambda dim, first, *rest: ((*first.shape[:dim], len(rest) + 1, *first.shape[dim:]), first.dtype),
    batch=along_dims,
    linear=True,
    operands="tensors",
)


def _are_alike(tensors: Sequence[Tensor]) -> bool:
    """Whether there are tensors of one kind and one shape, which leaves little to check."""
    if type(tensors) not in (list, tuple) or not tensors:
        return False
    kind, shape = tensors[0]._kind, tensors[0]._shape
    for each in tensors:  # noqa: SIM110 - a generator would cost as much as the join
        if each._kind is not kind or each._shape != shape:
            return False
    return True


def _have_channels_last(tensors: Sequence[Tensor]) -> bool:
    return all(map(is_channels_last, tensors))


def promoted(op: str, tensors: Sequence[Tensor]) -> Sequence[Tensor]:
    if not isinstance(tensors, (tuple, list)):
        raise TypeError(f"{op}: tensors must be a list or a tuple of tensors, not {type(tensors).__name__}.")
    if not tensors:
        raise (ValueError if op == "cat" else RuntimeError)(f"{op}: expected a non-empty list of tensors.")
    kinds = {each._kind for each in tensors}
    if len(kinds) == 1:
        return tensors
    dtype = reduce(promote_types, [kind.dtype for kind in kinds])
    return [cast(each, dtype) for each in tensors]


@public(aliases=["concat", "concatenate"])
def cat(tensors: Sequence[Tensor], dim: int = 0, *, out: Tensor | None = None) -> Tensor:
    """Join tensors along `dim`, in which alone their shapes may differ.

    >>> rl.cat([rl.zeros(2), rl.ones(1)])
    tensor([0., 0., 1.])
    """
    if out is not None:
        return stored("cat", out, cat(tensors, dim), *tensors, casts=True)
    if _are_alike(tensors) and 0 < tensors[0]._ndim < 4 and tensors[0]._numel:
        return _cat(normalize_dim("cat", dim, tensors[0]._ndim), *tensors)
    given, tensors = tensors, promoted("cat", tensors)
    shapes = [each._shape for each in tensors]
    if () in shapes:
        raise RuntimeError(f"cat: the zero-dimensional tensor at position {shapes.index(())} has no dim. Use `stack`.")
    first = next(filter((0,).__ne__, shapes), None)
    if first is None:
        return _cat(0, *tensors)
    dim = normalize_dim("cat", dim, len(first))
    before, after = first[:dim], first[dim + 1 :]
    for place, shape in enumerate(shapes):
        if shape is not first and (len(shape) != len(first) or shape[:dim] != before or shape[dim + 1 :] != after):
            if shape != (0,):
                raise RuntimeError(
                    f"cat: sizes of tensors must match except in dimension {dim}, but tensor {place} has shape {shape} "
                    f"and an earlier one {first}."
                )
            # An empty vector joins anything.
            tensors = [*tensors[:place], tensors[place].view(*before, 0, *after), *tensors[place + 1 :]]
    if _have_channels_last(given):
        return _cat(dim, *tensors).contiguous(formats.channels_last if len(first) == 4 else formats.channels_last_3d)
    return _cat(dim, *tensors)


@public(out="cast")
def stack(tensors: Sequence[Tensor], dim: int = 0) -> Tensor:
    """Join tensors of one shape along a new dimension `dim`."""
    given = tensors
    if not _are_alike(tensors):
        tensors = promoted("stack", tensors)
        _check_same_shape(tensors)
    shape = tensors[0]._shape
    dim = normalize_dim("stack", dim, len(shape) + 1)
    if len(shape) > 3 and dim < len(shape) and _have_channels_last(given):
        return cat(given, dim).view(*shape[:dim], len(given), *shape[dim:])
    return _stack(dim, *tensors)


def _check_same_shape(tensors: Sequence[Tensor]) -> None:
    first = tensors[0]._shape
    for place, each in enumerate(tensors):
        if each._shape != first:
            raise RuntimeError(
                f"stack: expects each tensor to be equal size, but got {first} at entry 0 and {each._shape} at "
                f"entry {place}. Pad them, or use `cat`."
            )

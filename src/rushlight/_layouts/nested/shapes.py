"""Views and joins of jagged tensors. They keep the batch first, and the ragged dimension whole."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import rushlight as rl
from rushlight._core.arguments import normalize_dim, normalize_dims
from rushlight._core.tensor import Tensor
from rushlight._layouts.lifting import Op, each_tensor
from rushlight._layouts.nested.building import nest
from rushlight._layouts.nested.reductions import split_dim
from rushlight._layouts.nested.structure import (
    JAGGED,
    LISTED,
    Jagged,
    Ragged,
    inner_dim,
    items_of,
    like,
    regular_dim,
    shown,
    structure_of,
    values_of,
)


def _reshaped(input: Tensor, values: Tensor, changed_at: int) -> Tensor:
    """The result of an op that added or removed dimensions of the values at `changed_at`."""
    structure = structure_of(input)
    shift = (values.ndim + 1 - input.ndim) * (changed_at <= structure.axis)
    return like(input, values, Jagged(structure.rows, structure.axis + shift))


def _spread(args: tuple[Any, ...], kwargs: dict[str, Any]) -> Sequence[Any]:
    first, *rest = *args, *kwargs.values()
    return first if isinstance(first, tuple | list) else (first, *rest)


@JAGGED.function("permute")
def _permute(input: Tensor, *args: Any, **kwargs: Any) -> Tensor:
    batch, *dims = normalize_dims("permute", _spread(args, kwargs), input.ndim)
    if batch:
        raise RuntimeError(f"permute: the batch of a nested tensor must stay first, but dimension {batch} would be.")
    axes, structure = [dim - 1 for dim in dims], structure_of(input)
    return like(input, values_of(input).permute(axes), Jagged(structure.rows, axes.index(structure.axis)))


@JAGGED.function("transpose", "swapaxes", "swapdims")
def _transpose(input: Tensor, dim0: int, dim1: int) -> Tensor:
    dims = list(range(input.ndim))
    first, second = (inner_dim("transpose", input, dim) + 1 for dim in (dim0, dim1))
    dims[first], dims[second] = second, first
    return _permute(input, dims)


JAGGED.functions["mT"] = lambda input: _transpose(input, -2, -1)


@JAGGED.function("unsqueeze")
def _unsqueeze(input: Tensor, dim: int) -> Tensor:
    axis = inner_dim("unsqueeze", input, dim, input.ndim + 1)
    return _reshaped(input, values_of(input).unsqueeze(axis), axis)


@JAGGED.function("flatten")
def _flatten(input: Tensor, start_dim: int = 0, end_dim: int = -1) -> Tensor:
    first, last = (inner_dim("flatten", input, dim) for dim in (start_dim, end_dim))
    for axis in range(first, last + 1) if first < last else ():
        regular_dim("flatten", input, axis + 1)
    return _reshaped(input, values_of(input).flatten(first, last), first)


@JAGGED.rule("chunk glu narrow select split split_with_sizes squeeze unflatten")
def _along_a_regular_dim(op: Op, input: Tensor, *args: Any, **kwargs: Any) -> Any:
    name, (dim, call) = op.__name__, split_dim(op, args, kwargs)
    if not isinstance(dim, int):
        raise RuntimeError(f"{name}: a nested tensor needs one `dim`, but got {dim}.")
    if normalize_dim(name, dim, input.ndim) or name in ("glu", "squeeze", "unflatten"):
        axis = regular_dim(name, input, dim)
        return each_tensor(lambda each: _reshaped(input, each, axis), call(values_of(input), axis))
    return each_tensor(lambda places: _of_batch(input, places), call(rl.arange(len(input), device="cpu"), 0))


def _of_batch(input: Tensor, places: Tensor) -> Tensor:
    """One item, or a run of neighbours."""
    structure, first = structure_of(input), int(places.min()) if places.numel() else 0
    lengths = structure.rows.lengths[first : first + places.numel()]
    values = values_of(input).narrow(structure.axis, int(structure.rows.offsets[first]), sum(lengths))
    return like(input, values, Jagged(Ragged(lengths), structure.axis)) if places.ndim else shown(values)


@JAGGED.function("__getitem__")
def _getitem(input: Tensor, index: Any) -> Tensor:
    first, *rest = index if isinstance(index, tuple) and index else (index,)
    if not all(each is None or each is ... or type(each) in (int, slice) for each in (first, *rest)) or first is None:
        JAGGED.refuse("Indexing with anything but ints and slices")
    if type(first) is int:
        return _of_batch(input, rl.arange(len(input), device="cpu")[first])[(*rest,)]
    if first is ...:
        first, rest = slice(None), [..., *rest]
    if first != slice(None):
        if first.step not in (None, 1):
            JAGGED.refuse("A slice of the batch with a step")
        input = _of_batch(input, rl.arange(len(input), device="cpu")[first])
    named = sum(each is not None and each is not ... for each in rest)
    keys = [key for each in rest for key in ([slice(None)] * (input.ndim - 1 - named) if each is ... else [each])]
    keys += [slice(None)] * (input.ndim - 1 - sum(key is not None for key in keys))
    structure = structure_of(input)
    ragged = [place for place, key in enumerate(keys) if key is not None][structure.axis]
    if keys[ragged] != slice(None):
        picked = [item[(*keys,)] for item in items_of(input)]
        return rl.stack(picked) if type(keys[ragged]) is int else nest("indexing", picked, rl.jagged)
    axis = sum(type(key) is not int for key in keys[:ragged])
    return like(input, values_of(input)[(*keys,)], Jagged(structure.rows, axis))


@JAGGED.rule("view reshape expand")
def _with_sizes(op: Op, input: Tensor, *args: Any, **kwargs: Any) -> Tensor:
    name, structure, values = op.__name__, structure_of(input), values_of(input)
    batch, *sizes = _spread(args, kwargs)
    marked = [axis for axis, size in enumerate(sizes) if size == structure.rows]
    axis = marked[0] if marked else structure.axis
    if batch in (len(input), -1) and axis < len(sizes) and sizes[axis] in (-1, structure.rows):
        sizes[axis] = values.shape[structure.axis]
        result = op(values, sizes)
        if name == "expand":
            keeps_rows = result.ndim == values.ndim and axis == structure.axis
        else:
            keeps_rows = result.shape[:axis].numel() == values.shape[: structure.axis].numel()
        if keeps_rows:
            return like(input, result, Jagged(structure.rows, axis))
    raise RuntimeError(
        f"{name}: {tuple(input.shape)} cannot become {tuple(_spread(args, kwargs))}. "
        "Keep the size of the batch, and give the ragged size as -1."
    )


@JAGGED.rule("view_as reshape_as expand_as")
def _as_other(op: Op, input: Tensor, other: Tensor) -> Tensor:
    if not input.is_nested:
        return (
            rl.ones_like(other, dtype=input.dtype) * input if op.__name__ == "expand_as" else JAGGED.refuse(op.__name__)
        )
    return _with_sizes(getattr(Tensor, op.__name__.removesuffix("_as")), input, other.shape)


def _join(op: Op, tensors: Sequence[Tensor], dim: int = 0) -> Tensor:
    name, first = op.__name__, tensors[0]
    if not all(each.is_nested and each.layout is first.layout for each in tensors):
        raise RuntimeError(f"{name}: nested tensors join only with others of their layout.")
    ndim = first.ndim + (name == "stack")
    if name != "stack" and not normalize_dim(name, dim, ndim):
        return nest(name, [item for each in tensors for item in items_of(each)], first.layout)
    axis, structure = inner_dim(name, first, dim, ndim), structure_of(first)
    if JAGGED.owns(first) and all(structure_of(each) == structure for each in tensors):
        if name == "stack" or axis != structure.axis:
            return _reshaped(first, op([values_of(each) for each in tensors], axis), axis)
    if len({len(each) for each in tensors}) > 1:
        raise RuntimeError(f"{name}: the batches must have one size, but have {[len(each) for each in tensors]}.")
    return nest(name, [op(row, axis) for row in zip(*map(items_of, tensors))], first.layout)


for _layout in (JAGGED, LISTED):
    _layout.rule("cat stack")(_join)

"""Reading and writing by indices and masks, and searching."""

from __future__ import annotations

from typing import Any

import rushlight as rl
from rushlight import Tensor
from rushlight._base.symbols import are_same, hint_of
from rushlight.export._decompositions.common import (
    Function,
    along,
    as_tensor_like,
)
from rushlight.export._operators import aten
from rushlight.export._shapes import END


def _index(input: Tensor, indices: list[Any]) -> Tensor:
    is_mask = [index is not None and index.dtype in (rl.bool, rl.uint8) for index in indices]
    indices = [
        each for index, mask in zip(indices, is_mask) for each in (index.nonzero().unbind(1) if mask else [index])
    ]
    dims = [dim for dim, index in enumerate(indices) if index is not None]
    at = dims[0] if dims[-1] - dims[0] == len(dims) - 1 else 0
    places = indices[dims[0]]
    if len(dims) > 1:
        places = 0
        for dim in dims:
            places = places * input.shape[dim] + rl.where(
                indices[dim] < 0, indices[dim] + input.shape[dim], indices[dim]
            )
        input = input.movedim(dims, [*range(at, at + len(dims))]).flatten(at, at + len(dims) - 1)
    else:
        places = rl.where(places < 0, places + input.shape[at], places)
    return input.index_select(at, places.flatten()).reshape(*input.shape[:at], *places.shape, *input.shape[at + 1 :])


def _index_put(input: Tensor, indices: list[Any], values: Tensor, accumulate: bool) -> Tensor:
    mask = indices[-1]
    if all(each is None for each in indices[:-1]) and mask.dtype is rl.bool and not values.ndim and not accumulate:
        return rl.where(
            mask[(..., *[None] * (input.ndim - len(indices) + 1 - mask.ndim))], values.to(input.dtype), input
        )
    places = aten.index(rl.arange(input.numel(), device=input.device).reshape(input.shape), indices)
    values = values.reshape(values.shape[-places.ndim :]) if values.ndim > places.ndim else values
    put = rl.scatter_add if accumulate else rl.scatter
    return put(input.flatten(), 0, places.flatten(), values.expand(places.shape).flatten()).reshape(input.shape)


def _slice_scatter(input: Tensor, source: Tensor, dim: int, start: Any, end: Any, step: Any) -> Tensor:
    if not are_same(step, 1):
        places = aten.slice(rl.arange(input.shape[dim], device=input.device), 0, start, end, step)
        return input.index_copy(dim, places, source)
    before = aten.slice(input, dim, 0, start or 0) if start is not None else aten.slice(input, dim, 0, 0)
    return rl.cat([before, source, aten.slice(input, dim, before.shape[dim] + source.shape[dim], END)], dim)


def _spread(index: Tensor, dim: int, like: Tensor) -> Tensor:
    return along(index.long(), dim, like.ndim).expand(like.shape)


def _index_fill(input: Tensor, dim: int, index: Tensor, value: Any) -> Tensor:
    return aten.index_put(input, [*[None] * (dim % input.ndim), index], as_tensor_like(value, input).to(input.dtype))


def _masked_scatter(input: Tensor, mask: Tensor, source: Tensor) -> Tensor:
    input, mask = rl.broadcast_tensors(input, mask)
    places = mask.flatten().nonzero()[:, 0]
    return input.flatten().scatter(0, places, source.flatten()[: places.shape[0]]).reshape(input.shape)


def _where(condition: Tensor, input: Any, other: Any) -> Tensor:
    dtype = rl.result_type(hint_of(input), hint_of(other))
    operands = [
        each if isinstance(each, Tensor) else aten.scalar_tensor(each, dtype=dtype, device=condition.device)
        for each in (input, other)
    ]
    return aten.where.self(condition, *operands)


def _one_hot(input: Tensor, count: Any) -> Tensor:
    return (input[..., None] == rl.arange(input.max() + 1 if hint_of(count) < 0 else count, device=input.device)).long()


def _search(ordered: Tensor, values: Any, int32: bool, right: bool, side: Any = None, sorter: Any = None) -> Any:
    if sorter is not None:
        return NotImplemented
    values, ordered = (
        as_tensor_like(values, ordered)[..., None],
        ordered if ordered.ndim == 1 else ordered.unsqueeze(-2),
    )
    return (
        (~(values < ordered if right or side == "right" else values <= ordered))
        .sum(-1)
        .to(rl.int32 if int32 else rl.int64)
    )


TABLE: dict[str, Function] = {
    "index _unsafe_index": _index,
    "index_put": _index_put,
    "slice_scatter": _slice_scatter,
    "select_scatter": lambda input, source, dim, at: aten.slice_scatter(
        input, source.unsqueeze(dim), dim, at, END if are_same(at, -1) else at % input.shape[dim] + 1
    ),
    "index_add": lambda input, dim, index, source, alpha: input.scatter_add(
        dim, _spread(index, dim, source), source * alpha
    ),
    "index_copy": lambda input, dim, index, source: input.scatter(dim, _spread(index, dim, source), source),
    "index_fill": _index_fill,
    "scatter.value": lambda input, dim, index, value: input.scatter(dim, index, input.new_full(index.shape, value)),
    "masked_fill": lambda input, mask, value: rl.where(mask, as_tensor_like(value, input).to(input.dtype), input),
    "masked_select": lambda input, mask: (pair := rl.broadcast_tensors(input, mask))[0].flatten()[pair[1].flatten()],
    "masked_scatter": _masked_scatter,
    "take": lambda input, index: aten.index(input.flatten(), [index]),
    "where.ScalarSelf where.ScalarOther where.Scalar": _where,
    "where.default nonzero_numpy": lambda input: input.nonzero().unbind(1),
    "argwhere": aten.nonzero,
    "one_hot": _one_hot,
    "searchsorted": _search,
    "bucketize": lambda values, ordered, *options: _search(ordered, values, *options),
    "isin.Tensor_Tensor": lambda input, members, unique, invert: (
        (input[..., None] == members.flatten()).any(-1) ^ invert
    ),
    "sort.stable": lambda input, stable, *rest: aten.sort.default(input, *rest),
    "argsort.default": lambda *args: aten.sort.default(*args)[1],
    "argsort.stable": lambda input, stable, *rest: aten.sort.default(input, *rest)[1],
}

"""Scaled dot-product attention."""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterable, Sequence
from typing import Any

from rushlight._base import dtypes
from rushlight._base.state import current
from rushlight._core.arguments import check_dtype, check_same_dtype
from rushlight._core.kinds import CPU_FLOAT32
from rushlight._core.promotion import broadcast_shape, broadcasts_to
from rushlight._core.tensor import Tensor
from rushlight._dispatch.fused import (
    Fused,
    fusable,
    narrowed,
    pull_back,
    serves,
    serves_backward,
    serves_halves,
    widened,
)
from rushlight._dispatch.primitive import is_recording
from rushlight._dispatch.public import FUNCTIONAL, public
from rushlight._dispatch.recomputed import Recomputed
from rushlight._dispatch.schemas import like_arguments
from rushlight._memory.layout import Shape
from rushlight._native import read_cache
from rushlight._ops.base.joining import cat
from rushlight._ops.layers.dropout import dropout
from rushlight._ops.layers.softmax import softmax

_OP = "scaled_dot_product_attention"
# The most scores that exist at a time, without the fused kernel. A GPU needs far more to be kept busy.
_BLOCK, _GPU_BLOCK = 1 << 18, 1 << 28


def _for_each_head(shared: Tensor, heads: int) -> Tensor:
    """Keys or values with a copy for each of the neighbouring query heads that share them."""
    *batch, own, length, depth = shared.shape
    return (
        shared
        if own == heads
        else shared.unsqueeze(-3).expand(*batch, own, heads // own, length, depth).flatten(-4, -3)
    )


def _added_mask(mask: Tensor, query: Tensor) -> Tensor:
    return query.new_zeros(()).where(mask, -math.inf) if mask.dtype is dtypes.bool_ else widened(mask)


def _weights(query: Tensor, key: Tensor, mask: Tensor | None, scale: float, first_row: int | None) -> Tensor:
    """If attention is causal, `first_row` is the number of the first of these queries."""
    scores = (query * scale) @ key.mT
    if first_row is not None:
        hidden = query.new_ones(scores.shape[-2:], dtype=dtypes.bool_).triu(first_row + 1)
        scores = scores.masked_fill(hidden, -math.inf)
    if mask is None:
        return softmax(scores, -1)
    scores = scores + _added_mask(mask, query)
    blind = (scores == -math.inf).all(-1, keepdim=True)
    return softmax(scores.masked_fill(blind, 0), -1).masked_fill(blind, 0)


def _attend(
    query: Tensor,
    key: Tensor,
    value: Tensor,
    mask: Tensor | None,
    scale: float,
    first_row: int | None,
    kept: Tensor | None,
    dropout_p: float,
) -> Tensor:
    if first_row is not None and 2 * (first_row + query.shape[-2]) <= key.shape[-2]:
        # Hidden keys are left out only as a whole half: blocks of many sizes could not reuse each other's memory.
        seen = key.shape[-2] // 2
        key, value = key[..., :seen, :], value[..., :seen, :]
        mask, kept = (each if each is None or not each.ndim else each[..., :seen] for each in (mask, kept))
    weights = _weights(query, key, mask, scale, first_row)
    if kept is None:
        return weights @ value
    return ((weights * kept) @ value) * (1 / (1 - dropout_p) if dropout_p < 1 else 0)


_block = Recomputed(_OP, _attend)


def _scores_shape(query: Tensor, key: Tensor, mask: Tensor | None) -> Shape:
    batch = broadcast_shape(_OP, *[each.shape[:-2] for each in (query, key, mask) if each is not None])
    return (*batch, query.shape[-2], key.shape[-2])


def _is_one_block(scores: Shape, query: Tensor) -> bool:
    return query.is_meta or math.prod(scores) <= max(_GPU_BLOCK if query._kind.is_accelerator else _BLOCK, scores[-1])


def _pieces(tensor: Tensor | None, step: int, dim: int) -> Iterable[Any]:
    if tensor is None or tensor.ndim < -dim or tensor.shape[dim] == 1:
        return itertools.repeat(tensor)
    return tensor.split(step, dim)


def _in_blocks(
    query: Tensor,
    key: Tensor,
    value: Tensor,
    mask: Tensor | None,
    scale: float,
    first_row: int | None,
    dropout_p: float,
) -> Tensor:
    """Blocks follow the order of the scores, so dropout draws what it would for the whole. Backward needs its mask."""
    scores = _scores_shape(query, key, mask)
    if _is_one_block(scores, query):
        kept = dropout(query.new_ones(scores), dropout_p) != 0 if dropout_p else None
        return _block(query, key, value, mask, scale, first_row, kept, dropout_p)
    dim = next(dim for dim in range(-len(scores), -1) if scores[dim] > 1)
    step = max((_GPU_BLOCK if query._kind.is_accelerator else _BLOCK) * scores[dim] // math.prod(scores), 1)
    keys, values = (itertools.repeat(each) if dim == -2 else _pieces(each, step, dim) for each in (key, value))
    rows = itertools.count(0, step) if dim == -2 and first_row is not None else itertools.repeat(first_row)
    blocks = zip(range(0, scores[dim], step), _pieces(query, step, dim), keys, values, _pieces(mask, step, dim), rows)
    return cat([_in_blocks(q, k, v, m, scale, row, dropout_p) for _, q, k, v, m, row in blocks], dim)


def _twin(
    query: Tensor, key: Tensor, value: Tensor, mask: Tensor | None, scale: float, causal: bool, dropout_p: float = 0.0
) -> Tensor:
    first_row = 0 if causal else None
    # With few keys the scores take little more memory than the operands, and computing them again would not pay.
    has_many_keys = key.shape[-2] > 2 * (key.shape[-1] + value.shape[-1])
    if has_many_keys and not _is_one_block(_scores_shape(query, key, mask), query):
        return _in_blocks(query, key, value, mask, scale, first_row, dropout_p)
    weights = _weights(query, key, mask, scale, first_row)
    return (dropout(weights, dropout_p) if dropout_p else weights) @ value


def _grouped_twin(query: Tensor, key: Tensor, value: Tensor, mask: Tensor | None, scale: float, causal: bool) -> Tensor:
    heads = query.shape[1]
    return _twin(query, _for_each_head(key, heads), _for_each_head(value, heads), mask, scale, causal)


def _backward(
    grad: Tensor,
    needs: Sequence[bool],
    query: Tensor,
    key: Tensor,
    value: Tensor,
    mask: Tensor | None,
    scale: float,
    causal: bool,
    extras: tuple[Tensor],
) -> Sequence[Tensor | None]:
    if not needs[3] and serves_backward(_gradients, grad):
        return _gradients(grad, *extras, query, key, value, mask, scale, causal)
    return pull_back(_grouped_twin, grad, needs, query, key, value, mask, scale, causal)


def _backward_from_result(
    grad: Tensor,
    needs: Sequence[bool],
    query: Tensor,
    key: Tensor,
    value: Tensor,
    mask: Tensor | None,
    scale: float,
    causal: bool,
    result: tuple[Tensor, Tensor],
) -> Sequence[Tensor | None]:
    if not needs[3] and serves_backward(_gradients_from_result, grad):
        return _gradients_from_result(grad, *result, query, key, value, mask, scale, causal)
    return pull_back(_grouped_twin, grad, needs, query, key, value, mask, scale, causal)


def _form(backward: Any, registered: bool) -> Fused:
    return Fused(
        _OP,
        "query key value mask scale causal",
        backward=backward,
        auxiliary=True,
        operands="query key value mask?",
        shape=lambda query, key, value, *_: [
            ((*query.shape[:-1], value.shape[-1]), query.dtype),
            ((*query.shape[:-1], 2), query._kind.wide.dtype),
        ],
        registered=registered,
    )


_gradients = Fused(
    f"{_OP}_backward",
    "grad statistics query key value mask scale causal",
    operands="grad statistics query key value mask?",
    shape=like_arguments(2, 3, 4),
)
_gradients_from_result = Fused(
    "attention_backward_from_result",
    "grad result statistics query key value mask scale causal",
    operands="grad result statistics query key value mask?",
    shape=like_arguments(3, 4, 5),
)
# An accelerator's kernels need the result to be saved too.
_fused, _fused_on_accelerator = _form(_backward, True), _form(_backward_from_result, False)


def _batch_shape(query: Shape, key: Shape, value: Shape, enable_gqa: bool) -> Shape:
    """The sizes before the last two, as the result has them."""
    if min(len(query), len(key), len(value)) < 2 or query[-1] != key[-1] or key[-2] != value[-2]:
        raise RuntimeError(
            f"{_OP}: got query {query}, key {key} and value {value}, but their shapes must be (..., L, E), "
            "(..., S, E) and (..., S, V)."
        )
    if query[:-2] == key[:-2] == value[:-2]:
        return query[:-2]
    if not enable_gqa:
        return broadcast_shape(_OP, query[:-2], key[:-2], value[:-2])
    if min(len(query), len(key), len(value)) < 3 or any(not each[-3] or query[-3] % each[-3] for each in (key, value)):
        raise RuntimeError(
            f"{_OP}: got query {query}, key {key} and value {value}. With enable_gqa, the number of heads in key and "
            "value (dimension -3) must divide that of the query."
        )
    return (*broadcast_shape(_OP, query[:-3], key[:-3], value[:-3]), query[-3])


def _check_mask(mask: Tensor, query: Tensor, scores: Shape) -> None:
    if not broadcasts_to(mask._shape, scores):
        raise RuntimeError(f"{_OP}: attn_mask of shape {tuple(mask.shape)} does not broadcast to the scores, {scores}.")
    if mask.dtype not in (dtypes.bool_, dtypes.float32, query.dtype):
        raise RuntimeError(f"{_OP}: attn_mask is {mask.dtype}, but must be bool, float32 or the query's {query.dtype}.")


def _as_heads(tensor: Tensor, batch: Shape) -> Tensor:
    """`tensor` broadcast to `batch`, with four dimensions."""
    matrix = tensor.shape[-2:]
    return tensor.expand(*batch, *matrix).reshape(-1, batch[-1] if batch else 1, *matrix)


def _reads_halves(query: Tensor, key: Tensor, value: Tensor, mask: Tensor | None) -> bool:
    """Whether the kernel may take half types as they are stored, which its backward pass cannot."""
    kind = query._kind
    if kind.wide is not CPU_FLOAT32 or key._kind is not kind or value._kind is not kind:
        return False
    return (mask is None or mask.is_cpu) and fusable() and not is_recording(current.state, (query, key, value, mask))


@public(into=FUNCTIONAL, autocast="low")
def scaled_dot_product_attention(
    query: Tensor,
    key: Tensor,
    value: Tensor,
    attn_mask: Tensor | None = None,
    dropout_p: float = 0.0,
    is_causal: bool = False,
    *,
    scale: float | None = None,
    enable_gqa: bool = False,
) -> Tensor:
    """Return `softmax(query @ key.mT * scale + attn_mask) @ value`. A query that may see no key gives zeros.

    Args:
        attn_mask: Added to the scores; or bool, and True where a query may see a key.
        dropout_p: The share of the weights to drop, whether or not a model is training.
        is_causal: Query `i` sees only the keys up to `i`.
        scale: By default, one over the square root of the last size of `query`.
        enable_gqa: Neighbouring query heads (dimension -3) may share a head of keys and values.
    """
    queries, keys, values = query._shape, key._shape, value._shape
    batch = _batch_shape(queries, keys, values, enable_gqa)
    check_same_dtype(_OP, query, key, value)
    check_dtype(_OP, query._kind.dtype, dtypes.REAL_FLOATS)
    scale, causal = float(max(queries[-1], 1) ** -0.5 if scale is None else scale), bool(is_causal)
    if (mask := attn_mask) is not None:
        _check_mask(mask, query, (*batch, queries[-2], keys[-2]))
    key, value = read_cache(key), read_cache(value)
    fused = not dropout_p and 0 not in (*queries, *keys, *values)
    is_plain = queries[:-2] == batch and len(batch) == 2 and keys[:-2] == values[:-2] == (batch[0], keys[-3])
    if fused and is_plain and _reads_halves(query, key, value, mask):
        return _fused(query, key, value, None if mask is None else _added_mask(mask, query), scale, causal)[0]
    if fused and is_plain and serves_halves(_fused_on_accelerator, query, key, value):
        added = _added_mask(mask, query) if mask is not None and mask.dtype is dtypes.bool_ else mask
        return _fused_on_accelerator(query, key, value, added, scale, causal)[0]
    given, query, key, value = query, widened(query), widened(key), widened(value)

    fused = fused and serves(_fused, query, key, value)
    if fused and mask is not None:
        mask = _added_mask(mask, query)
        fused = serves(_fused, query, mask)
    run = _fused_on_accelerator if query._kind.is_accelerator else _fused
    if fused and is_plain:
        return narrowed(run(query, key, value, mask, scale, causal)[0], given)
    if enable_gqa and batch:
        key, value = _for_each_head(key, batch[-1]), _for_each_head(value, batch[-1])
    if not fused:
        return narrowed(_twin(query, key, value, mask, scale, causal, dropout_p), given)
    if mask is not None and len(batch) > 2 and mask.ndim > 2:
        mask = _as_heads(mask, batch)
    result = run(*[_as_heads(each, batch) for each in (query, key, value)], mask, scale, causal)[0]
    if run is _fused_on_accelerator and result.requires_grad:
        result = result.clone()  # With these shapes, PyTorch lets the result be overwritten.
    return narrowed(result.reshape(*batch, queries[-2], values[-1]), given)

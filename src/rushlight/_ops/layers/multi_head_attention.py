"""Multi-head attention: the projections and masks around scaled dot-product attention."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

from rushlight._base import dtypes
from rushlight._core.tensor import Tensor
from rushlight._dispatch.fused import narrowed, widened
from rushlight._dispatch.public import FUNCTIONAL, public
from rushlight._ops.base.joining import cat
from rushlight._ops.layers.dot_product_attention import scaled_dot_product_attention
from rushlight._ops.layers.dropout import dropout
from rushlight._ops.layers.softmax import softmax
from rushlight._ops.products.matmul import linear
from rushlight._ops.shapes.padding import constant_pad_nd

_OP = "multi_head_attention_forward"


def _check_inputs(query: Tensor, key: Tensor, value: Tensor, embed_dim: int, heads: int) -> None:
    queries, keys, values = query._shape, key._shape, value._shape
    if len(queries) not in (2, 3) or len(keys) != len(queries) or keys[:-1] != values[:-1] or queries[-1] != embed_dim:
        raise AssertionError(
            f"{_OP}: got query {queries}, key {keys} and value {values}, but was expecting an embedding dimension of "
            f"{embed_dim}, in the shapes (L, [N,] {embed_dim}), (S, [N,] kdim) and (S, [N,] vdim)."
        )
    if queries[1:-1] != keys[1:-1]:
        raise RuntimeError(f"{_OP}: query has a batch of {queries[1]}, but key one of {keys[1]}. Check batch_first.")
    if heads < 1 or embed_dim % heads:
        raise AssertionError(f"{_OP}: embed_dim {embed_dim} is not divisible by num_heads {heads}.")


def _heads_of(input: Tensor, weight: Tensor, bias: Tensor | None, heads: int, count: int) -> Sequence[Tensor]:
    """`count` projections of `(length, batch, features)`, each as `(batch, heads, length, depth)`."""
    by_batch = input.transpose(0, 1)
    parts = (count, heads, weight.shape[0] // (count * heads))
    # The product runs over the rows in the order in which they lie.
    if by_batch._contiguous:
        projected = linear(by_batch, weight, bias).unflatten(2, parts).permute(2, 0, 3, 1, 4)
    else:
        projected = linear(input, weight, bias).unflatten(2, parts).permute(2, 1, 3, 0, 4)
    return projected.unbind() if count > 1 else (projected.squeeze(0),)


def _project(inputs: Sequence[Tensor], packed: Any, separate: Any, bias: Tensor | None, heads: int) -> list[Tensor]:
    """The heads of the query, key and value. Inputs that are one tensor share a product."""
    query, key, value = inputs
    width, weights = query.shape[2], separate or [packed]
    wanted = [(width if separate else 3 * width, each.shape[2]) for each in inputs]
    given = [None if each is None else tuple(each.shape) for each in (separate or [packed] * 3)]
    if given != wanted or (bias is not None and bias.shape != (3 * width,)):
        raise (AssertionError if separate or packed is None else RuntimeError)(
            f"{_OP}: these inputs need projection weights of shapes {wanted} and a bias of {3 * width}, but got "
            f"{given} and {None if bias is None else tuple(bias.shape)}. Check kdim and vdim."
        )
    if not separate and query is key is value:
        return [*_heads_of(query, packed, bias, heads, 3)]
    counts = (1, 1, 1) if separate or key is not value else (1, 2)
    sizes = [count * width for count in counts]
    biases = [None] * len(counts) if bias is None else bias.split(sizes)
    groups = zip(inputs, weights if separate else packed.split(sizes), biases, counts)
    return [part for input, weight, shift, count in groups for part in _heads_of(input, weight, shift, heads, count)]


def _as_addend(name: str, mask: Tensor, like: Tensor) -> Tensor:
    if mask.dtype is dtypes.bool_:
        return like.new_full((), -math.inf).where(mask, 0)
    if not mask.is_floating_point():
        raise AssertionError(f"{_OP}: {name} must be bool or floating point, not {mask.dtype}. Use `.bool()`.")
    return mask.to(like.dtype)


def _merged_mask(attn_mask: Tensor | None, padding: Tensor | None, query: Tensor, keys: int) -> Tensor | None:
    """What to add to the scores, which are `(batch, heads, queries, keys)`."""
    batch, heads, queries, _ = query.shape
    if attn_mask is not None:
        shapes = (queries, keys), (batch * heads, queries, keys)
        if attn_mask.shape not in shapes:
            raise (RuntimeError if attn_mask.ndim in (2, 3) else AssertionError)(
                f"{_OP}: the shape of attn_mask is {tuple(attn_mask.shape)}, but should be {shapes[0]} or {shapes[1]}."
            )
        attn_mask = _as_addend("attn_mask", attn_mask, query)
        attn_mask = attn_mask if attn_mask.ndim == 2 else attn_mask.unflatten(0, (batch, heads))
    if padding is None:
        return attn_mask
    if padding.shape != (batch, keys):
        raise AssertionError(f"{_OP}: key_padding_mask has shape {tuple(padding.shape)}, not {(batch, keys)}.")
    padding = _as_addend("key_padding_mask", padding, query)[:, None, None]
    return padding if attn_mask is None else attn_mask + padding


def _static_heads(name: str, static: Tensor, query: Tensor) -> Tensor:
    batch, heads, _, depth = query.shape
    if static.ndim != 3 or static.shape[::2] != (batch * heads, depth):
        raise AssertionError(f"{_OP}: {name} has shape {tuple(static.shape)}, not ({batch * heads}, S, {depth}).")
    return static.unflatten(0, (batch, heads))


def _extended(sequences: Tensor, last: Tensor) -> Tensor:
    batch, heads, _, depth = sequences.shape
    return cat([sequences, last.reshape(heads, 1, depth).to(sequences.dtype).expand(batch, heads, 1, depth)], 2)


def _attention_weights(query: Tensor, key: Tensor, mask: Tensor | None) -> Tensor:
    scores = widened(query * query.shape[3] ** -0.5) @ widened(key).mT
    if mask is None:
        return softmax(narrowed(scores, query), -1)
    # A query that may see no key gets zeros; a NaN would spread to the gradient of every weight.
    sighted = (mask != -math.inf).any(-1, keepdim=True)
    return softmax(narrowed(scores + mask.where(sighted, 0), query), -1) * sighted


@public(into=FUNCTIONAL, autocast="low")
def multi_head_attention_forward(
    query: Tensor,
    key: Tensor,
    value: Tensor,
    embed_dim_to_check: int,
    num_heads: int,
    in_proj_weight: Tensor | None,
    in_proj_bias: Tensor | None,
    bias_k: Tensor | None,
    bias_v: Tensor | None,
    add_zero_attn: bool,
    dropout_p: float,
    out_proj_weight: Tensor,
    out_proj_bias: Tensor | None,
    training: bool = True,
    key_padding_mask: Tensor | None = None,
    need_weights: bool = True,
    attn_mask: Tensor | None = None,
    use_separate_proj_weight: bool = False,
    q_proj_weight: Tensor | None = None,
    k_proj_weight: Tensor | None = None,
    v_proj_weight: Tensor | None = None,
    static_k: Tensor | None = None,
    static_v: Tensor | None = None,
    average_attn_weights: bool = True,
    is_causal: bool = False,
) -> tuple[Tensor, Tensor | None]:
    """What `nn.MultiheadAttention` computes, on inputs of shape `(length, [batch,] features)`.

    Args:
        key_padding_mask, attn_mask: Added to the scores; or bool, and True where a key is hidden.
        static_k, static_v: Ready heads, `(batch * num_heads, length, depth)`, in place of the projected ones.
        is_causal: A promise that `attn_mask` is the causal mask, which then need not be read.
    """
    _check_inputs(query, key, value, embed_dim_to_check, num_heads)
    if is_causal and attn_mask is None:
        raise RuntimeError(f"{_OP}: is_causal is only a hint. Need attn_mask too: see generate_square_subsequent_mask.")
    if (bias_k is None) != (bias_v is None) or (bias_k is not None and (static_k is not None or static_v is not None)):
        raise AssertionError(f"{_OP}: bias_k and bias_v go together, and cannot be added to static_k or static_v.")
    inputs, unbatched = [query, key, value], query.ndim == 2
    if unbatched:
        with_batch = {id(each): each.unsqueeze(1) for each in inputs}
        inputs = [with_batch[id(each)] for each in inputs]
        key_padding_mask = None if key_padding_mask is None else key_padding_mask.unsqueeze(0)
    separate = (q_proj_weight, k_proj_weight, v_proj_weight) if use_separate_proj_weight else None
    query, key, value = _project(inputs, in_proj_weight, separate, in_proj_bias, num_heads)

    causal = bool(is_causal) and key_padding_mask is None and not need_weights
    key = key if static_k is None else _static_heads("static_k", static_k, query)
    value = value if static_v is None else _static_heads("static_v", static_v, query)
    mask = None if causal else _merged_mask(attn_mask, key_padding_mask, query, key.shape[2])
    if bias_k is not None and bias_v is not None:
        key, value = _extended(key, bias_k), _extended(value, bias_v)
    if add_zero_attn:
        key, value = constant_pad_nd(key, (0, 0, 0, 1)), constant_pad_nd(value, (0, 0, 0, 1))
    if mask is not None and mask.shape[-1] != key.shape[2]:
        mask = constant_pad_nd(mask, (0, key.shape[2] - mask.shape[-1]))

    weights, dropout_p = None, dropout_p if training else 0.0
    if need_weights:
        weights = _attention_weights(query, key, mask)
        weights = dropout(weights, dropout_p, True) if dropout_p else weights
        attended, weights = weights @ value, weights.mean(1) if average_attn_weights else weights
    else:
        attended = scaled_dot_product_attention(query, key, value, mask, dropout_p, causal)
    output = linear(attended.permute(2, 0, 1, 3).flatten(2), out_proj_weight, out_proj_bias)
    if unbatched:
        return output.squeeze(1), None if weights is None else weights.squeeze(0)
    return output, weights

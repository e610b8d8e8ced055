"""Operators that only the graphs of PyTorch's layers have, when those were recorded for inference."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import rushlight as rl
from rushlight._aten.layers import F
from rushlight._core.tensor import Tensor

_OF_KEYS = 1  # A mask of this type has a row for each sample. One of any other lines up with the scores.


def _attention(query: Tensor, key: Tensor, value: Tensor, width: int, heads: int, *rest: Any) -> tuple[Tensor, Any]:
    weight, bias, out_weight, out_bias, mask, needs_weights, averages, mask_type = rest
    parts = zip((query, key, value), weight.chunk(3), bias.chunk(3))
    q, k, v = (F.linear(*each).unflatten(-1, (heads, width // heads)).transpose(1, 2) for each in parts)
    allowed = None if mask is None else ~(mask[:, None, None] if mask_type == _OF_KEYS else mask).bool()
    if needs_weights:
        scores = q @ k.mT * (width // heads) ** -0.5
        shares = (scores if allowed is None else scores.where(allowed, -rl.inf)).softmax(-1)
        mixed, shown = shares @ v, shares.mean(1) if averages else shares
    else:
        mixed, shown = F.scaled_dot_product_attention(q, k, v, allowed), None
    return F.linear(mixed.transpose(1, 2).flatten(2), out_weight, out_bias), shown


def _encoder_layer(x: Tensor, width: int, heads: int, *rest: Any) -> Tensor:
    projections, (uses_gelu, norm_first, eps), norms, dense = rest[:4], rest[4:7], rest[7:11], rest[11:15]
    blocks: list[Callable[[Tensor], Tensor]] = [
        lambda x: _attention(x, x, x, width, heads, *projections, rest[15], False, False, rest[16])[0],
        lambda x: F.linear((F.gelu if uses_gelu else F.relu)(F.linear(x, *dense[:2])), *dense[2:]),
    ]
    for block, norm in zip(blocks, (norms[:2], norms[2:])):
        if norm_first:
            x = x + block(F.layer_norm(x, [width], *norm, eps))
        else:
            x = F.layer_norm(x + block(x), [width], *norm, eps)
    return x


INFERENCE: dict[str, Callable[..., Any]] = {
    "_native_multi_head_attention": _attention,
    "_transformer_encoder_layer_fwd": _encoder_layer,
    "_convolution_mode": lambda input, weight, *rest: getattr(F, f"conv{weight.ndim - 2}d")(input, weight, *rest),
}

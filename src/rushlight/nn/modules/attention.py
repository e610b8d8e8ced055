"""Multi-head attention."""

from __future__ import annotations

from rushlight import Tensor
from rushlight.nn import functional as F
from rushlight.nn import init
from rushlight.nn.common_types import DeviceLike, DTypeLike
from rushlight.nn.modules._layer import add_optional
from rushlight.nn.modules.linear import NonDynamicallyQuantizableLinear
from rushlight.nn.modules.module import Module


class MultiheadAttention(Module):
    """Projects queries, keys and values, attends with `num_heads` heads, and projects the result.

    Args:
        dropout: The probability of dropping an attention weight.
        add_bias_kv: Append a learned key and value to every sequence.
        add_zero_attn: Append a key and value of zeros.
        kdim, vdim: The widths of the keys and values, if not `embed_dim`.
        batch_first: Take and give `(batch, length, features)` instead of `(length, batch, features)`.
    """

    _qkv_same_embed_dim, batch_first = True, False  # absent from old pickles

    def __init__(
        self,
        embed_dim: int,
        num_heads: int,
        dropout: float = 0.0,
        bias: bool = True,
        add_bias_kv: bool = False,
        add_zero_attn: bool = False,
        kdim: int | None = None,
        vdim: int | None = None,
        batch_first: bool = False,
        device: DeviceLike = None,
        dtype: DTypeLike = None,
    ) -> None:
        super().__init__()
        if min(embed_dim, num_heads) < 1:
            raise ValueError(f"MultiheadAttention: {embed_dim=} and {num_heads=} must be greater than 0.")
        if embed_dim % num_heads:
            raise AssertionError(f"embed_dim must be divisible by num_heads, but {embed_dim=} and {num_heads=}.")
        self.embed_dim, self.num_heads, self.head_dim = embed_dim, num_heads, embed_dim // num_heads
        self.kdim, self.vdim = (embed_dim if width is None else width for width in (kdim, vdim))
        self.dropout, self.add_zero_attn, self.batch_first = dropout, add_zero_attn, batch_first
        packed = self._qkv_same_embed_dim = self.kdim == self.vdim == embed_dim
        add_optional(self, "in_proj_weight", packed, (3 * embed_dim, embed_dim), device, dtype)
        for name, width in zip("qkv", (embed_dim, self.kdim, self.vdim)):
            add_optional(self, f"{name}_proj_weight", not packed, (embed_dim, width), device, dtype)
        add_optional(self, "in_proj_bias", bias, (3 * embed_dim,), device, dtype)
        self.out_proj = NonDynamicallyQuantizableLinear(embed_dim, embed_dim, bias, device, dtype)
        for name in ("bias_k", "bias_v"):
            add_optional(self, name, add_bias_kv, (1, 1, embed_dim), device, dtype)
        self._reset_parameters()

    def _reset_parameters(self) -> None:
        for fill, tensors in (
            (init.xavier_uniform_, (self.in_proj_weight, self.q_proj_weight, self.k_proj_weight, self.v_proj_weight)),
            (init.zeros_, (self.in_proj_bias, self.out_proj.bias)),
            (init.xavier_normal_, (self.bias_k, self.bias_v)),
        ):
            for tensor in tensors:
                if tensor is not None:
                    fill(tensor)

    def forward(
        self,
        query: Tensor,
        key: Tensor,
        value: Tensor,
        key_padding_mask: Tensor | None = None,
        need_weights: bool = True,
        attn_mask: Tensor | None = None,
        average_attn_weights: bool = True,
        is_causal: bool = False,
    ) -> tuple[Tensor, Tensor | None]:
        """Return the output and, with `need_weights`, the attention weights. True in a mask forbids a position."""
        swap = self.batch_first and query.dim() == 3
        if swap:
            # Inputs that are one tensor stay one, so that they are projected together.
            swapped = {id(tensor): tensor.transpose(0, 1) for tensor in (query, key, value)}
            query, key, value = swapped[id(query)], swapped[id(key)], swapped[id(value)]
        out_proj = self.out_proj
        output, weights = F.multi_head_attention_forward(
            query, key, value, self.embed_dim, self.num_heads, self.in_proj_weight, self.in_proj_bias,
            self.bias_k, self.bias_v, self.add_zero_attn, self.dropout, out_proj.weight, out_proj.bias,
            self.training, key_padding_mask, need_weights, attn_mask,
            not self._qkv_same_embed_dim, self.q_proj_weight, self.k_proj_weight, self.v_proj_weight,
            average_attn_weights=average_attn_weights, is_causal=is_causal,
        )  # fmt: skip
        return output.transpose(0, 1) if swap else output, weights

"""Tables of quint8 rows, each with its own scale. Only the rows that are looked up become floats."""

from __future__ import annotations

from typing import Any, Self

import rushlight as rl
from rushlight import Tensor, nn
from rushlight.ao.nn.quantized._state import Stored, quantized_weight


class _Table(Stored):
    def __init__(self, weight: Tensor) -> None:
        super().__init__()
        self.dtype, self._packed_weight = weight.dtype, weight

    def _entries(self) -> dict[str, Any]:
        return {"dtype": self.dtype, "_packed_weight": self._packed_weight}


class Embedding(Stored):
    """`nn.Embedding`, with a quantized table."""

    _copied: tuple[str, ...] = ()

    def __init__(self, num_embeddings: int, embedding_dim: int) -> None:
        super().__init__()
        self.num_embeddings, self.embedding_dim = num_embeddings, embedding_dim
        codes, ones = rl.zeros(num_embeddings, embedding_dim, dtype=rl.uint8), rl.ones(num_embeddings)
        self.set_weight(rl._make_per_channel_quantized_tensor(codes, ones, ones * 0, 0))

    @classmethod
    def from_float(cls, mod: nn.Module) -> Self:
        """Return the quantized form of a table whose `qconfig` is `float_qparams_weight_only_qconfig`."""
        if mod.max_norm is not None:
            raise NotImplementedError(f"{cls.__name__}: a quantized table cannot keep max_norm. Set it to None.")
        made = cls(mod.num_embeddings, mod.embedding_dim)
        made.set_weight(quantized_weight(mod, mod.weight)[0])
        vars(made).update({name: getattr(mod, name) for name in cls._copied})
        return made

    def set_weight(self, w: Tensor) -> None:
        """Replace the quantized table."""
        if not w.is_quantized or w.qscheme() is not rl.per_channel_affine_float_qparams or w.q_per_channel_axis():
            raise AssertionError(f"{self._get_name()}: give it `float_qparams_weight_only_qconfig`, or no qconfig.")
        self._packed_params = _Table(w)

    def weight(self) -> Tensor:
        """Return the quantized table."""
        return self._packed_params._packed_weight

    def _rows(self, indices: Tensor) -> Tensor:
        table = self.weight()
        parts = table._codes, table.q_per_channel_zero_points()[:, None], table.q_per_channel_scales()[:, None]
        codes, zero_points, scales = (part.index_select(0, indices.flatten()) for part in parts)
        return (codes - zero_points) * scales

    def forward(self, indices: Tensor) -> Tensor:
        return self._rows(indices).view(*indices.shape, self.embedding_dim)

    def _child_lines(self) -> list[str]:
        return []

    def extra_repr(self) -> str:
        sizes = f"num_embeddings={self.num_embeddings}, embedding_dim={self.embedding_dim}"
        return f"{sizes}, dtype={self.weight().dtype}, qscheme={self.weight().qscheme()}"


class EmbeddingBag(Embedding):
    """`nn.EmbeddingBag`, with a quantized table."""

    _copied = ("mode", "include_last_offset", "padding_idx")
    mode, include_last_offset, padding_idx = "sum", False, None

    def forward(
        self, indices: Tensor, offsets: Tensor | None = None, per_sample_weights: Tensor | None = None
    ) -> Tensor:
        # Row 0 stands for the padding.
        rows = nn.functional.pad(self._rows(indices), (0, 0, 1, 0))
        places = rl.arange(1, len(rows), dtype=indices.dtype).view(indices.shape)
        if self.padding_idx is not None:
            places = places.masked_fill(indices == self.padding_idx, 0)
        options: dict[str, Any] = {"mode": self.mode, "include_last_offset": self.include_last_offset, "padding_idx": 0}
        return nn.functional.embedding_bag(places, rows, offsets, per_sample_weights=per_sample_weights, **options)

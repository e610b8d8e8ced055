"""Tables of learned vectors."""

from __future__ import annotations

from typing import Self

import rushlight as rl
from rushlight import Tensor
from rushlight.nn import functional as F
from rushlight.nn import init
from rushlight.nn.common_types import DeviceLike, DTypeLike
from rushlight.nn.modules._layer import join, settings
from rushlight.nn.modules.module import Module
from rushlight.nn.parameter import Parameter


class _Table(Module):
    def _make_table(
        self,
        rows: int,
        width: int,
        padding_idx: int | None,
        given: Tensor | None,
        device: DeviceLike,
        dtype: DTypeLike,
        frozen: bool = False,
    ) -> None:
        if padding_idx is not None and not -rows <= padding_idx < rows:
            raise AssertionError(f"{self._get_name()}: padding_idx {padding_idx} must be within the {rows} embeddings.")
        if given is not None and given.shape != (rows, width):
            raise AssertionError(f"{self._get_name()}: the weight has shape {tuple(given.shape)}, not {(rows, width)}.")
        self.num_embeddings, self.embedding_dim = rows, width
        self.padding_idx = None if padding_idx is None else padding_idx % rows
        table = rl.empty(rows, width, device=device, dtype=dtype) if given is None else given
        self.weight = Parameter(table, requires_grad=not frozen)
        if given is None:
            self.reset_parameters()

    def reset_parameters(self) -> None:
        """Draw the table from the standard normal distribution, with zeros in the row `padding_idx`."""
        init.normal_(self.weight)
        self._fill_padding_idx_with_zero()

    def _fill_padding_idx_with_zero(self) -> None:
        if self.padding_idx is not None:
            self.weight.detach()[self.padding_idx] = 0


def _shape_of_table(embeddings: Tensor) -> tuple[int, int]:
    if embeddings.dim() != 2:
        raise AssertionError(
            f"from_pretrained: embeddings must be 2-dimensional, not of shape {tuple(embeddings.shape)}."
        )
    return embeddings.shape[0], embeddings.shape[1]


class Embedding(_Table):
    """Looks up a row of `weight` for each index.

    Args:
        padding_idx: A row that starts as zeros and gets no gradient.
        max_norm: Rows that are looked up are first shrunk, in place, to this `norm_type`-norm.
        scale_grad_by_freq: Divide each row's gradient by the number of its uses in the batch.
        sparse: The gradient is a sparse tensor of the rows that were read, for SGD, Adagrad or SparseAdam.
    """

    def __init__(
        self,
        num_embeddings: int,
        embedding_dim: int,
        padding_idx: int | None = None,
        max_norm: float | None = None,
        norm_type: float = 2.0,
        scale_grad_by_freq: bool = False,
        sparse: bool = False,
        _weight: Tensor | None = None,
        _freeze: bool = False,
        device: DeviceLike = None,
        dtype: DTypeLike = None,
    ) -> None:
        super().__init__()
        self.max_norm, self.norm_type, self.scale_grad_by_freq, self.sparse = (
            max_norm,
            norm_type,
            scale_grad_by_freq,
            sparse,
        )
        self._make_table(num_embeddings, embedding_dim, padding_idx, _weight, device, dtype, _freeze)

    @classmethod
    def from_pretrained(
        cls,
        embeddings: Tensor,
        freeze: bool = True,
        padding_idx: int | None = None,
        max_norm: float | None = None,
        norm_type: float = 2.0,
        scale_grad_by_freq: bool = False,
        sparse: bool = False,
    ) -> Self:
        """Return a table that shares memory with `embeddings`, and with `freeze` is not trained."""
        rows, width = _shape_of_table(embeddings)
        options = (padding_idx, max_norm, norm_type, scale_grad_by_freq, sparse)
        return cls(rows, width, *options, embeddings, freeze)

    def forward(self, input: Tensor) -> Tensor:
        return F.embedding(
            input, self.weight, self.padding_idx, self.max_norm, self.norm_type, self.scale_grad_by_freq, self.sparse
        )

    def extra_repr(self) -> str:
        options = settings(self, padding_idx=None, max_norm=None, norm_type=2, scale_grad_by_freq=False, sparse=False)
        return join(self.num_embeddings, self.embedding_dim, options)


class EmbeddingBag(_Table):
    """Looks up bags of rows, and reduces each by `mode`: "sum", "mean" or "max". See `Embedding`.

    The bags are the rows of a 2-d input, or the stretches of a 1-d one that start at `offsets`.
    """

    def __init__(
        self,
        num_embeddings: int,
        embedding_dim: int,
        max_norm: float | None = None,
        norm_type: float = 2.0,
        scale_grad_by_freq: bool = False,
        mode: str = "mean",
        sparse: bool = False,
        _weight: Tensor | None = None,
        include_last_offset: bool = False,
        padding_idx: int | None = None,
        device: DeviceLike = None,
        dtype: DTypeLike = None,
    ) -> None:
        super().__init__()
        self.max_norm, self.norm_type, self.scale_grad_by_freq, self.sparse = (
            max_norm,
            norm_type,
            scale_grad_by_freq,
            sparse,
        )
        self.mode, self.include_last_offset = mode, include_last_offset
        self._make_table(num_embeddings, embedding_dim, padding_idx, _weight, device, dtype)

    @classmethod
    def from_pretrained(
        cls,
        embeddings: Tensor,
        freeze: bool = True,
        max_norm: float | None = None,
        norm_type: float = 2.0,
        scale_grad_by_freq: bool = False,
        mode: str = "mean",
        sparse: bool = False,
        include_last_offset: bool = False,
        padding_idx: int | None = None,
    ) -> Self:
        """Return a table that shares memory with `embeddings`, and with `freeze` is not trained."""
        rows, width = _shape_of_table(embeddings)
        options = (max_norm, norm_type, scale_grad_by_freq, mode, sparse)
        table = cls(rows, width, *options, embeddings, include_last_offset, padding_idx)
        return table.requires_grad_(not freeze)

    def forward(self, input: Tensor, offsets: Tensor | None = None, per_sample_weights: Tensor | None = None) -> Tensor:
        options = (self.max_norm, self.norm_type, self.scale_grad_by_freq, self.mode, self.sparse)
        return F.embedding_bag(
            input, self.weight, offsets, *options, per_sample_weights, self.include_last_offset, self.padding_idx
        )

    def extra_repr(self) -> str:
        options = settings(self, max_norm=None, norm_type=2, scale_grad_by_freq=False)
        return join(
            self.num_embeddings, self.embedding_dim, options, f"mode={self.mode!r}", settings(self, padding_idx=None)
        )

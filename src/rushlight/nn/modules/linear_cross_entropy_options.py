"""The tuning options of `LinearCrossEntropyLoss`."""

from __future__ import annotations

from dataclasses import dataclass

from rushlight.nn.common_types import DTypeLike


@dataclass
class LinearCrossEntropyOptions:
    """How PyTorch trades memory for time in this loss. They cannot change its value, and have no effect here."""

    allow_retain_graph: bool = False
    batch_chunk_size: int | None = None
    chunking_method: str | None = "auto"
    acc_policy: str = "auto"
    acc_dtype: DTypeLike = None

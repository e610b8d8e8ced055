"""Marks that models and libraries build as they are imported: where to quantize, and how to spread a tensor."""

from dataclasses import dataclass
from typing import Any

from rushlight import Tensor, nn


class _Marker(nn.Module):
    def __init__(self, qconfig: Any = None) -> None:
        super().__init__()
        if qconfig is not None:
            self.qconfig = qconfig

    def forward(self, x: Tensor) -> Tensor:
        return x


class QuantStub(_Marker):
    """Marks where quantization would begin, and passes its input on."""


class DeQuantStub(_Marker):
    """Marks where quantization would end, and passes its input on."""


class Placement:
    pass


@dataclass(frozen=True)
class Replicate(Placement):
    """Every rank has all of it."""


@dataclass(frozen=True)
class Shard(Placement):
    """Each rank has a slice along `dim`."""

    dim: int


@dataclass(frozen=True)
class Partial(Placement):
    """Each rank has a term of it."""

    reduce_op: str = "sum"

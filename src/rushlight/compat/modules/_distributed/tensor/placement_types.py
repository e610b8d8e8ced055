"""Descriptions of how a tensor could be spread over ranks. Libraries build tables of them as they are imported."""

from dataclasses import dataclass

from rushlight._base.absent import absent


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


_StridedShard = absent("distributed.tensor.placement_types", "_StridedShard", "each rank holds whole tensors")

"""Marks that models and libraries build as they are imported: how to spread a tensor."""

from dataclasses import dataclass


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

"""Mixing plain tensors with spread ones."""

from rushlight._base.absent import absent

implicit_replication = absent(
    "distributed.tensor.experimental", "implicit_replication", "each rank holds whole tensors"
)

"""The ways to combine the ranks' tensors."""

from __future__ import annotations

import enum

from rushlight import Tensor


class ReduceOp(enum.Enum):
    """How `all_reduce` and its relatives combine values. `AVG` is the mean, and the last three act on bits."""

    SUM, AVG, PRODUCT, MIN, MAX, BAND, BOR, BXOR = range(8)


ReduceOp.RedOpType = ReduceOp  # type: ignore[attr-defined]
BITWISE = (ReduceOp.BAND, ReduceOp.BOR, ReduceOp.BXOR)
_ON_BOOLS = {
    ReduceOp.SUM: ReduceOp.MAX, ReduceOp.BOR: ReduceOp.MAX, ReduceOp.PRODUCT: ReduceOp.MIN, ReduceOp.BAND: ReduceOp.MIN,
}  # fmt: skip


def check_reduction(name: str, op: ReduceOp, tensor: Tensor) -> None:
    if not isinstance(op, ReduceOp):
        raise TypeError(f"{name}: op must be a ReduceOp such as ReduceOp.SUM, but got {op!r}.")
    if tensor.is_complex() and op not in (ReduceOp.SUM, ReduceOp.AVG):
        raise ValueError(f"{name}: does not support {op} on complex tensors. Use SUM or AVG.")
    if (op in BITWISE) if tensor._kind.differentiable else (op is ReduceOp.AVG):
        raise RuntimeError(f"{name}: cannot use {op} with {tensor.dtype}. Convert the tensor first.")


def elementary(op: ReduceOp, is_bool: bool) -> ReduceOp:
    """The op for a transport to run: a mean starts as a sum, and bools travel as bytes that must stay 0 or 1."""
    return ReduceOp.SUM if op is ReduceOp.AVG else _ON_BOOLS.get(op, op) if is_bool else op

"""What the factorizations share: checks of their operands, and reports of their failures."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.linalg import _umath_linalg as routines

from rushlight._base import dtypes
from rushlight._base.callers import warn
from rushlight._base.errors import LinAlgError
from rushlight._core.arguments import check_same_dtype
from rushlight._core.promotion import broadcast_shape
from rushlight._core.tensor import Tensor
from rushlight._dispatch.public import EXPORTS, LINALG
from rushlight._memory.layout import Array, Shape
from rushlight._ops.base.ranges import eye

_FACTORABLE = frozenset({dtypes.float32, dtypes.float64, dtypes.complex64, dtypes.complex128})
# Matrices with more rows and columns than this are factored in their own precision.
LARGEST_IN_DOUBLE = 64

EXPORTS[LINALG]["LinAlgError"] = LinAlgError


def check_rank(op: str, matrices: Tensor) -> None:
    if matrices._ndim < 2:
        raise RuntimeError(f"{op}: a matrix needs at least 2 dimensions, but got shape {tuple(matrices.shape)}.")


def check_square_shape(op: str, matrices: Tensor) -> None:
    shape = matrices._shape
    if len(shape) < 2 or shape[-1] != shape[-2]:
        raise RuntimeError(f"{op}: expected a square matrix or a batch of them, but got shape {shape}.")


def check_matrices(op: str, matrices: Tensor) -> None:
    check_rank(op, matrices)
    if matrices._kind.dtype not in _FACTORABLE:
        raise RuntimeError(
            f"{op}: expected a real or complex floating point dtype of single or double precision, but got "
            f"{matrices.dtype}. Use `.float()`."
        )


def check_square(op: str, matrices: Tensor) -> None:
    check_square_shape(op, matrices)
    check_matrices(op, matrices)


def with_batch_shape(tensor: Tensor, batch: Shape, rank: int = 2) -> Tensor:
    shape = tensor._shape
    return tensor if shape[:-rank] == batch else tensor.expand(*batch, *shape[-rank:])


def system(op: str, matrices: Tensor, sides: Tensor, left: bool = True) -> tuple[Tensor, Tensor]:
    """A and B of the equation AX = B, or else XA = B, checked and broadcast to one batch shape."""
    check_square(op, matrices)
    check_rank(op, sides)
    check_same_dtype(op, matrices, sides)
    shape, sides_shape = matrices._shape, sides._shape
    if shape[-1] != sides_shape[-2 if left else -1]:
        raise RuntimeError(
            f"{op}: A of shape {shape} and B of shape {sides_shape} do not fit the equation "
            f"{'AX' if left else 'XA'} = B. B needs {shape[-1]} {'rows' if left else 'columns'}."
        )
    if shape[:-2] == sides_shape[:-2]:
        return matrices, sides
    batch = broadcast_shape(op, shape[:-2], sides_shape[:-2])
    return with_batch_shape(matrices, batch), with_batch_shape(sides, batch)


def holds_vectors(matrices: Tensor, sides: Tensor) -> bool:
    """Whether the right-hand sides are one vector, or one for each matrix."""
    return sides._ndim == 1 or sides._shape == matrices._shape[:-1]


def identity_like(matrices: Tensor, columns: int | None = None) -> Tensor:
    """Identity matrices with the batch shape of `matrices`, and by default their size too. They share memory."""
    rows = matrices.shape[-2]
    identity = eye(rows, rows if columns is None else columns, dtype=matrices.dtype, device=matrices.device)
    return with_batch_shape(identity, matrices._shape[:-2])


def diagonals(matrices: Any) -> Any:
    """Of tensors or of arrays."""
    return matrices.diagonal(0, -2, -1)


def report_failure(op: str | None, info: Array, problem: str) -> None:
    """Raise for the first nonzero `info`, which goes into `problem`. With no `op`, the caller wants no error."""
    if op is not None and np.count_nonzero(info):
        place = int(np.flatnonzero(info)[0])
        element = f" (Batch element {place}):" if info.ndim else ""
        raise LinAlgError(f"{op}:{element} {problem.format(info.flat[place])}")


def in_double(matrices: Array) -> Array:
    """A copy for `routines`, the ufuncs behind `np.linalg`, whose own checks take longer than a small factorization."""
    return matrices.astype(complex if matrices.dtype.kind == "c" else float)


def in_precision_of(matrices: Array, *results: Array) -> list[Array]:
    real, whole = matrices.dtype.char.lower(), matrices.dtype.char.upper()
    return [each.astype(whole if each.dtype.kind == "c" else real, copy=False) for each in results]


def lapack(op: str, routine: str, matrices: Array) -> list[Array]:
    """The results of one of the iterative `routines`. Small matrices get double precision at next to no cost."""
    is_large = routine != "eig" and min(matrices.shape[-2:]) > LARGEST_IN_DOUBLE
    try:
        with np.errstate(invalid="raise"):
            made = getattr(routines, routine)(matrices if is_large else in_double(matrices))
    except FloatingPointError:
        raise not_converged(op) from None
    return in_precision_of(matrices, *made if type(made) is tuple else [made])


def not_converged(op: str) -> LinAlgError:
    return LinAlgError(
        f"{op}: the algorithm failed to converge. Check the matrix for NaN and infinities, or use float64."
    )


def warn_deprecated(old: str, new: str) -> None:
    warn(f"torch.{old} is deprecated in favor of torch.{new}.")

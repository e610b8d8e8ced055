"""What the derivatives of singular vectors and of eigenvectors share."""

from __future__ import annotations

from rushlight._base import dtypes
from rushlight._core.tensor import Tensor
from rushlight._ops.base.checks import check_true
from rushlight._ops.base.ranges import eye


def over_gaps(matrices: Tensor, values: Tensor) -> Tensor:
    """`matrices[i, j] / (values[j] - values[i])`, and zero on the diagonal."""
    diagonal = eye(values.shape[-1], dtype=dtypes.bool_, device=values.device)
    return matrices.masked_fill(diagonal, 0) / (values.unsqueeze(-2) - values.unsqueeze(-1)).masked_fill(diagonal, 1)


_PHASE_ERROR = (
    "RuntimeError",
    "{}: complex vectors are determined only up to a phase, but the loss depends on that phase, so its "
    "gradient is ill-defined. Use the vectors in a form that a phase leaves unchanged.",
)


def check_phase_is_free(op: str, overlaps: Tensor) -> None:
    """`overlaps` holds the inner product of each unit vector with its gradient."""
    if overlaps.is_complex():
        overlaps = overlaps.detach()
        check_true(~(overlaps.imag.abs() > 1e-2 * (1 + overlaps.abs())), overlaps, (*_PHASE_ERROR, op))

"""Eigenvalues and eigenvectors."""

from __future__ import annotations

from typing import Any

from rushlight._core.tensor import Tensor
from rushlight._dispatch import Primitive, over_leading_dims
from rushlight._dispatch.public import LINALG, public
from rushlight._dispatch.results import named_results
from rushlight._memory.layout import Array
from rushlight._ops.linalg.matrices import check_square, diagonals, lapack, not_converged
from rushlight._ops.linalg.solvers import solve
from rushlight._ops.linalg.spectra import check_phase_is_free, over_gaps


def _eigh_rule(grad: Any, result: Any) -> Tensor:
    (by_values, by_vectors), (values, vectors) = grad, result
    if by_vectors is None:
        return (vectors * by_values.unsqueeze(-2)) @ vectors.mH
    overlaps = vectors.mH @ by_vectors
    check_phase_is_free("linalg.eigh", diagonals(overlaps))
    inner = over_gaps((overlaps - overlaps.mH) / 2, values)
    return vectors @ (inner if by_values is None else inner + by_values.diag_embed()) @ vectors.mH


_SUFFIXES = {"L": "lo", "U": "up"}
_eigh = Primitive(
    "linalg_eigh",
    forward=lambda xp, matrices, triangle: lapack("linalg.eigh", f"eigh_{_SUFFIXES[triangle]}", matrices),
    d_matrices=_eigh_rule,
    shape=lambda x, triangle: [(x.shape[:-1], x.dtype.to_real()), (x.shape, x.dtype)],
    batch=over_leading_dims,
)
_eigvalsh = Primitive(
    "linalg_eigvalsh",
    forward=lambda xp, matrices, triangle: lapack("linalg.eigvalsh", f"eigvalsh_{_SUFFIXES[triangle]}", matrices)[0],
    d_matrices=lambda grad, matrices, triangle: _eigh_rule((grad, None), _eigh(matrices, triangle)),
    shape=lambda x, triangle: (x.shape[:-1], x.dtype.to_real()),
    batch=over_leading_dims,
)
_HermitianResults = named_results("linalg_eigh", "eigenvalues", "eigenvectors")


def _triangle(op: str, matrices: Tensor, letter: str) -> str:
    check_square(op, matrices)
    if letter not in ("L", "U", "l", "u"):
        raise RuntimeError(f"{op}: UPLO must be 'L' or 'U', but is {letter!r}.")
    return letter.upper()


@public(into=LINALG, out=True, autocast="float32 on cpu")
def eigh(input: Tensor, UPLO: str = "L") -> Any:
    """Return `(eigenvalues, eigenvectors)` of a symmetric or Hermitian matrix, ascending, with the vectors as columns.

    Only the lower triangle is read, or the upper one with `UPLO="U"`.
    """
    return _HermitianResults(_eigh(input, _triangle("linalg.eigh", input, UPLO)))


@public(into=LINALG, out=True, autocast="float32 on cpu")
def eigvalsh(input: Tensor, UPLO: str = "L") -> Tensor:
    """Return the eigenvalues of `eigh` alone.

    >>> rl.linalg.eigvalsh(rl.tensor([[2.0, 1.0], [1.0, 2.0]]))
    tensor([1., 3.])
    """
    return _eigvalsh(input, _triangle("linalg.eigvalsh", input, UPLO))


def _eig_forward(xp: Any, matrices: Array) -> list[Array]:
    if xp.count_nonzero(xp.isfinite(matrices)) < matrices.size:
        raise not_converged("linalg.eig")
    return lapack("linalg.eig", "eig", matrices)


def _eig_rule(grad: Any, is_complex: bool, result: Any) -> Tensor:
    (by_values, by_vectors), (values, vectors) = grad, result
    inner = 0 if by_values is None else by_values.diag_embed()
    if by_vectors is not None:
        overlaps = vectors.mH @ by_vectors
        check_phase_is_free("linalg.eig", diagonals(overlaps))
        # The vectors keep their unit length.
        stretches = vectors.mH @ (vectors * diagonals(overlaps).real.unsqueeze(-2))
        inner = inner + over_gaps(overlaps - stretches, values.conj())
    by_matrices = solve(vectors.mH, inner @ vectors.mH)
    return by_matrices if is_complex else by_matrices.real


_eig = Primitive(
    "linalg_eig",
    forward=lambda xp, matrices, is_complex: _eig_forward(xp, matrices),
    d_matrices=_eig_rule,
    shape=lambda x, is_complex: [(x.shape[:-1], x.dtype.to_complex()), (x.shape, x.dtype.to_complex())],
    batch=over_leading_dims,
)
_Results = named_results("linalg_eig", "eigenvalues", "eigenvectors")


@public(into=LINALG, out="cast", autocast="float32 on cpu")
def eig(input: Tensor) -> Any:
    """Return complex `(eigenvalues, eigenvectors)` in no particular order. The vectors are columns of unit length."""
    check_square("linalg.eig", input)
    return _Results(_eig(input, input.is_complex()))


@public(into=LINALG, out="cast", autocast="float32 on cpu")
def eigvals(input: Tensor) -> Tensor:
    """Return the eigenvalues of `eig` alone."""
    check_square("linalg.eigvals", input)
    return _eig(input, input.is_complex())[0]

"""The singular value decomposition, and the pseudoinverse and the rank, which come from it."""

from __future__ import annotations

from typing import Any

from rushlight._base import dtypes
from rushlight._base.limits import finfo
from rushlight._core.arguments import fitted_number
from rushlight._core.promotion import broadcasts_to
from rushlight._core.tensor import Tensor
from rushlight._dispatch import Primitive, over_leading_dims
from rushlight._dispatch.public import LINALG, public
from rushlight._dispatch.results import named_results
from rushlight._memory.layout import Array
from rushlight._ops.base.conversion import cast
from rushlight._ops.linalg.matrices import LinAlgError, check_matrices, check_square, diagonals, lapack
from rushlight._ops.linalg.spectra import check_phase_is_free, over_gaps


def _decompose(xp: Any, matrices: Array, routine: str) -> list[Array]:
    # LAPACK may never return from a matrix with an infinity.
    if xp.count_nonzero(xp.isfinite(matrices)) < matrices.size:
        raise LinAlgError("linalg.svd: the input matrix contained non-finite values. Remove NaN and infinities first.")
    return lapack("linalg.svd", routine, matrices)


def _svd_rule(grad: Any, result: Any) -> Tensor:
    by_u, by_values, by_vh = grad
    values = result[1]
    rank = values.shape[-1]
    u, vh, across, down = result[0][..., :rank], result[2][..., :rank, :], values.unsqueeze(-2), values.unsqueeze(-1)
    if by_u is None and by_vh is None:
        return (u * by_values.unsqueeze(-2)) @ vh
    by_u = u.new_zeros(u.shape) if by_u is None else by_u[..., :rank]
    by_vh = vh.new_zeros(vh.shape) if by_vh is None else by_vh[..., :rank, :]

    left, right = u.mH @ by_u, vh @ by_vh.mH
    inner = over_gaps((left - left.mH) * across + down * (right - right.mH), values * values)
    if by_values is not None:
        inner = inner + by_values.diag_embed()
    if inner.is_complex():
        check_phase_is_free("linalg.svd", diagonals(left) + diagonals(right))
        inner = inner + (0.5j * (diagonals(left) - diagonals(right)).imag / values).diag_embed()
    # The longer vectors can also turn out of the space that they span.
    if u.shape[-2] > rank:
        return (u @ inner + (by_u - u @ left) / across) @ vh
    return u @ (inner @ vh + (by_vh - right.mH @ vh) / down if vh.shape[-1] > rank else inner @ vh)


def _values_shape(matrices: Tensor, *rest: Any) -> tuple[Any, ...]:
    return (*matrices.shape[:-2], min(matrices.shape[-2:])), matrices.dtype.to_real()


def _svd_shapes(matrices: Tensor, full: bool) -> list[Any]:
    *batch, rows, columns = matrices.shape
    rank = min(rows, columns)
    u, vh = (*batch, rows, rows if full else rank), (*batch, columns if full else rank, columns)
    return [(u, matrices.dtype), _values_shape(matrices), (vh, matrices.dtype)]


_svd = Primitive(
    "linalg_svd",
    forward=lambda xp, matrices, full: _decompose(xp, matrices, "svd_f" if full else "svd_s"),
    d_matrices=_svd_rule,
    shape=_svd_shapes,
    batch=over_leading_dims,
)
_svdvals = Primitive(
    "linalg_svdvals",
    forward=lambda xp, matrices: _decompose(xp, matrices, "svd")[0],
    d_matrices=lambda grad, matrices: _svd_rule((None, grad, None), _svd(matrices, False)),
    shape=_values_shape,
    batch=over_leading_dims,
)
_Results, _OlderResults = named_results("linalg_svd", "U", "S", "Vh"), named_results("svd", "U", "S", "V")


def _check_operands(op: str, A: Tensor, driver: str | None) -> None:
    check_matrices(op, A)
    if driver is not None:
        raise RuntimeError(f"{op}: driver={driver!r} chooses among CUDA's routines. Leave it out.")


@public(into=LINALG, out=True, autocast="float32 on cpu")
def svd(A: Tensor, full_matrices: bool = True, *, driver: str | None = None) -> Any:
    """Return `(U, S, Vh)` with `U @ diag(S) @ Vh == A`, and `S` descending. `full_matrices` makes U and Vh square."""
    _check_operands("linalg.svd", A, driver)
    return _Results(_svd(A, bool(full_matrices)))


@public(into=LINALG, out=True, autocast="float32 on cpu")
def svdvals(A: Tensor, *, driver: str | None = None) -> Tensor:
    """Return the singular values, in descending order."""
    _check_operands("linalg.svdvals", A, driver)
    return _svdvals(A)


@public(name="svd", method=True, out=True, autocast="float32 on cpu")
def older_svd(input: Tensor, some: bool = True, compute_uv: bool = True) -> Any:
    """An older spelling of `linalg.svd`, which returns `V` in place of `Vh`, and zeros without `compute_uv`."""
    if compute_uv:
        u, values, vh = svd(input, not some)
        return _OlderResults((u, values, vh.mT.conj_physical()))
    values = svdvals(input)
    u, v = (input.new_zeros(*input.shape[:-2], size, size) for size in input.shape[-2:])
    return _OlderResults((u, values, v))


def _tolerance(op: str, A: Tensor, value: Any) -> Any:
    if not isinstance(value, Tensor):
        return fitted_number(op, value, dtypes.float64)
    if value.is_complex() or not broadcasts_to(value.shape, A.shape[:-2]):
        raise RuntimeError(
            f"{op}: a tolerance must be real and broadcast to the batch shape {tuple(A.shape[:-2])}, but has dtype "
            f"{value.dtype} and shape {tuple(value.shape)}."
        )
    return value.detach().double().unsqueeze(-1)


def significant(op: str, A: Tensor, sizes: Tensor, atol: Any, rtol: Any) -> Tensor:
    """Which of the singular values of `A` count as nonzero."""
    absolute = _tolerance(op, A, 0 if atol is None else atol)
    usual = finfo(A.dtype).eps * max(A._shape[-2:])
    relative = usual * (absolute <= 0) if rtol is None else _tolerance(op, A, rtol)
    largest = sizes.amax(-1, True) if sizes._shape[-1] else sizes.sum(-1, True)
    return sizes > (cast(largest, dtypes.float64) * relative).clamp_min(absolute)


def _hermitian_decomposition(xp: Any, matrices: Array) -> tuple[Array, Array, Array]:
    """Like the singular value decomposition, but the values have signs and are not in order of size."""
    values, vectors = lapack("linalg.eigh", "eigh_lo", matrices)
    return vectors, values, vectors.mT.conj()


_signed_svd = Primitive(
    "signed_svd", forward=_hermitian_decomposition, shape=lambda x: _svd_shapes(x, False), batch=over_leading_dims
)


def _pinv_rule(grad: Tensor, matrices: Tensor, result: Tensor) -> Tensor:
    """This holds wherever the rank is constant, even if singular values repeat."""
    if matrices.shape[-2] < matrices.shape[-1]:
        return _pinv_rule(grad.mH, matrices.mH, result.mH).mH
    # The products are grouped so that none is larger than the matrices.
    adjoint = result.mH
    columns, rows = grad.mH @ (result @ adjoint), adjoint @ (result @ grad.mH)
    outside = (columns - matrices @ (result @ columns)) + (rows - rows @ (result @ matrices))
    return outside - adjoint @ (grad @ adjoint)


# The decomposition is a constant. The matrices that it stands for are an operand only to receive their gradient.
_pinv = Primitive(
    "linalg_pinv",
    forward=lambda xp, matrices, u, values, vh, kept: (
        (vh.mT.conj() * xp.where(kept, 1 / values, 0)[..., None, :]) @ u.mT.conj()
    ),
    d_matrices=_pinv_rule,
    shape=lambda x, u, values, vh, kept: ((*kept.shape[:-1], x.shape[-1], x.shape[-2]), x.dtype),
    batch=over_leading_dims,
    operands="matrices u values vh kept",
)


def pseudoinverse(op: str, A: Tensor, atol: Any, rtol: Any, hermitian: bool) -> tuple[Tensor, Tensor, Tensor]:
    """The pseudoinverse, the singular values, and which of them it kept."""
    (check_square if hermitian else check_matrices)(op, A)
    u, values, vh = _signed_svd(A.detach()) if hermitian else _svd(A.detach(), False)
    kept = significant(op, A, values.abs(), atol, rtol)
    return _pinv(A, u, values, vh, kept), values, kept


@public(into=LINALG, out="cast")
def pinv(input: Tensor, rcond: Any = None, hermitian: bool = False, *, atol: Any = None, rtol: Any = None) -> Tensor:
    """Return the Moore-Penrose pseudoinverse.

    Singular values up to `max(atol, rtol * largest)` count as zero. Unless `atol` is positive, `rtol` is by default
    the dtype's epsilon times the longer side. `rcond` is an older name for `rtol`.
    """
    if rcond is not None and (atol is not None or rtol is not None):
        raise TypeError("linalg.pinv: give either rcond, or atol and rtol.")
    return pseudoinverse("linalg.pinv", input, atol, rtol if rcond is None else rcond, hermitian)[0]


@public(method=True, autocast="float32 on cpu")
def pinverse(input: Tensor, rcond: float = 1e-15) -> Tensor:
    """An older spelling of `linalg.pinv`."""
    return pinv(input, rcond)


@public(into=LINALG, out="cast", autocast="float32 on cpu")
def matrix_rank(
    input: Tensor, tol: Any = None, hermitian: bool = False, *, atol: Any = None, rtol: Any = None
) -> Tensor:
    """Count the singular values above the tolerance that `pinv` uses. `tol` is an older name for `atol`."""
    op = "linalg.matrix_rank"
    if tol is not None:
        if atol is not None or rtol is not None:
            raise TypeError(f"{op}: give either tol, or atol and rtol.")
        atol, rtol = tol, 0
    (check_square if hermitian else check_matrices)(op, input)
    sizes = _signed_svd(input.detach())[1].abs() if hermitian else _svdvals(input.detach())
    return significant(op, input, sizes, atol, rtol).sum(-1)

"""Multivariate normal distributions, with a full or a low-rank covariance."""

from __future__ import annotations

import rushlight as rl
from rushlight import Tensor

from . import constraints
from ._location_scale import LOG_SQRT_TAU
from .distribution import SCALAR, Distribution, Shape
from .utils import lazy_property


def _batch_mv(bmat: Tensor, bvec: Tensor) -> Tensor:
    """Return `bmat @ bvec` for batches of matrices and of vectors."""
    return bvec @ bmat.mT if bmat.ndim == 2 else (bmat @ bvec.unsqueeze(-1)).squeeze(-1)


def _batch_mahalanobis(bL: Tensor, bx: Tensor) -> Tensor:
    """Return `x @ inverse(L @ L.mT) @ x` for batches of Cholesky factors and of vectors."""
    extra, bx = bx.ndim + 1 - bL.ndim, bx if bx.dtype is bL.dtype else bx.to(bL.dtype)
    if extra <= 0:
        return solve_lower(bL, bx.unsqueeze(-1)).square().sum((-2, -1))
    # Vectors that share a factor become the columns of one system, so that the factor is not copied for each.
    columns = bx.flatten(0, extra - 1).movedim(0, -1)
    lengths = solve_lower(bL, columns).square().sum(-2).movedim(-1, 0)
    return lengths.reshape(bx.shape[:extra] + lengths.shape[1:])


def _precision_to_scale_tril(P: Tensor) -> Tensor:
    """Return the Cholesky factor of the inverse of `P`, without forming that inverse."""
    # Factoring in reverse order gives P = U @ U.mT with U upper triangular, and inverse(U.mT) is the answer.
    upper = rl.linalg.cholesky(P.flip(-2, -1)).flip(-2, -1)
    return solve_lower(upper.mT, _identity_like(P))


def _identity_like(matrix: Tensor) -> Tensor:
    return rl.eye(matrix.shape[-1], dtype=matrix.dtype, device=matrix.device)


def solve_lower(factor: Tensor, right: Tensor) -> Tensor:
    return rl.linalg.solve_triangular(factor, right, upper=False)


def half_log_det(factor: Tensor) -> Tensor:
    """Return half the log-determinant of `factor @ factor.mT`."""
    return factor.diagonal(0, -2, -1).log().sum(-1)


class ScaleMatrix(Distribution):
    """A distribution with a positive definite matrix, given as itself, as its inverse or as its Cholesky factor."""

    MATRICES = {
        "covariance_matrix": constraints.positive_definite,
        "precision_matrix": constraints.positive_definite,
        "scale_tril": constraints.lower_cholesky,
    }
    _shared = ("_unbroadcasted_scale_tril",)

    def _choose_matrix(self, *matrices: Tensor | None) -> tuple[str, Tensor]:
        """Return the name and value of the one matrix given, in the order of MATRICES."""
        given = [(name, matrix) for name, matrix in zip(self.MATRICES, matrices) if matrix is not None]
        if len(given) != 1:
            raise ValueError(
                f"{type(self).__name__}: give exactly one of {', '.join(self.MATRICES)}, not {len(given)}."
            )
        name, matrix = given[0]
        if matrix.ndim < 2:
            raise ValueError(f"{type(self).__name__}: {name} must be a matrix, but has shape {tuple(matrix.shape)}.")
        return name, matrix

    def _factorize(self, name: str, matrix: Tensor) -> None:
        if name != "scale_tril":
            matrix = rl.linalg.cholesky(matrix) if name == "covariance_matrix" else _precision_to_scale_tril(matrix)
        self._unbroadcasted_scale_tril = matrix

    def _over_batch(self, matrix: Tensor) -> Tensor:
        return matrix.expand(*self._batch_shape, -1, -1)

    @lazy_property
    def scale_tril(self) -> Tensor:
        """The lower Cholesky factor of `covariance_matrix`."""
        return self._over_batch(self._unbroadcasted_scale_tril)

    @lazy_property
    def covariance_matrix(self) -> Tensor:
        """The matrix parameter, as a covariance."""
        return self._over_batch(self._unbroadcasted_scale_tril @ self._unbroadcasted_scale_tril.mT)

    @lazy_property
    def precision_matrix(self) -> Tensor:
        """The inverse of `covariance_matrix`."""
        return self._over_batch(rl.cholesky_inverse(self._unbroadcasted_scale_tril))


class _Gaussian(Distribution):
    """What follows from a mean, a log-determinant and a distance."""

    support = constraints.real_vector
    has_rsample = True
    loc: Tensor

    @property
    def mean(self) -> Tensor:
        return self.loc

    mode = mean

    def log_prob(self, value: Tensor) -> Tensor:
        self._check_value(value)
        constant = self._half_log_det() + self._event_shape[0] * LOG_SQRT_TAU
        return self._squared_distance(value - self.loc) * -0.5 - constant

    def entropy(self) -> Tensor:
        return (self._half_log_det() + self._event_shape[0] * (LOG_SQRT_TAU + 0.5)).expand(self._batch_shape)

    def _half_log_det(self) -> Tensor:
        raise NotImplementedError

    def _squared_distance(self, offset: Tensor) -> Tensor:
        raise NotImplementedError

    def _noise(self, sample_shape: Shape, size: int) -> Tensor:
        return rl.randn((*sample_shape, *self._batch_shape, size), dtype=self.loc.dtype, device=self.loc.device)


class MultivariateNormal(ScaleMatrix, _Gaussian):
    """Normal vectors with mean `loc`. Give one of the three matrices; `scale_tril` saves a factorization."""

    arg_constraints = {"loc": constraints.real_vector, **ScaleMatrix.MATRICES}
    _batched = ("loc", *ScaleMatrix.MATRICES)

    def __init__(
        self,
        loc: Tensor,
        covariance_matrix: Tensor | None = None,
        precision_matrix: Tensor | None = None,
        scale_tril: Tensor | None = None,
        validate_args: bool | None = None,
    ) -> None:
        if loc.ndim < 1:
            raise ValueError("MultivariateNormal: loc must be a vector, or a batch of them.")
        name, matrix = self._choose_matrix(covariance_matrix, precision_matrix, scale_tril)
        size = matrix.shape[-1]
        if loc.shape[-1] not in (1, size):
            raise ValueError(f"MultivariateNormal: loc has length {loc.shape[-1]}, but {name} has {size} columns.")
        batch = loc.shape[:-1] if matrix.ndim == 2 else rl.broadcast_shapes(loc.shape[:-1], matrix.shape[:-2])
        self.loc = loc if loc.shape == (*batch, size) else loc.expand(*batch, size)
        setattr(self, name, matrix.expand(*batch, -1, -1) if batch else matrix)
        super().__init__(batch, self.loc.shape[-1:], validate_args)
        self._factorize(name, matrix)

    @property
    def variance(self) -> Tensor:
        return self._unbroadcasted_scale_tril.square().sum(-1).expand(self.loc.shape)

    def rsample(self, sample_shape: Shape = SCALAR) -> Tensor:
        return self.loc + _batch_mv(self._unbroadcasted_scale_tril, self._noise(sample_shape, self._event_shape[0]))

    def _half_log_det(self) -> Tensor:
        return half_log_det(self._unbroadcasted_scale_tril)

    def _squared_distance(self, offset: Tensor) -> Tensor:
        return _batch_mahalanobis(self._unbroadcasted_scale_tril, offset)


class LowRankMultivariateNormal(_Gaussian):
    """Normal vectors with the covariance `cov_factor @ cov_factor.mT + diag(cov_diag)`.

    Draws and densities never form that matrix, so their cost grows linearly with the length of the vectors.
    """

    arg_constraints = {
        "loc": constraints.real_vector,
        "cov_factor": constraints.independent(constraints.real, 2),
        "cov_diag": constraints.independent(constraints.positive, 1),
    }
    _batched = ("loc", "cov_factor", "cov_diag")
    _shared = ("_unbroadcasted_cov_factor", "_unbroadcasted_cov_diag", "_capacitance_tril")

    def __init__(self, loc: Tensor, cov_factor: Tensor, cov_diag: Tensor, validate_args: bool | None = None) -> None:
        event = loc.shape[-1:]
        try:
            batch = rl.broadcast_shapes(loc.shape[:-1], cov_factor.shape[:-2], cov_diag.shape[:-1])
        except RuntimeError:
            batch = None
        if batch is None or not event or cov_factor.shape[-2:-1] != event or cov_diag.shape[-1:] != event:
            raise ValueError(
                "LowRankMultivariateNormal: loc, cov_factor and cov_diag need the shapes (..., n), (..., n, rank) and "
                f"(..., n), but have {tuple(loc.shape)}, {tuple(cov_factor.shape)} and {tuple(cov_diag.shape)}."
            )
        self.loc, self.cov_diag = loc.expand(*batch, -1), cov_diag.expand(*batch, -1)
        self.cov_factor = cov_factor.expand(*batch, -1, -1)
        super().__init__(batch, event, validate_args)
        self._unbroadcasted_cov_factor, self._unbroadcasted_cov_diag = cov_factor, cov_diag
        # By Woodbury's identity, this small matrix is all that has to be factored.
        self._capacitance_tril = rl.linalg.cholesky(self._weighted_factor() @ cov_factor + _identity_like(cov_factor))

    def _weighted_factor(self) -> Tensor:
        return (self._unbroadcasted_cov_factor / self._unbroadcasted_cov_diag.unsqueeze(-1)).mT

    def _precision_correction(self) -> Tensor:
        """Return the wide matrix C for which the precision is `diag(1 / cov_diag) - C.mT @ C`."""
        return solve_lower(self._capacitance_tril, self._weighted_factor())

    @lazy_property
    def variance(self) -> Tensor:
        return (self._unbroadcasted_cov_factor.square().sum(-1) + self._unbroadcasted_cov_diag).expand(self.loc.shape)

    @lazy_property
    def covariance_matrix(self) -> Tensor:
        """The full covariance, formed from the factor and the diagonal."""
        factor = self._unbroadcasted_cov_factor
        return (factor @ factor.mT + self._unbroadcasted_cov_diag.diag_embed()).expand(*self._batch_shape, -1, -1)

    @lazy_property
    def precision_matrix(self) -> Tensor:
        """The inverse of `covariance_matrix`."""
        correction, diagonal = self._precision_correction(), self._unbroadcasted_cov_diag.reciprocal().diag_embed()
        return (diagonal - correction.mT @ correction).expand(*self._batch_shape, -1, -1)

    @lazy_property
    def scale_tril(self) -> Tensor:
        """The lower Cholesky factor of `covariance_matrix`."""
        # With the diagonal scaled to 1, no eigenvalue is below 1 and the factorization cannot fail.
        deviations = self._unbroadcasted_cov_diag.sqrt().unsqueeze(-1)
        factor = self._unbroadcasted_cov_factor / deviations
        scaled = rl.linalg.cholesky(factor @ factor.mT + _identity_like(factor.mT))
        return (deviations * scaled).expand(*self._batch_shape, -1, -1)

    def rsample(self, sample_shape: Shape = SCALAR) -> Tensor:
        size, rank = self.cov_factor.shape[-2:]
        shared = _batch_mv(self._unbroadcasted_cov_factor, self._noise(sample_shape, rank))
        return self.loc + shared + self._unbroadcasted_cov_diag.sqrt() * self._noise(sample_shape, size)

    def _half_log_det(self) -> Tensor:
        return half_log_det(self._capacitance_tril) + self._unbroadcasted_cov_diag.log().sum(-1) / 2

    def _squared_distance(self, offset: Tensor) -> Tensor:
        explained = _batch_mahalanobis(self._capacitance_tril, _batch_mv(self._weighted_factor(), offset))
        return (offset.square() / self._unbroadcasted_cov_diag).sum(-1) - explained

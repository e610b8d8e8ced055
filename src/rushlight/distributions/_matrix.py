"""Distributions of covariance and correlation matrices."""

from __future__ import annotations

import math
import warnings
from math import nan, pi
from typing import Any

import rushlight as rl
from rushlight import Size, Tensor

from . import constraints
from ._gamma import Beta, Chi2
from ._multivariate import ScaleMatrix, half_log_det
from .distribution import SCALAR, Distribution, ExponentialFamily, Shape
from .utils import broadcast_all, vec_to_tril_matrix


class Wishart(ScaleMatrix, ExponentialFamily):
    """The sum of the outer products of `df` normal vectors with the given covariance. `df` need not be whole."""

    support = constraints.positive_definite
    has_rsample = True
    _mean_carrier_measure = 0
    _batched = ("df", *ScaleMatrix.MATRICES)

    def __init__(
        self,
        df: Tensor | float,
        covariance_matrix: Tensor | None = None,
        precision_matrix: Tensor | None = None,
        scale_tril: Tensor | None = None,
        validate_args: bool | None = None,
    ) -> None:
        name, matrix = self._choose_matrix(covariance_matrix, precision_matrix, scale_tril)
        df = df if isinstance(df, Tensor) else matrix.new_full((), df)
        batch = rl.broadcast_shapes(df.shape, matrix.shape[:-2])
        self.df = df.expand(batch)
        setattr(self, name, matrix.expand(*batch, -1, -1))
        super().__init__(batch, matrix.shape[-2:], validate_args)
        if not self._validate_args:
            self._enforce_parameter("df", self.arg_constraints["df"])  # PyTorch checks this one regardless
        self._factorize(name, matrix)

    @property
    def arg_constraints(self) -> dict[str, Any]:
        return {**self.MATRICES, "df": constraints.greater_than(self._event_shape[-1] - 1)}

    @property
    def mean(self) -> Tensor:
        return self.covariance_matrix * self.df[..., None, None]

    @property
    def mode(self) -> Tensor:
        excess = self.df - self._event_shape[-1] - 1
        return self.covariance_matrix * excess.masked_fill(excess <= 0, nan)[..., None, None]

    @property
    def variance(self) -> Tensor:
        variances = self.covariance_matrix.diagonal(0, -2, -1).unsqueeze(-1)
        return (self.covariance_matrix.square() + variances * variances.mT) * self.df[..., None, None]

    def rsample(self, sample_shape: Shape = SCALAR, max_try_correction: int | None = None) -> Tensor:
        """Return draws. One that rounding has made singular is drawn again, up to `max_try_correction` (10) times."""
        draws = self._bartlett(sample_shape)
        for _ in range(10 if max_try_correction is None else max_try_correction):
            regular = self.support.check(draws)
            if regular.all():
                break
            warnings.warn("Wishart: drawing singular matrices again. A larger df makes them rarer.", stacklevel=2)
            draws = rl.where(regular[..., None, None], draws, self._bartlett(sample_shape))
        return draws

    def _bartlett(self, sample_shape: Shape) -> Tensor:
        """Draw by way of the Cholesky factor, whose entries are independent when the covariance is the identity."""
        size, factor = self._event_shape[-1], self._unbroadcasted_scale_tril
        diagonal = Chi2(self._row_df(self.df), validate_args=False).rsample(sample_shape)
        below = rl.randn((*diagonal.shape[:-1], size * (size - 1) // 2), dtype=factor.dtype, device=factor.device)
        root = factor @ (vec_to_tril_matrix(below, -1) + diagonal.sqrt().diag_embed())
        return root @ root.mT

    def _row_df(self, df: Tensor) -> Tensor:
        factor = self._unbroadcasted_scale_tril
        return df.unsqueeze(-1) - rl.arange(self._event_shape[-1], dtype=factor.dtype, device=factor.device)

    def log_prob(self, value: Tensor) -> Tensor:
        self._check_value(value)
        factor = self._unbroadcasted_scale_tril
        trace = rl.cholesky_solve(value, factor).diagonal(0, -2, -1).sum(-1)
        power = self.df - self._event_shape[-1] - 1
        return (power * rl.linalg.slogdet(value)[1] - trace) / 2 - self._log_volume(self.df, half_log_det(factor))

    def entropy(self) -> Tensor:
        size, half = self._event_shape[-1], half_log_det(self._unbroadcasted_scale_tril)
        mean_log_det = ((self._row_df(self.df) / 2).digamma() + math.log(2)).sum(-1) + half * 2
        return self._log_volume(self.df, half) + (self.df * size - (self.df - size - 1) * mean_log_det) / 2

    def _log_volume(self, df: Tensor, half_log_det: Tensor) -> Tensor:
        size = self._event_shape[-1]
        log_gamma = (self._row_df(df) / 2).lgamma().sum(-1) + size * (size - 1) / 4 * math.log(pi)
        return df * (half_log_det + size * math.log(2) / 2) + log_gamma

    @property
    def _natural_params(self) -> tuple[Tensor, ...]:
        return self.precision_matrix * -0.5, (self.df - self._event_shape[-1] - 1) / 2

    def _log_normalizer(self, x: Tensor, y: Tensor) -> Tensor:
        return self._log_volume(y * 2 + self._event_shape[-1] + 1, rl.linalg.slogdet(x * -2)[1] * -0.5)


class LKJCholesky(Distribution):
    """Cholesky factors of `dim` by `dim` correlation matrices, whose density is `det ** (concentration - 1)`.

    Row i of the factor is independent of the others: i entries that point in a uniform direction, with a
    beta-distributed squared length, and a diagonal entry that brings the length to 1.
    """

    arg_constraints = {"concentration": constraints.positive}
    support = constraints.corr_cholesky
    _batched = ("concentration",)
    _shared = ("dim",)

    def __init__(self, dim: int, concentration: Tensor | float = 1.0, validate_args: bool | None = None) -> None:
        if dim < 2:
            raise ValueError(f"LKJCholesky: dim must be 2 or more, not {dim}.")
        self.dim = dim
        (self.concentration,) = broadcast_all(concentration)
        super().__init__(self.concentration.shape, Size((dim, dim)), validate_args)

    def _row_concentrations(self) -> tuple[Tensor, Tensor]:
        """Return the beta parameters of every row but the first."""
        halves = rl.arange(1, self.dim, device=self.concentration.device).to((self.concentration / 2).dtype) / 2
        return halves, self.concentration.unsqueeze(-1) + (self.dim - 1) / 2 - halves

    def sample(self, sample_shape: Shape = SCALAR) -> Tensor:
        squared = Beta(*self._row_concentrations(), validate_args=False).sample(sample_shape).unsqueeze(-1)
        directions = rl.randn((*squared.shape[:-1], self.dim), dtype=squared.dtype, device=squared.device).tril()
        rows = directions * (squared / directions.square().sum(-1, True)).sqrt()
        below = rl.cat([rl.zeros_like(rows[..., :1, :]), rows], -2)
        return below + (1 - below.square().sum(-1)).clamp(min=rl.finfo(below.dtype).tiny).sqrt().diag_embed()

    def log_prob(self, value: Tensor) -> Tensor:
        self._check_value(value)
        a, b = self._row_concentrations()
        log_volumes = a * math.log(pi) + b.lgamma() - (a + b).lgamma()
        return ((b - 1) * 2 * value.diagonal(0, -2, -1)[..., 1:].log() - log_volumes).sum(-1)

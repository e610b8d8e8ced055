"""Sets of values: what a parameter may be, where a distribution has its mass, and what a transform maps between."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from math import inf
from typing import Any

import rushlight as rl
from rushlight import Tensor
from rushlight._ops.base.checks import Complaint, check_range, check_true

__all__ = [
    "Constraint",
    "MixtureSameFamilyConstraint",
    "boolean",
    "cat",
    "corr_cholesky",
    "dependent",
    "dependent_property",
    "greater_than",
    "greater_than_eq",
    "half_open_interval",
    "independent",
    "integer_interval",
    "interval",
    "is_dependent",
    "less_than",
    "lower_cholesky",
    "lower_triangular",
    "multinomial",
    "nonnegative",
    "nonnegative_integer",
    "one_hot",
    "positive",
    "positive_definite",
    "positive_integer",
    "positive_semidefinite",
    "real",
    "real_vector",
    "simplex",
    "square",
    "stack",
    "symmetric",
    "unit_interval",
]

Bound = Any  # a number or a tensor
_TOLERANCE = 1e-6


class Constraint:
    """A set of values.

    Attributes:
        is_discrete: Whether the set is countable.
        event_dim: How many trailing dimensions make up one member.
    """

    is_discrete: Any = False
    event_dim: Any = 0
    _shown: tuple[str, ...] = ()

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        # A shortcut inherited from a base class knows nothing of a new `check`.
        if "check" in vars(cls) and "_enforce" not in vars(cls):
            cls._enforce = Constraint._enforce  # type: ignore[method-assign]

    def check(self, value: Tensor) -> Tensor:
        """Return a bool tensor that tells, for each event in `value`, whether it is in the set."""
        raise NotImplementedError(f"{type(self).__name__} does not define check().")

    def _enforce(self, value: Tensor, complaint: Complaint) -> None:
        """Raise the complaint unless every event is in the set. Reads no value in Python, so it can be traced."""
        check_true(self.check(value), value, complaint)

    def _in_brief(self) -> str:
        """Its description in a complaint that a primitive keeps, for which no tensor may be read."""
        plain = all([isinstance(each, int | float) for each in vars(self).values()])
        return repr(self) if plain else type(self).__name__.lstrip("_")

    def __repr__(self) -> str:
        fields = ", ".join(f"{name}={getattr(self, name)}" for name in self._shown)
        return f"{type(self).__name__.lstrip('_')}({fields})"


class _Dependent(Constraint):
    """Stands for a set that is known only once a distribution has its parameters."""

    def __init__(self, *, is_discrete: Any = NotImplemented, event_dim: Any = NotImplemented) -> None:
        self._is_discrete = is_discrete
        self._event_dim = event_dim

    def __call__(self, *, is_discrete: Any = NotImplemented, event_dim: Any = NotImplemented) -> _Dependent:
        """Return a placeholder that also knows the given attributes."""
        return _Dependent(
            is_discrete=self._is_discrete if is_discrete is NotImplemented else is_discrete,
            event_dim=self._event_dim if event_dim is NotImplemented else event_dim,
        )

    @property
    def is_discrete(self) -> bool:
        return _known(self._is_discrete, "is_discrete")

    @property
    def event_dim(self) -> int:
        return _known(self._event_dim, "event_dim")

    def check(self, x: Tensor) -> Tensor:
        raise ValueError("A dependent constraint is only a placeholder: take the constraint from an instance.")


def _known(value: Any, name: str) -> Any:
    if value is NotImplemented:
        raise NotImplementedError(f"The {name} of this constraint depends on parameters: read it from an instance.")
    return value


def is_dependent(constraint: Constraint) -> bool:
    """Return whether `constraint` is a placeholder that cannot check values."""
    return isinstance(constraint, _Dependent)


class _DependentProperty(property, _Dependent):
    """A property that gives a constraint on an instance, and is a `dependent` placeholder on the class."""

    def __init__(
        self,
        fn: Callable[[Any], Any] | None = None,
        *,
        is_discrete: Any = NotImplemented,
        event_dim: Any = NotImplemented,
    ) -> None:
        property.__init__(self, fn)
        _Dependent.__init__(self, is_discrete=is_discrete, event_dim=event_dim)

    def __call__(self, fn: Callable[[Any], Any]) -> Any:  # type: ignore[override]
        return _DependentProperty(fn, is_discrete=self._is_discrete, event_dim=self._event_dim)


class _IndependentConstraint(Constraint):
    """Groups the last `reinterpreted_batch_ndims` dimensions of another constraint's members into one event."""

    def __init__(self, base_constraint: Constraint, reinterpreted_batch_ndims: int) -> None:
        if not isinstance(base_constraint, Constraint) or reinterpreted_batch_ndims < 0:
            raise AssertionError(
                f"independent: takes a Constraint and a count of 0 or more, not {base_constraint!r} and "
                f"{reinterpreted_batch_ndims}."
            )
        self.base_constraint = base_constraint
        self.reinterpreted_batch_ndims = reinterpreted_batch_ndims

    @property
    def is_discrete(self) -> bool:
        return self.base_constraint.is_discrete

    @property
    def event_dim(self) -> int:
        return self.base_constraint.event_dim + self.reinterpreted_batch_ndims

    def check(self, value: Tensor) -> Tensor:
        self._check_rank(value)
        inside = self.base_constraint.check(value)
        for _ in range(self.reinterpreted_batch_ndims):
            inside = inside.all(-1)
        return inside

    def _enforce(self, value: Tensor, complaint: Complaint) -> None:
        self._check_rank(value)
        self.base_constraint._enforce(value, complaint)

    def _check_rank(self, value: Tensor) -> None:
        if value.ndim < self.event_dim:
            raise ValueError(f"{self} needs at least {self.event_dim} dimensions, but got shape {tuple(value.shape)}.")

    def __repr__(self) -> str:
        return f"IndependentConstraint({self.base_constraint!r}, {self.reinterpreted_batch_ndims})"


class MixtureSameFamilyConstraint(Constraint):
    """The values that every component of a mixture supports."""

    def __init__(self, base_constraint: Constraint) -> None:
        self.base_constraint = base_constraint
        self.is_discrete = base_constraint.is_discrete
        self.event_dim = base_constraint.event_dim

    def check(self, value: Tensor) -> Tensor:
        if value.ndim < self.event_dim:
            raise ValueError(f"{self} needs at least {self.event_dim} dimensions, but got shape {tuple(value.shape)}.")
        return self.base_constraint.check(value.unsqueeze(-1 - self.event_dim)).all(-1)

    def __repr__(self) -> str:
        return f"MixtureSameFamilyConstraint({self.base_constraint!r})"


class _Range(Constraint):
    """The numbers between two bounds."""

    lower_bound: Bound = -inf
    upper_bound: Bound = inf
    _excludes_lower = False
    _excludes_upper = False

    def check(self, value: Tensor) -> Tensor:
        above = value > self.lower_bound if self._excludes_lower else value >= self.lower_bound
        below = value < self.upper_bound if self._excludes_upper else value <= self.upper_bound
        return above & below & (value % 1 == 0) if self.is_discrete else above & below

    def _enforce(self, value: Tensor, complaint: Complaint) -> None:
        lower, upper = self.lower_bound, self.upper_bound
        check_range(value, lower, upper, self._excludes_lower, self._excludes_upper, self.is_discrete, complaint)


class _Real(_Range):
    """Everything but NaN."""


class _GreaterThanEq(_Range):
    """The numbers from `lower_bound` up."""

    _shown = ("lower_bound",)

    def __init__(self, lower_bound: Bound) -> None:
        self.lower_bound = lower_bound


class _GreaterThan(_Range):
    """The numbers strictly above `lower_bound`."""

    _shown = ("lower_bound",)
    _excludes_lower = True

    def __init__(self, lower_bound: Bound) -> None:
        self.lower_bound = lower_bound


class _LessThan(_Range):
    """The numbers strictly below `upper_bound`."""

    _shown = ("upper_bound",)
    _excludes_upper = True

    def __init__(self, upper_bound: Bound) -> None:
        self.upper_bound = upper_bound


class _Between(_Range):
    _shown = ("lower_bound", "upper_bound")

    def __init__(self, lower_bound: Bound, upper_bound: Bound) -> None:
        self.lower_bound = lower_bound
        self.upper_bound = upper_bound


class _Interval(_Between):
    """The numbers from `lower_bound` to `upper_bound`, both included."""


class _HalfOpenInterval(_Between):
    """The numbers from `lower_bound` up to, but without, `upper_bound`."""

    _excludes_upper = True


class _IntegerInterval(_Between):
    """The whole numbers from `lower_bound` to `upper_bound`, both included."""

    is_discrete = True


class _IntegerGreaterThan(_Range):
    """The whole numbers from `lower_bound` up."""

    is_discrete = True
    _shown = ("lower_bound",)

    def __init__(self, lower_bound: Bound) -> None:
        self.lower_bound = lower_bound


class _IntegerLessThan(_Range):
    """The whole numbers up to and including `upper_bound`."""

    is_discrete = True
    _shown = ("upper_bound",)

    def __init__(self, upper_bound: Bound) -> None:
        self.upper_bound = upper_bound


class _Boolean(_Range):
    """0 and 1."""

    is_discrete = True
    lower_bound = 0
    upper_bound = 1


boolean = _Boolean()


class _OneHot(Constraint):
    """Vectors that hold a single 1 among zeros."""

    is_discrete = True
    event_dim = 1

    def check(self, value: Tensor) -> Tensor:
        return boolean.check(value).all(-1) & (value.sum(-1) == 1)


one_hot = _OneHot()


class _Simplex(Constraint):
    """Vectors of non-negative numbers that add up to 1."""

    event_dim = 1

    def check(self, value: Tensor) -> Tensor:
        return (value >= 0).all(-1) & ((value.sum(-1) - 1).abs() < _TOLERANCE)

    def _enforce(self, value: Tensor, complaint: Complaint) -> None:
        check_range(value, 0, inf, False, False, False, complaint)
        check_true((value.detach().sum(-1) - 1).abs() < _TOLERANCE, value, complaint)


simplex = _Simplex()


class _Multinomial(Constraint):
    """Vectors of non-negative counts that add up to at most `upper_bound`."""

    is_discrete = True
    event_dim = 1

    def __init__(self, upper_bound: Bound) -> None:
        self.upper_bound = upper_bound

    def check(self, x: Tensor) -> Tensor:
        return (x >= 0).all(-1) & (x.sum(-1) <= self.upper_bound)


class _LowerTriangular(Constraint):
    """Matrices with only zeros above the diagonal."""

    event_dim = 2

    def check(self, value: Tensor) -> Tensor:
        return _whole_matrix(value == value.tril())


lower_triangular = _LowerTriangular()


class _LowerCholesky(Constraint):
    """Lower triangular matrices with a positive diagonal."""

    event_dim = 2

    def check(self, value: Tensor) -> Tensor:
        return lower_triangular.check(value) & (value.diagonal(0, -2, -1) > 0).all(-1)


lower_cholesky = _LowerCholesky()


class _CorrCholesky(Constraint):
    """Cholesky factors of correlation matrices: each row has length 1."""

    event_dim = 2

    def check(self, value: Tensor) -> Tensor:
        rounding = 10 * value.shape[-1] * rl.finfo(value.dtype).eps
        lengths = value.detach().square().sum(-1).sqrt()
        return lower_cholesky.check(value) & ((lengths - 1).abs() <= rounding).all(-1)


corr_cholesky = _CorrCholesky()


class _Square(Constraint):
    """Matrices with as many rows as columns."""

    event_dim = 2

    def check(self, value: Tensor) -> Tensor:
        return rl.full(value.shape[:-2], _is_square(value), dtype=rl.bool, device=value.device)


square = _Square()


class _Symmetric(_Square):
    """Matrices that equal their transpose, up to rounding."""

    def check(self, value: Tensor) -> Tensor:
        if not _is_square(value):
            return super().check(value)
        value = value.detach()
        return _whole_matrix(rl.isclose(value, value.mT, atol=_TOLERANCE))


symmetric = _Symmetric()


class _PositiveSemidefinite(_Symmetric):
    """Symmetric matrices without a negative eigenvalue."""

    def check(self, value: Tensor) -> Tensor:
        mirrored = super().check(value)
        if not _is_square(value):
            return mirrored
        usable = rl.where(mirrored[..., None, None], value.detach(), 0)
        return mirrored & (rl.linalg.eigvalsh(usable) >= 0).all(-1)


positive_semidefinite = _PositiveSemidefinite()


class _PositiveDefinite(_Symmetric):
    """Symmetric matrices whose eigenvalues are all positive."""

    def check(self, value: Tensor) -> Tensor:
        mirrored = super().check(value)
        return mirrored & (rl.linalg.cholesky_ex(value.detach())[1] == 0) if _is_square(value) else mirrored


positive_definite = _PositiveDefinite()


def _is_square(value: Tensor) -> bool:
    return value.shape[-1] == value.shape[-2]


def _whole_matrix(holds: Tensor) -> Tensor:
    return holds.flatten(-2).all(-1)


class _Cat(Constraint):
    """Applies each of `cseq` to its own run of `lengths` entries along `dim`."""

    def __init__(self, cseq: Iterable[Constraint], dim: int = 0, lengths: Sequence[int] | None = None) -> None:
        self.cseq = list(cseq)
        self.dim = dim
        self.lengths = [1] * len(self.cseq) if lengths is None else list(lengths)
        if len(self.lengths) != len(self.cseq):
            raise AssertionError(f"cat: got {len(self.cseq)} constraints but {len(self.lengths)} lengths.")

    @property
    def is_discrete(self) -> bool:
        return any(part.is_discrete for part in self.cseq)

    @property
    def event_dim(self) -> int:
        return max(part.event_dim for part in self.cseq)

    def check(self, value: Tensor) -> Tensor:
        pieces = value.split(self.lengths, self.dim)
        return rl.cat([part.check(piece) for part, piece in zip(self.cseq, pieces)], self.dim)


class _Stack(Constraint):
    """Applies each of `cseq` to its own slice along `dim`."""

    def __init__(self, cseq: Iterable[Constraint], dim: int = 0) -> None:
        self.cseq = list(cseq)
        self.dim = dim

    @property
    def is_discrete(self) -> bool:
        return any(part.is_discrete for part in self.cseq)

    @property
    def event_dim(self) -> int:
        inner = max(part.event_dim for part in self.cseq)
        return inner + 1 if -inner > self.dim else inner

    def check(self, value: Tensor) -> Tensor:
        return rl.stack([part.check(piece) for part, piece in zip(self.cseq, value.unbind(self.dim))], self.dim)


# The public names of the sets that take parameters, and of their common cases.
dependent = _Dependent()
dependent_property: Any = _DependentProperty
independent = _IndependentConstraint
real = _Real()
real_vector = independent(real, 1)
greater_than = _GreaterThan
greater_than_eq = _GreaterThanEq
less_than = _LessThan
interval = _Interval
half_open_interval = _HalfOpenInterval
positive = greater_than(0.0)
nonnegative = greater_than_eq(0.0)
unit_interval = interval(0.0, 1.0)
integer_interval = _IntegerInterval
nonnegative_integer = _IntegerGreaterThan(0)
positive_integer = _IntegerGreaterThan(1)
multinomial = _Multinomial
cat = _Cat
stack = _Stack

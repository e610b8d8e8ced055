"""Maps from unconstrained numbers onto a constraint.

`biject_to(constraint)` is one-to-one and knows its Jacobian, as samplers such as HMC need. `transform_to(constraint)`
may be many-to-one, which is cheaper and enough for optimization.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any

from . import constraints, transforms
from .constraints import Constraint
from .transforms import AffineTransform, ComposeTransform, ExpTransform, SigmoidTransform, Transform

__all__ = ["ConstraintRegistry", "biject_to", "transform_to"]

Factory = Callable[[Any], Transform]


class ConstraintRegistry:
    """Finds a transform for each class of constraint."""

    def __init__(self) -> None:
        self._registry: dict[type, Factory] = {}

    def register(self, constraint: Constraint | type[Constraint], factory: Factory | None = None) -> Any:
        """Let `factory(constraint)` give the transform for a class of constraints. Also works as a decorator."""
        if factory is None:
            return partial(self.register, constraint)
        kind = type(constraint) if isinstance(constraint, Constraint) else constraint
        if not (isinstance(kind, type) and issubclass(kind, Constraint)):
            raise TypeError(f"register: takes a Constraint or a subclass of it, not {constraint!r}.")
        self._registry[kind] = factory
        return factory

    def __call__(self, constraint: Constraint) -> Transform:
        factory = self._registry.get(type(constraint))
        if factory is None:
            raise NotImplementedError(f"No transform is known for {constraint!r}. Add one with register().")
        return factory(constraint)


def _above(constraint: Any) -> Transform:
    return ComposeTransform([ExpTransform(), AffineTransform(constraint.lower_bound, 1)])


def _below(constraint: Any) -> Transform:
    return ComposeTransform([ExpTransform(), AffineTransform(constraint.upper_bound, -1)])


def _between(constraint: Any) -> Transform:
    lower, upper = constraint.lower_bound, constraint.upper_bound
    if isinstance(lower, int | float) and isinstance(upper, int | float) and (lower, upper) == (0, 1):
        return SigmoidTransform()
    return ComposeTransform([SigmoidTransform(), AffineTransform(lower, upper - lower)])


def _registry_with(particular: dict[Any, Factory]) -> ConstraintRegistry:
    """Return a registry that holds what both registries share, and the `particular` transforms."""
    find = ConstraintRegistry()
    shared: dict[Any, Factory] = {
        constraints.real: lambda _: transforms.identity_transform,
        constraints.greater_than: _above,
        constraints.greater_than_eq: _above,
        constraints.less_than: _below,
        constraints.interval: _between,
        constraints.half_open_interval: _between,
        constraints.corr_cholesky: lambda _: transforms.CorrCholeskyTransform(),
        constraints.independent: lambda outer: transforms.IndependentTransform(
            find(outer.base_constraint), outer.reinterpreted_batch_ndims
        ),
        constraints.cat: lambda outer: transforms.CatTransform(list(map(find, outer.cseq)), outer.dim, outer.lengths),
        constraints.stack: lambda outer: transforms.StackTransform(list(map(find, outer.cseq)), outer.dim),
    }
    for constraint, factory in (shared | particular).items():
        find.register(constraint, factory)
    return find


biject_to = _registry_with({constraints.simplex: lambda _: transforms.StickBreakingTransform()})
transform_to = _registry_with(
    {
        constraints.simplex: lambda _: transforms.SoftmaxTransform(),
        constraints.lower_cholesky: lambda _: transforms.LowerCholeskyTransform(),
        constraints.positive_definite: lambda _: transforms.PositiveDefiniteTransform(),
        constraints.positive_semidefinite: lambda _: transforms.PositiveDefiniteTransform(),
    }
)

"""Transforms made of other transforms: one after another, or side by side."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from typing import Any

import rushlight as rl
from rushlight import Tensor

from . import constraints
from ._transform import Shape, Transform
from .utils import _sum_rightmost, lazy_property


def _with_event_dim(constraint: constraints.Constraint, event_dim: int) -> constraints.Constraint:
    extra = event_dim - constraint.event_dim
    return constraints.independent(constraint, extra) if extra else constraint


def _parts(owner: str, transforms: Iterable[Transform], cache_size: int) -> list[Transform]:
    parts = list(transforms)
    for part in parts:
        if not isinstance(part, Transform):
            raise AssertionError(f"{owner}: takes transforms, but got a {type(part).__name__}.")
    return [part.with_cache(cache_size) for part in parts] if cache_size else parts


class ComposeTransform(Transform):
    """Applies `parts` from first to last. With `cache_size=1`, each part keeps a cache."""

    def __init__(self, parts: list[Transform], cache_size: int = 0) -> None:
        super().__init__(cache_size)
        self.parts = [part.with_cache(cache_size) for part in parts] if cache_size else parts

    def __call__(self, x: Tensor) -> Tensor:
        for part in self.parts:
            x = part(x)
        return x

    def _new_inverse(self) -> Transform:
        inverse = ComposeTransform([part.inv for part in reversed(self.parts)])
        inverse._inv = lambda: self
        return inverse

    def log_abs_det_jacobian(self, x: Tensor, y: Tensor) -> Tensor:
        if not self.parts:
            return rl.zeros_like(x)
        event_dim, terms = self._event_dims()[0], []
        for count, part in enumerate(self.parts, 1):
            after = y if count == len(self.parts) else part(x)
            batch_dims_in_event = event_dim - part.domain.event_dim
            terms.append(_sum_rightmost(part.log_abs_det_jacobian(x, after), batch_dims_in_event))
            x, event_dim = after, batch_dims_in_event + part.codomain.event_dim
        return sum(terms[1:], terms[0])

    def _event_dims(self) -> tuple[int, int]:
        """Return the fewest event dimensions that the input can have, and how many the output then has."""
        needed = gained = 0
        for part in self.parts:
            needed = max(needed, part.domain.event_dim - gained)
            gained += part.codomain.event_dim - part.domain.event_dim
        return needed, needed + gained

    @constraints.dependent_property(is_discrete=False)
    def domain(self) -> constraints.Constraint:
        return _with_event_dim(self.parts[0].domain, self._event_dims()[0]) if self.parts else constraints.real

    @constraints.dependent_property(is_discrete=False)
    def codomain(self) -> constraints.Constraint:
        return _with_event_dim(self.parts[-1].codomain, self._event_dims()[1]) if self.parts else constraints.real

    @lazy_property
    def bijective(self) -> bool:
        return all(part.bijective for part in self.parts)

    @lazy_property
    def sign(self) -> Any:
        return math.prod(part.sign for part in self.parts)

    def forward_shape(self, shape: Shape) -> Any:
        for part in self.parts:
            shape = part.forward_shape(shape)
        return shape

    def inverse_shape(self, shape: Shape) -> Any:
        for part in reversed(self.parts):
            shape = part.inverse_shape(shape)
        return shape

    def _rebuilt(self, cache_size: int) -> Transform:
        return ComposeTransform(self.parts, cache_size)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, ComposeTransform) and self.parts == other.parts

    def __repr__(self) -> str:
        lines = ",\n".join(f"    {part!r}" for part in self.parts)
        return f"{type(self).__name__}(\n{lines}\n)"


identity_transform = ComposeTransform([])


class IndependentTransform(Transform):
    """The same map as `base_transform`, with `reinterpreted_batch_ndims` more dimensions counted into each event."""

    def __init__(self, base_transform: Transform, reinterpreted_batch_ndims: int, cache_size: int = 0) -> None:
        super().__init__(cache_size)
        self.base_transform = base_transform.with_cache(cache_size)
        self.reinterpreted_batch_ndims = reinterpreted_batch_ndims

    def _call(self, x: Tensor) -> Tensor:
        self._check_rank(x, self.domain)
        return self.base_transform(x)

    def _inverse(self, y: Tensor) -> Tensor:
        self._check_rank(y, self.codomain)
        return self.base_transform.inv(y)

    @staticmethod
    def _check_rank(value: Tensor, space: constraints.Constraint) -> None:
        if value.ndim < space.event_dim:
            raise ValueError(
                f"IndependentTransform: events have {space.event_dim} dimensions, but the shape is only "
                f"{tuple(value.shape)}."
            )

    def log_abs_det_jacobian(self, x: Tensor, y: Tensor) -> Tensor:
        return _sum_rightmost(self.base_transform.log_abs_det_jacobian(x, y), self.reinterpreted_batch_ndims)

    @constraints.dependent_property(is_discrete=False)
    def domain(self) -> constraints.Constraint:
        return constraints.independent(self.base_transform.domain, self.reinterpreted_batch_ndims)

    @constraints.dependent_property(is_discrete=False)
    def codomain(self) -> constraints.Constraint:
        return constraints.independent(self.base_transform.codomain, self.reinterpreted_batch_ndims)

    @property
    def bijective(self) -> bool:
        return self.base_transform.bijective

    @property
    def sign(self) -> Any:
        return self.base_transform.sign

    def forward_shape(self, shape: Shape) -> Any:
        return self.base_transform.forward_shape(shape)

    def inverse_shape(self, shape: Shape) -> Any:
        return self.base_transform.inverse_shape(shape)

    def _rebuilt(self, cache_size: int) -> Transform:
        return IndependentTransform(self.base_transform, self.reinterpreted_batch_ndims, cache_size)

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self.base_transform!r}, {self.reinterpreted_batch_ndims})"


class CatTransform(Transform):
    """Applies each of `tseq` to its own run of `lengths` entries along `dim`."""

    def __init__(
        self, tseq: Sequence[Transform], dim: int = 0, lengths: Sequence[int] | None = None, cache_size: int = 0
    ) -> None:
        super().__init__(cache_size)
        self.transforms = _parts("CatTransform", tseq, cache_size)
        self.dim = dim
        self.lengths = [1] * len(self.transforms) if lengths is None else list(lengths)
        if len(self.lengths) != len(self.transforms):
            raise AssertionError(
                f"CatTransform: got {len(self.transforms)} transforms but {len(self.lengths)} lengths."
            )

    @lazy_property
    def length(self) -> int:
        """The sum of the parts' lengths along `dim`."""
        return sum(self.lengths)

    @lazy_property
    def event_dim(self) -> int:
        return max(part.event_dim for part in self.transforms)

    def _pieces(self, value: Tensor) -> Sequence[Tensor]:
        if not -value.ndim <= self.dim < value.ndim or value.shape[self.dim] != self.length:
            raise AssertionError(
                f"CatTransform: dimension {self.dim} must have size {self.length}, but the shape is "
                f"{tuple(value.shape)}."
            )
        return value.split(self.lengths, self.dim)

    def _call(self, x: Tensor) -> Tensor:
        return rl.cat([part(piece) for part, piece in zip(self.transforms, self._pieces(x))], self.dim)

    def _inverse(self, y: Tensor) -> Tensor:
        return rl.cat([part.inv(piece) for part, piece in zip(self.transforms, self._pieces(y))], self.dim)

    def log_abs_det_jacobian(self, x: Tensor, y: Tensor) -> Tensor:
        terms = [
            _sum_rightmost(part.log_abs_det_jacobian(before, after), self.event_dim - part.event_dim)
            for part, before, after in zip(self.transforms, self._pieces(x), self._pieces(y))
        ]
        dim_in_batch = self.dim % x.ndim - x.ndim + self.event_dim
        return rl.cat(terms, dim_in_batch) if dim_in_batch < 0 else sum(terms[1:], terms[0])

    @constraints.dependent_property
    def domain(self) -> constraints.Constraint:
        return constraints.cat([part.domain for part in self.transforms], self.dim, self.lengths)

    @constraints.dependent_property
    def codomain(self) -> constraints.Constraint:
        return constraints.cat([part.codomain for part in self.transforms], self.dim, self.lengths)

    @property
    def bijective(self) -> bool:
        return all(part.bijective for part in self.transforms)

    def _rebuilt(self, cache_size: int) -> Transform:
        return CatTransform(self.transforms, self.dim, self.lengths, cache_size)


class StackTransform(Transform):
    """Applies each of `tseq` to its own slice along `dim`."""

    def __init__(self, tseq: Sequence[Transform], dim: int = 0, cache_size: int = 0) -> None:
        super().__init__(cache_size)
        self.transforms = _parts("StackTransform", tseq, cache_size)
        self.dim = dim

    def _pieces(self, value: Tensor) -> Sequence[Tensor]:
        if not -value.ndim <= self.dim < value.ndim or value.shape[self.dim] != len(self.transforms):
            raise AssertionError(
                f"StackTransform: dimension {self.dim} must have size {len(self.transforms)}, but the shape is "
                f"{tuple(value.shape)}."
            )
        return value.unbind(self.dim)

    def _call(self, x: Tensor) -> Tensor:
        return rl.stack([part(piece) for part, piece in zip(self.transforms, self._pieces(x))], self.dim)

    def _inverse(self, y: Tensor) -> Tensor:
        return rl.stack([part.inv(piece) for part, piece in zip(self.transforms, self._pieces(y))], self.dim)

    def log_abs_det_jacobian(self, x: Tensor, y: Tensor) -> Tensor:
        triples = zip(self.transforms, self._pieces(x), self._pieces(y))
        return rl.stack([part.log_abs_det_jacobian(before, after) for part, before, after in triples], self.dim)

    @constraints.dependent_property
    def domain(self) -> constraints.Constraint:
        return constraints.stack([part.domain for part in self.transforms], self.dim)

    @constraints.dependent_property
    def codomain(self) -> constraints.Constraint:
        return constraints.stack([part.codomain for part in self.transforms], self.dim)

    @property
    def bijective(self) -> bool:
        return all(part.bijective for part in self.transforms)

    def _rebuilt(self, cache_size: int) -> Transform:
        return StackTransform(self.transforms, self.dim, cache_size)

"""The base class of transforms, with its inverse and its cache."""

from __future__ import annotations

import weakref
from collections.abc import Sequence
from typing import Any

from rushlight import Tensor

from . import constraints

Shape = Sequence[int]


class Transform:
    """An invertible map whose Jacobian's log-determinant is known.

    A subclass defines `_call`, `_inverse`, `log_abs_det_jacobian`, `domain` and `codomain`.

    Args:
        cache_size: With 1, the latest input and output are remembered, so `t.inv(t(x))` is `x` itself. That helps
            where the inverse is dear or loses precision.

    Attributes:
        domain, codomain: The constraints that inputs and outputs meet.
        bijective: Whether `t.inv(t(x))` equals `x`. If not, `t(t.inv(t(x)))` still equals `t(x)`.
    """

    bijective: Any = False
    domain: Any
    codomain: Any

    def __init__(self, cache_size: int = 0) -> None:
        if cache_size not in (0, 1):
            raise ValueError(f"{type(self).__name__}: cache_size must be 0 or 1, not {cache_size!r}.")
        self._cache_size = cache_size
        self._inv: Any = None
        if cache_size:
            self._cached_x_y: tuple[Any, Any] = (None, None)
        # A subclass may also be an `nn.Module`.
        super().__init__()

    def __call__(self, x: Tensor) -> Tensor:
        if not self._cache_size:
            return self._call(x)
        pair = self._cached_x_y
        if pair[0] is not x:
            pair = self._cached_x_y = (x, self._call(x))
        return pair[1]

    def _inv_call(self, y: Tensor) -> Tensor:
        if not self._cache_size:
            return self._inverse(y)
        pair = self._cached_x_y
        if pair[1] is not y:
            pair = self._cached_x_y = (self._inverse(y), y)
        return pair[0]

    def _call(self, x: Tensor) -> Tensor:
        raise NotImplementedError(f"{type(self).__name__} does not define _call.")

    def _inverse(self, y: Tensor) -> Tensor:
        raise NotImplementedError(f"{type(self).__name__} does not define _inverse.")

    def log_abs_det_jacobian(self, x: Tensor, y: Tensor) -> Tensor:
        """Return `log |det dy/dx|` for each event, given `x` and `y = self(x)`."""
        raise NotImplementedError(f"{type(self).__name__} does not define log_abs_det_jacobian.")

    @property
    def inv(self) -> Transform:
        """The inverse transform, whose own `inv` is this one."""
        # The inverse holds this transform, so a strong reference back would keep cached tensors until a collection.
        inverse = self._inv and self._inv()
        if inverse is None:
            inverse = self._new_inverse()
            self._inv = weakref.ref(inverse)
        return inverse

    def _new_inverse(self) -> Transform:
        return _InverseTransform(self)

    @property
    def sign(self) -> Any:
        """1 where a transform of single numbers rises, and -1 where it falls."""
        raise NotImplementedError(f"{type(self).__name__} does not define sign.")

    @property
    def event_dim(self) -> int:
        """The number of dimensions in one event, if input and output agree on it."""
        before, after = self.domain.event_dim, self.codomain.event_dim
        if before != after:
            raise ValueError(
                f"{type(self).__name__} maps events of {before} dimensions to events of {after}. "
                "Read domain.event_dim or codomain.event_dim."
            )
        return before

    def with_cache(self, cache_size: int = 1) -> Transform:
        """Return the same transform with the given `cache_size`."""
        return self if cache_size == self._cache_size else self._rebuilt(cache_size)

    def _rebuilt(self, cache_size: int) -> Transform:
        if type(self).__init__ is not Transform.__init__:
            raise NotImplementedError(f"{type(self).__name__} has its own __init__, so it must define with_cache.")
        return type(self)(cache_size=cache_size)

    def forward_shape(self, shape: Shape) -> Any:
        """Return the shape of the output for an input of `shape`."""
        return shape

    def inverse_shape(self, shape: Shape) -> Any:
        """Return the shape of the input for an output of `shape`."""
        return shape

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_inv": None}  # a weak reference cannot be pickled

    def __eq__(self, other: object) -> bool:
        return self is other

    def __repr__(self) -> str:
        return f"{type(self).__name__}()"


class _FixedTransform(Transform):
    """A transform without parameters: all its instances are equal."""

    def __eq__(self, other: object) -> bool:
        return type(other) is type(self)


class _InverseTransform(Transform):
    """What `Transform.inv` returns."""

    def __init__(self, transform: Transform) -> None:
        super().__init__(transform._cache_size)
        self._inv = transform

    def __call__(self, x: Tensor) -> Tensor:
        return self._inv._inv_call(x)

    def log_abs_det_jacobian(self, x: Tensor, y: Tensor) -> Tensor:
        return -self._inv.log_abs_det_jacobian(y, x)

    @constraints.dependent_property(is_discrete=False)
    def domain(self) -> constraints.Constraint:
        return self._inv.codomain

    @constraints.dependent_property(is_discrete=False)
    def codomain(self) -> constraints.Constraint:
        return self._inv.domain

    @property
    def bijective(self) -> bool:
        return self._inv.bijective

    @property
    def sign(self) -> Any:
        return self._inv.sign

    @property
    def inv(self) -> Transform:
        return self._inv

    def with_cache(self, cache_size: int = 1) -> Transform:
        return self._inv.with_cache(cache_size).inv

    def forward_shape(self, shape: Shape) -> Any:
        return self._inv.inverse_shape(shape)

    def inverse_shape(self, shape: Shape) -> Any:
        return self._inv.forward_shape(shape)

    def __getstate__(self) -> dict[str, Any]:
        return dict(vars(self))  # here `_inv` is the transform itself, and must survive

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _InverseTransform) and self._inv == other._inv

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self._inv!r})"

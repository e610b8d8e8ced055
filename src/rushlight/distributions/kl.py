"""Finds the formula for the Kullback-Leibler divergence between two classes of distribution."""

from __future__ import annotations

import warnings
from collections.abc import Callable
from typing import Any, TypeVar

from rushlight import Tensor

from .distribution import Distribution

__all__ = ["kl_divergence", "register_kl"]

Divergence = Callable[[Any, Any], Tensor]
Registered = TypeVar("Registered", bound=Divergence)

_KL_REGISTRY: dict[tuple[type, type], Divergence] = {}
_resolved: dict[tuple[type, type], Divergence] = {}


def register_kl(type_p: type, type_q: type) -> Callable[[Registered], Registered]:
    """Return a decorator that makes `function(p, q)` the divergence for these two classes and their subclasses."""
    for cls in (type_p, type_q):
        if not isinstance(cls, type):
            raise TypeError(f"register_kl: takes two classes of distribution, not {cls!r}.")

    def register(function: Registered) -> Registered:
        _KL_REGISTRY[type_p, type_q] = function
        _resolved.clear()
        return function

    return register


def kl_divergence(p: Distribution, q: Distribution) -> Tensor:
    """Return the mean of `p.log_prob(x) - q.log_prob(x)` over draws from `p`, for each member of the batch."""
    pair = type(p), type(q)
    formula = _resolved.get(pair)
    if formula is None:
        formula = _resolved[pair] = _most_specific(*pair)
    return formula(p, q)


def unknown_pair(type_p: type, type_q: type) -> NotImplementedError:
    return NotImplementedError(
        f"kl_divergence: no formula is known for {type_p.__name__} and {type_q.__name__}. Add one with register_kl."
    )


def _most_specific(type_p: type, type_q: type) -> Divergence:
    bases_p, bases_q = type_p.__mro__, type_q.__mro__
    by_p = [(p, q) for p in bases_p for q in bases_q if (p, q) in _KL_REGISTRY]
    if not by_p:
        raise unknown_pair(type_p, type_q)
    nearest_p, nearest_q = by_p[0], min(by_p, key=lambda pair: bases_q.index(pair[1]))
    if _KL_REGISTRY[nearest_p] is not _KL_REGISTRY[nearest_q]:
        warnings.warn(
            f"kl_divergence: two formulas fit {type_p.__name__} and {type_q.__name__} equally well. Settle it with "
            f"register_kl({nearest_p[0].__name__}, {nearest_q[1].__name__}).",
            RuntimeWarning,
            stacklevel=3,
        )
    return _KL_REGISTRY[nearest_p]

"""Ops that treat the stored values of a sparse tensor as its only elements."""

from __future__ import annotations

from contextlib import ContextDecorator
from typing import TYPE_CHECKING

from rushlight._base.absent import absent
from rushlight._dispatch.public import EXPORTS as _EXPORTS
from rushlight._layouts.sparse.checks import SETTINGS as _SETTINGS
from rushlight._layouts.sparse.construction import legacy_tensor as _legacy_tensor
from rushlight._ops.objects.tensor_types import sparse_types as _sparse_types

if TYPE_CHECKING:
    from rushlight._layouts.sparse.products import addmm, mm, sampled_addmm, spdiags
    from rushlight._layouts.sparse.reductions import log_softmax, softmax, sum

__all__ = ["addmm", "check_sparse_tensor_invariants", "log_softmax", "mm", "sampled_addmm", "softmax", "spdiags", "sum"]

globals().update(_EXPORTS["sparse"] | _sparse_types(_legacy_tensor))


class check_sparse_tensor_invariants(ContextDecorator):
    """In a block or a decorated function, set the default of the constructors' `check_invariants`."""

    def __init__(self, enable: bool = True) -> None:
        self.state, self._outer = bool(enable), list[bool]()

    @staticmethod
    def is_enabled() -> bool:
        """Return whether constructors and `load` check that indices are in order. They always check their range."""
        return bool(_SETTINGS.checks_order)

    @staticmethod
    def enable() -> None:
        """Check from now on."""
        _SETTINGS.checks_order = True

    @staticmethod
    def disable() -> None:
        """Stop checking."""
        _SETTINGS.checks_order = False

    def __enter__(self) -> None:
        self._outer.append(self.is_enabled())
        _SETTINGS.checks_order = self.state

    def __exit__(self, *exception: object) -> None:
        _SETTINGS.checks_order = self._outer.pop()


SparseSemiStructuredTensorCUSPARSELT = absent(
    "sparse", "SparseSemiStructuredTensorCUSPARSELT", "there are no 2:4 kernels"
)

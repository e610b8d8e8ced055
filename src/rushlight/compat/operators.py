"""`ops.namespace.name`: the operators that were defined through `library`, and placeholders for ATen's."""

from __future__ import annotations

from functools import cache
from types import SimpleNamespace
from typing import Any

import rushlight as rl
from rushlight._base.absent import absent
from rushlight.compat.companions import stand_in_for
from rushlight.library import OPERATORS

_OVERLOADS = ("default", "Tensor", "Scalar", "int", "dim", "dims", "dtype", "out", "stable")
# Operators that are neither functions of `torch` nor methods.
_INTERNAL = ("_local_scalar_dense", "_pin_memory", "_sparse_addmm", "_sparse_mm_reduce_impl", "_to_copy")
_UNEXPOSED = ("alias", "index", "slice")
_REASON = "there is no dispatcher. Call the function of `torch` or the method of that name"


@cache
def aten_operator(name: str) -> Any:
    """A tensor subclass keys its `__torch_dispatch__` rules by these as it is imported."""
    exists = name in _INTERNAL + _UNEXPOSED or callable(getattr(rl.Tensor, name, None) or getattr(rl, name, None))
    if name.startswith("__") or not exists:
        raise AttributeError(f"torch.ops.aten has no operator '{name}'.")
    operator = absent("ops.aten", name, _REASON)
    for overload in _OVERLOADS:
        setattr(operator, overload, absent(f"ops.aten.{name}", overload, _REASON))
    return operator


def load_library(path: str) -> None:
    """Stand in for a compiled library that is known, and refuse others with the error that their users expect."""
    if not stand_in_for(path):
        raise OSError(f"Could not load {path}: extensions compiled against PyTorch do not work with rushlight.")


class _Namespace(SimpleNamespace):
    def __getattr__(self, name: str) -> Any:
        operator = OPERATORS.get(f"{self.name}::{name}")
        if operator is None:
            raise AttributeError(f"torch.ops.{self.name} has no operator '{name}': only those defined in Python exist.")
        return operator


def namespace(name: str) -> _Namespace:
    if name.startswith("__"):
        raise AttributeError(name)
    return _Namespace(name=name)

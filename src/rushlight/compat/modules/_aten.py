"""`ops.aten`: the operators by which a tensor subclass keys its `__torch_dispatch__` rules as it is imported."""

from __future__ import annotations

from functools import cache
from typing import Any

import rushlight as rl
from rushlight._base.absent import absent

_OVERLOADS = ("default", "Tensor", "Scalar", "int", "dim", "dims", "dtype", "out", "stable")
# Operators that are neither functions of `torch` nor methods.
_INTERNAL = ("_local_scalar_dense", "_pin_memory", "_sparse_addmm", "_sparse_mm_reduce_impl", "_to_copy")
_UNEXPOSED = ("alias", "index", "slice")
_REASON = "there is no dispatcher. Call the function of `torch` or the method of that name"


@cache
def __getattr__(name: str) -> Any:
    exists = name in _INTERNAL + _UNEXPOSED or callable(getattr(rl.Tensor, name, None) or getattr(rl, name, None))
    if name.startswith("__") or not exists:
        raise AttributeError(f"torch.ops.aten has no operator '{name}'.")
    operator = absent("ops.aten", name, _REASON)
    for overload in _OVERLOADS:
        setattr(operator, overload, absent(f"ops.aten.{name}", overload, _REASON))
    return operator

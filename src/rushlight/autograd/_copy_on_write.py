"""Copying a saved tensor just before it is overwritten."""

from __future__ import annotations

import weakref
from typing import Any

from rushlight._base.state import switched
from rushlight._base.trees import leaves
from rushlight._core.tensor import Tensor, alias_of
from rushlight.overrides import TorchFunctionMode

_OPERATORS = "add sub mul truediv div floordiv mod pow matmul and or xor lshift rshift"
_WRITING_OPERATORS = {"__setitem__", *(f"__i{name}__" for name in _OPERATORS.split())}


class _Kept:
    """One version of a tensor, which all the nodes that saved it share."""

    def __init__(self, tensor: Tensor) -> None:
        self.tensor, self.version = alias_of(tensor), tensor._version


def _written_by(function: Any, args: Any, kwargs: dict[str, Any]) -> list[Tensor]:
    name = getattr(function, "__name__", "")
    in_place = name in _WRITING_OPERATORS or (name.endswith("_") and not name.endswith("__")) or kwargs.get("inplace")
    return [each for each in leaves((args[:1] if in_place else (), kwargs.get("out"))) if isinstance(each, Tensor)]


class CopiesOnWrite(TorchFunctionMode):
    """Saved-tensor hooks, and the mode that sees writes coming. A write that it misses raises in backward."""

    def __init__(self) -> None:
        self.tid_to_weakhandle: weakref.WeakValueDictionary[tuple[int, int], _Kept] = weakref.WeakValueDictionary()
        self.cloned: weakref.WeakKeyDictionary[_Kept, Tensor] = weakref.WeakKeyDictionary()
        self.is_open = True

    def __exit__(self, *exception: object) -> None:
        super().__exit__(*exception)
        self.is_open = False
        self.cloned.clear()

    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        for target in _written_by(func, args, kwargs or {}):
            for key, kept in list(self.tid_to_weakhandle.items()):
                if kept.tensor._storage_block is target._storage_block and kept.tensor._version == kept.version:
                    with switched(function_modes=()):
                        self.cloned[kept] = kept.tensor.clone()
                    del self.tid_to_weakhandle[key]
        return func(*args, **(kwargs or {}))

    def pack(self, tensor: Tensor) -> _Kept:
        return self.tid_to_weakhandle.setdefault((id(tensor._elements), tensor._version), _Kept(tensor))

    def unpack(self, kept: _Kept) -> Tensor:
        if not self.is_open:
            raise AssertionError("allow_mutation_on_saved_tensors: run backward inside the block of the forward pass.")
        if kept in self.cloned:
            return self.cloned[kept]
        if kept.tensor._version != kept.version:
            raise RuntimeError(
                "allow_mutation_on_saved_tensors: a saved tensor has been modified by an inplace operation that could "
                "not be seen coming. Write with a method whose name ends in an underscore, or into a clone."
            )
        return kept.tensor

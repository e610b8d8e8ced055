"""Weak references to tensors, which `weakref`'s own containers would compare by their elements."""

from __future__ import annotations

import weakref
from collections.abc import Iterator, MutableMapping
from typing import Any

__all__ = ["TensorWeakRef", "WeakIdKeyDictionary", "WeakTensorKeyDictionary"]

TensorWeakRef = weakref.ref


class WeakIdKeyDictionary(MutableMapping[Any, Any]):
    """A dictionary whose keys are told apart by identity, and whose entries go when their keys do."""

    def __init__(self, dict: Any = None) -> None:
        self._entries: Any = {}
        self.update(dict or ())

    def __setitem__(self, key: Any, value: Any) -> None:
        owner, number = weakref.ref(self), id(key)

        def forget(reference: object) -> None:
            getattr(owner(), "_entries", {}).pop(number, None)

        self._entries[number] = weakref.ref(key, forget), value

    def __getitem__(self, key: Any) -> Any:
        return self._entries[id(key)][1]

    def __delitem__(self, key: Any) -> None:
        del self._entries[id(key)]

    def __iter__(self) -> Iterator[Any]:
        return iter([key for reference, _ in self._entries.copy().values() if (key := reference()) is not None])

    def __len__(self) -> int:
        return len(self._entries)


WeakTensorKeyDictionary = WeakIdKeyDictionary

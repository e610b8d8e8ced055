"""An unpickler that keeps within `Limits` while it builds containers.

Hashing a tuple recurses in C with no check, and visits a shared part once for each path to it. So a few bytes could
overflow the stack, or take years. Each container's depth and each tuple's number of paths are therefore noted when it
is built, and looked up before anything is hashed.
"""

from __future__ import annotations

import pickle
from collections.abc import Callable, Collection, Iterable
from typing import Any, ClassVar

from rushlight.serialization._limits import OBJECT_SIZE, Limits

# The unpickler written in Python, since only that lets single opcodes be checked.
_PLAIN: dict[int, Callable[[Any], None]] = pickle._Unpickler.dispatch
_HASHABLE, _MUTABLE = (tuple, frozenset), (list, dict, set)
_ALL, _EVERY_OTHER = slice(None), slice(None, None, 2)


def _building(opcode: bytes, count: int | None, keys: slice | None = None, into: type | None = None) -> Any:
    """Wrap an opcode that takes `count` items, or all since the mark, hashes `keys` of them, and may add to `into`."""
    plain = _PLAIN[opcode[0]]

    def load(self: BoundedUnpickler) -> None:
        items = self.stack if count is None else self.stack[-count:]
        if into is not None:
            self.check_addition(self.metastack[-1][-1] if count is None else self.stack[-count - 1], into)
        if keys is not None:
            self.charge_hashing(items[keys])
        plain(self)
        self.note(self.stack[-1], items)

    return opcode[0], load


class BoundedUnpickler(pickle._Unpickler):
    """A subclass says what may be named, called and added to."""

    stack: list[Any]
    metastack: list[list[Any]]
    read: Callable[[int], bytes]

    def __init__(self, file: Any, limits: Limits, **options: Any) -> None:
        super().__init__(file, **options)
        self.limits = limits
        # By identity: the depth, the items that a hash visits, and the container, so that its identity is not reused.
        self._built: dict[int, tuple[int, int, Any]] = {}

    def check_call(self, function: Any, arguments: tuple[Any, ...], keywords: dict[str, Any]) -> None:
        """Raise if the pickle may not make this call."""

    def check_addition(self, container: Any, expected: type) -> None:
        """Raise if the pickle may not add to `container`, as it would to a list, dict or set."""

    def note(self, container: Any, items: Collection[Any]) -> None:
        built, depth, visits = self._built, 0, len(items)
        for item in items:
            if found := built.get(id(item)):
                depth, visits = max(depth, found[0]), visits + found[1]
        if depth >= self.limits.nesting:
            raise self.limits.exceeded(f"nests containers more than {self.limits.nesting:,} deep")
        if isinstance(container, _HASHABLE):
            built[id(container)] = depth + 1, visits, container
        elif isinstance(container, _MUTABLE) and (id(container) not in built or depth >= built[id(container)][0]):
            built[id(container)] = depth + 1, 0, container

    def charge_hashing(self, keys: Iterable[Any]) -> None:
        self.charge_items(sum([found[1] for found in filter(None, map(self._built.get, map(id, keys)))]))

    def charge_items(self, count: int) -> None:
        self.limits.spend(count * OBJECT_SIZE)

    def _call(self, function: Any, arguments: Any, keywords: Any = None, new: bool = False) -> Any:
        keywords = {} if keywords is None else keywords
        suitable = isinstance(function, type) if new else callable(function)
        if not (suitable and isinstance(arguments, tuple) and type(keywords) is dict):
            raise TypeError(f"a {type(function).__name__} cannot be called with a {type(arguments).__name__}")
        if len(arguments) + len(keywords) > 8:
            self.charge_items(len(arguments) + len(keywords))
        self.check_call(function, arguments, keywords)
        made = function.__new__(function, *arguments, **keywords) if new else function(*arguments)
        if isinstance(made, (tuple, frozenset, set)):
            self.note(made, made)
        return made

    def _reduce(self) -> None:
        self.stack[-2:] = [self._call(self.stack[-2], self.stack[-1])]

    def _new(self) -> None:
        self.stack[-2:] = [self._call(self.stack[-2], self.stack[-1], new=True)]

    def _new_with_keywords(self) -> None:
        self.stack[-3:] = [self._call(self.stack[-3], self.stack[-2], self.stack[-1], new=True)]

    def _instantiate(self, cls: Any, arguments: list[Any]) -> None:
        """Python 2's old-style classes come this way."""
        new = not arguments and isinstance(cls, type) and not hasattr(cls, "__getinitargs__")
        self.stack.append(self._call(cls, tuple(arguments), new=new))

    def _bytearray(self) -> None:
        """The plain one allocates whatever length the file claims, before it reads."""
        self.stack.append(bytearray(self.read(int.from_bytes(self.read(8), "little"))))

    dispatch: ClassVar[Any] = _PLAIN | dict(
        [
            _building(pickle.TUPLE1, 1),
            _building(pickle.TUPLE2, 2),
            _building(pickle.TUPLE3, 3),
            _building(pickle.TUPLE, None),
            _building(pickle.LIST, None),
            _building(pickle.DICT, None, _EVERY_OTHER),
            _building(pickle.FROZENSET, None, _ALL),
            _building(pickle.APPEND, 1, into=list),
            _building(pickle.APPENDS, None, into=list),
            _building(pickle.SETITEM, 2, _EVERY_OTHER, into=dict),
            _building(pickle.SETITEMS, None, _EVERY_OTHER, into=dict),
            _building(pickle.ADDITEMS, None, _ALL, into=set),
            (pickle.REDUCE[0], _reduce),
            (pickle.NEWOBJ[0], _new),
            (pickle.NEWOBJ_EX[0], _new_with_keywords),
            (pickle.BYTEARRAY8[0], _bytearray),
        ]
    )

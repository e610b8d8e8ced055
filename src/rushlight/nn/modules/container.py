"""Modules that hold other modules or parameters, and behave as lists or dicts."""

from __future__ import annotations

import itertools
import operator
import warnings
from collections import OrderedDict
from collections.abc import Callable, ItemsView, Iterable, Iterator, KeysView, Mapping, ValuesView
from typing import Any, Self

from rushlight import Tensor
from rushlight.nn.modules.module import Module
from rushlight.nn.parameter import Parameter


def _position(index: int, length: int) -> int:
    index = operator.index(index)
    if not -length <= index < length:
        raise IndexError(f"index {index} is out of range for a container of {length} items")
    return index % length


def _items_of(container: Module, values: Any) -> list[Any]:
    if not isinstance(values, Iterable) or isinstance(values, Tensor):
        raise TypeError(f"{container._get_name()}: needs an iterable of items, not a {type(values).__name__}.")
    return list(values)


def _pairs_of(container: Module, entries: Any) -> list[tuple[str, Any]]:
    if isinstance(entries, Mapping | _Mapping):
        return list(entries.items())
    pairs = [tuple(_items_of(container, entry)) for entry in _items_of(container, entries)]
    for position, pair in enumerate(pairs):
        if len(pair) != 2:
            raise ValueError(f"{container._get_name()}: entry {position} has {len(pair)} items, not a key and a value.")
    return pairs


class _ModuleSequence(Module):
    """Children by position. Inserting or deleting one renames them all to "0", "1", and so on."""

    def __len__(self) -> int:
        return len(self._modules)

    def __iter__(self) -> Iterator[Module]:
        return iter(self._modules.values())

    def _name_at(self, index: int) -> str:
        return next(itertools.islice(self._modules, _position(index, len(self)), None))

    def _renumber(self, children: list[Module]) -> None:
        self._modules = {str(position): child for position, child in enumerate(children)}

    def __setitem__(self, idx: int, module: Module) -> None:
        setattr(self, self._name_at(idx), module)

    def __delitem__(self, idx: int | slice) -> None:
        children = list(self._modules.values())
        del children[idx]
        self._renumber(children)

    def append(self, module: Module) -> Self:
        """Add a module at the end."""
        # A slice keeps its children's names, so the length may be a name that is taken.
        number = len(self._modules)
        while str(number) in self._modules:
            number += 1
        self.add_module(str(number), module)
        return self

    def extend(self, modules: Iterable[Module]) -> Self:
        """Add modules at the end."""
        for module in _items_of(self, modules):
            self.append(module)
        return self

    def __iadd__(self, modules: Iterable[Module]) -> Self:
        return self.extend(modules)

    def insert(self, index: int, module: Module) -> Self:
        """Add a module before position `index`."""
        if index != len(self):
            index = _position(index, len(self))
        *children, added = self.append(module)._modules.values()
        self._renumber([*children[:index], added, *children[index:]])
        return self

    def pop(self, key: int | slice) -> Any:
        """Remove and return the module at a position, or those in a slice."""
        removed = self[key]
        del self[key]
        return removed

    def __getitem__(self, idx: int | slice) -> Any:
        return self._slice(idx) if isinstance(idx, slice) else self._modules[self._name_at(idx)]

    def _slice(self, positions: slice) -> Self:
        raise NotImplementedError


class Sequential(_ModuleSequence):
    """Feeds each module's output to the next. Takes the modules, or one OrderedDict that names them."""

    def __init__(self, *args: Any) -> None:
        super().__init__()
        named = len(args) == 1 and isinstance(args[0], OrderedDict)
        for name, module in args[0].items() if named else enumerate(args):
            self.add_module(str(name), module)

    def forward(self, input: Any) -> Any:
        for module in self._modules.values() if type(self) is Sequential else self:
            input = module(input)
        return input

    def _slice(self, positions: slice) -> Self:
        return type(self)(OrderedDict(list(self._modules.items())[positions]))

    def __add__(self, other: Iterable[Module]) -> Sequential:
        if not isinstance(other, Sequential):
            raise ValueError(f"Sequential: can only add another Sequential, not a {type(other).__name__}.")
        return Sequential(*self, *other)

    def _repeated(self, times: int) -> list[Module]:
        if operator.index(times) < 1:
            raise ValueError(f"Sequential: can only be repeated a positive number of times, not {times}.")
        return list(self) * times

    def __mul__(self, other: int) -> Sequential:
        return Sequential(*self._repeated(other))

    __rmul__ = __mul__

    def __imul__(self, other: int) -> Self:
        return self.extend(self._repeated(other)[len(self) :])


class ModuleList(_ModuleSequence):
    """A list whose modules are registered."""

    def __init__(self, modules: Iterable[Module] | None = None) -> None:
        super().__init__()
        if modules is not None:
            self.extend(modules)

    def _name_at(self, index: int) -> str:
        return str(_position(index, len(self._modules)))

    def _slice(self, positions: slice) -> Self:
        return type(self)(list(self._modules.values())[positions])

    def __add__(self, other: Iterable[Module]) -> ModuleList:
        return ModuleList([*self, *other])

    def _child_lines(self) -> list[str]:
        lines, start = [], 0
        for text, run in itertools.groupby(map(repr, self)):
            count = len(list(run))
            lines.append(f"({start}): {text}" if count == 1 else f"({start}-{start + count - 1}): {count} x {text}")
            start += count
        return lines


class _Mapping(Module):
    """What the two dicts share. `keys`, and getting, setting and deleting an item, are theirs to define."""

    keys: Callable[[], KeysView[str]]
    __getitem__: Callable[..., Any]
    __delitem__: Callable[..., None]

    def __len__(self) -> int:
        return len(self.keys())

    def __iter__(self) -> Iterator[str]:
        return iter(self.keys())

    def __contains__(self, key: str) -> bool:
        return key in self.keys()

    def pop(self, key: str) -> Any:
        """Remove the entry under `key`, and return its value."""
        removed = self[key]
        del self[key]
        return removed

    def clear(self) -> None:
        """Remove every entry."""
        for key in list(self):
            del self[key]


class ModuleDict(_Mapping):
    """A dict whose modules are registered, in the order of insertion."""

    def __init__(self, modules: Any = None) -> None:
        super().__init__()
        if modules is not None:
            self.update(modules)

    def __getitem__(self, key: str) -> Any:
        return self._modules[key]

    def __setitem__(self, key: str, module: Module) -> None:
        self.add_module(key, module)

    def __delitem__(self, key: str) -> None:
        del self._modules[key]

    def keys(self) -> KeysView[str]:
        """Return the names, in the order in which they were added."""
        return self._modules.keys()

    def values(self) -> ValuesView[Module]:
        """Return the modules, in the order in which they were added."""
        return self._modules.values()

    def items(self) -> ItemsView[str, Module]:
        """Return the pairs of a name and a module."""
        return self._modules.items()

    def update(self, modules: Any) -> None:
        """Add the entries of a mapping, or an iterable of pairs."""
        for key, module in _pairs_of(self, modules):
            self[key] = module


def _as_parameter(value: Any) -> Any:
    return Parameter(value) if isinstance(value, Tensor) and not isinstance(value, Parameter) else value


def _describe_entry(key: object, value: Any, kind: str) -> str:
    if not isinstance(value, Tensor):
        return f"  ({key}): Object of type: {type(value).__name__}"
    return f"  ({key}): Parameter containing: [{kind} of size {'x'.join(map(str, value.shape))}]"


class ParameterList(Module):
    """A list whose tensors become registered parameters. It may hold other objects too."""

    def __init__(self, values: Iterable[Any] | None = None) -> None:
        super().__init__()
        self._size = 0
        if values is not None:
            self.extend(values)

    def __getitem__(self, idx: int | slice) -> Any:
        if isinstance(idx, slice):
            return type(self)(list(self)[idx])
        return getattr(self, str(_position(idx, self._size)))

    def __setitem__(self, idx: int, param: Any) -> None:
        setattr(self, str(_position(idx, self._size)), _as_parameter(param))

    def __len__(self) -> int:
        return self._size

    def __iter__(self) -> Iterator[Any]:
        return (self[position] for position in range(self._size))

    def append(self, value: Any) -> Self:
        """Add a value at the end."""
        setattr(self, str(self._size), _as_parameter(value))
        self._size += 1
        return self

    def extend(self, values: Iterable[Any]) -> Self:
        """Add values at the end."""
        for value in _items_of(self, values):
            self.append(value)
        return self

    def __iadd__(self, parameters: Iterable[Any]) -> Self:
        return self.extend(parameters)

    def extra_repr(self) -> str:
        return "\n".join(_describe_entry(key, value, getattr(value, "dtype", "")) for key, value in enumerate(self))


class ParameterDict(_Mapping):
    """A dict whose tensors become registered parameters. The keys of a plain dict are added in sorted order."""

    def __init__(self, parameters: Any = None) -> None:
        super().__init__()
        self._keys: dict[str, None] = {}
        if parameters is not None:
            self.update(parameters)

    def __getitem__(self, key: str) -> Any:
        return getattr(self, key)

    def __setitem__(self, key: str, value: Any) -> None:
        setattr(self, key, _as_parameter(value))
        self._keys[key] = None

    def __delitem__(self, key: str) -> None:
        del self._keys[key]
        delattr(self, key)

    def __reversed__(self) -> Iterator[str]:
        return reversed(self._keys)

    def keys(self) -> KeysView[str]:
        """Return the names, in the order in which they were added."""
        return self._keys.keys()

    def values(self) -> Iterator[Any]:
        """Return an iterator over the values, in the order of `keys`."""
        return (self[key] for key in self)

    def items(self) -> Iterator[tuple[str, Any]]:
        """Return an iterator over the pairs of a name and a value."""
        return zip(self, self.values())

    def get(self, key: str, default: Any = None) -> Any:
        """Return the value under `key`, or `default` if there is none."""
        return self[key] if key in self._keys else default

    def setdefault(self, key: str, default: Any = None) -> Any:
        """Return the value under `key`, after storing `default` there if there was none."""
        if key not in self._keys:
            self[key] = default
        return self[key]

    def popitem(self) -> tuple[str, Any]:
        """Remove the entry that was added last, and return its name and value."""
        if not self._keys:
            raise KeyError("popitem: the ParameterDict is empty")
        last = next(reversed(self._keys))
        return last, self.pop(last)

    def copy(self) -> ParameterDict:
        """Return another dict of the same parameters, which are not copied."""
        return ParameterDict(self)

    def fromkeys(self, keys: Iterable[str], default: Any = None) -> ParameterDict:
        """Return a new dict that has `default` under each of `keys`."""
        return ParameterDict([(key, default) for key in keys])

    def update(self, parameters: Any) -> None:
        """Add the entries of a mapping, or an iterable of pairs."""
        pairs = _pairs_of(self, parameters)
        if isinstance(parameters, Mapping) and not isinstance(parameters, OrderedDict):
            pairs.sort(key=operator.itemgetter(0))
        for key, value in pairs:
            self[key] = value

    def __ior__(self, other: Any) -> Self:
        self.update(other)
        return self

    def __or__(self, other: Any) -> ParameterDict:
        return self.copy().__ior__(other)

    def __ror__(self, other: Any) -> ParameterDict:
        return ParameterDict(other) | self

    def extra_repr(self) -> str:
        return "\n".join(
            _describe_entry(key, value, value.type() if isinstance(value, Tensor) else "")
            for key, value in self.items()
        )


class Container(Module):
    """A module whose children are given by keyword. Deprecated: subclass `Module`."""

    def __init__(self, **kwargs: Module) -> None:
        super().__init__()
        warnings.warn("nn.Container is deprecated; subclass nn.Module.", FutureWarning, stacklevel=2)
        for name, child in kwargs.items():
            self.add_module(name, child)

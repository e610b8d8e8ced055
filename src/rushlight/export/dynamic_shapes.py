"""`Dim`: which sizes of the inputs may vary, and how."""

from __future__ import annotations

import enum
import math
from dataclasses import dataclass
from typing import Any

from rushlight import Tensor
from rushlight._base.symbols import symbolic
from rushlight._base.trees import split_node

__all__ = ["Dim", "ShapesCollection", "dims"]


class _Kind(enum.Enum):
    AUTO, STATIC, DYNAMIC = range(3)


@dataclass(frozen=True)
class _DimHint:
    type: _Kind
    min: int | None = None
    max: int | None = None

    def __call__(self, min: int | None = None, max: int | None = None) -> _DimHint:
        return _DimHint(self.type, min, max)


class Dim:
    """A size that may vary between `min` and `max`. Dimensions with one name are equal, and `2 * dim + 1` is a `Dim`.

    `Dim.DYNAMIC` varies by itself. So does `Dim.AUTO`, unless the model fixes it. `Dim.STATIC` is the example's.
    """

    AUTO, STATIC, DYNAMIC = map(_DimHint, _Kind)
    _times, _plus = 1, 0

    def __init__(self, name: str, *, min: int | None = None, max: int | None = None) -> None:
        self.__name__, self.min, self.max, self.root = name, min or 0, math.inf if max is None else max, self
        if not name.isidentifier() or not 0 <= self.min < self.max:
            raise AssertionError(f"Dim: needs an identifier and 0 <= min < max, but got {name!r}, {min} and {max}.")

    def _derived(self, times: Any, plus: Any) -> Dim:
        if type(times) is not int or type(plus) is not int or times < 1:
            raise NotImplementedError(f"Dim: {self} can only be multiplied by a positive int, or have an int added.")
        made = Dim.__new__(Dim)
        made.root, made._times, made._plus = self.root, self._times * times, self._plus * times + plus
        made.min, made.max = self.min * times + plus, self.max * times + plus
        made.__name__ = str(symbolic(self.root.__name__, 1) * made._times + made._plus)
        return made

    def __add__(self, other: int) -> Dim:
        return self._derived(1, other)

    def __sub__(self, other: int) -> Dim:
        return self._derived(1, -other if type(other) is int else other)

    def __mul__(self, other: int) -> Dim:
        return self._derived(other, 0)

    __radd__, __rmul__ = __add__, __mul__

    def __repr__(self) -> str:
        return f"Dim({self.__name__!r})"


def dims(*names: str, min: int | None = None, max: int | None = None) -> tuple[Dim, ...]:
    """Return a `Dim` for each name."""
    return tuple(Dim(name, min=min, max=max) for name in names)


class ShapesCollection:
    """Dynamic shapes given tensor by tensor: `shapes[x] = {0: Dim("batch")}`."""

    def __init__(self) -> None:
        self._shapes: dict[int, tuple[Tensor, Any]] = {}

    def __setitem__(self, t: Tensor, shape: Any) -> None:
        self._shapes[id(t)] = t, shape

    def __getitem__(self, t: Tensor) -> Any:
        return self._shapes.setdefault(id(t), (t, {}))[1]

    def __len__(self) -> int:
        return len(self._shapes)


def for_each_leaf(spec: Any, value: Any, path: str) -> list[tuple[str, Any, Any]]:
    """A name, the value and the part of `spec` for each leaf of an argument."""
    if (parts := split_node(value)) is None:
        return [(path, value, spec[value] if isinstance(spec, ShapesCollection) else spec)]
    children = parts[0]
    keys = list(value) if isinstance(value, dict) and len(value) == len(children) else range(len(children))
    if spec is None or isinstance(spec, ShapesCollection | _DimHint):
        specs = [spec] * len(children)
    elif isinstance(spec, dict) and spec.keys() == set(keys):
        specs = [spec[key] for key in keys]
    elif isinstance(spec, list | tuple) and len(spec) == len(children):
        specs = list(spec)
    else:
        raise RuntimeError(f"export: dynamic_shapes must be nested as the inputs are, but has {spec!r} for '{path}'.")
    names = getattr(value, "_fields", keys)
    return [
        leaf for name, one, child in zip(names, specs, children) for leaf in for_each_leaf(one, child, f"{path}_{name}")
    ]


class Symbols:
    """Makes the symbols for the sizes of the inputs."""

    def __init__(self) -> None:
        self.by_name: dict[Any, Any] = {}
        self.must_vary: dict[str, str] = {}
        self.names: dict[str, str] = {}

    def sizes(self, path: str, tensor: Tensor, spec: Any) -> list[Any]:
        rank = tensor.ndim
        if spec is None or isinstance(spec, _DimHint):
            spec = [spec] * rank
        elif isinstance(spec, dict) and all(type(dim) is int and -rank <= dim < rank for dim in spec):
            spec = [spec.get(dim, spec.get(dim - rank)) for dim in range(rank)]
        if not isinstance(spec, list | tuple) or len(spec) != rank:
            raise RuntimeError(f"export: '{path}' has {rank} dimensions, which dynamic_shapes {spec!r} does not suit.")
        return [self.size(f"dimension {dim} of '{path}'", *each) for dim, each in enumerate(zip(tensor.shape, spec))]

    def size(self, place: str, size: Any, dim: Any) -> Any:
        if dim is None or dim == Dim.STATIC or (type(dim) is int and dim == size):
            return size
        if isinstance(dim, str):
            symbol = self.size(place, size, Dim.AUTO)
            self.names[symbol.text] = dim
            return symbol
        is_named = isinstance(dim, Dim)
        if not is_named and not isinstance(dim, _DimHint):
            raise RuntimeError(f"export: {place} is {size}, but dynamic_shapes has {dim!r}. Give a Dim, or None.")
        root, times, plus = (dim.root, dim._times, dim._plus) if is_named else (dim, 1, 0)
        key, hint = root.__name__ if is_named else place, (size - plus) // times
        low, high = root.min or 0, math.inf if root.max is None else root.max
        symbol = self.by_name.setdefault(key, symbolic(f"s{len(self.by_name)}", hint, low=low, high=high))
        if symbol.hint * times + plus != size or not low <= hint <= high:
            raise RuntimeError(
                f"export: {place} is {size}, which does not suit {dim}: it must be between {low} and {high}, and "
                f"agree with the other dimensions of that name. Change the example or dynamic_shapes."
            )
        if is_named:
            self.names[symbol.text] = key
        if is_named or dim.type is _Kind.DYNAMIC:
            self.must_vary[symbol.text] = place
        return symbol * times + plus

"""What all levels share.

Running transforms form a stack, from `state.level` down through `below`. A primitive call goes to the top level,
which handles it by calling primitives on the level below, and so on until they reach arrays:

    vmap(grad(f))     f --> Reverse --> Batching --> arrays

`Reverse` and `Batching` hand `f` *wrappers*: tensors whose `_wrap` names the level and the tensor that they stand for
one level down. A level takes every other tensor as a constant, so nested transforms cannot confuse their variables.
`Forward` needs no wrappers, and keeps a table keyed by the identity of a tensor's `_elements`.
"""

from __future__ import annotations

import weakref
from collections.abc import Callable, Iterator, Sequence
from typing import Any, Self

from rushlight import _native
from rushlight._base.state import current, switched
from rushlight._core.tensor import Tensor, alias_of, is_batched
from rushlight._dispatch.primitive import Primitive


class Level:
    # Whether the level changes what ops mean. Fused kernels step aside if any running one does.
    is_transform = True
    # Whether its wrappers can have a history.
    records = False
    # Set once `backward()` has run on it.
    saw_backward = False

    def __enter__(self) -> Self:
        state = current.state
        self.below: Level | None = state.level
        self.transforms: bool = self.is_transform or (self.below is not None and self.below.transforms)
        state.level = self
        return self

    def __exit__(self, *exception: object) -> None:
        current.state.level = self.below

    def lowered(self) -> switched:
        """A block whose ops go to the level below."""
        return switched(level=self.below)

    def intercept(self, primitive: Primitive, args: Sequence[Any]) -> Any:
        state = current.state
        # Subclasses, modes and autocast have had their turn at the public function.
        outer = state.subclasses_enabled, state.function_modes, state.autocast
        state.level, state.subclasses_enabled, state.function_modes, state.autocast = self.below, False, (), None
        try:
            return self.process(primitive, args)
        finally:
            state.level = self
            state.subclasses_enabled, state.function_modes, state.autocast = outer

    def process(self, primitive: Primitive, args: Sequence[Any]) -> Any:
        """Handle one call. Ops in here go to the level below."""
        raise NotImplementedError

    def has_tangent(self, tensor: Tensor) -> bool:
        """Whether this level or one below carries a tangent for `tensor`."""
        return self.below is not None and self.below.has_tangent(tensor)

    def note_read(self, op: str, tensor: Tensor) -> None:
        """Python is about to look at the values of `tensor`."""
        if self.below is not None:
            self.below.note_read(op, tensor)


def intercepted() -> bool:
    """Whether a level is running, so that all work must go through primitives for it to see."""
    return current.state.level is not None


def transforming() -> bool:
    """Whether a running level changes what ops mean."""
    level = current.state.level
    return level is not None and level.transforms


def note_read(op: str, tensor: Tensor) -> None:
    """Tell the running levels that Python is about to look at the values of `tensor`."""
    level = current.state.level
    if level is not None:
        level.note_read(op, tensor)


class Wrap:
    __slots__ = ("batched", "inner", "level", "outside")

    def __init__(self, level: Level, inner: Tensor, batched: bool) -> None:
        self.level, self.inner, self.batched = level, inner, batched or is_batched(inner)
        # The wrapper is a passing stand-in for a tensor that the transformed function closed over.
        self.outside = False


class WrappingLevel(Level):
    def __init__(self) -> None:
        self._wrappers: list[weakref.ref[Tensor]] = []

    def owns(self, value: Any) -> bool:
        return isinstance(value, Tensor) and value._wrap is not None and value._wrap.level is self

    def unwrap(self, value: Any) -> Any:
        return value._wrap.inner if self.owns(value) else value

    def new_wrapper(self, inner: Tensor, elements: _native.Array, batched: bool) -> Tensor:
        wrapper = alias_of(inner)
        wrapper._elements = elements
        wrapper._wrap = Wrap(self, inner, batched)
        self._wrappers.append(weakref.ref(wrapper))
        return wrapper

    def escaped(self) -> Iterator[Tensor]:
        """The wrappers that are still alive."""
        return (wrapper for reference in self._wrappers if (wrapper := reference()) is not None and self.owns(wrapper))


def map_results(function: Callable[[Any], Any], results: Any) -> Any:
    return tuple([function(each) for each in results]) if isinstance(results, tuple) else function(results)


def as_results(results: Any) -> tuple[Any, ...]:
    return results if isinstance(results, tuple) else (results,)

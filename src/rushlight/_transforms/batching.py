"""The level behind `vmap`. Each wrapper stands for a tensor with the batch as its first dimension."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from rushlight import _native
from rushlight._backends.meta import arrays as meta
from rushlight._base.devices import META
from rushlight._base.state import switched
from rushlight._core.kinds import kind_of
from rushlight._core.tensor import Tensor, new_tensor
from rushlight._dispatch.levels import WrappingLevel, map_results
from rushlight._dispatch.mutation import Mutation, write
from rushlight._dispatch.primitive import Primitive
from rushlight._ops.base.joining import stack


class Batching(WrappingLevel):
    def __init__(self, size: int, randomness: str) -> None:
        super().__init__()
        self.size, self.randomness = size, randomness

    def wrap(self, inner: Tensor) -> Tensor:
        """The wrapper's array is there for its shape and strides."""
        own = inner._elements
        entry = new_tensor(own.storage.array(own.kind, own.offset, own.shape[1:], own.strides[1:]), own.kind)
        if not self.size:
            entry = new_tensor(meta.empty(entry._shape, own.kind.numpy, entry.stride()), own.kind)
        with switched(level=None):
            return self.new_wrapper(inner, entry._flagged(own.conjugated, own.negated)._elements, True)

    def process(self, primitive: Primitive, args: Sequence[Any]) -> Any:
        batched = [self.owns(arg) for arg in args]
        inner = [self.unwrap(arg) for arg in args]
        if primitive.random and self.randomness != "different":
            if self.randomness == "error" or any(batched):
                raise RuntimeError(
                    f"vmap: called the random operation {primitive.name} with randomness='{self.randomness}'. Pass "
                    "randomness='different', or 'same' if no argument of the operation is batched."
                )
        if not (any(batched) or (primitive.random and self.randomness == "different")):
            return primitive(*args)
        if isinstance(primitive, Mutation):
            if not all(self.owns(target) for target in primitive.writes(*args)):
                raise RuntimeError(
                    f"vmap: {primitive.name} would write a whole batch in place into a tensor that is not batched. "
                    "Use the out-of-place op, or make the target with `new_zeros` or `zeros_like` of a batched tensor."
                )
            if primitive is write:
                target, source = inner
                padding = [None] * (target.ndim - source.ndim)
                return write(target, source[(slice(None), *padding)] if batched[1] else source)
        elif primitive.batch is not None:
            return map_results(self.wrap, primitive.batch(primitive, self.size, batched, *inner))
        return self.loop(primitive, batched, inner)

    def loop(self, function: Callable[..., Any], batched: Sequence[bool], inner: Sequence[Any]) -> Any:
        """Call `function` on each entry of the batch, and return the stacked results, wrapped."""
        count = self.size or 1  # An empty batch takes its shapes from an entry of zeros.
        columns = [
            (arg.unbind(0) if self.size else [arg.new_zeros(arg.shape[1:])]) if has_batch else [arg] * count
            for arg, has_batch in zip(inner, batched)
        ]
        results = [function(*[column[entry] for column in columns]) for entry in range(count)]

        def join(parts: Sequence[Any]) -> Any:
            return self.wrap(stack(parts)[: self.size]) if isinstance(parts[0], Tensor) else parts[0]

        return tuple([join(parts) for parts in zip(*results)]) if isinstance(results[0], tuple) else join(results)

    def close(self) -> None:
        """A wrapper that outlives the transform has no values of its own, so it becomes a meta tensor."""
        for wrapper in self.escaped():
            wrapper._elements = _native.described(kind_of(wrapper.dtype, META), wrapper._shape, wrapper.stride())

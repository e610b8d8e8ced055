"""The level behind `func.jvp` and `autograd.forward_ad`: each primitive also computes its result's tangent.

Only a base has a tangent of its own. A view's is the same view of that, and a write replaces the base's tangent with
a changed copy, so tangents can be shared freely and are never written behind anyone's back.
"""

from __future__ import annotations

import weakref
from collections.abc import Callable, Sequence
from operator import itemgetter
from typing import Any

from rushlight._core.tensor import Tensor
from rushlight._dispatch.levels import Level, as_results, map_results
from rushlight._dispatch.mutation import Mutation, write
from rushlight._dispatch.pointwise import Pointwise
from rushlight._dispatch.primitive import Primitive
from rushlight._memory.layout import contiguous_strides, has_strides, is_expanded
from rushlight._ops.base.conversion import cast
from rushlight._ops.indexing.subscripts import writable_copy
from rushlight._tape.backward import gradients
from rushlight._transforms.reverse import Reverse


class _Base:
    def __init__(self, primal: Tensor, tangent: Tensor | None, writable: bool = True) -> None:
        self.tangent, self.writable, self.shape = tangent, writable, primal._shape
        self.strides = contiguous_strides(self.shape) if is_expanded(primal._array) else primal.stride()

    def laid_out(self) -> Any:
        """The tangent with the primal's strides, so that the primal's views apply to it."""
        if self.tangent is not None and not has_strides(self.tangent._array, self.strides):
            self.tangent = self.tangent._copy_with_strides(self.strides)
        return self.tangent


class _View:
    def __init__(self, parent: _Base | _View, step: Callable[[Any], Any]) -> None:
        self.base: _Base = parent if isinstance(parent, _Base) else parent.base
        self.parent, self.step = parent, step
        self.source = self.cached = None

    def replay(self, whole: Tensor) -> Any:
        return self.step(whole if isinstance(self.parent, _Base) else self.parent.replay(whole))

    def laid_out(self) -> Any:
        whole = self.base.laid_out()
        if whole is not self.source:
            self.source, self.cached = whole, self.step(self.parent.laid_out())
        return self.cached


class Forward(Level):
    def __init__(self) -> None:
        self._entries: dict[int, tuple[Any, _Base | _View]] = {}

    def __exit__(self, *exception: object) -> None:
        self._entries.clear()
        super().__exit__()

    def _file(self, tensor: Tensor, entry: _Base | _View) -> None:
        key, entries = id(tensor._elements), self._entries
        entries[key] = weakref.ref(tensor._elements, lambda _: entries.pop(key, None)), entry

    def _entry(self, tensor: Tensor) -> _Base | _View:
        if id(tensor._elements) not in self._entries:
            # The base of a view from outside would not hear of a write.
            self._file(tensor, _Base(tensor, None, writable=tensor._base is None))
        return self._entries[id(tensor._elements)][1]

    def tangent_of(self, value: Any) -> Tensor | None:
        """Call this and `set_tangent` on the level below."""
        if not isinstance(value, Tensor) or id(value._elements) not in self._entries:
            return None
        entry = self._entries[id(value._elements)][1]
        return entry.tangent if isinstance(entry, _Base) else entry.laid_out()

    def set_tangent(self, primal: Tensor, tangent: Tensor) -> None:
        if tangent.is_complex() and not primal.is_complex():
            tangent = tangent.real
        tangent = cast(tangent, primal.dtype)
        self._file(primal, _Base(primal, tangent if tangent.shape == primal.shape else tangent.expand_as(primal)))

    def dual(self, primal: Tensor, tangent: Tensor) -> Tensor:
        with self.lowered():
            fresh = primal.view_as(primal)
            self.set_tangent(fresh, tangent)
        return fresh

    def process(self, primitive: Primitive, args: Sequence[Any]) -> Any:
        if isinstance(primitive, Mutation):
            return self._mutate(primitive, args)
        results = primitive(*args)
        if not primitive.differentiable:
            return results
        if primitive.makes_views:
            options = args[1:]
            entry = _View(self._entry(args[0]), lambda whole: primitive(whole, *options))
            for place, result in enumerate(as_results(results)):
                self._file(result, _View(entry, itemgetter(place)) if type(results) is tuple else entry)
                self.tangent_of(result)  # Now, while its parent's is at hand: later it would take a deep recursion.
            return results
        tangents = [self.tangent_of(arg) for arg in args]
        varying = [each for each in as_results(results) if each._kind.differentiable]
        if varying and any(tangent is not None for tangent in tangents):
            pushed = as_results(_push_forward(primitive, args, tangents, results))
            for result, tangent in zip(as_results(results)[: 1 if primitive.auxiliary else None], pushed):
                if tangent is not None and result._kind.differentiable:
                    self.set_tangent(result, tangent)
        return results

    def _mutate(self, primitive: Mutation, args: Sequence[Any]) -> None:
        if primitive is write:
            tangent = self.tangent_of(args[1])
            write(*args)
            self.write_tangent(args[0], tangent)
        elif any(self.tangent_of(target) is not None for target in primitive.writes(*args)):
            raise NotImplementedError(f"{primitive.name}: cannot write into a tensor that has a tangent. Detach it.")
        else:
            primitive(*args)

    def write_tangent(self, target: Tensor, tangent: Tensor | None) -> None:
        if not target._kind.differentiable or (tangent is None and self.tangent_of(target) is None):
            return
        entry = self._entry(target)
        base = entry if isinstance(entry, _Base) else entry.base
        if not base.writable:
            raise RuntimeError(
                "jvp: cannot write a dual tensor into a view made outside the transform. Make it inside."
            )
        old = base.tangent
        if old is None:
            # The target may be a real view of a complex base, or the reverse.
            old = (target if target._base is None else target._base).new_zeros(base.shape)
        whole = writable_copy(old, tangent)._copy_with_strides(base.strides)
        (whole if isinstance(entry, _Base) else entry.replay(whole)).copy_(0 if tangent is None else tangent)
        base.tangent = whole


def _push_forward(primitive: Primitive, args: Sequence[Any], tangents: Sequence[Any], results: Any) -> Any:
    if primitive.tangent is not None:
        return primitive.tangent(tangents, results, *args)
    if primitive.linear:
        return primitive(*[_zeros_for(arg) if tangent is None else tangent for arg, tangent in zip(args, tangents)])
    if isinstance(primitive, Pointwise) and primitive.holomorphic:
        return primitive.push_forward(tangents, results, args)
    return _transposed_reverse_rule(primitive, args, tangents, results)


def _zeros_for(arg: Any) -> Any:
    return arg.new_zeros(()).expand_as(arg) if isinstance(arg, Tensor) and arg._kind.differentiable else arg


def _transposed_reverse_rule(primitive: Primitive, args: Sequence[Any], tangents: Sequence[Any], results: Any) -> Any:
    """The reverse rule maps `u` to `J.T @ u`, so its own reverse rule maps `t` to `J @ t`."""
    with Reverse() as level:
        lifted = [level.lift(arg) if tangent is None else level.variable(arg) for arg, tangent in zip(args, tangents)]
        wrapped = map_results(level.wrap, results)
        primitive.record(lifted, wrapped)
        outputs = [each for each in as_results(wrapped) if each._node is not None]
        probes = [level.variable(level.unwrap(each.new_zeros(each.shape))) for each in outputs]
        inputs, seeds = zip(*[(arg, tangent) for arg, tangent in zip(lifted, tangents) if tangent is not None])
        pulled: Any = gradients(outputs, inputs, probes, create_graph=True)
        pushed = iter(level.pull_back(pulled, probes, seeds, keep=False))
    return map_results(lambda each: None if each._node is None else level.unwrap(next(pushed)), wrapped)

"""The level behind `func.jvp` and `autograd.forward_ad`: each primitive also computes its result's tangent.

Only a base has a tangent of its own. A view's is the same view of that, and a write replaces the base's tangent with
a changed copy, so tangents can be shared freely and are never written behind anyone's back.

`forward_ad` also hands tangents to its user, for whom they are live: a write to a dual tensor reaches the tangent that
`make_dual` took or `unpack_dual` gave. So its level shares no tangents, and writes into those that it has *exposed*.
"""

from __future__ import annotations

import weakref
from collections.abc import Callable, Sequence
from operator import itemgetter
from typing import Any

from rushlight._core.tensor import Tensor, is_batched
from rushlight._dispatch.levels import Level, as_results, map_results
from rushlight._dispatch.mutation import Mutation, write
from rushlight._dispatch.pointwise import Pointwise
from rushlight._dispatch.primitive import Primitive
from rushlight._memory.layout import contiguous_strides, has_strides
from rushlight._ops.base.conversion import cast
from rushlight._ops.indexing.subscripts import writable_copy
from rushlight._tape.backward import gradients
from rushlight._tape.history import base_of, flags_of, is_expanded, route_to
from rushlight._transforms.reverse import Reverse


class _Base:
    def __init__(self, primal: Tensor, tangent: Tensor | None) -> None:
        self.tangent, self.exposed = tangent, False
        self.shape, self.kind, self.flags = primal._shape, primal._kind, flags_of(primal)
        self.strides = contiguous_strides(self.shape) if is_expanded(primal) else primal.stride()

    @property
    def base(self) -> _Base:
        return self

    def laid_out(self) -> Any:
        """The tangent with the primal's strides and flags, so that the primal's views apply to it."""
        own = self.tangent
        if own is not None and not (has_strides(own._elements.mirror, self.strides) and flags_of(own) == self.flags):
            self.tangent = own._copy_laid_out(self.strides, self.flags)
        return self.tangent

    def replay(self, whole: Tensor) -> Any:
        return whole


class _View:
    def __init__(self, parent: _Base | _View, step: Callable[[Any], Any]) -> None:
        self.base: _Base = parent.base
        self.parent, self.step = parent, step
        self.source = self.cached = None

    def replay(self, whole: Tensor) -> Any:
        return self.step(self.parent.replay(whole))

    def laid_out(self) -> Any:
        whole = self.base.laid_out()
        if whole is not self.source:
            self.source, self.cached = whole, self.step(self.parent.laid_out())
        return self.cached


class Forward(Level):
    def __init__(self, exposes: bool = False) -> None:
        self.exposes = exposes
        self._entries: dict[int, tuple[Any, _Base | _View]] = {}

    def __exit__(self, *exception: object) -> None:
        self._entries.clear()
        super().__exit__()

    def _file(self, tensor: Tensor, entry: _Base | _View) -> None:
        key, entries = id(tensor._elements), self._entries
        entries[key] = weakref.ref(tensor._elements, lambda _: entries.pop(key, None)), entry

    def _entry(self, tensor: Tensor) -> _Base | _View:
        if id(tensor._elements) not in self._entries:
            base = base_of(tensor)
            if base is None or base._elements is tensor._elements or is_expanded(base):
                self._file(tensor, _Base(tensor, None))
            else:  # A view that was made before the level.
                route = route_to(tensor, base)
                self._file(tensor, _View(self._entry(base), lambda whole: whole._retraced(route)))
        return self._entries[id(tensor._elements)][1]

    def tangent_of(self, value: Any) -> Tensor | None:
        """Call this and `set_tangent` on the level below."""
        if not isinstance(value, Tensor):
            return None
        if id(value._elements) not in self._entries and self.tangent_of(value._base) is None:
            return None
        entry = self._entry(value)
        return entry.tangent if isinstance(entry, _Base) else entry.laid_out()

    def has_tangent(self, tensor: Tensor) -> bool:
        with self.lowered():
            return self.tangent_of(tensor) is not None or super().has_tangent(tensor)

    def expose(self, tensor: Tensor) -> Tensor | None:
        """The tangent, for a user who may keep it or write to it."""
        if not self.exposes or (tangent := self.tangent_of(tensor)) is None:
            return self.tangent_of(tensor)
        entry = self._entry(tensor)
        entry.base.exposed = True
        return entry.laid_out() if tangent._numel else tangent

    def set_tangent(self, primal: Tensor, tangent: Tensor | None, others: Sequence[Any] = ()) -> None:
        """`others` are the tensors whose memory `tangent` may have by accident."""
        if tangent is not None:
            if tangent.is_complex() and not primal.is_complex():
                tangent = tangent.real
            tangent = cast(tangent, primal.dtype)
            if self.exposes and any(shares_memory(tangent, other) for other in others):
                tangent = tangent.clone()
            tangent = tangent if tangent.shape == primal.shape else tangent.expand_as(primal)
        self._file(primal, _Base(primal, tangent))

    def dual(self, primal: Tensor, tangent: Tensor | None) -> Tensor:
        """A view of `primal` with a tangent of its own, or with none."""
        with self.lowered():
            fresh = primal.view_as(primal)
            self.set_tangent(fresh, tangent)
            self.expose(fresh)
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
            others = [*tangents, *args, *varying]
            for result, tangent in zip(as_results(results)[: 1 if primitive.auxiliary else None], pushed):
                if tangent is not None and result._kind.differentiable:
                    self.set_tangent(result, tangent, others)
                    others.append(tangent)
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
        base, old = entry.base, entry.base.tangent
        if entry is base and target._base is not None and is_expanded(target._base):
            raise RuntimeError("jvp: cannot write a dual tensor into a view of an expanded base. Clone it first.")
        if old is not None and base.exposed and (tangent is None or is_batched(old) or not is_batched(tangent)):
            entry.laid_out().copy_(0 if tangent is None else tangent.clone())
            return
        if old is None:
            old = target.new_zeros(base.shape, dtype=base.kind.dtype)
        whole = writable_copy(old, tangent)._copy_laid_out(base.strides, base.flags)
        entry.replay(whole).copy_(0 if tangent is None else tangent)
        base.tangent = whole


def shares_memory(tensor: Tensor, other: Any) -> bool:
    while tensor._wrap is not None:
        tensor = tensor._wrap.inner
    while isinstance(other, Tensor) and other._wrap is not None:
        other = other._wrap.inner
    return isinstance(other, Tensor) and tensor._storage_block is other._storage_block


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

"""The family of elementwise ops."""

from __future__ import annotations

from collections.abc import Callable, Collection, Sequence
from typing import Any

from rushlight import _native
from rushlight._base import dtypes as all_dtypes
from rushlight._base.dtypes import DType
from rushlight._base.state import ThreadState, current
from rushlight._base.writes import tick
from rushlight._core.arguments import check_dtype
from rushlight._core.kinds import Kind, kind_of
from rushlight._core.promotion import as_number, broadcast_shape, checked_width, common_device, common_dtype, floating
from rushlight._core.tensor import Tensor, mark_written, new_tensor
from rushlight._dispatch.out_forms import IN_PLACE, write_in_place, write_out
from rushlight._dispatch.primitive import Primitive, is_recording
from rushlight._dispatch.rules import Recipe, parameter_names
from rushlight._memory.layout import Array, may_overlap_itself, memory_order, write_turns
from rushlight._tape.history import check_history_writable, check_memory_writable, node_of, rebase

Kernel = Callable[..., Array]


class Pointwise(Primitive):
    """An elementwise op on any number of operands, called as `op(*operands, out=None)`.

    The family promotes and broadcasts, and handles `out=`, in-place writes, meta and `vmap`. The forward gets operands
    of one dtype. The rules give the plain derivative times `grad`, so they serve forward mode too.

    Args:
        to_float: Integers are computed in the default dtype.
        returns: From the operands' dtype to the result's, if they differ. The forward's result is cast to it.
        numbers: The forward and the rules cope with Python numbers. Otherwise numbers become 0-d tensors.
        unpromoted: Parameters that are passed on as they are: a mask, or an option.
        holomorphic: For complex operands the family conjugates around the rules. If False they are reverse rules as
            they stand.
        exact_out: `out=` must have the result's very dtype. A function of the operands says so call by call.

    A native kernel with the op's name is used where there is one.
    """

    def __init__(
        self,
        name: str,
        *,
        dtypes: Collection[DType] = all_dtypes.ALL,
        to_float: bool = False,
        returns: Callable[[DType], DType] | None = None,
        numbers: bool = False,
        unpromoted: Sequence[str] = (),
        holomorphic: bool = True,
        exact_out: bool | Callable[..., bool] = False,
        **options: Any,
    ) -> None:
        super().__init__(name, dtypes=dtypes, batch=_broadcast_batch, shape=self._describe, **options)
        self.accepted, self.to_float, self.returns = dtypes, to_float, returns
        self.numbers, self.holomorphic, self.exact_out = numbers, holomorphic, exact_out
        self.promoted = [place for place, each in enumerate(self.parameters) if each not in unpromoted]
        self.unpromoted = [place for place, each in enumerate(self.parameters) if each in unpromoted]
        self.operands = "? ".join(self.parameters) + "?"
        self.kernels: dict[Kind, tuple[Kernel, Kind]] = {}

    def apply(self, *operands: Any, out: Any = None) -> Tensor:
        state = current.state
        if out is not None:
            return self._write(state, operands, out)
        kind, promoted = self._promote(operands)
        if state.level is not None:
            return state.level.intercept(self, promoted)
        kernel, result_kind = self.kernels.get(kind) or self._prepare(kind)
        result = new_tensor(self._run(kernel, promoted, None), result_kind, state.counter)
        if state.grad_enabled and self.differentiable:
            self.record(promoted, result)
        return result

    __call__ = apply

    def _plain_kind(self, operands: Sequence[Any]) -> Kind | None:
        """The kind of operands that a kernel already in use can take as they are."""
        kind, numbers = None, []
        for place in self.promoted:
            operand = operands[place]
            if not isinstance(operand, Tensor):
                numbers.append(type(operand))
            elif kind is None:
                kind = operand._kind
            elif kind is not operand._kind:
                return None
        if kind is None or kind not in self.kernels:
            return None
        if numbers and not (self.numbers and _PLAIN_NUMBERS[kind.dtype.category].issuperset(numbers)):
            return None
        for place in self.unpromoted:
            if isinstance(operands[place], Tensor) and operands[place]._kind.device is not kind.device:
                return None
        return kind

    def _promote(self, operands: Sequence[Any]) -> tuple[Kind, Sequence[Any]]:
        kind = self._plain_kind(operands)
        if kind is not None:
            return kind, operands
        promoted = list(operands)
        for place in self.promoted:
            if not isinstance(operands[place], Tensor):
                promoted[place] = as_number(self.name, operands[place])
        dtype = common_dtype([promoted[place] for place in self.promoted])
        kind = kind_of(floating(dtype) if self.to_float else dtype, common_device(self.name, operands))
        if kind.dtype not in self.accepted:
            check_dtype(self.name, kind.dtype, self.accepted)
        numbers = self.numbers
        for place in self.promoted:
            operand = promoted[place]
            if isinstance(operand, Tensor):
                if operand._kind is not kind:
                    promoted[place] = operand._as_kind(kind)
            elif not numbers or (type(operand) is complex and kind.wide is not kind):
                promoted[place] = self._as_tensor(operand, kind)
        if not any(isinstance(promoted[place], Tensor) for place in self.promoted):
            promoted[self.promoted[0]] = self._as_tensor(promoted[self.promoted[0]], kind)
        return kind, promoted

    def _as_tensor(self, number: Any, kind: Kind) -> Tensor:
        array = kind.backend.empty((), kind.numpy)
        kind.backend.fill(array, checked_width(self.name, number))
        return new_tensor(array, kind)

    def _run(self, kernel: Kernel, operands: Sequence[Any], out: Array | None) -> Array:
        try:
            return kernel(*[each._array if isinstance(each, Tensor) else each for each in operands], out)
        except ValueError:
            broadcast_shape(self.name, *[each._array.shape for each in operands if isinstance(each, Tensor)])
            raise

    def _describe(self, *operands: Any) -> tuple[Any, ...]:
        dtype = self._promote(operands)[0].dtype
        shapes = [each._array.shape for each in operands if isinstance(each, Tensor)]
        return broadcast_shape(self.name, *shapes), self.returns(dtype) if self.returns else dtype

    def _prepare(self, kind: Kind) -> tuple[Kernel, Kind]:
        """The kernel for operands of one kind, `(*arrays, out)` to the result's array, and the result's kind."""
        result_kind = kind.with_dtype(self.returns(kind.dtype)) if self.returns else kind
        self.kernels[kind] = kind.backend.pointwise_kernel(self, kind, result_kind), result_kind
        return self.kernels[kind]

    def _write(self, state: ThreadState, operands: Sequence[Any], out: Any) -> Tensor:
        if out is not IN_PLACE:
            exact = self.exact_out(*operands) if callable(self.exact_out) else self.exact_out
            return write_out(self.name, out, self.apply(*operands), operands, casts=not exact)
        name, target = f"{self.name}_", operands[self.promoted[0]]
        kind, promoted = self._promote(operands)
        kernel, result_kind = self.kernels.get(kind) or self._prepare(kind)
        recording = self.differentiable and is_recording(state, promoted)
        if recording:
            check_history_writable(name, target)
        if not target._array.flags.forc and state.level is None and not recording and not kind.is_meta:
            check_memory_writable(name, target)
            if may_overlap_itself(target._array):
                return self._write_in_turns(state, operands, target)
        if state.level is not None or kind is not target._kind or result_kind is not kind:
            if recording or state.level is not None:
                promoted = [each.clone() if each is target else each for each in promoted]
            return write_in_place(name, target, self.apply(*promoted))
        check_memory_writable(name, target)
        shape = target._array.shape
        for each in promoted:
            if isinstance(each, Tensor) and each._array.shape != shape:
                if broadcast_shape(name, shape, each._array.shape) != shape:
                    return write_in_place(name, target, self.apply(*promoted))
        if recording:
            return self._write_recorded(kernel, target, promoted)
        if not self.differentiable and state.grad_enabled and target.requires_grad:
            return write_in_place(name, target, self.apply(*promoted))
        self._run(kernel, promoted, target._array)
        mark_written(target)
        return target

    def _write_in_turns(self, state: ThreadState, operands: Sequence[Any], target: Tensor) -> Tensor:
        """Update a location once for each element that it holds. One pass would leave that to tiles and threads."""
        shape, index_kind = target._array.shape, kind_of(all_dtypes.int64)
        others = [each.clone().expand(shape) if isinstance(each, Tensor) else each for each in operands]
        others[self.promoted[0]] = target
        layout = _native.empty_like_result(bool, *[each._array for each in others if isinstance(each, Tensor)])
        for turn in write_turns(target._array, memory_order(layout)):
            index = tuple([new_tensor(each, index_kind) for each in turn])
            target[index] = self._write(state, [x[index] if isinstance(x, Tensor) else x for x in others], IN_PLACE)
        return target

    def _write_recorded(self, kernel: Kernel, target: Tensor, operands: Sequence[Any]) -> Tensor:
        edges = [node_of(each) if isinstance(each, Tensor) else None for each in operands]
        mask = sum(1 << place for place, edge in enumerate(edges) if edge is not None)
        recipe = self.recipes.get(mask) or Recipe(self, [edge is not None for edge in edges])
        kept = list(operands)
        if any(operands[place] is target for place in recipe.kept):
            before = target.clone()
            kept = [before if each is target else each for each in operands]
        self._run(kernel, operands, target._array)
        mark_written(target)
        value = new_tensor(target._array, target._kind, target._counter)
        node: Any = self.link(kept, edges, mask, value)
        if any(isinstance(kept[place], Tensor) and kept[place]._counter is target._counter for place in recipe.kept):
            # A saved operand is a view of the same base, and may just have been overwritten.
            target._counter.written_at = tick()
        rebase(target, node)
        return target

    def push_forward(self, tangents: Sequence[Tensor | None], result: Tensor, operands: Sequence[Any]) -> Tensor:
        """The Jacobian is diagonal, so a rule maps an operand's tangent as it maps the result's gradient."""
        values = {"result": result, **dict(zip(self.parameters, operands))}
        total = None
        for name, tangent in zip(self.parameters, tangents):
            if tangent is not None:
                rule = self.rule_for(name)
                term = rule(tangent.expand_as(result), *[values[each] for each in parameter_names(rule)[0][1:]])
                total = term if total is None else total + term
        return total  # type: ignore[return-value]


def _broadcast_batch(primitive: Primitive, size: int, batched: Sequence[bool], *operands: Any) -> Tensor:
    rank = max(each.ndim - has_batch for each, has_batch in zip(operands, batched) if isinstance(each, Tensor))
    return primitive(
        *[
            each[(slice(None), *[None] * (rank + 1 - each.ndim))] if has_batch and each.ndim <= rank else each
            for each, has_batch in zip(operands, batched)
        ]
    )


class Unary(Pointwise):
    """A pointwise op on one operand, with a short path for a tensor that needs no promotion."""

    def apply(self, input: Tensor, out: Any = None) -> Tensor:
        state = current.state
        known = self.kernels.get(input._kind)
        if known is None or out is not None or state.level is not None:
            return Pointwise.apply(self, input, out=out)
        result = new_tensor(known[0](input._array, None), known[1], state.counter)
        edge = input._node if input._view is None else node_of(input) if state.grad_enabled else None
        if edge is not None and state.grad_enabled and self.differentiable:
            self.link((input,), (edge,), 1, result)
        return result

    __call__ = apply


class Binary(Pointwise):
    """A pointwise op on two operands, with a short path for those that need no promotion."""

    def apply(self, input: Any, other: Any, out: Any = None) -> Tensor:
        state = current.state
        if isinstance(input, Tensor):
            kind, left = input._kind, input._array
            if isinstance(other, Tensor):
                right, simple = other._array, other._kind is kind
            else:
                right, simple = other, self.numbers and type(other) in _PLAIN_NUMBERS[kind.dtype.category]
        elif isinstance(other, Tensor):
            kind, left, right = other._kind, input, other._array
            simple = self.numbers and type(input) in _PLAIN_NUMBERS[kind.dtype.category]
        else:
            return Pointwise.apply(self, input, other, out=out)
        known = self.kernels.get(kind)
        if known is None or not simple or state.level is not None:
            return Pointwise.apply(self, input, other, out=out)
        if out is not None:
            return self._write(state, (input, other), out)
        try:
            result = new_tensor(known[0](left, right, None), known[1], state.counter)
        except ValueError:
            return Pointwise.apply(self, input, other)
        if state.grad_enabled and self.differentiable:
            first = None if left is input else input._node if input._view is None else node_of(input)
            second = None if right is other else other._node if other._view is None else node_of(other)
            if first is not None or second is not None:
                mask = 2 if first is None else 1 if second is None else 3
                self.link((input, other), (first, second), mask, result)
        return result

    __call__ = apply


# For each category of dtype, the Python numbers that leave it as it is and need no conversion.
_PLAIN_NUMBERS: tuple[set[type], ...] = (set(), {int}, {int, float}, {int, float})

"""Primitives that write into tensors that exist."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from rushlight import _native
from rushlight._base.devices import CPU
from rushlight._base.quiet import QUIET
from rushlight._base.state import current
from rushlight._core.backends import Backend, backend_of
from rushlight._core.kinds import Kind, copier
from rushlight._core.promotion import common_device
from rushlight._core.tensor import Tensor, arrays_of, mark_written
from rushlight._dispatch.primitive import MUTATION, WRITE, Primitive, is_recording, like_input
from rushlight._dispatch.rules import parameter_names
from rushlight._memory.layout import Array, dense_strides_like
from rushlight._tape.history import check_history_writable, check_memory_writable, node_of, rebase
from rushlight._tape.nodes import Edges, Node

_CPU = backend_of(CPU)


def _mutate(
    backend: Backend, primitive: Primitive, forward: Callable[..., None], args: Sequence[Any], form: Primitive
) -> None:
    """A GPU knows the call by its `form`, and may replay it."""
    _native.replayed(form, lambda *args: backend.mutate(primitive, forward, arrays_of(args)), args)


def _assign(target: Tensor, source: Tensor) -> None:
    backend = target._kind.backend if source._kind.is_cpu else copier(target._kind, source._kind)
    values = source._stored_like(target) if target._is_lazy else source
    QUIET.copy().run(backend.assign, target._elements.mirror, values._array)


class Mutation(Primitive):
    """Its forward writes into some of its arrays, as they are stored, and returns nothing. It has no derivative.

    Args:
        writes: `(*arguments)` to the tensors among them that are written.
    """

    family, mutates = MUTATION, True

    def __init__(self, name: str, *, writes: Callable[..., Sequence[Tensor]], **options: Any) -> None:
        super().__init__(name, shape=lambda *args: [], **options)
        self.writes = writes

    def mutate(self, args: Sequence[Any]) -> None:
        written = self.writes(*args)
        if any(target._is_lazy for target in written):
            copies = {id(target): target.detach().clone() for target in written}
            self.mutate([copies.get(id(arg), arg) for arg in args])
            for target in written:
                write(target.detach(), copies[id(target)])
            return
        for target in written:
            check_memory_writable(self.name, target)
        if written and not written[0]._kind.is_meta:
            if (device := common_device(self.name, args)) is not written[0]._kind.device:
                raise RuntimeError(
                    f"{self.name}: cannot write from {device} to {written[0].device}. Move one with `.to`."
                )
            _mutate(written[0]._kind.backend, self, self.forward, args, self)
        for target in written:
            mark_written(target)


class CopyBackwards(Node):
    __slots__ = ()

    def propagate(self, grad: Tensor, edges: Edges, keep: bool) -> Sequence[Any]:
        return None if edges[0] is None else grad.new_zeros(grad._shape), grad


class Write(Mutation):
    """`copy_`, the one write that has a derivative. Under a transform, every in-place op ends in it."""

    family = WRITE

    def mutate(self, args: Sequence[Any]) -> None:
        target, source = args
        node = self.prepare_node(target, source) if current.state.grad_enabled else None
        check_memory_writable("copy_", target)
        if not target._kind.is_meta:
            _native.replayed(self, _assign, args)
        mark_written(target)
        if node is not None:
            rebase(target, node)

    @staticmethod
    def prepare_node(target: Tensor, source: Tensor) -> Node | None:
        """The history that the write will give `target`, if any. Refuses a write that cannot be recorded."""
        if not target._kind.differentiable:
            return None
        old, new = node_of(target), node_of(source)
        if old is None and new is None and not target.requires_grad:
            return None
        check_history_writable("copy_", target)
        # Through a view, the way to the old values is the base's.
        return CopyBackwards((old if target._base is None else None, new), target)


write = Write(
    "copy_",
    forward=lambda xp, target, source: _CPU.assign(target, source),
    writes=lambda target, source: (target,),
    operands="target source",
)


class _UpdateInPlace(Mutation):
    """Lets a native kernel named `<update>_` take the call. No level or back end hears of it."""

    family = WRITE

    def __init__(self, update: Update, forward: Callable[..., None], operands: str) -> None:
        super().__init__(f"{update.name}_", forward=forward, operands=operands, writes=lambda input, *rest: (input,))
        self.update = update

    def mutate(self, args: Sequence[Any]) -> None:
        self.update.write_into(*args)


class Update(Primitive):
    """An op that changes some elements of its first operand, as `scatter` does.

    Its forward writes into the first array and returns nothing. Calling the primitive runs that on a copy; `inplace`
    runs it on the operand itself where nothing has to be recorded.
    """

    def __init__(self, name: str, *, forward: Callable[..., None], **options: Any) -> None:
        def on_a_copy(xp: Any, input: Array, *arguments: Any) -> Array:
            result = xp.empty_like(input)
            _CPU.assign(result, input)
            forward(xp, result, *arguments)
            return result

        options.setdefault("shape", like_input)
        # The rules name the parameters of `forward`, so this stands in under the same names.
        on_a_copy.parameters, on_a_copy.variadic = parameter_names(forward)  # type: ignore[attr-defined]
        super().__init__(name, forward=on_a_copy, finished=True, **options)
        self.update, self._in_place = forward, _UpdateInPlace(self, forward, options.get("operands", "input"))

    def run_on(self, kind: Kind, args: Sequence[Any]) -> Any:
        if kind.is_cpu or kind.is_meta:
            return super().run_on(kind, args)
        input, *others = arrays_of(args)
        result = kind.backend.empty(input.shape, input.dtype, dense_strides_like(input))
        kind.backend.assign(result, input)
        kind.backend.mutate(self, self.update, [result, *others])
        return result

    def inplace(self, input: Tensor, *others: Any) -> Tensor:
        if current.state.level is not None:
            return input.copy_(self(input.clone(), *others))
        self._in_place(input, *others)
        return input

    def write_into(self, input: Tensor, *others: Any) -> Tensor:
        """`inplace`, where no native kernel will do."""
        state, kind = current.state, input._kind
        if kind.is_meta or input._is_lazy or (kind.wide is not kind and not self.exact):
            return input.copy_(self(input.clone(), *others))
        if is_recording(state, (input, *others)):
            # Only a rule that reads the old values needs them kept.
            rules = [*self.rules.values(), *([self.backward] if self.backward else [])]
            reads_input = any(self.parameters[0] in parameter_names(rule)[0] for rule in rules)
            return input.copy_(self(input.clone() if reads_input else input, *others))
        check_memory_writable(self.name, input)
        if common_device(self.name, (input, *others)) is not kind.device:
            return input.copy_(self(input, *others))
        storage = input._storage_block
        apart = [x.detach().clone() if isinstance(x, Tensor) and x._storage_block is storage else x for x in others]
        _mutate(kind.backend, self, self.update, [input, *apart], self._in_place)
        mark_written(input)
        return input

    def on_fresh(self, input: Tensor, *others: Any) -> Tensor:
        """The op's result, for an `input` that the caller has just made and gives up. It is copied only if need be."""
        state = current.state
        if state.level is not None or input._kind.is_meta or is_recording(state, (input, *others)):
            return self(input, *others)
        self.inplace(input, *others)
        input._counter.count = 0
        return input

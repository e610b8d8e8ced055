"""A tracer whose graphs have no writes, and only the operators that its user can take.

A write computes the tensor's next value instead, and that of each tensor that it is a view of. Other views are made
again when they are next read. An operator that is not wanted is replaced by its decomposition, or else by what its own
definition calls.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import rushlight as rl
from rushlight import Tensor, fx
from rushlight._aten.operators import OpOverload, find_packet
from rushlight._base.symbols import are_same, hint_of
from rushlight._base.trees import map_leaves
from rushlight._core.tensor import alias_of
from rushlight.export._capture import trace
from rushlight.export._control import ControlTracer
from rushlight.export._decompositions import decomposition_of
from rushlight.export._operators import Untraceable, aten, every_argument, has_tag, name_of, writes
from rushlight.export.exported_program import ExportedProgram
from rushlight.export.graph_signature import InputKind, InputSpec

_CHECKS = ("sym_size", "_assert_scalar", "_assert_async")
# Views whose decompositions may copy. The model must still get a view, through which it may write.
_COPIED_VIEWS = ("diagonal", "unfold", "reshape")
_SAME_ORDER = ("view", "reshape", "squeeze", "unsqueeze", "flatten", "alias", "detach", "contiguous", "to")


class View(NamedTuple):
    """`op(base, *args, **kwargs)`, or the item of that at `place`."""

    base: Tensor
    op: Any
    args: tuple[Any, ...]
    kwargs: dict[str, Any]
    place: int | None

    def of(self, base: Tensor) -> Tensor:
        made = self.op(base, *self.args, **self.kwargs)
        return made if self.place is None else made[self.place]

    def stored(self, new: Tensor) -> Tensor:
        """The base, with `new` in place of this view."""
        base, name = self.base, name_of(self.op)
        options = [*every_argument(self.op, (base, *self.args), self.kwargs).values()][1:]
        if name in _SAME_ORDER:
            return new.reshape(base.shape)
        if name in ("slice", "select"):
            return getattr(aten, f"{name}_scatter")(base, new, *options)
        if name == "permute":
            return new.permute(sorted(range(base.ndim), key=lambda dim: options[0][dim] % base.ndim))
        if name == "split_with_sizes":
            start = sum(options[0][: self.place])
            return aten.slice_scatter(base, new, options[1], start, start + options[0][self.place])
        if name == "as_strided" or new.dtype is not base.dtype:
            raise Untraceable(f"a write through the view {self.op}")
        places = self.of(rl.arange(base.numel(), device=base.device).reshape(base.shape))
        return base.flatten().scatter(0, places.flatten(), new.flatten()).reshape(base.shape)


class Lowering(ControlTracer):
    """
    Args:
        keeps: Whether a call stays, from the operator and its arguments by name.
        refuse: Is told of an operator that is not wanted and cannot be replaced. If it returns, that stays too.
        custom: The user's decompositions, which go first.
    """

    is_functional = True

    def __init__(
        self,
        purpose: str,
        keeps: Callable[[OpOverload, dict[str, Any]], bool],
        refuse: Callable[[Any], None] = lambda op: None,
        custom: Mapping[Any, Callable[..., Any]] | None = None,
        lenient: bool = False,
    ) -> None:
        super().__init__(purpose, lenient)
        self.keeps, self.refuse, self.custom = keeps, refuse, custom or {}
        self.views: dict[int, View] = {}
        # How often each storage has been written to, and how often it had been when each view's node was made.
        self.write_counts: Counter[Any] = Counter()
        self.made_at: dict[fx.Node, int] = {}
        self.replacing: list[Any] = []

    def call(self, op: Any, *args: Any, **kwargs: Any) -> Any:
        if writes(op):
            return self._write(op, *args, **kwargs)
        if op in self.custom and op not in self.replacing:
            if (result := self._replaced(op, lambda: self.custom[op](*args, **kwargs))) is not NotImplemented:
                return result
        named = every_argument(op, args, kwargs)
        is_kept = isinstance(op, OpOverload) and (name_of(op) in _CHECKS or self.keeps(op, named))
        if name_of(op) == "expand" and are_same(list(args[0].shape), list(args[1])):
            return args[0]
        if is_kept or (result := self._decomposed(op, [*named.values()])) is NotImplemented:
            result = super().call(op, *args, **kwargs)
        elif name_of(op) in _COPIED_VIEWS and result._storage_block is not args[0]._storage_block:
            with self.paused():
                view = op(*map_leaves(hint_of, args))
            if view is args[0] or view._storage_block is not args[0]._storage_block:
                return view if view is args[0] else result
            self.bind(view, self.node_of(result), self.sizes_of(result))
            result = view
        else:
            return result
        if args and isinstance(base := args[0], Tensor):
            for place, each in enumerate(result) if isinstance(result, list | tuple) else [(None, result)]:
                if isinstance(each, Tensor) and each is not base and each._storage_block is base._storage_block:
                    self.views[id(each)] = View(base, op, args[1:], kwargs, place)
                    self.made_at[self.values[id(each)].node] = self.write_counts[base._storage_block]
        return result

    def _replaced(self, op: Any, replacement: Callable[[], Any]) -> Any:
        self.replacing.append(op)
        try:
            return replacement()
        finally:
            self.replacing.pop()

    def _decomposed(self, op: Any, values: list[Any]) -> Any:
        if isinstance(op, OpOverload) and (decomposition := decomposition_of(op)) is not None:
            if (result := decomposition(*values)) is not NotImplemented:
                return result
        if has_tag(op, "view_copy") and (view := find_packet("aten", name_of(op).removesuffix("_copy"))):
            return map_leaves(lambda each: each.clone(), view(*values[: op._schema.count]))
        if isinstance(op, OpOverload) and op not in self.replacing:
            try:
                return self._replaced(op, lambda: op.run(values))
            except Untraceable:
                pass
        if any(each not in self.custom for each in self.replacing):
            raise Untraceable(str(op))
        self.refuse(op)
        return NotImplemented

    def _write(self, op: OpOverload, target: Any, *args: Any, **kwargs: Any) -> Any:
        name = name_of(op)
        if not isinstance(target, Tensor) or not op._schema.arguments[0].is_write:
            return self._replaced(op, lambda: op.run([*every_argument(op, (target, *args), kwargs).values()]))
        self.node_of(target)
        target = (self.find(target) or self.values[id(target)]).tensor
        name = f"bitwise_{name[3:-2]}_" if name in ("__iand__", "__ior__", "__ixor__") else name
        functional = find_packet("aten", f"{name}functional") or find_packet("aten", name[:-1])
        if functional is None and name != "zero_":
            if op in self.replacing:
                raise Untraceable(f"{op} without a write")
            return self._replaced(op, lambda: op.run([*every_argument(op, (target, *args), kwargs).values()]))
        if has_tag(op, "inplace_view") and functional is not None:
            # The tensor takes the place of a view of what it was.
            old, view = alias_of(target), self.views.get(id(target))
            self.values[id(old)] = self.values[id(target)]._replace(tensor=old)
            self.views |= {id(old): view} if view else {}
            new = functional(old, *args, **kwargs)
            with self.paused():
                op(target, *map_leaves(hint_of, args), **kwargs)
            self.bind(target, self.node_of(new), self.sizes_of(new))
            self.views |= {id(target): self.views[id(new)]} if id(new) in self.views else {}
            return target
        new = rl.zeros_like(target) if functional is None or name == "zero_" else functional(target, *args, **kwargs)
        new = new.to(target.dtype)
        self._store(target, new)
        self.keep_old_values([target])
        with self.paused(), rl.inference_mode():
            target.copy_(new)
        return target

    def _store(self, target: Tensor, new: Tensor) -> None:
        if (view := self.views.get(id(target))) is not None:
            return self._store((self.find(view.base) or self.values[id(view.base)]).tensor, view.stored(new))
        self.bind(target, self.node_of(new), self.sizes_of(target))
        self.is_constant[target._storage_block] = self.are_constant([target, new])
        self.write_counts[target._storage_block] += 1

    def node_of(self, value: Any) -> Any:
        if isinstance(value, Tensor) and (found := self.find(value)) and (view := self.views.get(id(found.tensor))):
            if self.made_at.get(found.node) != (count := self.write_counts[value._storage_block]):
                self.bind(found.tensor, node := self.node_of(view.of(view.base)), found.sizes)
                self.made_at[node] = count
        return super().node_of(value)

    def new_values(self, inputs: dict[fx.Node, Any]) -> dict[fx.Node, fx.Node]:
        tensors = {node: each for node, each in inputs.items() if isinstance(each, Tensor)}
        return {node: self.node_of(each) for node, each in tensors.items() if self.write_counts[each._storage_block]}


def lowered(program: ExportedProgram, tracer: Lowering) -> ExportedProgram:
    """The program, traced again."""
    specs = [spec for spec in program.graph_signature.input_specs if spec.kind is not InputKind.USER_INPUT]
    state = [(InputSpec(spec.kind, None, spec.target, spec.persistent), program._tensor(spec.target)) for spec in specs]
    described = [(node.name, node.meta["val"]) for node in program._user_inputs()]
    inputs = [
        (name, value, wanted.shape if isinstance(wanted, Tensor) else wanted)
        for (name, wanted), value in zip(described, program._flat_example(), strict=True)
    ]
    module = program.module()
    parts = trace(tracer, lambda *flat: fx.Interpreter(module).run(*flat), state, inputs, {})
    return ExportedProgram(*parts, program.call_spec, program._argument_names, program.example_inputs)

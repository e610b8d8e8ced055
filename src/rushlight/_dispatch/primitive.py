"""The primitive call: interception, the forward on arrays, and recording."""

from __future__ import annotations

from collections.abc import Callable, Collection, Sequence
from typing import Any

import numpy as np

from rushlight._base.dtypes import DType
from rushlight._base.state import ThreadState, current, watch
from rushlight._base.writes import tick
from rushlight._core.arguments import check_dtype
from rushlight._core.kinds import CPU_FLOAT32, Kind, kind_of
from rushlight._core.promotion import common_device
from rushlight._core.tensor import Tensor, new_tensor
from rushlight._dispatch.registry import register
from rushlight._dispatch.rules import MultiResultNode, PrimitiveNode, Recipe, Rule, parameter_names
from rushlight._memory.layout import Shape
from rushlight._tape.history import node_of
from rushlight._tape.nodes import Edges, Node, attach_outputs
from rushlight._tape.saving import watch_recording

_new_object = object.__new__


class Primitive:
    """An op that computes on arrays. Call it with every argument, positionally, already checked.

    Args:
        forward: `(xp, *arguments)`, with arrays for the tensors, to an array or a tuple of them. It must not write to
            its arguments. Its parameter names are those that the rules use; the last may be starred.
        operands: Which parameters are tensors, where the default in `schemas.py` is wrong.
        d_<name>: The gradient for one operand: `(grad, ...)`, in Tensor ops. The other parameters name what to save:
            arguments, `<name>_shape` or `result`. The engine sums over broadcast dimensions and casts. A primitive
            with no rule at all is not differentiable.
        backward: Instead of those, one rule for all operands: `(grad, needs, ...)` to a sequence of gradients. Both
            `needs` and that sequence are aligned with the arguments.
        auxiliary: Only the first result is differentiable, and `grad` is its gradient. A rule that asks for
            `extras` in place of `result` gets the others, and leaves the first free to be overwritten. Without this
            option, `grad` for several results is a tuple with None for those that have none.
        dtypes: What the first tensor's dtype may be.
        exact: The forward only moves or compares elements. Otherwise half types are computed in float32.
        finished: The forward raises no NumPy warning and returns fresh arrays in their final layout, as native kernels
            do. Otherwise the results are made contiguous and independent of the arguments.
        shape: For the meta device: `(*arguments)`, with tensors, to `(shape, dtype)`, `(shape, dtype, strides)` or
            a list of those. Where the data decide, it raises NotImplementedError.
        batch: For `vmap`: `(primitive, size, batched, *arguments)` to results with the batch first. `batched` tells
            which arguments have it, also first. Without it `vmap` loops.
        linear: The op is linear in its floating operands taken together, so it is its own forward rule.
        tangent: The forward rule: `(tangents, result, *arguments)`, with None for constants. Without either, the
            reverse rule is transposed.
        random: The forward draws random numbers, so `vmap` applies its `randomness`.
        shown_as: The name in `grad_fn`, if it is not the primitive's less any `fused_`.
        registered: It can be found by its name, which must be unique. False for a second form of another op.
    """

    mutates = makes_views = False

    def __init__(
        self,
        name: str,
        *,
        forward: Callable[..., Any],
        operands: str | None = None,
        backward: Rule | None = None,
        auxiliary: bool = False,
        dtypes: Collection[DType] | None = None,
        exact: bool = False,
        finished: bool = False,
        shape: Callable[..., Any] | None = None,
        batch: Callable[..., Any] | None = None,
        linear: bool = False,
        tangent: Callable[..., Any] | None = None,
        random: bool = False,
        shown_as: str | None = None,
        registered: bool = True,
        **rules: Rule,
    ) -> None:
        self.name, self.forward, self.backward, self.rules = name, forward, backward, rules
        self.auxiliary, self.dtypes, self.exact, self.finished = auxiliary, dtypes, exact, finished
        self.shape, self.batch, self.linear, self.tangent, self.random = shape, batch, linear, tangent, random
        self.operands, self.shown_as = operands, shown_as or name.removeprefix("fused_")
        names, self.variadic = parameter_names(forward)
        self.parameters = names[1:]
        self.differentiable = backward is not None or bool(rules)
        # Whether the rules give plain derivatives, around which complex gradients are conjugated: see `Pointwise`.
        self.holomorphic = False
        self.recipes: dict[int, Recipe] = {}
        for rule in rules:
            if not rule.startswith("d_") or rule[2:] not in self.parameters:
                raise TypeError(f"{name}: '{rule}' is neither an option nor the rule of one of {self.parameters}.")
        if registered:
            register(self)

    def apply(self, *args: Any) -> Any:
        state = current.state
        if state.level is not None:
            return state.level.intercept(self, args)
        arrays, kind, uniform, tracked = [], None, True, False
        for arg in args:
            if isinstance(arg, Tensor):
                if kind is None:
                    kind = arg._kind
                elif arg._kind is not kind:
                    uniform = False
                if arg._node is not None or (arg._view is not None and arg._view.base._node is not None):
                    tracked = True
                arg = arg._array
            arrays.append(arg)
        if kind is None:
            # A factory says where its result goes with a `Kind` among its arguments.
            kind = args[0] if type(args[0]) is Kind else next((x for x in args if type(x) is Kind), CPU_FLOAT32)
        elif self.dtypes is not None and kind.dtype not in self.dtypes:
            check_dtype(self.name, kind.dtype, self.dtypes)
        if uniform and self.finished and kind.wide is kind and kind.is_cpu:
            made = self.forward(np, *arrays)
        else:
            made = self._compute(args, kind if uniform else kind_of(kind.dtype, common_device(self.name, args)))
        if type(made) is tuple:
            result: Any = tuple([new_tensor(each, kind.siblings[each.dtype], state.counter) for each in made])
        else:
            result = new_tensor(made, kind.siblings[made.dtype], state.counter)
        if not uniform:
            self._place(args, result)
        if tracked and state.grad_enabled and self.differentiable:
            self.record(args, result)
        return result

    __call__ = apply

    def _place(self, args: Sequence[Any], result: Any) -> None:
        """The first operand may be a CPU scalar among tensors on another device."""
        device = common_device(self.name, args)
        for each in result if type(result) is tuple else (result,):
            if each._kind.device is not device:
                each._kind = kind_of(each._kind.dtype, device)

    def _compute(self, args: Sequence[Any], kind: Kind) -> Any:
        return kind.backend.run(self, kind, args)

    def record(self, args: Sequence[Any], result: Any) -> PrimitiveNode | None:
        """Give `result` its history, if an argument needs a gradient."""
        edges: list[Node | None] = []
        mask = 0
        for arg in args:
            edge = None
            if isinstance(arg, Tensor):
                edge = arg._node if arg._view is None else node_of(arg)
                if edge is not None:
                    mask |= 1 << len(edges)
            edges.append(edge)
        return self.link(args, edges, -1 if self.backward else mask, result) if mask else None

    def link(self, args: Sequence[Any], edges: Edges, mask: int, result: Any) -> PrimitiveNode | None:
        recipe = self.recipes.get(mask)
        if recipe is None:
            recipe = self.recipes[mask] = Recipe(self, [edge is not None for edge in edges])
        several = type(result) is tuple
        first = result[0] if several else result
        if several and not self.auxiliary:
            node: PrimitiveNode = _new_object(MultiResultNode)
            node.kind = node.shape = None
        elif first._kind.differentiable:
            node = _new_object(PrimitiveNode)
            node.kind, node.shape = first._kind, first._array.shape
        else:
            return None
        node.edges, node.recipe, node.hooks, node.time = edges, recipe, None, tick()
        node.saved = recipe.save(args, result) if recipe.saves_more else recipe.pick(args)
        if watch.recording:
            saved = node.saved = list(node.saved)
            watch_recording(node, saved)
        if node.shape is None:
            attach_outputs(node, [each if each._kind.differentiable else None for each in result])
        else:
            first._node = node
        return node

    def rule_for(self, operand: str) -> Rule:
        def refuse(grad: Tensor) -> Tensor:
            raise NotImplementedError(f"{self.name}: the derivative for '{operand}' is not implemented. Detach it.")

        return self.rules.get(f"d_{operand}", refuse)

    def run_rules(self, recipe: Recipe, grad: Any, edges: Edges, saved: Sequence[Any]) -> Sequence[Any]:
        if recipe.joint:
            _, rule, _, _, pick = recipe.steps[0]
            return rule(grad, [edge is not None for edge in edges], *pick(saved))
        grads: list[Any] = [None] * len(edges)
        for operand, rule, count, first, pick in recipe.steps:
            # A call without `*` stays inside the interpreter's loop, and most rules take at most one saved value.
            if edges[operand] is None:
                continue
            if count == 1:
                grads[operand] = rule(grad, saved[first])
            else:
                grads[operand] = rule(grad, *pick(saved)) if count else rule(grad)
        return grads

    def __repr__(self) -> str:
        return f"<primitive {self.name}>"


def is_recording(state: ThreadState, values: Sequence[Any]) -> bool:
    return state.grad_enabled and any(isinstance(value, Tensor) and value.requires_grad for value in values)


def like_input(input: Tensor, *others: Any) -> tuple[Shape, DType]:
    """The shape rule of an op whose result is like its first argument."""
    return input._array.shape, input.dtype


def with_batch(size: int, batched: Sequence[bool], args: Sequence[Any]) -> list[Any]:
    """`args`, with the tensors that lack the batch expanded to have it."""
    return [
        arg.expand(size, *arg.shape) if isinstance(arg, Tensor) and not has_batch else arg
        for arg, has_batch in zip(args, batched)
    ]


def over_leading_dims(primitive: Primitive, size: int, batched: Sequence[bool], *args: Any) -> Any:
    """The batch rule of an op that works on the last dimensions, and loops over any before them."""
    return primitive(*with_batch(size, batched, args))


def along_dims(primitive: Primitive, size: int, batched: Sequence[bool], *args: Any) -> Any:
    """The batch rule of an op whose arguments `dim` or `dims`, counted from the front, say where it works."""
    moved = with_batch(size, batched, args)
    for place, name in enumerate(primitive.parameters):
        if name == "dim":
            moved[place] += 1
        elif name == "dims":
            moved[place] = tuple(dim + 1 for dim in moved[place])
    return primitive(*moved)

"""`cond` and `while_loop` as nodes, each with graphs of its own for the functions that it was given."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import rushlight as rl
from rushlight import Tensor, fx
from rushlight._aten.operators import PACKETS
from rushlight._base.symbols import Symbolic, are_same, hint_of
from rushlight.compiler import _control_flow
from rushlight.export._shapes import Each
from rushlight.export._tracer import Scope, Tracer
from rushlight.utils._pytree import tree_flatten

Function = Callable[..., Any]


def cond(pred: Any, true_fn: Function, false_fn: Function, operands: Sequence[Any]) -> Any:
    return _control_flow.cond(pred, true_fn, false_fn, operands)


def while_loop(cond_fn: Function, body_fn: Function, carried_inputs: Any, additional_inputs: Any) -> Any:
    return _control_flow.while_loop(
        lambda *carried: cond_fn(*carried, *additional_inputs),
        lambda *carried: body_fn(*carried, *additional_inputs),
        carried_inputs,
    )


def wrap_with_set_grad_enabled(is_enabled: bool, function: Function, *args: Any) -> Any:
    with rl.set_grad_enabled(is_enabled):
        return function(*args)


def wrap_with_autocast(device: str, dtype: Any, is_enabled: bool, caches: Any, function: Function, *args: Any) -> Any:
    with rl.autocast(device, dtype, is_enabled, caches):
        return function(*args)


# Only PyTorch writes the last two. The tracer records the `detach` and the casts instead.
OPERATORS = cond, while_loop, wrap_with_set_grad_enabled, wrap_with_autocast
PACKETS.update({("higher_order", each.__name__): each for each in OPERATORS})  # type: ignore[misc]


class ControlTracer(Tracer):
    def _in_scope(self, op: str, function: Callable[[], Any]) -> tuple[Scope, Any, list[Any], list[Any]]:
        """A new graph, and what `function` returns in it: as it is, as nodes, and as their descriptions."""
        outer = self.values
        versions = [(value.tensor, value.tensor._version) for value in outer.values() if not value.tensor._inference]
        self.values = dict(outer)
        self.scopes.append(Scope())
        try:
            result = function()
            flat = tree_flatten(result)[0]
            if any(tensor._version != version for tensor, version in versions):
                raise RuntimeError(f"{op}: a function writes to a tensor from outside it. Clone the tensor first.")
            if not all(isinstance(each, Tensor | Symbolic) for each in flat):
                raise RuntimeError(f"{op}: the functions must return tensors, but one gave {result!r}.")
            nodes = [self.node_of(each) for each in flat]
            return self.scopes[-1], result, nodes, [node.meta["val"] for node in nodes]
        finally:
            self.scopes.pop()
            # Constants belong to the whole program.
            self.values = outer | {key: value for key, value in self.values.items() if value.node in self.constants}

    def _close(self, graphs: dict[str, tuple[Scope, Any]]) -> tuple[list[fx.Node], tuple[fx.Node, ...]]:
        """Give the graphs the same last inputs: all that any reads from outside. Return them as nodes, and those."""
        captured = list({node: None for scope, _ in graphs.values() for node in scope.captured})
        here, attributes = self.scopes[-1], []
        for kind, (scope, outputs) in graphs.items():
            scope.graph.output(outputs if isinstance(outputs, fx.Node) else tuple(outputs))
            for node in captured:
                replacement = scope.add_input(node.name, node.meta["val"])
                if node in scope.captured:
                    scope.captured[node].replace_all_uses_with(replacement)
                    scope.graph.erase_node(scope.captured[node])
            name = f"{kind}_graph_{sum(key.startswith(kind) for key in here.subgraphs)}"
            here.subgraphs[name] = scope.finish()
            attributes.append(here.graph.get_attr(name))
        return attributes, tuple(map(self.local, captured))

    def cond(self, pred: Any, true_fn: Function, false_fn: Function, operands: Sequence[Any]) -> Any:
        if not isinstance(pred, Tensor | Symbolic):
            return (true_fn if pred else false_fn)(*operands)
        known = set(self.sources)
        first, true, true_nodes, true_values = self._in_scope("cond", lambda: true_fn(*operands))
        second, false, false_nodes, false_values = self._in_scope("cond", lambda: false_fn(*operands))
        kinds = [[(each.ndim, each.dtype) for each in side] for side in (true_values, false_values)]
        if tree_flatten(true)[1] != tree_flatten(false)[1] or kinds[0] != kinds[1]:
            raise RuntimeError(
                f"cond: the branches must return the same kinds, but give {true_values} and {false_values}."
            )
        graphs, captured = self._close({"true": (first, true_nodes), "false": (second, false_nodes)})
        node = self.scopes[-1].graph.call_function(cond, (self.node_of(pred), *graphs, captured))

        def shared(size: Any, other: Any) -> Any:
            is_visible = not isinstance(size, Symbolic) or all(each.text in known for each in size.symbols())
            return size if is_visible and are_same(size, other) else None

        shapes = Each([*map(shared, one.shape, other.shape)] for one, other in zip(true_values, false_values))
        with self.paused():
            flat, structure = tree_flatten(true if hint_of(pred) else false)
            results = [each.clone() for each in flat]
        return structure.unflatten(self.adopt(node, results, shapes, True, False))

    def while_loop(self, cond_fn: Function, body_fn: Function, carried_inputs: Sequence[Any]) -> Any:
        flat, structure = tree_flatten(tuple(carried_inputs))
        if not all(isinstance(each, Tensor) for each in flat):
            raise RuntimeError(f"while_loop: only tensors can be carried in a graph, but got {carried_inputs!r}.")
        first, shapes = tuple(map(self.node_of, flat)), Each(self.sizes_of(each) for each in flat)

        def given_carried(function: Function) -> Any:
            with self.paused():
                carried = [each.detach().clone() for each in flat]
            for each, sizes in zip(carried, shapes):
                self.add_input("carried", each, sizes)
            return function(*structure.unflatten(carried))

        test, _, holds, _ = self._in_scope("while_loop", lambda: given_carried(cond_fn))
        body, _, following, values = self._in_scope("while_loop", lambda: given_carried(body_fn))
        before, after = ([(tuple(map(hint_of, each.shape)), each.dtype) for each in side] for side in (flat, values))
        if before != after or len(holds) != 1:
            raise RuntimeError(
                f"while_loop: cond_fn must give one value, and body_fn keep {before}, "
                f"but they give {len(holds)} and {after}."
            )
        graphs, captured = self._close({"while_loop_cond": (test, holds[0]), "while_loop_body": (body, following)})
        node = self.scopes[-1].graph.call_function(while_loop, (*graphs, first, captured))
        with self.paused():
            results = [
                each.clone() for each in tree_flatten(_control_flow.while_loop(cond_fn, body_fn, carried_inputs))[0]
            ]
        return structure.unflatten(self.adopt(node, results, shapes, True, False))

"""`backward` and `grad`: checking what the user asks of the engine."""

from __future__ import annotations

import itertools
import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import rushlight
from rushlight import _native
from rushlight._base.errors import out_of_memory
from rushlight._base.state import current
from rushlight._core.kinds import CPU_FLOAT32, Kind
from rushlight._core.tensor import Tensor
from rushlight._tape.history import node_of
from rushlight._tape.nesting import is_stack_deep, on_fresh_stack
from rushlight._tape.nodes import AccumulateGrad, Node, producer_of

_pass_numbers = itertools.count()


class BackwardPass:
    """A running pass, as `current_pass()` gives it to hooks. They may add `callbacks` to run at its end."""

    def __init__(self, outer: BackwardPass | None, has_targets: bool, accumulates: bool, keep: bool) -> None:
        self.outer, self.has_targets, self.accumulates, self.keep = outer, has_targets, accumulates, keep
        self.number = next(_pass_numbers)
        self.callbacks: list[Callable[[], Any]] = []

    def finish(self) -> None:
        for callback in self.callbacks:
            callback()


def _producer_name(node: Node) -> str:
    return type(producer_of(node)[0]).__name__


def _convert_gradient(grad: Tensor, node: Any) -> Tensor:
    """Undo the promotion that the forward pass did to `node`'s tensor. The engine has undone any broadcasting."""
    if grad._shape != node.shape:
        raise RuntimeError(
            f"backward: an invalid gradient reached {_producer_name(node)}: got shape {grad._shape}, but expected "
            f"one compatible with {node.shape}. Do not change a tensor's shape between forward and backward."
        )
    if grad.is_complex() and not node.kind.dtype.is_complex:
        grad = grad.real
    return grad.to(node.kind.device, node.kind.dtype)


_native.hooks.BackwardPass, _native.hooks.convert_gradient = BackwardPass, _convert_gradient


class GradientEdge(NamedTuple):
    """A tensor's place in the graph, which can stand for it as an input or output of `grad`."""

    node: Node
    output_nr: int
    receiver: Any = None


def as_tuple(values: Any) -> tuple[Any, ...]:
    if type(values) is tuple:
        return values
    if isinstance(values, (Tensor, GradientEdge)):
        return (values,)
    return tuple(values.values() if isinstance(values, Mapping) else values)


def _edge_receiver(op: str, edge: GradientEdge, grad: Any) -> Node:
    """An edge made by hand knows no shape for one result among several, so that is taken from its `grad`."""
    node, place = edge.node, edge.output_nr
    if not isinstance(node, Node) or not 0 <= place < node._result_count:
        raise RuntimeError(f"{op}: {node!r} has no result {place}. Make the edge with `get_gradient_edge`.")
    if edge.receiver is not None or node._result_shape is not None:
        return edge.receiver or node
    return _native.new_output_node(node, place, grad if isinstance(grad, Tensor) else _one(CPU_FLOAT32))


def _one(kind: Kind) -> Tensor:
    return rushlight.ones((), dtype=kind.dtype, device=kind.device)


def _receiver(op: str, role: str, index: int, value: Any, grad: Any = None) -> Node:
    if not isinstance(value, Tensor):
        if isinstance(value, GradientEdge):
            return _edge_receiver(op, value, grad)
        raise TypeError(f"{op}: element {index} of {role} must be a Tensor, not {type(value).__name__}.")
    node = node_of(value)
    if node is None:
        raise RuntimeError(
            f"{op}: element {index} of {role} does not require grad and does not have a grad_fn. "
            "Compute it from tensors with requires_grad=True, outside `torch.no_grad()`."
        )
    return node


def _seed(op: str, index: int, output: Any, root: Any, given: Any) -> Tensor:
    if given is None:
        is_tensor = isinstance(output, Tensor)
        if (output._numel if is_tensor else math.prod(root.shape)) != 1 or not root.kind.dtype.is_floating_point:
            raise RuntimeError(
                f"{op}: a gradient can be implicitly created only for real scalar outputs, but output {index} is "
                f"{root.kind.dtype} of shape {root.shape}. Reduce it, as with `.sum()`, or pass its gradient."
            )
        return output._unit_gradient() if is_tensor else _one(root.kind).view(root.shape)
    if not isinstance(given, Tensor):
        raise TypeError(f"{op}: gradients must be Tensors or None, but got {type(given).__name__}.")
    if given._shape != root.shape:
        raise RuntimeError(
            f"{op}: mismatch in shape: gradient {index} has shape {tuple(given.shape)}, and its output {root.shape}."
        )
    if given.is_complex() != root.kind.dtype.is_complex:
        raise RuntimeError(
            f"{op}: gradient {index} has dtype {given.dtype} and its output {root.kind.dtype}. "
            "Both must be complex, or neither."
        )
    return given


def _roots_and_seeds(op: str, outputs: Any, grads: Any) -> tuple[list[Node], list[Tensor]]:
    if grads is None and isinstance(outputs, Tensor):
        root = _receiver(op, "tensors", 0, outputs)
        return [root], [_seed(op, 0, outputs, root, None)]
    outputs = as_tuple(outputs)
    grads = (None,) * len(outputs) if grads is None else as_tuple(grads)
    if len(grads) != len(outputs):
        raise RuntimeError(f"{op}: got {len(outputs)} outputs but {len(grads)} gradients. Pass one for each.")
    roots, seeds = [], []
    for index, output in enumerate(outputs):
        roots.append(_receiver(op, "tensors", index, output, grads[index]))
        seeds.append(_seed(op, index, output, roots[index], grads[index]))
    return roots, seeds


def _targets(op: str, inputs: tuple[Any, ...]) -> list[Node]:
    if not inputs:
        raise RuntimeError(f"{op}: `inputs` cannot be empty. Name at least one tensor.")
    return [_receiver(op, "inputs", index, input) for index, input in enumerate(inputs)]


def _run(
    roots: Sequence[Node], seeds: Any, targets: Sequence[Node], keep: bool | None, create_graph: bool, accumulates: bool
) -> Sequence[Tensor | None]:
    arguments = roots, seeds, targets, create_graph if keep is None else keep, create_graph, accumulates
    try:
        if _native.current_pass() is not None and is_stack_deep():
            return on_fresh_stack(_native.run_backward, arguments)
        return _native.run_backward(*arguments)
    except MemoryError as error:
        raise out_of_memory("backward", error) from None


def run_backward(outputs: Any, grads: Any, retain_graph: bool | None, create_graph: bool, inputs: Any) -> None:
    if (level := current.state.level) is not None:
        outputs = as_tuple(outputs)
        if any(getattr(each, "_wrap", None) is not None for each in outputs):
            raise RuntimeError("backward: cannot be called inside vmap or grad. Use `torch.func.grad` or `vjp` there.")
        level.saw_backward = True
    roots, seeds = _roots_and_seeds("backward", outputs, grads)
    targets: Sequence[Node] = ()
    if inputs is not None:
        inputs = as_tuple(inputs)
        targets = _targets("backward", inputs)
        for input in inputs:
            if isinstance(input, Tensor) and type(input._node) is not AccumulateGrad:
                input.retain_grad()
    _run(roots, seeds, targets, retain_graph, create_graph, True)


def gradients(
    outputs: Any, inputs: Any, grads: Any = None, retain_graph: bool | None = None, create_graph: bool = False
) -> list[Tensor | None]:
    """The gradient for each of `inputs`, None for those that `outputs` do not depend on."""
    roots, seeds = _roots_and_seeds("grad", outputs, grads)
    return [*_run(roots, seeds, _targets("grad", as_tuple(inputs)), retain_graph, create_graph, False)]

"""`backward` and `grad`: checking what the user asks of the engine."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, NamedTuple

from rushlight._base.state import current
from rushlight._core.tensor import Tensor
from rushlight._tape.engine import BackwardPass
from rushlight._tape.history import node_of
from rushlight._tape.nodes import AccumulateGrad, Node


class GradientEdge(NamedTuple):
    """A tensor's place in the graph, which can stand for it as an input or output of `grad`."""

    node: Node
    output_nr: int
    receiver: Any = None


def as_tuple(values: Any) -> tuple[Any, ...]:
    if isinstance(values, Tensor | GradientEdge):
        return (values,)
    return tuple(values.values() if isinstance(values, Mapping) else values)


def _receiver(op: str, role: str, index: int, value: Any) -> Node:
    if isinstance(value, GradientEdge):
        return value.receiver or value.node
    if not isinstance(value, Tensor):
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
        if not isinstance(output, Tensor) or output._array.size != 1 or not root.kind.dtype.is_floating_point:
            raise RuntimeError(
                f"{op}: a gradient can be implicitly created only for real scalar outputs, but output {index} is "
                f"{root.kind.dtype} of shape {root.shape}. Reduce it, as with `.sum()`, or pass its gradient."
            )
        return output._unit_gradient()
    if not isinstance(given, Tensor):
        raise TypeError(f"{op}: gradients must be Tensors or None, but got {type(given).__name__}.")
    if given._array.shape != root.shape:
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
    outputs = as_tuple(outputs)
    grads = (None,) * len(outputs) if grads is None else as_tuple(grads)
    if len(grads) != len(outputs):
        raise RuntimeError(f"{op}: got {len(outputs)} outputs but {len(grads)} gradients. Pass one for each.")
    roots = [_receiver(op, "tensors", index, output) for index, output in enumerate(outputs)]
    return roots, [_seed(op, index, *each) for index, each in enumerate(zip(outputs, roots, grads))]


def _targets(op: str, inputs: tuple[Any, ...]) -> list[Node]:
    if not inputs:
        raise RuntimeError(f"{op}: `inputs` cannot be empty. Name at least one tensor.")
    return [_receiver(op, "inputs", index, input) for index, input in enumerate(inputs)]


def run_backward(outputs: Any, grads: Any, retain_graph: bool | None, create_graph: bool, inputs: Any) -> None:
    outputs = as_tuple(outputs)
    if current.state.level is not None and any(getattr(each, "_wrap", None) is not None for each in outputs):
        raise RuntimeError("backward: cannot be called inside vmap or grad. Use `torch.func.grad` or `vjp` there.")
    roots, seeds = _roots_and_seeds("backward", outputs, grads)
    targets = None
    if inputs is not None:
        inputs = as_tuple(inputs)
        targets = set(_targets("backward", inputs))
        for input in inputs:
            if isinstance(input, Tensor) and type(input._node) is not AccumulateGrad:
                input.retain_grad()
    keep = create_graph if retain_graph is None else retain_graph
    BackwardPass(keep, targets).run(roots, seeds, bool(create_graph))


def gradients(
    outputs: Any, inputs: Any, grads: Any = None, retain_graph: bool | None = None, create_graph: bool = False
) -> list[Tensor | None]:
    """The gradient for each of `inputs`, None for those that `outputs` do not depend on."""
    roots, seeds = _roots_and_seeds("grad", outputs, grads)
    targets = _targets("grad", as_tuple(inputs))
    keep = create_graph if retain_graph is None else retain_graph
    captured = BackwardPass(keep, set(targets), accumulate=False).run(roots, seeds, bool(create_graph))
    return [captured.get(target) for target in targets]

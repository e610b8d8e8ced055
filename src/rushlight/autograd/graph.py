"""Looking into the graph, and taking over how it keeps tensors."""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from rushlight._base.state import current, switched
from rushlight._core.tensor import Tensor, mark_written
from rushlight._tape.backward import GradientEdge
from rushlight._tape.history import node_of
from rushlight._tape.nodes import Node, producer_of
from rushlight.autograd._copy_on_write import CopiesOnWrite
from rushlight.autograd._multi_grad import register_multi_grad_hook

__all__ = [
    "GradientEdge", "Node", "allow_mutation_on_saved_tensors", "disable_saved_tensors_hooks", "get_gradient_edge",
    "increment_version", "register_multi_grad_hook", "save_on_cpu", "saved_tensors_hooks",
]  # fmt: skip


class saved_tensors_hooks:
    """Inside this block, what the graph keeps of a tensor is `pack_hook(tensor)`, and `unpack_hook` restores it."""

    def __init__(self, pack_hook: Callable[[Tensor], Any], unpack_hook: Callable[[Any], Tensor]) -> None:
        self.pack_hook, self.unpack_hook = pack_hook, unpack_hook
        self._outer: list[Any] = []

    def __enter__(self) -> None:
        state = current.state
        if state.saved_tensor_hooks_refusal is not None:
            raise RuntimeError(state.saved_tensor_hooks_refusal)
        self._outer.append(state.saved_tensor_hooks)
        state.saved_tensor_hooks = self.pack_hook, self.unpack_hook

    def __exit__(self, *exception: object) -> None:
        current.state.saved_tensor_hooks = self._outer.pop()


class save_on_cpu(saved_tensors_hooks):
    """Inside this block, the graph keeps its tensors in main memory. `pin_memory` could only change the speed."""

    def __init__(self, pin_memory: bool = False, device_type: str = "cuda") -> None:
        super().__init__(lambda tensor: (tensor.device, tensor.cpu()), lambda packed: packed[1].to(packed[0]))


@contextlib.contextmanager
def disable_saved_tensors_hooks(error_message: str) -> Iterator[None]:
    """Inside this block, using saved-tensor hooks raises a RuntimeError with `error_message`."""
    if current.state.saved_tensor_hooks is not None:
        raise RuntimeError(error_message)
    with switched(saved_tensor_hooks_refusal=error_message):
        yield


@contextlib.contextmanager
def allow_mutation_on_saved_tensors() -> Iterator[CopiesOnWrite]:
    """Inside this block, a tensor that the graph has saved is copied before a write. Run backward inside it too."""
    if any(isinstance(mode, CopiesOnWrite) for mode in current.state.function_modes):
        raise RuntimeError("allow_mutation_on_saved_tensors: these blocks cannot be nested. Remove the inner one.")
    with CopiesOnWrite() as copies, saved_tensors_hooks(copies.pack, copies.unpack):
        yield copies


def get_gradient_edge(tensor: Tensor) -> GradientEdge:
    """Return the place of `tensor` in the graph, which `grad` accepts in its stead."""
    node = node_of(tensor)
    if node is None:
        raise RuntimeError("get_gradient_edge: this tensor does not require grad, so it has no place in a graph.")
    producer, index = producer_of(node)
    return GradientEdge(producer or node, index, node)


def increment_version(tensor: Tensor | Iterable[Tensor]) -> None:
    """Tell autograd of a write that it could not see, such as one through NumPy."""
    for each in (tensor,) if isinstance(tensor, Tensor) else tensor:
        mark_written(each)

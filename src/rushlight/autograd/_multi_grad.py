"""One hook for the gradients of several tensors."""

from __future__ import annotations

import weakref
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, Literal

from rushlight._core.tensor import Tensor
from rushlight._native import current_pass, node_of, will_reach
from rushlight._tape.handles import RemovableHandle
from rushlight._tape.nodes import producer_of


class _Handles(RemovableHandle):
    def __init__(self, handles: Sequence[RemovableHandle]) -> None:
        super().__init__({})
        self.handles = handles

    def remove(self) -> None:
        for handle in self.handles:
            handle.remove()


def register_multi_grad_hook(
    tensors: Sequence[Tensor], fn: Callable[[Any], None], *, mode: Literal["all", "any"] = "all"
) -> RemovableHandle:
    """Call `fn` once in each backward pass that reaches any of `tensors`. Returns a removable handle.

    Args:
        mode: With "all", `fn` gets a list of all their gradients, with None for those that the pass does not compute.
            With "any", it gets the first gradient to arrive.
    """
    if mode not in ("all", "any"):
        raise ValueError(f"register_multi_grad_hook: mode must be 'all' or 'any', but is {mode!r}.")
    if mode == "any":
        tensors = [tensor for tensor in tensors if tensor.requires_grad]
    # The nodes will hold the hook, so it must not hold them.
    nodes = [weakref.ref(producer_of(node_of(tensor))[0]) for tensor in tensors if tensor.requires_grad]
    by_pass: weakref.WeakKeyDictionary[Any, tuple[int, dict[int, Any]]] = weakref.WeakKeyDictionary()
    count = len(tensors)

    def expected() -> int:
        return sum(node is not None and will_reach(node) for node in [reference() for reference in nodes])

    def arrive(place: int, grad: Tensor | None) -> None:
        running = current_pass()
        is_first = running not in by_pass
        if is_first:
            by_pass[running] = expected(), {}
        if mode == "any":
            if is_first:
                fn(grad)
            return
        total, grads = by_pass[running]
        grads[place] = grad
        if len(grads) == total:
            del by_pass[running]
            fn([grads.get(each) for each in range(count)])

    return _Handles([tensor.register_hook(partial(arrive, place)) for place, tensor in enumerate(tensors)])

"""How in-place writes change the history of a tensor, its base and the base's other views.

A view remembers its base and the steps that lead from the base to it. Writing through a view gives the *base* a new
node, which sends the gradient of the written region to the new value and the rest to the old base:

    base (new) --> CopySlices --+--> base (old)
                                +--> the value written

That leaves every view of the base out of date. Each notices by the write counter when it is next used, and takes its
steps again from the new base.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from rushlight._base.state import current, switched
from rushlight._core.tensor import Tensor
from rushlight._memory.layout import Array, byte_offset, is_expanded, root_of, strides_of
from rushlight._tape.nodes import AccumulateGrad, Edges, Node

# Why a view's history cannot be rebuilt, which forbids in-place writes that would need that.
MADE_WITHOUT_GRAD = "was created in no_grad mode"
ONE_OF_SEVERAL = "is the output of a function that returns multiple views"
FROM_CUSTOM_FUNCTION = "was created inside a custom Function"


class ViewOrigin:
    """A view is `step(parent, *options)`, where the parent is the view that `previous` describes, or else the base."""

    __slots__ = ("base", "base_array", "options", "previous", "restriction", "step", "version")

    base: Tensor
    base_array: Array | None
    previous: ViewOrigin | None
    restriction: str | None

    def __init__(self, parent: Tensor, step: Callable[..., Tensor], options: Sequence[Any]) -> None:
        previous = self.previous = parent._view
        if previous is None:
            self.base, self.base_array, self.restriction = parent, parent._array, None
        else:
            self.base, self.base_array, self.restriction = previous.base, previous.base_array, previous.restriction
        self.step, self.options, self.version = step, options, parent._counter.version

    def replay(self, base: Tensor) -> Tensor:
        """The same view of another tensor with the base's shape and strides."""
        chain = [self]
        while chain[-1].previous is not None:
            chain.append(chain[-1].previous)
        for origin in reversed(chain):
            base = origin.step(base, *origin.options)
        return base


def current_origin(view: Tensor) -> ViewOrigin | None:
    """`view._view`, brought up to date if the base has been given another shape or other memory since."""
    origin = view._view
    if origin is None or origin.base._array is origin.base_array:
        return origin
    array, base = view._array, origin.base
    if root_of(array) is not root_of(base._array):
        view._view = None
        return None
    offset = (byte_offset(array) - byte_offset(base._array)) // array.itemsize
    renewed = view._view = ViewOrigin(base, Tensor._strided_from, (array.shape, strides_of(array), offset))
    renewed.restriction, renewed.version = origin.restriction, origin.version
    return renewed


def node_of(tensor: Tensor) -> Node | None:
    """Where the gradient of `tensor`, as it is now, goes."""
    origin = tensor._view
    if origin is not None:
        if origin.version != tensor._counter.version:
            _refresh(tensor)
        elif tensor._node is None and origin.base._node is not None:
            # A view that was not recorded still requires grad if its base does, but is a leaf.
            tensor._node = AccumulateGrad(tensor)
    return tensor._node


def _refresh(view: Tensor) -> None:
    origin = current_origin(view)
    if origin is None:
        return
    base = origin.base
    if base._node is not None:
        if origin.restriction is not None:
            raise RuntimeError(
                f"This view {origin.restriction}, and its base or another view of its base has been modified inplace, "
                "so its gradient cannot be found. Clone the view, or make it again after the write."
            )
        with switched(grad_enabled=True, level=base._wrap and base._wrap.level, subclasses_enabled=False):
            replace_node(view, origin.replay(base)._node)
    origin.version = view._counter.version


def replace_node(tensor: Tensor, node: Node) -> None:
    old = tensor._node
    # `retain_grad` follows the tensor; hooks stay with the value that they were registered on.
    if old is not None and old.hooks is not None and old.hooks.retained is not None:
        node.own_hooks().retained, old.hooks.retained = old.hooks.retained, None
    tensor._node = node


def check_memory_writable(op: str, target: Tensor) -> None:
    array = target._array
    if 0 in array.strides and is_expanded(array):
        raise RuntimeError(
            f"{op}: more than one element of the written tensor (shape {array.shape}, strides {target.stride()}) "
            "refers to a single memory location. Call `.clone()` on it first."
        )
    if not array.flags.writeable and not target._kind.is_meta:
        raise RuntimeError(f"{op}: the tensor's memory is read-only. Call `.clone()` on it first.")
    if target._counter.inference and not current.state.counter.inference:
        raise RuntimeError(f"{op}: inplace update to an inference tensor outside inference mode. Clone it first.")


def check_history_writable(op: str, target: Tensor) -> None:
    """The refusals of a write that has to be recorded."""
    origin = current_origin(target)
    if origin is not None:
        if origin.restriction is not None:
            raise RuntimeError(
                f"{op}: this view {origin.restriction}, so it cannot be modified inplace while gradients are "
                "recorded. Clone it first, or use the op without the underscore."
            )
        if type(origin.base._node) is AccumulateGrad:
            raise RuntimeError(
                f"{op}: a view of a leaf Variable that requires grad is being used in an in-place operation. "
                "Write under `torch.no_grad()`, or into a clone."
            )
    if type(target._node) is AccumulateGrad:
        raise RuntimeError(
            f"{op}: a leaf Variable that requires grad is being used in an in-place operation. "
            "Write under `torch.no_grad()`, or into a clone."
        )


def rebase(target: Tensor, node: Node) -> None:
    """Note that `target` now holds the value that `node` stands for."""
    origin = target._view
    if origin is None:
        replace_node(target, node)
    else:
        replace_node(origin.base, CopySlices(origin, node))
        origin.version = -1


class CopySlices(Node):
    __slots__ = ("steps", "strides")

    def __init__(self, origin: ViewOrigin, written: Node) -> None:
        base = origin.base
        super().__init__((base._node, written), base)
        self.strides = strides_of(base._array)
        # The origin itself points to the base, which points here.
        self.steps: list[tuple[Callable[..., Tensor], Sequence[Any]]] = []
        link: ViewOrigin | None = origin
        while link is not None:
            self.steps.append((link.step, link.options))
            link = link.previous

    def propagate(self, grad: Tensor, edges: Edges, keep: bool) -> Sequence[Any]:
        region = rest = grad._copy_with_strides(self.strides)
        for step, options in reversed(self.steps):
            region = step(region, *options)
        if edges[0] is None:
            return None, region
        written = region.clone()
        region.zero_()
        return rest, written

"""How in-place writes change the history of a tensor, its base and the base's other views.

A view remembers only its base. Its own strides and offset are a `Route` from there, however many steps made it. Writing
through a view gives the *base* a new node, which sends the gradient of the written region to the new value and the
rest to the old base:

    base (new) --> CopySlices --+--> base (old)
                                +--> the value written

That leaves every view of the base out of date. Each notices by the count of writes when it is next used, and takes its
route again from the new base.
"""

from __future__ import annotations

import weakref
from collections.abc import Sequence
from typing import Any, NamedTuple

from rushlight import _native
from rushlight._base.state import current, switched
from rushlight._core.tensor import Tensor
from rushlight._memory.layout import Shape
from rushlight._native import node_of as node_of
from rushlight._tape.nodes import AccumulateGrad, Edges, Node, producer_of

# Why a view's history cannot be rebuilt, which forbids in-place writes that would need that. By `_restriction`.
_RESTRICTIONS = (
    None,
    "was created in no_grad mode",
    "is the output of a function that returns multiple views",
    "was created inside a custom Function, or from a tensor that is not strided",
)
FROM_CUSTOM_FUNCTION = 3


class Route(NamedTuple):
    """Where a view lies in its base. `Tensor._retraced` takes the same view of a tensor with the base's strides."""

    shape: Shape
    strides: Shape
    # In bytes, since one of the two may be complex and the other real.
    offset: int
    is_complex: bool
    # Whether the base and the view are lazily conjugated, and negated.
    base_flags: tuple[bool, bool]
    flags: tuple[bool, bool]


def base_of(view: Tensor) -> Tensor | None:
    """`view._base`, unless one of the two has been given other memory since."""
    base = view._base
    if base is not None and base._storage_block is not view._storage_block and view._wrap is None:
        # A tensor that is not strided has a storage to itself.
        view._base = None if base._kind.layout is view._kind.layout is None else base
    return view._base


def flags_of(tensor: Tensor) -> tuple[bool, bool]:
    return tensor._elements.conjugated, tensor._elements.negated


def route_to(view: Tensor, base: Tensor) -> Route:
    offset = view._elements.offset - base._elements.offset
    return Route(view._shape, view.stride(), offset, view.is_complex(), flags_of(base), flags_of(view))


def _refresh_view(view: Tensor) -> None:
    base = base_of(view)
    if base is None:
        return
    if view._restriction:
        raise RuntimeError(
            f"This view {_RESTRICTIONS[view._restriction]}, and its base or another view of its base has been modified "
            "inplace, so its gradient cannot be found. Clone the view, or make it again after the write."
        )
    with switched(
        grad_enabled=True, level=base._wrap and base._wrap.level, subclasses_enabled=False, function_modes=()
    ):
        replace_node(view, base._retraced(route_to(view, base))._node)
    view._node_version = view._version


def retain_at(node: Node, tensor: Tensor) -> None:
    """Have the gradient that arrives at `node` stored in `tensor.grad`."""
    producer, place = producer_of(node)
    producer.own_hooks().retained[place] = weakref.ref(tensor)
    # The core leaves an in-place write to `rebase` only if the tensor's own node has hooks.
    node.own_hooks()


def replace_node(tensor: Tensor, node: Node) -> None:
    old, place = producer_of(tensor._node)
    # `retain_grad` follows the tensor; hooks stay with the value that they were registered on.
    if old is not None and old._hooks is not None and place in old._hooks.retained:
        del old._hooks.retained[place]
        retain_at(node, tensor)
    tensor._node = node


def is_expanded(tensor: Tensor) -> bool:
    """Whether several elements are one and the same by a stride of zero."""
    if tensor._contiguous or tensor._kind.layout is not None:
        return False
    return any(size > 1 and not step for size, step in zip(tensor._shape, tensor.stride()))


def check_memory_writable(op: str, target: Tensor) -> None:
    if not target._contiguous and is_expanded(target):
        raise RuntimeError(
            f"{op}: more than one element of the written tensor (shape {target._shape}, strides {target.stride()}) "
            "refers to a single memory location. Call `.clone()` on it first."
        )
    if not target._storage_block.writable and target._kind.layout is None:
        raise RuntimeError(f"{op}: the tensor's memory is read-only. Call `.clone()` on it first.")
    check_inference_writable(op, target)


def check_inference_writable(op: str, target: Tensor) -> None:
    if target._inference and not current.state.inference:
        raise RuntimeError(f"{op}: inplace update to an inference tensor outside inference mode. Clone it first.")


def check_history_writable(op: str, target: Tensor) -> None:
    """The refusals of a write that has to be recorded."""
    base = base_of(target)
    if base is not None:
        if target._restriction:
            raise RuntimeError(
                f"{op}: this view {_RESTRICTIONS[target._restriction]}, so it cannot be modified inplace while "
                "gradients are recorded. Clone it first, or use the op without the underscore."
            )
        if type(base._node) is AccumulateGrad:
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
    base = target._base
    if base is None:
        replace_node(target, node)
    else:
        _bypass_hooks(target, base, node)
        replace_node(base, CopySlices(base, route_to(target, base), node))
        target._node_version = -1


def _bypass_hooks(view: Tensor, base: Tensor, written: Node) -> None:
    """A write through a view reads the old values from the base, so the view's hooks do not hear of that use."""
    old = view._node
    if old is not None and old._hooks is not None and base._node is not None and written._edges[:1] == (old,):
        with switched(level=base._wrap and base._wrap.level, subclasses_enabled=False, function_modes=()):
            written._reroute(0, base._retraced(route_to(view, base))._node)


class CopySlices(Node):
    __slots__ = ("route", "strides")

    def __init__(self, base: Tensor, route: Route, written: Node) -> None:
        super().__init__((base._node, written), base)
        self.route, self.strides = route, base.stride()

    def propagate(self, grad: Tensor, edges: Edges, keep: bool) -> Sequence[Any]:
        rest = grad._copy_laid_out(self.strides, self.route.base_flags)
        region = rest._retraced(self.route)
        if edges[0] is None:
            return None, region
        written = region.clone()
        region.zero_()
        return rest, written


_native.hooks.refresh_view, _native.hooks.rebase = _refresh_view, rebase

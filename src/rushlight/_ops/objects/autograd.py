"""The attributes and methods through which a `Tensor` shows its place in the graph."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from rushlight._base.dtypes import DType
from rushlight._base.state import current
from rushlight._core.kinds import kind_of
from rushlight._core.tensor import Tensor, alias_of, disabled_torch_function
from rushlight._dispatch.levels import intercepted, transforming
from rushlight._dispatch.public import attach, member, method
from rushlight._tape.backward import run_backward
from rushlight._tape.handles import RemovableHandle, add_hook
from rushlight._tape.history import node_of, retain_at
from rushlight._tape.hooks import Hooks
from rushlight._tape.leaves import drop_node, grad_kind, is_leaf, renew_leaf_node, retains_grad, set_requires_grad
from rushlight._tape.nodes import AccumulateGrad, Node, producer_of


@member
def requires_grad_(self: Tensor, requires_grad: bool = True) -> Tensor:
    """Set whether a gradient is recorded for this leaf, and return it."""
    if not (requires_grad is True and node_of(self) is not None):
        set_requires_grad(self, requires_grad)
    return self


def _grad_fn(self: Tensor) -> Node | None:
    """The step of the backward pass that belongs to the op that made this tensor; None for a leaf."""
    node = node_of(self)
    return None if type(node) is AccumulateGrad else producer_of(node)[0]


def _output_nr(self: Tensor) -> int:
    """Which result of its `grad_fn` this tensor is."""
    return producer_of(node_of(self))[1]


def _grad_dtype(self: Tensor) -> DType:
    """The dtype to which this leaf's gradient is cast, and in which it adds up. Until it is set, the leaf's own."""
    if not is_leaf(self):
        raise RuntimeError("grad_dtype belongs to leaf tensors only, and this one is the result of an op.")
    return grad_kind(self).dtype


def _set_grad_dtype(self: Tensor, dtype: DType) -> None:
    current_dtype = _grad_dtype(self)
    if dtype is None:
        raise NotImplementedError("grad_dtype cannot be None: a gradient always has a fixed dtype. Name one.")
    if not isinstance(dtype, DType) or not kind_of(dtype, self._kind.device).differentiable:
        raise RuntimeError(f"grad_dtype must be a floating point or complex dtype, but got {dtype!r}.")
    if self._grad is not None and dtype is not current_dtype:
        raise RuntimeError(f"grad_dtype cannot be {dtype} while grad is {current_dtype}. Set grad to None first.")
    self._chosen_grad_dtype = dtype
    renew_leaf_node(self)


def _data(self: Tensor) -> Tensor:
    """The same memory with no history. Autograd does not notice writes through it, so prefer `detach`."""
    if intercepted() or self._kind.layout is not None:
        data = self.detach()
    else:
        # A subclass of Parameter may have a `__torch_function__` of its own, but Parameter's makes the result.
        is_plain = type(self) is Tensor or any(
            vars(each).get("__torch_function__") is disabled_torch_function for each in type(self).__mro__[:-2]
        )
        data = alias_of(self, Tensor if is_plain else type(self))
    if not transforming():
        data._counter = None
    return data


def _set_data(self: Tensor, data: Tensor) -> None:
    if not isinstance(data, Tensor):
        raise TypeError(f"data must be a Tensor, but got {type(data).__name__}.")
    if self._wrap is not None or data._wrap is not None:
        raise RuntimeError("data cannot be assigned inside vmap, grad or jvp. Use torch.func.functional_call.")
    if self.layout is not data.layout:
        raise RuntimeError(f"data has an incompatible tensor type: {data.layout} for {self.layout}. Convert it first.")
    if self._node is not None and not data._kind.differentiable:
        raise RuntimeError(f"The data of a tensor that requires grad must be floating point or complex: {data.dtype}.")
    if (recorder := current.state.recorder) is not None:
        recorder.note_new_data(self, data)
    node_of(self)
    self._elements, self._base = data._elements, None
    renew_leaf_node(self)


def _hooks(op: str, tensor: Tensor) -> tuple[Hooks, int]:
    node, place = producer_of(node_of(tensor))
    if node is None:
        raise RuntimeError(f"{op}: this tensor doesn't require a gradient. Call `.requires_grad_()` on it first.")
    return node.own_hooks(), place


@member
def register_hook(self: Tensor, hook: Callable[[Tensor], Any]) -> RemovableHandle:
    """Call `hook(grad)` whenever this tensor's gradient is complete; what it returns, if anything, replaces that.

    Returns a handle whose `remove()` takes the hook off.
    """
    hooks, place = _hooks("register_hook", self)
    return add_hook(hooks.tensor[place], hook)


@member
def register_post_accumulate_grad_hook(self: Tensor, hook: Callable[[Tensor], None]) -> RemovableHandle:
    """Call `hook(tensor)` whenever this leaf's `grad` has been updated. Returns a removable handle."""
    if not is_leaf(self):
        raise RuntimeError("register_post_accumulate_grad_hook: this tensor is not a leaf. Use `register_hook`.")
    return add_hook(_hooks("register_post_accumulate_grad_hook", self)[0].accumulated, hook)


@member
def retain_grad(self: Tensor) -> None:
    """Have backward fill `grad` of this tensor even though it is no leaf."""
    _hooks("retain_grad", self)
    if type(self._node) is not AccumulateGrad:
        retain_at(self._node, self)


@member
def detach_(self: Tensor) -> Tensor:
    """Cut this tensor off from its graph, making it a leaf that needs no gradient."""
    if self._base is not None:
        raise RuntimeError("detach_: a view cannot be detached in place. Use `detach()`.")
    if intercepted():
        detached = self.detach()
        self._elements, self._wrap = detached._elements, detached._wrap
    drop_node(self)
    return self


attach("grad_dtype", property(_grad_dtype, _set_grad_dtype))
attach("data", property(_data, _set_data))
attach("is_leaf", property(is_leaf))
attach("grad_fn", property(_grad_fn))
attach("output_nr", property(_output_nr))
attach("retains_grad", property(retains_grad))


@method
def backward(
    self: Tensor,
    gradient: Tensor | None = None,
    retain_graph: bool | None = None,
    create_graph: bool = False,
    inputs: Tensor | Sequence[Tensor] | None = None,
) -> None:
    """Add the gradient of this tensor to the `grad` of every leaf that it was computed from.

    Args:
        gradient: The gradient with respect to this tensor. A tensor of one real element needs none.
        retain_graph: Keep the saved tensors, so that backward can run again. Defaults to `create_graph`.
        create_graph: Record the backward pass too, so that the gradients can be differentiated.
        inputs: Fill `grad` of these tensors only.
    """
    run_backward(self, None if gradient is None else (gradient,), retain_graph, create_graph, inputs)

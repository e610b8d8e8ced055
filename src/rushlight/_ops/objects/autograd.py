"""The attributes and methods through which a `Tensor` shows its place in the graph."""

from __future__ import annotations

import weakref
from collections.abc import Callable, Sequence
from typing import Any

from rushlight._base.callers import warn
from rushlight._base.dtypes import DType
from rushlight._base.state import current
from rushlight._base.writes import WriteCounter
from rushlight._core.kinds import kind_of
from rushlight._core.tensor import Tensor, disabled_torch_function, is_batched, new_tensor, own_counter
from rushlight._dispatch.levels import intercepted, transforming
from rushlight._dispatch.public import attach, member, method
from rushlight._tape.backward import run_backward
from rushlight._tape.handles import RemovableHandle, add_hook
from rushlight._tape.history import node_of
from rushlight._tape.leaves import grad_kind, leaf_node, renew_leaf_node
from rushlight._tape.nodes import AccumulateGrad, Hooks, Node, producer_of


def _requires_grad(self: Tensor) -> bool:
    """Whether ops on this tensor are recorded, so that a gradient can be found for it."""
    if self._node is not None:
        return True
    origin = self._view
    return origin is not None and origin.base._node is not None and self._kind.differentiable


def _set_requires_grad(self: Tensor, wanted: bool) -> None:
    if type(wanted) is not bool:
        raise RuntimeError(f"requires_grad must be a bool, but got {wanted!r}.")
    if not _is_leaf(self):
        raise RuntimeError(
            "requires_grad can be changed only on a leaf, and this tensor is the result of an op. Use `.detach()`."
        )
    if not wanted:
        # Hooks wait here in case the flag is switched on again.
        if self._node is not None and self._node.hooks is not None:
            self.__dict__["_idle_node"] = self._node
        self._node = None
    elif self._node is None:
        if not self._kind.differentiable:
            raise RuntimeError(
                f"Only tensors of floating point and complex dtype can require gradients, but this is {self.dtype}. "
                "Convert it with `.float()`."
            )
        if self._counter.inference and not current.state.counter.inference:
            raise RuntimeError("requires_grad cannot be set on an inference tensor outside inference mode. Clone it.")
        if is_batched(self) and not self._wrap.level.records:
            raise RuntimeError(
                "requires_grad cannot be switched on inside vmap. Use torch.func.grad there, "
                "or set it outside the transform."
            )
        self._node = leaf_node(self)
        idle = self.__dict__.pop("_idle_node", None)
        if idle is not None:
            self._node.hooks = idle.hooks


@member
def requires_grad_(self: Tensor, requires_grad: bool = True) -> Tensor:
    """Set whether a gradient is recorded for this leaf, and return it."""
    if not (requires_grad is True and node_of(self) is not None):
        _set_requires_grad(self, requires_grad)
    return self


def _is_leaf(self: Tensor) -> bool:
    """Whether this tensor is a leaf of the graph: made by the user, or in need of no gradient. Leaves get a `grad`."""
    node = node_of(self)
    return node is None or type(node) is AccumulateGrad


def _grad_fn(self: Tensor) -> Node | None:
    """The step of the backward pass that belongs to the op that made this tensor; None for a leaf."""
    node = node_of(self)
    return None if type(node) is AccumulateGrad else producer_of(node)[0]


def _output_nr(self: Tensor) -> int:
    """Which result of its `grad_fn` this tensor is."""
    return producer_of(node_of(self))[1]


def _grad(self: Tensor) -> Tensor | None:
    """None until a backward pass reaches this tensor; then its gradient, to which later passes add."""
    grad = self._grad
    if grad is None and self._node is not None and type(self._node) is not AccumulateGrad and not _retains_grad(self):
        warn("This tensor is not a leaf, so backward() does not fill its .grad. Call .retain_grad() on it first.")
    return grad


def _set_grad(self: Tensor, grad: Tensor | None = None) -> None:
    if grad is not None:
        if not isinstance(grad, Tensor):
            raise TypeError(f"grad must be a Tensor or None, but got {type(grad).__name__}.")
        if grad is self:
            raise RuntimeError("A tensor cannot be its own grad. Assign a clone.")
        if grad._kind is not grad_kind(self) or grad._array.shape != self._array.shape:
            raise RuntimeError(
                f"grad must have the tensor's size, dtype and device: expected {grad_kind(self)} of shape "
                f"{tuple(self.shape)}, but got {grad._kind} of shape {tuple(grad.shape)}."
            )
    self._grad = grad


def _grad_dtype(self: Tensor) -> DType:
    """The dtype to which this leaf's gradient is cast, and in which it adds up. Until it is set, the leaf's own."""
    if not _is_leaf(self):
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
    if intercepted():
        data = self.detach()
        if not transforming():
            data._counter = WriteCounter(data._counter.inference)
        return data
    cls = Tensor if type(self).__torch_function__ is disabled_torch_function else type(self)
    counter = own_counter(self).stand_in = WriteCounter(self._counter.inference)
    return new_tensor(self._array, self._kind, counter, cls)


def _set_data(self: Tensor, data: Tensor) -> None:
    if not isinstance(data, Tensor):
        raise TypeError(f"data must be a Tensor, but got {type(data).__name__}.")
    if self._wrap is not None or data._wrap is not None:
        raise RuntimeError("data cannot be assigned inside vmap, grad or jvp. Use torch.func.functional_call.")
    if self._node is not None and not data._kind.differentiable:
        raise RuntimeError(f"The data of a tensor that requires grad must be floating point or complex: {data.dtype}.")
    node_of(self)
    self._array, self._kind, self._view = data._array, data._kind, None
    own_counter(self).stand_in = own_counter(data)
    renew_leaf_node(self)


def _hooks(op: str, tensor: Tensor) -> Hooks:
    node = node_of(tensor)
    if node is None:
        raise RuntimeError(f"{op}: this tensor doesn't require a gradient. Call `.requires_grad_()` on it first.")
    return node.own_hooks()


@member
def register_hook(self: Tensor, hook: Callable[[Tensor], Any]) -> RemovableHandle:
    """Call `hook(grad)` whenever this tensor's gradient is complete; what it returns, if anything, replaces that.

    Returns a handle whose `remove()` takes the hook off.
    """
    return add_hook(_hooks("register_hook", self).tensor, hook)


@member
def register_post_accumulate_grad_hook(self: Tensor, hook: Callable[[Tensor], None]) -> RemovableHandle:
    """Call `hook(tensor)` whenever this leaf's `grad` has been updated. Returns a removable handle."""
    if not _is_leaf(self):
        raise RuntimeError("register_post_accumulate_grad_hook: this tensor is not a leaf. Use `register_hook`.")
    return add_hook(_hooks("register_post_accumulate_grad_hook", self).accumulated, hook)


@member
def retain_grad(self: Tensor) -> None:
    """Have backward fill `grad` of this tensor even though it is no leaf."""
    hooks = _hooks("retain_grad", self)
    if type(self._node) is not AccumulateGrad:
        hooks.retained = weakref.ref(self)


def _retains_grad(self: Tensor) -> bool:
    """Whether `retain_grad` was called on this non-leaf."""
    node = self._node
    return node is not None and node.hooks is not None and node.hooks.retained is not None


@member
def detach_(self: Tensor) -> Tensor:
    """Cut this tensor off from its graph, making it a leaf that needs no gradient."""
    if self._view is not None:
        raise RuntimeError("detach_: a view cannot be detached in place. Use `detach()`.")
    if intercepted():
        detached = self.detach()
        self._array, self._wrap = detached._array, detached._wrap
    self._node = None
    return self


attach("requires_grad", property(_requires_grad, _set_requires_grad))
attach("grad", property(_grad, _set_grad, _set_grad))
attach("grad_dtype", property(_grad_dtype, _set_grad_dtype))
attach("data", property(_data, _set_data))
attach("is_leaf", property(_is_leaf))
attach("grad_fn", property(_grad_fn))
attach("output_nr", property(_output_nr))
attach("retains_grad", property(_retains_grad))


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
    run_backward(self, (gradient,), retain_graph, create_graph, inputs)

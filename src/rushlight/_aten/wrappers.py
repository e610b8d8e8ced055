"""`__torch_dispatch__`: subclasses whose layout has one kernel, which calls that method.

A public call that nothing records goes there as the operator of its own name, as in PyTorch. Any other goes down to
primitives, which the tape records, and which `spelling.py` turns into operators.
"""

from __future__ import annotations

import copy
import copyreg
from collections.abc import Sequence
from functools import cache
from typing import Any, NamedTuple

from rushlight._aten.implementations import is_public
from rushlight._aten.operators import (
    HANDLERS,
    OpOverload,
    aten,
    find_packet,
    is_tracked,
    is_wrapper,
    local,
    locally,
    tensors_in,
)
from rushlight._aten.spelling import as_operator, spelled
from rushlight._base import formats
from rushlight._base.devices import Device
from rushlight._base.dtypes import DType
from rushlight._base.lazy import load
from rushlight._base.state import current, switched
from rushlight._base.trees import map_leaves
from rushlight._core.tensor import Tensor, alias_of, new_tensor
from rushlight._dispatch.guards import Form
from rushlight._dispatch.levels import Level
from rushlight._dispatch.primitive import Primitive
from rushlight._dispatch.public import METHODS, TORCH
from rushlight._layouts.calls import below_the_tape, names_of, ordered_operands
from rushlight._layouts.husks import new_husk, parts_of
from rushlight._layouts.layout import Layout
from rushlight._ops.objects.pickling import _rebuild_from_type_v2, _rebuild_wrapper_subclass
from rushlight._ops.objects.printing import contents

_NUMBER_TYPES = {
    "item": lambda number: number,
    "__float__": float,
    "__int__": int,
    "__bool__": bool,
    "is_nonzero": bool,
}


class Wrapped(NamedTuple):
    """Enough to make the wrapper again from an alias. It cannot be the wrapper, which would then never be freed."""

    cls: Any
    attributes: dict[str, Any]
    slots: dict[str, Any]
    # The tensor's own elements, if it was made by `_make_subclass`.
    dense: Tensor | None


def _give_husk(tensor: Tensor, dense: Tensor | None) -> None:
    old, parts = tensor._elements, Wrapped(type(tensor), vars(tensor), {}, dense)
    tensor._elements = new_husk(old.kind, parts, old.shape, tensor.stride(), tensor.storage_offset())


def reshape_like(wrapper: Tensor, model: Tensor) -> None:
    """Give `wrapper` the shape and strides of `model`, in place."""
    wrapper._elements = new_husk(wrapper._kind, parts_of(wrapper), model._shape, model.stride(), model.storage_offset())


def _note_slots(wrapper: Tensor) -> None:
    names = vars(copyreg)["_slotnames"](type(wrapper))
    parts_of(wrapper).slots.update({name: getattr(wrapper, name) for name in names if hasattr(wrapper, name)})


def revived(tensor: Any) -> Any:
    """A wrapper with its class and its attributes, from any alias of it."""
    if not isinstance(tensor, Tensor) or not is_wrapper(tensor):
        return tensor
    parts = parts_of(tensor)
    if vars(tensor) is not parts.attributes:
        tensor = tensor if type(tensor) is parts.cls else alias_of(tensor, parts.cls)
        vars(tensor).update({name: value for name, value in parts.attributes.items() if name != "_is_param"})
        for name, value in parts.slots.items():
            setattr(tensor, name, value)
        _give_husk(tensor, parts.dense)
    _note_slots(tensor)
    return tensor


def _own_elements(value: Any) -> Any:
    if not isinstance(value, Tensor) or not is_wrapper(value):
        return value
    if parts_of(value).dense is None:
        name = parts_of(value).cls.__name__
        raise RuntimeError(f"{name} only wraps other tensors, and has no elements. Unwrap it before calling an op.")
    return parts_of(value).dense


def on_own_elements(op: Any, types: Any, args: Sequence[Any] = (), kwargs: Any = None) -> Any:
    """What `Tensor.__torch_dispatch__` does."""
    args, kwargs = map_leaves(_own_elements, (tuple(args), kwargs or {}))
    return op(*args, **kwargs)


def handle(op: OpOverload, args: Sequence[Any], kwargs: dict[str, Any]) -> Any:
    """Offer a call to the innermost mode, then to each class of wrapper, subclasses before their parents."""
    args, kwargs = map_leaves(revived, (tuple(args), kwargs))
    firsts: dict[type, Tensor] = {}
    for tensor in filter(is_wrapper, tensors_in((*args, *kwargs.values()))):
        firsts.setdefault(type(tensor), tensor)
    types = tuple(sorted(firsts, key=lambda cls: -sum([issubclass(cls, other) for other in firsts])))
    offers = [(mode, local.modes[:-1]) for mode in local.modes[-1:]] + [(firsts[cls], local.modes) for cls in types]
    for handler, modes in offers:
        watching = {"level": MODES, "function_modes": (MODES,)} if modes else {"level": None, "function_modes": ()}
        with locally(modes=modes), switched(subclasses_enabled=False, **watching):
            if rule := op.kernels.get(type(handler)):
                result = rule(type(handler) if isinstance(handler, Tensor) else handler, op, types, args, kwargs)
            else:
                result = handler.__torch_dispatch__(op, types, args, kwargs)
        if result is not NotImplemented:
            for each in tensors_in([result]):
                revived(each)
            return result
    names = ", ".join(type(handler).__name__ for handler, _ in offers)
    raise TypeError(f"Multiple dispatch failed for 'torch.ops.{op}': `__torch_dispatch__` of {names} declined it.")


def _dispatched(primitive: Primitive, args: Sequence[Any]) -> Any:
    if local.dispatch_disabled:
        return primitive(*map(_own_elements, args))
    with switched(subclasses_enabled=False, function_modes=()):
        result = spelled(primitive, args)
        return handle(as_operator(primitive), args, {}) if result is NotImplemented else result


def _as_operator(names: Sequence[str], namespace: str, args: Sequence[Any], kwargs: dict[str, Any]) -> Any:
    """A public call as the operator of the same name, if it can go straight to a handler."""
    # The method `where` has its operands in another order.
    name = next((each for each in names if each != "where" and find_packet("aten", each) and is_public(each)), None)
    if name is None or namespace not in (TORCH, METHODS) or local.dispatch_disabled or "out" in kwargs:
        return NotImplemented
    tensors, level = [*tensors_in((*args, *kwargs.values()))], current.state.level
    is_constant = name == "detach" or name.startswith("new_") or name.endswith("_like")
    if (level is not None and level is not MODES) or (is_tracked(tensors) and not is_constant):
        return NotImplemented
    packet, first = getattr(aten, name), int(bool(tensors))
    found = packet.match(args, kwargs, False) or packet.match((*args[:first], args[first:]), kwargs, False)
    if found is None or found[0]._is_composite:
        return NotImplemented
    result = found[0].handled(found[1])
    if len(found[0]._schema.returns) > 1:
        return getattr(load("rushlight.return_types"), name, tuple)(result)
    return tuple(result) if isinstance(result, list) else result


class _Modes(Level):
    """While a dispatch mode is on, this is the lowest level, and the outermost mode of `__torch_function__`."""

    is_transform = transforms = False
    below = None

    def process(self, primitive: Primitive, args: Sequence[Any]) -> Any:
        if not local.modes or local.dispatch_disabled:
            return primitive(*args)
        return below_the_tape(primitive, args, lambda: _dispatched(primitive, args))

    def __torch_function__(self, func: Any, types: Any, args: Sequence[Any], kwargs: dict[str, Any]) -> Any:
        form, result = getattr(func, "form", None), NotImplemented
        if isinstance(form, Form) and local.modes and not types and current.state.autocast is None:
            result = _as_operator(names_of(form), form.namespace, ordered_operands(form, args), kwargs)
        return func(*args, **kwargs) if result is NotImplemented else result


MODES = _Modes()


class WrapperLayout(Layout):
    is_wrapper, rank = True, 100

    def call_function(self, form: Form, names: Sequence[str], args: Sequence[Any], kwargs: dict[str, Any]) -> Any:
        if form.name in _NUMBER_TYPES and args[0]._numel == 1:
            number = _own_elements(args[0]).item() if local.dispatch_disabled else self._item(args[0])
            return _NUMBER_TYPES[form.name](number)
        if form.name in ("tolist", "numpy") and parts_of(args[0]).dense is not None:
            return getattr(parts_of(args[0]).dense, form.name)(*args[1:], **kwargs)
        # The handler may give the product another meaning, so it must come before our checks of shapes and dtypes.
        if "matmul" in names and all(isinstance(arg, Tensor) and arg._ndim == 2 for arg in args):
            names = ["mm"]
        return _as_operator(names, form.namespace, args, kwargs)

    def _item(self, tensor: Tensor) -> Any:
        return aten._local_scalar_dense.default.handled([tensor])

    def call_kernel(self, primitive: Primitive, args: Sequence[Any], in_place: bool = False) -> Any:
        return NotImplemented if in_place else _dispatched(primitive, args)

    def alias(self, tensor: Tensor) -> Tensor:
        revived(tensor)
        return revived(alias_of(tensor))

    def printed(self, tensor: Tensor, indent: int, notes: list[str]) -> tuple[str, list[str]]:
        dense = parts_of(tensor).dense
        return ("...", [f"size={tuple(tensor.shape)}", *notes]) if dense is None else (contents(dense, indent), notes)

    def reduced(self, tensor: Tensor) -> tuple[Any, ...]:
        tensor, dense = revived(tensor), parts_of(tensor).dense
        if dense is not None:
            rebuild, arguments = alias_of(dense).requires_grad_(tensor.requires_grad).__reduce_ex__(2)
        else:
            placement = tensor.stride(), tensor.storage_offset(), tensor.layout, tensor.device, tensor.requires_grad
            rebuild, arguments = (
                _rebuild_wrapper_subclass,
                (type(tensor), tensor.dtype, tuple(tensor.shape), *placement),
            )
        return _rebuild_from_type_v2, (rebuild, type(tensor), arguments, tensor.__getstate__())

    def deep_copied(self, tensor: Tensor, memo: dict[int, Any]) -> Tensor:
        twin = new_tensor(tensor._elements, tensor._kind, parts_of(tensor).cls)
        _give_husk(twin, copy.deepcopy(parts_of(tensor).dense, memo))
        return twin


@cache
def _layout(shown: formats.layout) -> WrapperLayout:
    return WrapperLayout("wrapper", shown, "Call it on the tensors that the subclass wraps.")


def new_wrapper(
    cls: type[Tensor], dtype: DType, device: Device, layout: formats.layout, place: Any, dense: Tensor | None = None
) -> Tensor:
    """`place` is the shape, the strides and the offset."""
    kind = _layout(layout).kind(dtype, device)
    parts = Wrapped(cls, {}, {}, dense)
    wrapper = new_tensor(new_husk(kind, parts, *place), kind, cls)
    wrapper.__dict__ = parts.attributes
    return wrapper


def wrapping(cls: type[Tensor], data: Tensor) -> Tensor:
    """An instance of `cls` that has the elements of `data` for its own."""
    dense = alias_of(_own_elements(data))
    wrapper = new_wrapper(cls, data.dtype, data.device, data.layout, (data._shape, data.stride()), dense)
    wrapper._counter = data._counter
    return wrapper


HANDLERS.append(handle)

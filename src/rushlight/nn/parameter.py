"""Tensors that a module registers when they are assigned to it: parameters, buffers and their lazy placeholders."""

from __future__ import annotations

from collections import OrderedDict
from collections.abc import Callable, Sequence
from typing import Any, NoReturn, Self, cast

import rushlight as rl
from rushlight import Tensor
from rushlight._base.lazy import known_as_in
from rushlight.nn.common_types import DeviceLike, DTypeLike


class _Markable(type):
    """Lets a tensor of another class count as a `Parameter` or `Buffer` by carrying a mark."""

    def __instancecheck__(cls, instance: object) -> bool:
        if type.__instancecheck__(cls, instance):
            return True
        mark = cls.__dict__.get("_mark")
        return mark is not None and isinstance(instance, Tensor) and getattr(instance, mark, False)


_ParameterMeta = _Markable  # Libraries derive their own metaclasses from it.


class Parameter(Tensor, metaclass=_Markable):
    """A tensor that a module trains. It shares memory with `data`, but none of its history.

    Given an instance of another Tensor subclass, the result keeps that class and still counts as a `Parameter`.
    """

    __module__ = f"{Tensor.__module__}.nn.parameter"
    _mark = "_is_param"
    __torch_function__ = rl._C._disabled_torch_function_impl

    def __new__(cls, data: Tensor | None = None, requires_grad: bool = True) -> Self:
        if data is None:
            data = rl.empty(0)
        if type(data) is Tensor or type(data) is Parameter:
            return Tensor._make_subclass(cls, data, requires_grad)
        if not isinstance(data, Tensor):
            raise TypeError(f"Parameter: data must be a Tensor, not {type(data).__name__}. Wrap it in tensor().")
        marked: Any = data.detach().requires_grad_(requires_grad)
        marked._is_param = True
        if not isinstance(marked, type(data)):
            raise RuntimeError(
                f"Parameter: {type(data).__name__}.detach() returned a {type(marked).__name__}. "
                "A Tensor subclass can be a parameter only if detach() keeps its class."
            )
        return cast(Self, marked)

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        pass

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        if id(self) not in memo:
            memo[id(self)] = type(self)(self.detach().clone(), self.requires_grad)
        return memo[id(self)]

    def __reduce_ex__(self, protocol: Any) -> tuple[Any, ...]:
        arguments: tuple[Any, ...] = (self.data, self.requires_grad, OrderedDict())
        if (state := self.__getstate__()) is not None:
            return _rebuild_parameter_with_state, (*arguments, state)
        return _rebuild_parameter, arguments

    def __repr__(self) -> str:  # type: ignore[override]
        plain = self.detach().requires_grad_(self.requires_grad) if type(self) is Parameter else None
        return f"Parameter containing:\n{Tensor.__repr__(self if plain is None else plain)}"


@known_as_in("_utils")
def _rebuild_parameter(data: Tensor, requires_grad: bool, backward_hooks: Any) -> Tensor:
    return Parameter(data, requires_grad)


@known_as_in("_utils")
def _rebuild_parameter_with_state(data: Tensor, requires_grad: bool, backward_hooks: Any, state: Any) -> Tensor:
    parameter = _rebuild_parameter(data, requires_grad, backward_hooks)
    parameter.__setstate__(state)
    return parameter


class Buffer(Tensor, metaclass=_Markable):
    """A tensor that a module keeps and moves but does not train. Only a `persistent` one enters `state_dict`."""

    _mark = "_is_buffer"
    __torch_function__ = rl._C._disabled_torch_function_impl
    persistent: bool

    def __new__(cls, data: Tensor | None = None, *, persistent: bool = True) -> Self:
        marked: Any = rl.empty(0) if data is None else data.detach().requires_grad_(data.requires_grad)
        marked.persistent, marked._is_buffer = persistent, True
        return marked


class UninitializedTensorMixin:
    """A tensor whose shape a lazy module learns from its first input. Until then it can only be moved or cast."""

    cls_to_become: type
    _HARMLESS = frozenset({
        "size", "copy_", "is_complex", "is_floating_point", "half", "float", "double", "bfloat16", "char", "short",
        "int", "long", "cuda", "cpu", "to", "type", "get_device", "detach", "requires_grad_",
        "__get__", "__set__", "__hash__",
    })  # fmt: skip

    def materialize(self: Any, shape: Sequence[int], device: DeviceLike = None, dtype: DTypeLike = None) -> None:
        """Become, in place, an ordinary tensor of this shape with unset values."""
        device = self.data.device if device is None else device
        self.data = rl.empty(shape, device=device, dtype=dtype or self.data.dtype)
        self.__class__ = self.cls_to_become

    @property
    def shape(self) -> rl.Size:
        """Raises `RuntimeError` until the module has seen an input or loaded a state dict."""
        raise RuntimeError(f"{self!r} has no shape yet. Call the module on an input, or load a state dict, first.")

    def _refuse(self, *args: Any) -> NoReturn:
        """Raise `ValueError`, as there is no size yet."""
        raise ValueError(f"{self!r} has no size yet. Call the module on an input, or load a state dict, first.")

    # These do not go through `__torch_function__`, and would describe the empty placeholder.
    numel = nelement = dim = ndimension = stride = __len__ = _refuse

    def share_memory_(self) -> Self:
        """Raise `RuntimeError`, as there is no memory yet."""
        raise RuntimeError(f"{self!r} has no memory to share yet. Call the module on an input first.")

    def __repr__(self) -> str:
        return f"<{type(self).__name__}>"

    def __reduce_ex__(self: Any, protocol: Any) -> tuple[Any, ...]:
        return type(self), (self.requires_grad, self.data.device, self.data.dtype)

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        make, arguments = self.__reduce_ex__(2)
        return memo.setdefault(id(self), make(*arguments))

    @classmethod
    def __torch_function__(
        cls, func: Callable[..., Any], types: Any, args: Sequence[Any] = (), kwargs: dict[str, Any] | None = None
    ) -> Any:
        if func.__name__ not in cls._HARMLESS:
            raise ValueError(
                f"{func.__name__}: got an uninitialized tensor ({cls.__name__}). "
                "Call the lazy module on an input, or load a state dict, before using its tensors."
            )
        with rl._C.DisableTorchFunctionSubclass():
            return func(*args, **(kwargs or {}))


def is_lazy(param: object) -> bool:
    """Return whether `param` still waits for its shape."""
    return isinstance(param, UninitializedTensorMixin)


class UninitializedParameter(UninitializedTensorMixin, Parameter):  # type: ignore[misc]
    """The placeholder for a lazy module's parameter."""

    cls_to_become = Parameter

    def __new__(cls, requires_grad: bool = True, device: DeviceLike = None, dtype: DTypeLike = None) -> Self:
        return Tensor._make_subclass(cls, rl.empty(0, device=device, dtype=dtype), requires_grad)


class UninitializedBuffer(UninitializedTensorMixin, Tensor):  # type: ignore[misc]
    """The placeholder for a lazy module's buffer."""

    cls_to_become = Tensor

    def __new__(
        cls, requires_grad: bool = False, device: DeviceLike = None, dtype: DTypeLike = None, persistent: bool = True
    ) -> Self:
        buffer = Tensor._make_subclass(cls, rl.empty(0, device=device, dtype=dtype), requires_grad)
        buffer.persistent, buffer._is_buffer = persistent, True
        return buffer

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        pass

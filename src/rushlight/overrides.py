"""Taking part in `__torch_function__`: from functions of your own, and with modes that see every call."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import Any, Self

from rushlight._base.state import current
from rushlight._core.tensor import Tensor
from rushlight._dispatch.overrides import hand_over, overriding

__all__ = [
    "TorchFunctionMode",
    "handle_torch_function",
    "has_torch_function",
    "has_torch_function_unary",
    "has_torch_function_variadic",
    "is_tensor_like",
]


def has_torch_function(relevant_args: Iterable[Any]) -> bool:
    """Return whether a mode, or one of the arguments, wants to take a call over."""
    state = current.state
    return bool(state.function_modes or (state.subclasses_enabled and overriding(relevant_args)))


def has_torch_function_variadic(*relevant_args: Any) -> bool:
    """Like `has_torch_function`, with the arguments spread out."""
    return has_torch_function(relevant_args)


has_torch_function_unary = has_torch_function_variadic


def handle_torch_function(
    public_api: Callable[..., Any], relevant_args: Iterable[Any], *args: Any, **kwargs: Any
) -> Any:
    """Hand the call `public_api(*args, **kwargs)` to the modes, and to those of `relevant_args` that override."""
    return hand_over(public_api, overriding(relevant_args) if current.state.subclasses_enabled else [], args, kwargs)


def is_tensor_like(inp: Any) -> bool:
    """Return whether `inp` is a tensor or has a `__torch_function__`."""
    return isinstance(inp, Tensor) or hasattr(type(inp), "__torch_function__")


class TorchFunctionMode:
    """Inside a `with` block of a subclass, its `__torch_function__` gets every call of a public function."""

    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        raise NotImplementedError(f"{type(self).__name__} must implement `__torch_function__`.")

    def __enter__(self) -> Self:
        current.state.function_modes += (self,)
        return self

    def __exit__(self, *exception: object) -> None:
        current.state.function_modes = current.state.function_modes[:-1]

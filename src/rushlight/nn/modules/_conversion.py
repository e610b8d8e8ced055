"""The part of `Module` that moves and casts its tensors."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, Self

import rushlight as rl
from rushlight import Tensor
from rushlight._base.settings import settings
from rushlight._tape.swapping import swap_tensors
from rushlight.nn.common_types import DeviceLike, DTypeLike
from rushlight.nn.modules._tree import ModuleTree
from rushlight.nn.parameter import Parameter, is_lazy


def _placeholder_like(old: Any, converted: Tensor) -> Any:
    """Converting a lazy module's placeholder gives an ordinary empty tensor, which could never take a shape."""
    return type(old)(old.requires_grad, converted.device, converted.dtype)


def _convert_parameter(parameter: Parameter, convert: Callable[[Tensor], Tensor]) -> Parameter:
    """Convert a parameter and its gradient, keeping the objects where possible: optimizers refer to them."""
    grad = parameter.grad
    with rl.no_grad():
        values, new_grad = convert(parameter), None if grad is None else convert(grad)
    if values is parameter and new_grad is grad and not settings.overwrites_parameters:
        return parameter
    # A wrapper's attributes must change with its elements.
    is_wrapper = parameter._kind.layout is not None and parameter._kind.layout.is_wrapper
    if (settings.swaps_parameters or is_wrapper) and not is_lazy(parameter):
        swap_tensors(parameter, Parameter(values, parameter.requires_grad))
        if grad is not None and new_grad is not None:
            swap_tensors(grad, new_grad.detach())
        parameter.grad = grad
        return parameter
    if values.is_meta == parameter.is_meta and not settings.overwrites_parameters:
        parameter.data = values
        if grad is not None and new_grad is not None:
            grad.data = new_grad
        return parameter
    if is_lazy(parameter):
        return _placeholder_like(parameter, values)
    replacement = Parameter(values, parameter.requires_grad)
    replacement.grad = new_grad
    return replacement


def _parse_destination(
    device: Any = None, dtype: Any = None, non_blocking: bool = False, *, memory_format: Any = None, tensor: Any = None
) -> tuple[DeviceLike, DTypeLike, Any]:
    """Return the device, dtype and memory format that the arguments of `to` ask for."""
    if isinstance(like := device if tensor is None else tensor, Tensor):
        return like.device, like.dtype, memory_format
    if isinstance(device, rl.dtype):
        return None, device, memory_format
    return None if device is None else rl.device(device), dtype, memory_format


class ConvertibleModule(ModuleTree):
    """Casts and moves. Each changes the module in place and returns it."""

    def _apply(self, fn: Callable[[Tensor], Tensor], recurse: bool = True) -> Self:
        for child in self.children() if recurse else ():
            child._apply(fn)
        for name, parameter in self._parameters.items():
            if parameter is not None:
                self._parameters[name] = _convert_parameter(parameter, fn)
        for name, buffer in self._buffers.items():
            if buffer is not None:
                converted = fn(buffer)
                self._buffers[name] = _placeholder_like(buffer, converted) if is_lazy(buffer) else converted
        return self

    def to(self, *args: Any, **kwargs: Any) -> Self:
        """Move every tensor to a device, cast the non-integer ones to a dtype, or both; as `Tensor.to` takes them."""
        device, dtype, memory_format = _parse_destination(*args, **kwargs)
        if dtype is not None and not (dtype.is_floating_point or dtype.is_complex):
            raise TypeError(f"nn.Module.to only accepts floating point or complex dtypes, not {dtype}.")

        def convert(tensor: Tensor) -> Tensor:
            if tensor.is_meta and device is not None and rl.device(device).type != "meta":
                raise NotImplementedError(
                    f"Cannot copy out of meta tensor: it has no values to move to {device}. "
                    "Call to_empty(device=...) and then load or initialize the weights."
                )
            moved = tensor.to(device, dtype if tensor.is_floating_point() or tensor.is_complex() else None)
            if memory_format is not None and moved.ndim in (4, 5):
                return moved.to(memory_format=memory_format)
            return moved

        return self._apply(convert)

    def to_empty(self, *, device: DeviceLike, recurse: bool = True) -> Self:
        """Give every tensor fresh memory on `device`, with unset values."""
        return self._apply(lambda tensor: rl.empty_like(tensor, device=device), recurse=recurse)

    def cpu(self) -> Self:
        """Move every tensor to the CPU."""
        return self._apply(lambda tensor: tensor.cpu())

    def cuda(self, device: DeviceLike = None) -> Self:
        """Move every tensor to a GPU."""
        return self._apply(lambda tensor: tensor.cuda(device))

    def share_memory(self) -> Self:
        """Move every tensor to memory that child processes share."""
        return self._apply(lambda tensor: tensor.share_memory_())

    def type(self, dst_type: Any) -> Self:
        """Cast every tensor, the integer ones too."""
        return self._apply(lambda tensor: tensor.type(dst_type))

    def _cast_floats(self, dtype: rl.dtype) -> Self:
        return self._apply(lambda tensor: tensor.to(dtype) if tensor.is_floating_point() else tensor)

    def float(self) -> Self:
        """Cast the floating-point tensors to float32."""
        return self._cast_floats(rl.float32)

    def double(self) -> Self:
        """Cast the floating-point tensors to float64."""
        return self._cast_floats(rl.float64)

    def half(self) -> Self:
        """Cast the floating-point tensors to float16."""
        return self._cast_floats(rl.float16)

    def bfloat16(self) -> Self:
        """Cast the floating-point tensors to bfloat16."""
        return self._cast_floats(rl.bfloat16)

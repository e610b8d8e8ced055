"""`DataParallel`, on one device."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import rushlight as rl
from rushlight import Tensor
from rushlight.nn.common_types import DeviceLike
from rushlight.nn.modules.module import Module


class DataParallel(Module):
    """Runs `module` on the device that holds it, under the name `module`, which state dict keys then start with.

    The batch is never split, so `dim` has no effect, and asking for several GPUs is an error.
    """

    def __init__(
        self,
        module: Module,
        device_ids: Sequence[DeviceLike] | None = None,
        output_device: DeviceLike = None,
        dim: int = 0,
    ) -> None:
        super().__init__()
        self.module, self.dim, self.output_device = module, dim, output_device
        self.device_ids = list(device_ids or [0]) if rl.cuda.is_available() else []
        if len(self.device_ids) > 1 or (self.device_ids and output_device not in (None, self.device_ids[0])):
            raise NotImplementedError(f"DataParallel runs on one device, but got {device_ids=} and {output_device=}.")

    def forward(self, *inputs: Any, **kwargs: Any) -> Any:
        if self.device_ids and (weight := next(self.module.parameters(), None)) is not None:
            inputs = tuple(_moved(value, weight.device) for value in inputs)
            kwargs = {name: _moved(value, weight.device) for name, value in kwargs.items()}
        return self.module(*inputs, **kwargs)


def _moved(value: Any, device: rl.device) -> Any:
    return value.to(device) if isinstance(value, Tensor) else value


def data_parallel(
    module: Module,
    inputs: Any,
    device_ids: Sequence[DeviceLike] | None = None,
    output_device: DeviceLike = None,
    dim: int = 0,
    module_kwargs: dict[str, Any] | None = None,
) -> Any:
    """Call `module` once through a `DataParallel`."""
    positional = inputs if isinstance(inputs, tuple) else () if inputs is None else (inputs,)
    return DataParallel(module, device_ids, output_device, dim)(*positional, **(module_kwargs or {}))

"""The methods that mean CUDA: moving to a GPU, sharing its memory, page-locked memory, and streams."""

from __future__ import annotations

from typing import Any

from rushlight._base import dtypes, formats
from rushlight._base.devices import Device
from rushlight._core.backends import is_usable
from rushlight._core.kinds import kind_of
from rushlight._core.tensor import Tensor, new_tensor
from rushlight._core.types import DeviceLike
from rushlight._dispatch.public import attach, method
from rushlight._memory.layout import (
    dense_strides_like,
    root_of,
    strided_view,
)
from rushlight._memory.mapping import PinnedBlock
from rushlight._ops.base.conversion import to
from rushlight._ops.base.lazy_flags import check_resolved
from rushlight._ops.base.values import exposed


@method
def cuda(
    self: Tensor,
    device: DeviceLike = None,
    non_blocking: bool = False,
    memory_format: formats.memory_format | None = None,
) -> Tensor:
    """Return this tensor on an NVIDIA GPU."""
    if device is not None and Device(device).type != "cuda":
        raise RuntimeError(f"cuda: Invalid device '{device}', which must be a CUDA device. Use `.to` for others.")
    return to(self, "cuda" if device is None else device, non_blocking=non_blocking, memory_format=memory_format)


def _cuda_array_interface(self: Tensor) -> dict[str, Any]:
    """What lets CuPy and Numba share a GPU tensor's memory."""
    if not self._kind.is_cuda:
        raise AttributeError(f"A tensor on {self.device} has no __cuda_array_interface__. Move it with `.cuda()`.")
    if self.requires_grad:
        raise RuntimeError("__cuda_array_interface__: a tensor that requires grad cannot be exported. Use `.detach()`.")
    check_resolved("__cuda_array_interface__", self)
    backend, array = self._kind.backend, exposed("__cuda_array_interface__", self)
    return backend.within(lambda: backend.export(array).__cuda_array_interface__)


attach("__cuda_array_interface__", property(_cuda_array_interface))


@method
def record_stream(self: Tensor, stream: Any) -> None:
    """Keep the memory from being reused, once it is freed, until `stream` has done the work that it has then."""
    if not self._kind.is_cuda:
        raise NotImplementedError(f"record_stream: only CUDA tensors have streams, but this is on {self.device}.")
    array: Any = self._elements.mirror
    array.memory.streams |= {(stream.device_index, stream._cupy)}


@method
def is_pinned(self: Tensor, device: DeviceLike = None) -> bool:
    """Return whether the memory is page-locked for quick copies to a GPU."""
    return isinstance(root_of(self._elements.mirror).base, PinnedBlock)


@method
def pin_memory(self: Tensor, device: DeviceLike = None) -> Tensor:
    """Return this tensor in page-locked memory, from which a copy to a GPU can run while Python goes on."""
    if is_pinned(self):
        return self
    if not self._kind.is_cpu:
        raise RuntimeError(f"pin_memory: cannot pin a tensor on {self.device}; only dense CPU tensors can be pinned.")
    if not is_usable("cuda"):
        raise RuntimeError("pin_memory: there is no accelerator to pin memory for. Leave the call out.")
    array = self._elements.mirror
    memory = kind_of(dtypes.uint8, Device("cuda")).backend.pinned_bytes(array.nbytes)
    pinned = strided_view(memory, array.dtype, array.shape, dense_strides_like(array), 0)
    result = new_tensor(pinned, self._kind).copy_(self)
    result._counter.count = 0
    return result

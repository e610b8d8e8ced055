"""Which GPUs there are, and which is current."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from rushlight._backends.cuda import driver
from rushlight._backends.cuda.driver import started_cupy
from rushlight._base.devices import Device
from rushlight._core.tensor import Tensor
from rushlight._core.types import DeviceLike


def index_of(op: str, device: DeviceLike) -> int:
    """The number of the GPU that an argument names. None, or "cuda" alone, names the current one."""
    named = Device("cuda" if device is None else device)
    if named.type != "cuda":
        raise ValueError(f"{op}: Expected a cuda device, but got: {named}.")
    return driver.checked_index(op, named.index)


def is_available() -> bool:
    """Return whether a GPU can be used."""
    return driver.device_count() > 0


def device_count() -> int:
    """Return how many GPUs can be used."""
    return driver.device_count()


def init() -> None:
    """Start CUDA now, or raise an error that says why it cannot start."""
    started_cupy("init")


def is_initialized() -> bool:
    """Return whether this process has used a GPU."""
    return driver.status.started and not driver.status.forked


def current_device() -> int:
    """Return the number of the GPU that "cuda" means in this thread."""
    return index_of("current_device", None)


def _is_negative(device: DeviceLike) -> bool:
    return isinstance(device, int) and device < 0


def set_device(device: DeviceLike) -> None:
    """Choose the GPU that "cuda" means in this thread. A negative number changes nothing."""
    if not _is_negative(device):
        driver.choose(index_of("set_device", device))


class device:
    """Inside this block, `device` is the current GPU. A negative number or None changes nothing."""

    def __init__(self, device: DeviceLike) -> None:
        self.idx = -1 if device is None or _is_negative(device) else index_of("device", device)
        self.prev_idx = -1

    def __enter__(self) -> None:
        self.prev_idx = current_device() if self.idx >= 0 else -1
        if self.idx >= 0:
            self._block = driver.Using(self.idx)
            self._block.__enter__()

    def __exit__(self, *exception: object) -> None:
        if self.idx >= 0:
            self._block.__exit__()


class device_of(device):
    """Inside this block, the GPU of a tensor or storage is the current one, if it is on one."""

    def __init__(self, obj: Tensor) -> None:
        super().__init__(obj.get_device() if obj.is_cuda else -1)


def on_device(op: str, which: DeviceLike) -> Any:
    """A block in which the GPU that an argument names is current."""
    return driver.Using(index_of(op, which))


def synchronize(device: DeviceLike = None) -> None:
    """Wait until a GPU has finished the work on all its streams."""
    with on_device("synchronize", device) as gpu:
        gpu.synchronize()
        after_waiting()


def after_waiting() -> None:
    """Free what finished work was using, and raise any error that it found."""
    from rushlight._backends.cuda import faults, memory

    memory.release_finished()
    faults.raise_any()


@dataclass(frozen=True)
class DeviceProperties:
    name: str
    major: int
    minor: int
    total_memory: int
    multi_processor_count: int


def get_device_properties(device: DeviceLike = None) -> DeviceProperties:
    """Return a GPU's name, compute capability, bytes of memory and number of multiprocessors."""
    op = "get_device_properties"
    found = started_cupy(op).cuda.runtime.getDeviceProperties(index_of(op, device))
    numbers = [found[key] for key in ("major", "minor", "totalGlobalMem", "multiProcessorCount")]
    return DeviceProperties(found["name"].decode(), *numbers)


def get_device_name(device: DeviceLike = None) -> str:
    """Return a GPU's name."""
    return get_device_properties(device).name


def get_device_capability(device: DeviceLike = None) -> tuple[int, int]:
    """Return a GPU's compute capability, such as `(9, 0)`."""
    found = get_device_properties(device)
    return found.major, found.minor


def is_tf32_supported() -> bool:
    """Return whether there is a GPU that multiplies matrices in TF32."""
    return is_available() and get_device_capability() >= (8, 0)


def is_bf16_supported(including_emulation: bool = True) -> bool:
    """Return whether there is a GPU that multiplies matrices in bfloat16. Nothing is emulated on older ones."""
    return is_tf32_supported()

"""Finding CuPy and the GPUs. Nothing happens until a program asks."""

from __future__ import annotations

import threading
import warnings
from functools import cache
from typing import Any

from rushlight._base import system


class _Status:
    # Whether this process has used a GPU, and whether it is the fork of one that had.
    started = forked = False


class _Thread(threading.local):
    # Whether CUDA's current GPU is this thread's too, and is known to have a context.
    bound = False
    # The thread's current GPU, while CUDA's is another: see `Using`.
    owed: int | None = None


status, thread = _Status(), _Thread()
system.register_at_fork(after_in_child=lambda: setattr(status, "forked", status.started))


@cache
def _survey() -> tuple[int, type[Exception], str]:
    """How many GPUs there are and, for when there is none, what to raise."""
    try:
        import cupy
    except ImportError as error:
        return 0, AssertionError, f"CUDA needs CuPy, which did not load ({error}). Run `pip install 'rushlight[cuda]'`"
    if int(cupy.__version__.partition(".")[0]) < 14:
        return 0, AssertionError, f"CUDA needs CuPy 14 or later, not {cupy.__version__}. Upgrade it"
    try:
        count, cause = cupy.cuda.runtime.getDeviceCount(), "the driver reports none"
    except RuntimeError as error:
        count, cause = 0, str(error)
        # With no driver at all the error is the same, and the version is 0.
        if "InsufficientDriver" in cause and (version := cupy.cuda.runtime.driverGetVersion()):
            problem = (
                f"the NVIDIA driver is too old for this CuPy: it supports CUDA {version // 1000}."
                f"{version % 1000 // 10}. Update the driver, install the CuPy for that CUDA"
            )
            warnings.warn(f"CUDA initialization: {problem}, or use the CPU.", stacklevel=4)
            return 0, RuntimeError, problem
    return count, RuntimeError, f"found no NVIDIA GPU ({cause}). Check `nvidia-smi` and CUDA_VISIBLE_DEVICES"


def device_count() -> int:
    return _survey()[0]


def started_cupy(op: str) -> Any:
    """CuPy, if it has a GPU to run on."""
    count, error, problem = _survey()
    if not count:
        raise error(f"{op}: {problem}, or use the CPU.")
    if status.forked:
        raise RuntimeError(
            f"{op}: Cannot re-initialize CUDA in forked subprocess. Start the process with the 'spawn' method, or keep "
            "its tensors on the CPU."
        )
    status.started = True
    import cupy

    return cupy


def checked_index(op: str, index: int | None) -> int:
    """The number of a GPU that exists. None stands for this thread's current one."""
    cupy = started_cupy(op)
    if index is None:
        return cupy.cuda.runtime.getDevice() if thread.owed is None else thread.owed
    if not 0 <= index < device_count():
        raise RuntimeError(f"{op}: invalid device ordinal {index}. The GPUs are numbered 0 to {device_count() - 1}.")
    return index


def choose(index: int) -> None:
    """Make a GPU this thread's current one, and CUDA's."""
    started_cupy("set_device").cuda.runtime.setDevice(index)
    thread.bound, thread.owed = True, None


class Using:
    """A block in which a GPU is the current one. It gives CuPy's `Device`.

    Choosing a GPU makes a context on it, which takes hundreds of megabytes. So the way back to one that this thread has
    not used is only noted, and a program that works on `cuda:1` leaves GPU 0 alone.
    """

    def __init__(self, index: int) -> None:
        self.index = index

    def __enter__(self) -> Any:
        cuda, self.outer = started_cupy("cuda").cuda, checked_index("cuda", None)
        self.returns = thread.bound or self.outer == self.index or (thread.owed is None and cuda.driver.ctxGetCurrent())
        choose(self.index)
        return cuda.Device(self.index)

    def __exit__(self, *exception: object) -> None:
        if self.returns:
            choose(self.outer)
        else:
            thread.bound, thread.owed = False, self.outer

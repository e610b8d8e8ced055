"""Finding CuPy and the GPUs. Nothing happens until a program asks."""

from __future__ import annotations

import os
from functools import cache
from typing import Any


class _Status:
    # Whether this process has used a GPU, and whether it is the fork of one that had.
    started = forked = False


status = _Status()
os.register_at_fork(after_in_child=lambda: setattr(status, "forked", status.started))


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
        return cupy.cuda.runtime.getDevice()
    if not 0 <= index < device_count():
        raise RuntimeError(f"{op}: invalid device ordinal {index}. The GPUs are numbered 0 to {device_count() - 1}.")
    return index

"""`autocast`, and its effect on custom Functions."""

from __future__ import annotations

import functools
import threading
import warnings
from collections.abc import Callable
from typing import Any

from rushlight._base import dtypes
from rushlight._base.devices import Device
from rushlight._base.dtypes import DType
from rushlight._base.state import current, switched
from rushlight._core.backends import is_usable
from rushlight._tape.modes import Mode
from rushlight.amp._policy import Autocast, cast_eligible
from rushlight.amp._weight_cache import weights


class _Preferred(threading.local):
    def __init__(self) -> None:
        self.dtypes = {"cpu": dtypes.bfloat16}


_preferred = _Preferred()


def is_autocast_available(device_type: str) -> bool:
    """Return whether `autocast` accepts this device type."""
    return Device(device_type).type in ("cpu", "cuda", "mps", "xpu", "xla", "hpu", "mtia", "ipu")


def is_autocast_enabled(device_type: str = "cuda") -> bool:
    """Return whether this thread is inside an enabled `autocast` for the device type."""
    state = current.state.autocast
    return state is not None and device_type in state.low


def set_autocast_enabled(device_type: str, enabled: bool) -> None:
    """Switch autocast on or off for a device type, in this thread."""
    state = current.state
    low = {name: dtype for name, dtype in (state.autocast.low if state.autocast else {}).items() if name != device_type}
    if enabled:
        low[device_type] = get_autocast_dtype(device_type)
    state.autocast = Autocast(low) if low else None


def get_autocast_dtype(device_type: str) -> DType:
    """Return the low-precision dtype that autocast uses for the device type."""
    return _preferred.dtypes.get(device_type, dtypes.float16)


def set_autocast_dtype(device_type: str, dtype: DType) -> None:
    """Set the low-precision dtype that autocast uses for the device type, in this thread."""
    enabled, _preferred.dtypes[device_type] = is_autocast_enabled(device_type), dtype
    set_autocast_enabled(device_type, enabled)


def is_autocast_cache_enabled() -> bool:
    """Return whether autocast keeps its copies of weights, in this thread."""
    return weights.enabled


def set_autocast_cache_enabled(enabled: bool) -> None:
    """Choose whether autocast keeps its copies of weights, in this thread."""
    weights.enabled = bool(enabled)


def clear_autocast_cache() -> None:
    """Drop this thread's copies of weights. Call it after a write that rushlight cannot see, such as NumPy's."""
    weights.entries.clear()


class autocast(Mode):
    """Inside this block, products and convolutions run in `dtype`, and ops that need the precision in float32.

    `dtype` defaults to bfloat16 on the CPU and float16 on a GPU. Unless `cache_enabled` is False, a float32 leaf that
    requires grad is cast once for the outermost block, and again only after it has changed.
    """

    def __init__(
        self, device_type: str, dtype: DType | None = None, enabled: bool = True, cache_enabled: bool | None = None
    ) -> None:
        if not isinstance(device_type, str):
            raise ValueError(f"autocast: device_type must be a string such as 'cpu', not {device_type!r}. Use `.type`.")
        if not is_autocast_available(device_type):
            raise RuntimeError(f"autocast: the device_type '{device_type}' is not supported.")
        self.device = Device(device_type).type
        self.fast_dtype = dtype or get_autocast_dtype(self.device)
        if enabled and not is_usable(self.device):
            warnings.warn(f"autocast: there is no {self.device} device, so autocast is disabled.", stacklevel=2)
            enabled = False
        if enabled and self.device == "cpu" and self.fast_dtype not in (dtypes.bfloat16, dtypes.float16):
            warnings.warn(f"autocast: the CPU takes bfloat16 or float16, not {dtype}, so it is disabled.", stacklevel=2)
            enabled = False
        self._enabled = enabled
        self._cache_enabled = cache_enabled
        self._outer: list[Any] = []

    def __enter__(self) -> autocast:
        self._outer.append((current.state.autocast, get_autocast_dtype(self.device), weights.enabled))
        weights.open_blocks += 1
        if self._cache_enabled is not None:
            set_autocast_cache_enabled(self._cache_enabled)
        _preferred.dtypes[self.device] = self.fast_dtype
        set_autocast_enabled(self.device, self._enabled)
        return self

    def __exit__(self, *exception: Any) -> None:
        current.state.autocast, _preferred.dtypes[self.device], weights.enabled = self._outer.pop()
        weights.open_blocks -= 1
        if not weights.open_blocks:
            clear_autocast_cache()

    def clone(self) -> Mode:
        """Return a new mode with the same device and options."""
        return autocast(self.device, self.fast_dtype, self._enabled, self._cache_enabled)


def custom_fwd(fwd: Any = None, *, device_type: str, cast_inputs: DType | None = None) -> Any:
    """Decorate a Function's `forward`. With `cast_inputs`, autocast gives it that dtype and is off inside it."""
    if fwd is None:
        return functools.partial(custom_fwd, device_type=device_type, cast_inputs=cast_inputs)

    @functools.wraps(fwd)
    def forward(ctx: Any, *args: Any, **kwargs: Any) -> Any:
        enabled = is_autocast_enabled(device_type)
        if enabled and cast_inputs is not None:
            args, kwargs = cast_eligible((args, kwargs), device_type, cast_inputs)
        with autocast(device_type, enabled=enabled and cast_inputs is None):
            ctx._autocast = current.state.autocast
            return fwd(ctx, *args, **kwargs)

    return forward


def custom_bwd(bwd: Callable[..., Any] | None = None, *, device_type: str) -> Any:
    """Decorate a Function's `backward`, so that it runs with autocast as its `forward` did."""
    if bwd is None:
        return functools.partial(custom_bwd, device_type=device_type)

    @functools.wraps(bwd)
    def backward(ctx: Any, *grads: Any) -> Any:
        with switched(autocast=ctx._autocast):
            return bwd(ctx, *grads)

    return backward


# The spellings from before a device could be named.
is_autocast_cpu_enabled = functools.partial(is_autocast_enabled, "cpu")
set_autocast_cpu_enabled = functools.partial(set_autocast_enabled, "cpu")
get_autocast_cpu_dtype, get_autocast_gpu_dtype = (functools.partial(get_autocast_dtype, on) for on in ("cpu", "cuda"))
set_autocast_cpu_dtype, set_autocast_gpu_dtype = (functools.partial(set_autocast_dtype, on) for on in ("cpu", "cuda"))

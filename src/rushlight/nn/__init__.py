"""Neural networks: `Module`, the layers, and their initialization and tools. Most of it loads on first use."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from rushlight._base.lazy import load
from rushlight.nn import modules
from rushlight.nn.modules.module import Module as Module
from rushlight.nn.parameter import Buffer as Buffer
from rushlight.nn.parameter import Parameter as Parameter
from rushlight.nn.parameter import UninitializedBuffer as UninitializedBuffer
from rushlight.nn.parameter import UninitializedParameter as UninitializedParameter


def factory_kwargs(kwargs: dict[str, Any] | None) -> dict[str, Any]:
    """Merge a layer's `device`, `dtype` and `memory_format` keywords with those nested under `factory_kwargs`."""
    direct = dict(kwargs or {})
    nested = direct.pop("factory_kwargs", {})
    if wrong := [name for name in direct if name in nested or name not in ("device", "dtype", "memory_format")]:
        raise TypeError(
            f"factory_kwargs: {wrong} are unknown or given twice. Pass device, dtype or memory_format once."
        )
    return {**nested, **direct}


if TYPE_CHECKING:
    from rushlight.nn import attention, functional, grad, init, parallel, utils  # noqa: F401
    from rushlight.nn.modules import *  # noqa: F403
    from rushlight.nn.parallel import DataParallel as DataParallel
else:
    _SUBMODULES = ("attention", "common_types", "functional", "grad", "init", "parallel", "utils")
    _SUBMODULES += ("intrinsic", "qat", "quantized")  # The earlier names of those in `ao.nn`.
    __all__ = ["Buffer", "DataParallel", "Parameter", "UninitializedBuffer", "UninitializedParameter"]
    __all__ += [*modules.__all__, "factory_kwargs", "functional", "init", "utils"]

    def __getattr__(name: str) -> object:
        if name in _SUBMODULES:
            return load(f"{__name__}.{name}")
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        home = load(f"{__name__}.parallel") if name == "DataParallel" else modules
        return globals().setdefault(name, getattr(home, name))

    def __dir__() -> list[str]:
        return sorted({*globals(), *_SUBMODULES, *__all__})

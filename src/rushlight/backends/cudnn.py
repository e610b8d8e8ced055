"""A library that rushlight does not use. Of its switches, only `allow_tf32` acts: on a GPU's convolutions."""

import contextlib
import sys
from collections.abc import Iterator
from types import ModuleType
from typing import Any

from rushlight._base.settings import settings

__all__ = ["allow_tf32", "benchmark", "deterministic", "enabled", "flags", "is_available", "version"]

enabled, benchmark, deterministic, allow_tf32 = True, False, False, settings.tf32_convolutions


class _Switches(ModuleType):
    def __setattr__(self, name: str, value: Any) -> None:
        if name == "allow_tf32":
            settings.tf32_convolutions = bool(value)
        super().__setattr__(name, value)


_this: Any = sys.modules[__name__]
_this.__class__ = _Switches


def is_available() -> bool:
    """Return False: cuDNN is not used."""
    return False


def version() -> None:
    """There is none."""


@contextlib.contextmanager
def flags(
    enabled: bool = False,
    benchmark: bool = False,
    benchmark_limit: int = 10,
    deterministic: bool = False,
    allow_tf32: bool = True,
    fp32_precision: str = "none",
    depthwise_kernel: str = "auto",
) -> Iterator[None]:
    """Set the switches for the length of a `with` block.

    `fp32_precision="tf32"` is another way to allow TF32 in convolutions. Products keep their own switch.
    """
    if fp32_precision not in ("none", "ieee", "tf32"):
        raise RuntimeError(f"cudnn.flags: fp32_precision must be 'none', 'ieee' or 'tf32', not {fp32_precision!r}.")
    if depthwise_kernel not in ("auto", "cudnn", "native"):
        raise RuntimeError(f"cudnn.flags: depthwise_kernel is 'auto', 'cudnn' or 'native', not {depthwise_kernel!r}.")
    allow_tf32 = allow_tf32 or fp32_precision == "tf32"
    chosen = {"enabled": enabled, "benchmark": benchmark, "deterministic": deterministic, "allow_tf32": allow_tf32}
    with contextlib.ExitStack() as undo:
        for name, value in chosen.items():
            undo.callback(setattr, _this, name, getattr(_this, name))
            setattr(_this, name, value)
        yield

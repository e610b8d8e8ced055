"""The choice of an implementation for `scaled_dot_product_attention`."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from enum import Enum

from rushlight._base.lazy import lazy_attributes

__all__ = ["SDPBackend", "sdpa_kernel"]
__getattr__ = lazy_attributes(__name__, {})


class SDPBackend(Enum):
    """PyTorch's implementations of attention."""

    ERROR = -1
    MATH = 0
    FLASH_ATTENTION = 1
    EFFICIENT_ATTENTION = 2
    CUDNN_ATTENTION = 3
    OVERRIDEABLE = 4


@contextmanager
def sdpa_kernel(backends: SDPBackend | list[SDPBackend], set_priority: bool = False) -> Iterator[None]:
    """Accept a choice among implementations that all compute the same thing. Ours is chosen by the inputs alone."""
    if not all(isinstance(one, SDPBackend) for one in (backends if isinstance(backends, list) else [backends])):
        raise AssertionError(f"sdpa_kernel: needs an SDPBackend or a list of them, not {backends!r}.")
    yield

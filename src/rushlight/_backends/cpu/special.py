"""Special functions of float32 and float64 arrays. Only the Bessel functions J, Y and K, and Airy's, need SciPy."""

from __future__ import annotations

from typing import Any

import numpy as np

from rushlight import _native
from rushlight._base.lazy import load
from rushlight._memory.layout import Array


def native(name: str, *operands: Array) -> Array:
    """Run a native pointwise kernel on operands of one dtype."""
    kernel: Any = _native.pointwise_kernel(name, operands[0].dtype.name)
    return kernel(*map(np.asarray, operands), None)


def scipy_special(op: str) -> Any:
    try:
        return load("scipy.special")
    except ImportError:
        raise ImportError(f"{op}: this function needs SciPy. Run `pip install 'rushlight[scipy]'`.") from None


def polygamma(x: Array, n: int) -> Array:
    """For `n` from 2."""
    order = np.float64(n + 1)
    return (-1) ** (n + 1) * np.exp(native("lgamma", order)) * native("zeta", order, x.astype(np.float64))  # type: ignore[arg-type]

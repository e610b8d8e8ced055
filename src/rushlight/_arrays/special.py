"""Special functions of float32 and float64 arrays. Those that models and distributions use do without SciPy."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from rushlight import _native
from rushlight._arrays.layout import Array

# B(2k) / (2k)! for k from 1, with B the Bernoulli numbers: the weights in the Euler-Maclaurin formula.
_BERNOULLI = (1 / 6, -1 / 30, 1 / 42, -1 / 30, 5 / 66, -691 / 2730, 7 / 6, -3617 / 510, 43867 / 798, -174611 / 330)
# From here on the asymptotic series are accurate to double precision.
_FAR = 10


def native(name: str, *operands: Array) -> Array:
    """Run a native pointwise kernel."""
    kernel: Any = _native.pointwise_kernel(name, operands[0].dtype.name)
    return kernel(*map(np.asarray, operands), None)


def digamma(x: Array) -> Array:
    x = x.astype(np.float64)
    y = np.where(x < 0, 1 - x, x)
    far = y + _FAR
    series = np.polyval([b / (2 * k) for k, b in enumerate(_BERNOULLI, 1)][::-1], far**-2) * far**-2
    result = np.log(far) - 0.5 / far - series - sum(1 / (y + k) for k in range(_FAR))
    turn = x - np.rint(x)
    result = np.where(x < 0, np.where(turn == 0, np.nan, result - np.pi / np.tan(np.pi * turn)), result)
    return np.where(x == 0, np.copysign(np.inf, -x), result)


def zeta(s: Any, q: Array) -> Array:
    q = q.astype(np.float64)
    y = np.where(q < 0, 1 - q, q)
    far = y + _FAR
    total = sum((y + k) ** -s for k in range(_FAR)) + far ** (1 - s) / (s - 1) + far**-s / 2
    term = s * far ** (-s - 1)
    for k, b in enumerate(_BERNOULLI, 1):
        total = total + term * (b / math.factorial(2 * k))
        term = term * (s + 2 * k - 1) * (s + 2 * k) / far**2
    if s == 2:
        return np.where(q < 0, (np.pi / np.sin(np.pi * q)) ** 2 - total, total)
    return np.where(q < 0, np.nan, total)


def polygamma(x: Array, n: int) -> Array:
    return (-1) ** (n + 1) * math.factorial(n) * zeta(n + 1, x)

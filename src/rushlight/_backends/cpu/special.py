"""Special functions of float32 and float64 arrays. Only the Bessel functions J, Y and K, and Airy's, need SciPy."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from rushlight import _native
from rushlight._base.lazy import load
from rushlight._memory.layout import Array

# From the degree k, x and the polynomials of degrees k and k - 1, to the one of degree k + 1.
Recurrence = Callable[[int, Array, Array, Array], Array]

# A step of a recurrence takes several microseconds, so this many take about a second.
_MAX_DEGREE = 200_000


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


def bessel_i(order: int, x: Array) -> Array:
    # The product stays finite for a little longer than `exp(abs(x))` does.
    root = np.exp(abs(x) / 2)
    return native(f"i{order}e", x) * root * root


def polynomial(op: str, x: Array, n: Array, linear: Array, recurrence: Recurrence) -> Array:
    """The polynomial of degree `trunc(n)`, from a family that begins with 1 and `linear`. Negative degrees give 0."""
    x, n, linear = np.broadcast_arrays(x, np.trunc(n), linear)
    result = np.where(n == 0, 1, np.where(n >= 1, linear, 0))
    # The elements that are not done yet.
    places = np.flatnonzero(n > 1)
    x, n, current = (each.ravel()[places] for each in (x, n, linear))
    previous, degree = np.ones_like(x), 1
    while places.size:
        if degree > _MAX_DEGREE:
            raise RuntimeError(f"{op}: degree {n.max():.0f} would take too long. Use at most {_MAX_DEGREE}.")
        previous, current, degree = current, recurrence(degree, x, current, previous), degree + 1
        going = (n > degree) & (current == current)
        if not going.all():
            result.flat[places] = current
            places, x, n, previous, current = (each[going] for each in (places, x, n, previous, current))
    return result


def chebyshev(op: str, x: Array, n: Array, slope: int, intercept: int) -> Array:
    """The Chebyshev polynomial of the kind whose first degree is `slope * x + intercept`."""
    by_angle = (abs(x) <= 1) & (n > 8)
    stepped = polynomial(op, x, np.where(by_angle, 0, n), slope * x + intercept, lambda k, x, p, q: 2 * x * p - q)
    x, n = x.astype(np.float64), np.trunc(n.astype(np.float64))
    angle = np.arccos(abs(x))

    def second_kind(degree: Array) -> Array:
        size = np.where(angle == 0, degree + 1, np.sin((degree + 1) * angle) / np.sin(angle))
        return np.where((x < 0) & (degree % 2 == 1), -size, size)

    return np.where(by_angle, (slope * x + intercept) * second_kind(n - 1) - second_kind(n - 2), stepped)

"""Discrete Fourier transforms."""

from rushlight._ops import fft as _fft  # noqa: F401
from rushlight._ops.namespaces import fill as _fill

_fill(globals(), "fft")

"""Discrete Fourier transforms."""

from rushlight._ops.namespaces import fill as _fill

_fill(globals(), "fft")

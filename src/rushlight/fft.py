"""Discrete Fourier transforms."""

from rushlight._ops.namespaces import offer as _offer

_offer(globals(), "fft")

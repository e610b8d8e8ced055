"""Discrete Fourier transforms."""

from rushlight._dispatch.namespaces import offer as _offer

_offer(globals(), "fft")

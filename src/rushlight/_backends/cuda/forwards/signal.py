"""Fourier transforms: cuFFT's, through CuPy."""

from __future__ import annotations

from functools import partial
from typing import Any

import cupy

from rushlight._backends.cuda.copying import copy, fill
from rushlight._backends.cuda.forwards.table import forward
from rushlight._backends.cuda.memory import OnGpu, through_cupy

# CuPy's `norm` for each power of the length, in the forward direction and in the inverse one.
_NORMS = {0: ("backward", "forward"), 0.5: ("ortho", "ortho"), 1: ("forward", "backward")}


def _transform(function: Any, input: OnGpu, dim: int, length: int, inverse: bool, power: float) -> OnGpu:
    return through_cupy(partial(function, n=length, axis=dim, norm=_NORMS[power][inverse]), input)


@forward("fft_c2c")
def complex_to_complex(input: OnGpu, dim: int, inverse: bool, power: float) -> OnGpu:
    return _transform(cupy.fft.ifft if inverse else cupy.fft.fft, input, dim, input.shape[dim], inverse, power)


@forward("fft_r2c")
def real_to_complex(input: OnGpu, dim: int, power: float) -> OnGpu:
    return _transform(cupy.fft.rfft, input, dim, input.shape[dim], False, power)


@forward("fft_c2r")
def complex_to_real(input: OnGpu, dim: int, length: int, power: float) -> OnGpu:
    # The first frequency, and the last of an even length, are their own mirror images and so are real. The CPU ignores
    # their imaginary parts, but what cuFFT gives is undefined unless those are zero.
    spectrum, step = copy(input), length if length % 2 else length // 2
    fill(spectrum.imag[(*[slice(None)] * dim, slice(None, None, step))], 0)
    return _transform(cupy.fft.irfft, spectrum, dim, length, True, power)

"""Maxima and means over windows."""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import cupy
import numpy as np

from rushlight._backends.cuda.copying import contiguous, full, reshaped, uploaded
from rushlight._backends.cuda.elementwise import Elementwise
from rushlight._backends.cuda.forwards.indexing import combine_along
from rushlight._backends.cuda.forwards.table import forward
from rushlight._backends.cuda.launching import Kernel, by_value
from rushlight._backends.cuda.memory import OnGpu, empty
from rushlight._memory.layout import Shape
from rushlight._memory.windows import Plan, Windows, windows_of

_max_pool, _mean_pool = Kernel("pooling.cu", "max_pool"), Kernel("pooling.cu", "mean_pool")
_divide = Elementwise(np.divide)


@lru_cache(maxsize=256)
def _ranges(windows: Windows, device: int) -> tuple[Any, ...]:
    """The `Windows` of `pooling.cu`."""
    missing = 3 - len(windows.size)
    tables = [uploaded(table, lasting=True) for table in (*[np.array([[0, 1, 1]])] * missing, *windows.tables)]
    axes = zip(tables, map(len, tables), (1,) * missing + windows.size, (1,) * missing + windows.steps)
    return by_value([field for axis in axes for field in axis])


def _pool(kernel: Kernel, input: OnGpu, windows: Windows, dtypes: Sequence[Any]) -> list[OnGpu]:
    shape = (*input.shape[: -len(windows.size)], *windows.output_size)
    results = [None if dtype is None else empty(shape, np.dtype(dtype)) for dtype in dtypes]
    ranges = _ranges(windows, cupy.cuda.runtime.getDevice())
    kernel.each(math.prod(shape), input.dtype, ranges, *results, contiguous(input), math.prod(shape))
    return results


@forward("max_pool", as_stored=True)
def maximum_with_indices(input: OnGpu, plan: Plan) -> tuple[OnGpu, ...]:
    return tuple(_pool(_max_pool, input, windows_of(plan), (input.dtype, np.int64)))


@forward("max_pool_values", as_stored=True)
def maximum(input: OnGpu, plan: Plan) -> OnGpu:
    return _pool(_max_pool, input, windows_of(plan), (input.dtype, None))[0]


@forward("max_pool_gradient")
def add_at(values: OnGpu, indices: OnGpu, size: Shape) -> OnGpu:
    leading, each = values.shape[: -len(size)], math.prod(values.shape[-len(size) :])
    sums, planes = full((*leading, *size), values.dtype, 0), math.prod(leading)
    indices, values = reshaped(indices, planes, each), reshaped(values, planes, each)
    combine_along(sums.reshape(planes, math.prod(size)), 1, indices, values, "add")
    return sums


@forward("avg_pool")
def mean(input: OnGpu, plan: Plan) -> OnGpu:
    return _pool(_mean_pool, input, windows_of(plan), (input.dtype,))[0]


@lru_cache(maxsize=256)
def _holders(windows: Windows, device: int) -> tuple[Windows, OnGpu]:
    """The windows that hold an element are consecutive, so they form a window over the output. Also their divisors."""
    tables = []
    for table, size in zip(windows.tables, windows.size):
        start, stop = (table[:, column].searchsorted(np.arange(size), "right") for column in (1, 0))
        tables.append(np.stack([start, stop, np.ones_like(start)], 1))
    return Windows(windows.output_size, tables, (1,) * len(tables)), uploaded(windows.divisors(), lasting=True)


@forward("avg_pool_gradient")
def mean_gradient(output: OnGpu, plan: Plan) -> OnGpu:
    holders, divisors = _holders(windows_of(plan), cupy.cuda.runtime.getDevice())
    return _pool(
        _mean_pool, _divide(output, divisors, out=empty(output.shape, output.dtype)), holders, (output.dtype,)
    )[0]

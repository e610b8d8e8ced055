"""Primitives as functions of NumPy arrays, for testing their native kernels."""

import numpy as np

import rushlight as rl
from rushlight._dispatch.registry import primitive_named


def _as_argument(value):
    if not isinstance(value, np.ndarray):
        return value
    # A tensor cannot have a negative stride.
    return rl.from_numpy(value.copy() if min(value.strides, default=0) < 0 else value)


def run(name, *arguments):
    results = primitive_named(name)(*map(_as_argument, arguments))
    return tuple(each.numpy() for each in results) if isinstance(results, tuple) else results.numpy()

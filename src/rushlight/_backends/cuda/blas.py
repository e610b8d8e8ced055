"""cuBLASLt's one product. It is given its stream and its scratch space, so a call can be replayed on any stream."""

from __future__ import annotations

from functools import cache, lru_cache
from typing import Any, NamedTuple

import cupy
import numpy as np

from rushlight import _native
from rushlight._backends.cuda.elementwise import computed_in
from rushlight._backends.cuda.libraries import cublas
from rushlight._backends.cuda.memory import OnGpu, scratch
from rushlight._memory.layout import Array

# The numbers in this file are those of cublasLt.h.
DATA_TYPES = {"float32": 0, "float64": 1, "float16": 2, "complex64": 4, "complex128": 5, "bfloat16": 14}
_IN_FLOAT, _IN_DOUBLE, _IN_TF32 = 68, 70, 77
_TRANSPOSES, _EPILOGUE, _BIAS_POINTER, _ADDS_BIAS = (3, 4), 7, 8, 4
_BATCH_COUNT, _BATCH_STRIDE = 5, 6
_MOST_SCRATCH, _REDUCTIONS, _ALIGNMENTS, _IN_COMPUTE_TYPE = 1, 3, (5, 6, 7, 8), 2
_SCRATCH_BYTES = 32 << 20


class Matrices(NamedTuple):
    """How a stack of matrices lies in memory, column by column."""

    transposed: bool
    leading: int
    stride: int
    alignment: int


@cache
def _handle(device: int) -> int:
    return cublas.create("Create")


@cache
def _factor(dtype: np.dtype[Any], value: int) -> Array:
    return np.array(value, computed_in(dtype))


class _Object:
    def __init__(self, sort: str, *args: int) -> None:
        self.sort, self.handle = sort, 0
        self.handle = cublas.create(f"{sort}Create", *args)

    def set(self, attribute: int, value: int, dtype: type = np.int32) -> None:
        array: Array = np.array(value, dtype)
        cublas.call(f"{self.sort}SetAttribute", self.handle, attribute, array, array.nbytes)

    def __del__(self, library: Any = cublas) -> None:
        if self.handle:
            library.attempt(f"{self.sort}Destroy", self.handle)


class Product:
    """`out = beta * out + alpha * (first @ second) + bias`, by the method that cuBLAS expects to be the fastest."""

    def __init__(
        self, device: int, dtype: Any, tf32: bool, sizes: tuple[int, ...], has_bias: bool, *operands: Matrices
    ) -> None:
        count, rows, columns, depth = sizes
        arithmetic = _IN_DOUBLE if dtype.char in "dD" else _IN_TF32 if tf32 and dtype.char in "fF" else _IN_FLOAT
        self.handle, self.dtype = _handle(device), dtype
        self.operation = _Object("MatmulDesc", arithmetic, DATA_TYPES[computed_in(dtype).name])
        for attribute, each in zip(_TRANSPOSES, operands):
            self.operation.set(attribute, each.transposed)
        if has_bias:
            self.operation.set(_EPILOGUE, _ADDS_BIAS)
            self.operation.set(_BIAS_POINTER, 16, np.int64)  # Only its alignment matters yet.
        self.layouts = []
        for each, shape in zip(operands, ((rows, depth), (depth, columns), (rows, columns))):
            layout = _Object("MatrixLayout", DATA_TYPES[dtype.name], *shape[:: 1 - 2 * each.transposed], each.leading)
            if count > 1:
                layout.set(_BATCH_COUNT, count)
                layout.set(_BATCH_STRIDE, each.stride, np.int64)
            self.layouts.append(layout)
        wishes = _Object("MatmulPreference")
        wishes.set(_MOST_SCRATCH, _SCRATCH_BYTES, np.int64)
        if dtype.itemsize == 2:
            wishes.set(_REDUCTIONS, _IN_COMPUTE_TYPE)
        for attribute, each in zip(_ALIGNMENTS, (*operands, operands[2])):
            wishes.set(attribute, each.alignment)
        # Eight words for the method, and then the size of its scratch space.
        self.method, found = np.zeros(12, np.int64), np.zeros(1, np.int32)
        handles = [each.handle for each in (self.operation, *self.layouts, self.layouts[2], wishes)]
        status = cublas.attempt("MatmulAlgoGetHeuristic", self.handle, *handles, 1, self.method, found)
        self.exists = not status and found.item() > 0

    def __call__(self, out: OnGpu, first: OnGpu, second: OnGpu, alpha: int, beta: int, bias: OnGpu) -> None:
        (a, b, c), operation, nbytes = [x.handle for x in self.layouts], self.operation.handle, int(self.method[8])
        scale, keep = (_factor(self.dtype, each).ctypes.data for each in (alpha, beta))
        operands = scale, first, a, second, b, keep, out, c, out, c
        calls = [] if bias is None else [(cublas.MatmulDescSetAttribute, operation, _BIAS_POINTER, [bias], 8)]
        how = self.method.ctypes.data, scratch(nbytes), nbytes, _native.STREAM
        _native.launch(self, *calls, (cublas.Matmul, self.handle, operation, *operands, *how))


_product = lru_cache(maxsize=1024)(Product)


def product(*description: Any) -> Product:
    """For the current GPU."""
    return _product(cupy.cuda.runtime.getDevice(), *description)

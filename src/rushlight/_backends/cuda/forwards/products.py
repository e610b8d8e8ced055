"""Matrix products, by cuBLAS.

CuPy's `matmul` copies a batch's operands, computes a batch of half types outside cuBLAS or in float32, and ignores TF32
there. So every product is one call of `gemmStridedBatchedEx`.
"""

from __future__ import annotations

import math
from functools import cache
from typing import Any

import cupy
import numpy as np
from cupy.cuda import cublas

from rushlight._backends.cuda.copying import assign, broadcast, copy, fill, reshaped
from rushlight._backends.cuda.elementwise import Elementwise, computed_in
from rushlight._backends.cuda.forwards.table import forward
from rushlight._backends.cuda.memory import OnGpu, empty, through_cupy
from rushlight._base.settings import settings
from rushlight._memory.layout import Array, Shape

_STORED_AS = {
    "float16": "CUDA_R_16F",
    "bfloat16": "CUDA_R_16BF",
    "float32": "CUDA_R_32F",
    "float64": "CUDA_R_64F",
    "complex64": "CUDA_C_32F",
    "complex128": "CUDA_C_64F",
}
# CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION, for which CuPy has no name.
_NO_REDUCED_PRECISION_SUMS = 16
_scaled_sum = Elementwise(lambda old, beta, product, alpha: old * beta + product * alpha)


@cache
def _types(dtype: np.dtype[Any], tf32: bool) -> tuple[int, int] | None:
    """cuBLAS's names for the elements and for the arithmetic."""
    if dtype.name not in _STORED_AS:
        return None
    stored = getattr(cupy.cuda.runtime, _STORED_AS[dtype.name])
    if dtype.char in "dD":
        return stored, cublas.CUBLAS_COMPUTE_64F
    return stored, cublas.CUBLAS_COMPUTE_32F_FAST_TF32 if tf32 and dtype.char in "fF" else cublas.CUBLAS_COMPUTE_32F


@cache
def _factor(dtype: np.dtype[Any], value: int) -> tuple[int, Array]:
    """The address of a number on the host, and the array that keeps it."""
    number = np.array(value, computed_in(dtype))
    return number.ctypes.data, number


def _operand(matrices: OnGpu, batch: Shape) -> tuple[OnGpu, int, int, int]:
    """An array that cuBLAS can read as the transposes: itself, its flag, its leading dimension and its batch stride."""
    (rows, columns), size = matrices.shape[-2:], matrices.itemsize
    down, across = matrices.strides[-2] // size, matrices.strides[-1] // size
    if (across == 1 or columns == 1) and (down >= columns or rows == 1):
        flag, leading = cublas.CUBLAS_OP_N, down if rows > 1 else columns
    elif (down == 1 or rows == 1) and (across >= rows or columns == 1):
        flag, leading = cublas.CUBLAS_OP_T, across if columns > 1 else rows
    else:
        return _operand(copy(matrices), batch)
    if not batch:
        return matrices, flag, leading, 0
    stack = broadcast(matrices, (*batch, rows, columns))
    try:
        stack = stack.reshape(-1, rows, columns, copy=False)
    except ValueError:
        return _operand(copy(stack), batch)
    return stack, flag, leading, stack.strides[0] // size


def multiply_into(out: OnGpu, left: OnGpu, right: OnGpu, alpha: int = 1, beta: int = 0, tf32: bool = False) -> None:
    """`out = beta * out + alpha * (left @ right)`. `out` has unbroken rows, and one stride for its batch."""
    *batch, rows, columns = out.shape
    dtype, types = out.dtype, _types(out.dtype, tf32)
    if not out.size or not left.shape[-1]:
        return None if beta else fill(out, 0)
    if types is None:
        if dtype.kind not in "iu":
            raise NotImplementedError("matmul: on a GPU, this dtype can only be stored and moved. Convert it first.")
        _scaled_sum(out, beta, through_cupy(cupy.matmul, left, right), alpha, out=out)
        return None
    # cuBLAS reads columns where we keep rows, so it is asked for the transposed product.
    first, first_flag, first_leading, first_stride = _operand(right, tuple(batch))
    second, second_flag, second_leading, second_stride = _operand(left, tuple(batch))
    stack, size = out.reshape(-1, rows, columns, copy=False), out.itemsize
    handle = cupy.cuda.device.get_cublas_handle()
    if size == 2:
        cublas.setMathMode(handle, _NO_REDUCED_PRECISION_SUMS)
    cublas.gemmStridedBatchedEx(
        handle, first_flag, second_flag, columns, rows, left.shape[-1],
        _factor(dtype, alpha)[0],
        first.pointer, types[0], first_leading, first_stride,
        second.pointer, types[0], second_leading, second_stride,
        _factor(dtype, beta)[0],
        out.pointer, types[0], stack.strides[1] // size if rows > 1 else columns, stack.strides[0] // size,
        len(stack), types[1], cublas.CUBLAS_GEMM_DEFAULT,
    )  # fmt: skip
    return None


@forward("bmm", as_stored=True)
def matmul(input: OnGpu, other: OnGpu) -> OnGpu:
    batch = input.shape[:-2]
    if batch != other.shape[:-2]:
        batch = np.broadcast_shapes(batch, other.shape[:-2])
    result = empty((*batch, input.shape[-2], other.shape[-1]), input.dtype)
    multiply_into(result, input, other, tf32=settings.tf32_products)
    return result


def _as_rows(array: OnGpu) -> OnGpu:
    return array if array.ndim == 2 else reshaped(array, math.prod(array.shape[:-1]), array.shape[-1])


@forward("linear", as_stored=True)
def linear(input: OnGpu, weight: OnGpu, bias: OnGpu) -> OnGpu:
    result = empty((*input.shape[:-1], len(weight)), input.dtype)
    if bias is not None:
        assign(result, bias)
    multiply_into(_as_rows(result), _as_rows(input), weight.T, 1, int(bias is not None), settings.tf32_products)
    return result


@forward("mm", as_stored=True)
def rows_by_matrix(rows: OnGpu, matrix: OnGpu) -> OnGpu:
    return linear(rows, matrix.T, None)


@forward("outer_sum", as_stored=True)
def outer_sum(left: OnGpu, right: OnGpu) -> OnGpu:
    return matmul(_as_rows(left).T, _as_rows(right))

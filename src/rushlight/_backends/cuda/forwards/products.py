"""Matrix products, by cuBLAS.

CuPy's `matmul` copies a batch's operands, computes a batch of half types outside cuBLAS or in float32, and ignores TF32
there. So every product is one call of `blas.py`.
"""

from __future__ import annotations

import math

import cupy
import numpy as np

from rushlight._backends.cuda import blas
from rushlight._backends.cuda.copying import assign, broadcast, copy, fill, reshaped
from rushlight._backends.cuda.elementwise import Elementwise
from rushlight._backends.cuda.forwards.table import forward
from rushlight._backends.cuda.launching import alignment_of
from rushlight._backends.cuda.memory import OnGpu, empty, through_cupy
from rushlight._base.settings import settings
from rushlight._memory.layout import Shape

_scaled_sum = Elementwise(lambda old, beta, product, alpha: old * beta + product * alpha)


def _operand(matrices: OnGpu, batch: Shape) -> tuple[OnGpu, blas.Matrices]:
    """An array whose transposes cuBLAS can read, and how they lie."""
    (rows, columns), size = matrices.shape[-2:], matrices.itemsize
    down, across = matrices.strides[-2] // size, matrices.strides[-1] // size
    if (across == 1 or columns == 1) and (down >= columns or rows == 1):
        transposed, leading = False, down if rows > 1 else columns
    elif (down == 1 or rows == 1) and (across >= rows or columns == 1):
        transposed, leading = True, across if columns > 1 else rows
    else:
        return _operand(copy(matrices), batch)
    stack = broadcast(matrices, (*batch, rows, columns))
    try:
        stack = stack.reshape(-1, rows, columns, copy=False)
    except ValueError:
        return _operand(copy(stack), batch)
    stride = stack.strides[0] if len(stack) > 1 else 0
    return stack, blas.Matrices(transposed, leading, stride // size, math.gcd(alignment_of(stack), stride))


def multiply_into(
    out: OnGpu, left: OnGpu, right: OnGpu, alpha: int = 1, beta: int = 0, tf32: bool = False, bias: OnGpu = None
) -> None:
    """`out = beta * out + alpha * (left @ right)`. `out` has unbroken rows, and one stride for its batch.

    A `bias` for each column stands in for `beta * out`.
    """
    (*batch, rows, columns), depth, dtype = out.shape, left.shape[-1], out.dtype
    if not out.size or not depth:
        return assign(out, bias) if bias is not None else None if beta else fill(out, 0)
    if dtype.name not in blas.DATA_TYPES:
        if dtype.kind not in "iu":
            raise NotImplementedError("matmul: on a GPU, this dtype can only be stored and moved. Convert it first.")
        old = (out, beta) if bias is None else (bias, 1)
        _scaled_sum(*old, through_cupy(cupy.matmul, left, right), alpha, out=out)
        return None
    # cuBLAS reads columns where we keep rows, so it is asked for the transposed product.
    (first, second, _), layouts = zip(*[_operand(each, tuple(batch)) for each in (right, left, out)])
    described = dtype, tf32, (math.prod(batch), columns, rows, depth)
    if bias is not None:
        is_readable = dtype.kind != "c" and bias.flags.c_contiguous and alignment_of(bias) == 16
        if is_readable and (product := blas.product(*described, True, *layouts)).exists:
            return product(out, first, second, alpha, 0, bias)
        assign(out, bias)
    if not (product := blas.product(*described, False, *layouts)).exists:
        raise RuntimeError(
            f"matmul: cuBLAS cannot multiply {dtype} of shapes {left.shape} and {right.shape} on this GPU. "
            "Use another dtype, or smaller parts."
        )
    return product(out, first, second, alpha, beta if bias is None else 1, None)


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
    multiply_into(_as_rows(result), _as_rows(input), weight.T, tf32=settings.tf32_products, bias=bias)
    return result


@forward("mm", as_stored=True)
def rows_by_matrix(rows: OnGpu, matrix: OnGpu) -> OnGpu:
    return linear(rows, matrix.T, None)


@forward("outer_sum", as_stored=True)
def outer_sum(left: OnGpu, right: OnGpu) -> OnGpu:
    return matmul(_as_rows(left).T, _as_rows(right))

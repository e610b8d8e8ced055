"""cuBLAS's one general product, from its documentation: column-major, with the library's checks on the sizes."""

import ctypes

import numpy as np

from . import runtime

CUBLAS_OP_N, CUBLAS_OP_T, CUBLAS_GEMM_DEFAULT = 0, 1, -1
CUBLAS_COMPUTE_32F, CUBLAS_COMPUTE_64F, CUBLAS_COMPUTE_32F_FAST_TF32 = 68, 70, 77
EXPORTS = """CUBLAS_OP_N CUBLAS_OP_T CUBLAS_GEMM_DEFAULT CUBLAS_COMPUTE_32F CUBLAS_COMPUTE_64F
    CUBLAS_COMPUTE_32F_FAST_TF32 gemmStridedBatchedEx setMathMode"""
DATA_TYPES = {"CUDA_R_32F": 0, "CUDA_R_64F": 1, "CUDA_R_16F": 2, "CUDA_C_32F": 4, "CUDA_C_64F": 5, "CUDA_R_16BF": 14}
# For each data type: its dtype, that of alpha and beta, and the compute types that it goes with.
_SUPPORTED = {
    0: ("float32", "float32", (68, 77)),
    1: ("float64", "float64", (70,)),
    2: ("float16", "float32", (68,)),
    4: ("complex64", "complex64", (68, 77)),
    5: ("complex128", "complex128", (70,)),
    14: ("bfloat16", "float32", (68,)),
}


def get_cublas_handle():
    return 1000 + runtime.current.device


def setMathMode(handle, mode):
    assert handle == get_cublas_handle() and mode & ~16 in range(4)


def _matrices(address, dtype, count, stride, rows, columns, leading):
    if leading < max(rows, 1) or stride < 0 or address % dtype.itemsize:
        raise RuntimeError("CUBLAS_STATUS_INVALID_VALUE")
    if address in runtime.on_devices:
        assert runtime.on_devices[address].device_id == runtime.current.device
    reach = (count - 1) * stride + (columns - 1) * leading + rows
    memory = (ctypes.c_char * (reach * dtype.itemsize)).from_address(address)
    return np.ndarray(
        (count, rows, columns), dtype, memory, 0, [dtype.itemsize * each for each in (stride, 1, leading)]
    )


def _as_tf32(matrices):
    return (np.ascontiguousarray(matrices).view(np.uint32) + 0x1000 & 0xFFFFE000).view(matrices.dtype)


def gemmStridedBatchedEx(
    handle, transa, transb, m, n, k, alpha, A, Atype, lda, strideA, B, Btype, ldb, strideB, beta, C, Ctype, ldc,
    strideC, batchCount, computeType, algo,
):  # fmt: skip
    types = set(map(type, locals().values()))
    assert types == {int} and handle == get_cublas_handle()
    assert Atype == Btype == Ctype and computeType in _SUPPORTED[Atype][2] and algo == CUBLAS_GEMM_DEFAULT
    runtime.catch_up()
    runtime.counts["launches"] += 1
    if runtime.options.idle:
        return
    stored, wide = map(np.dtype, _SUPPORTED[Atype][:2])
    alpha, beta = (np.frombuffer(ctypes.string_at(each, wide.itemsize), wide)[0] for each in (alpha, beta))
    left = _matrices(A, stored, batchCount, strideA, *((k, m) if transa else (m, k)), lda).astype(wide)
    right = _matrices(B, stored, batchCount, strideB, *((n, k) if transb else (k, n)), ldb).astype(wide)
    if computeType == CUBLAS_COMPUTE_32F_FAST_TF32:
        left, right = _as_tf32(left), _as_tf32(right)
    out = _matrices(C, stored, batchCount, strideC, m, n, ldc)
    with np.errstate(all="ignore"):
        product = (left.mT if transa else left) @ (right.mT if transb else right)
        product = product if alpha == 1 else alpha * product
        out[...] = product + beta * out.astype(wide) if beta else product

"""Products with weights of integers: PyTorch's packed forms, and the block formats of `quantize`."""

from __future__ import annotations

from functools import partial
from typing import Any

from rushlight._base import dtypes
from rushlight._core.arguments import as_int, check_same_dtype
from rushlight._core.tensor import Tensor
from rushlight._dispatch.primitive import Primitive
from rushlight._dispatch.public import public
from rushlight._ops.base.joining import cat
from rushlight._ops.base.ranges import arange

NARROW_FLOATS = (dtypes.float32, dtypes.bfloat16, dtypes.float16)
# The elements of a quantized weight that a gradient unpacks at a time.
_SLAB = 1 << 20

# Their kernels take half types as they are, and they have no composite twins.
_in_core = partial(Primitive, exact=True, finished=True)


def _check_matrices(op: str, input: Tensor, weight: Tensor, depth: int, inputs: Any, weights: dtypes.DType) -> None:
    """`depth` is the number of columns that the weight asks of the input."""
    if input._ndim != 2 or weight._ndim != 2 or input._shape[1] != depth:
        raise RuntimeError(
            f"{op}: shapes {input._shape} and {weight._shape} cannot be multiplied. Both must be matrices, and the "
            f"first must have {depth} columns."
        )
    if input.dtype not in inputs or weight.dtype is not weights:
        raise RuntimeError(
            f"{op}: got {input.dtype} and {weight.dtype}, but takes {' or '.join(map(str, inputs))} and {weights}."
        )


_int_linear = _in_core(
    "int_linear",
    forward="input weight",
    operands="input weight",
    shape=lambda input, weight: ((len(input), len(weight)), dtypes.int32),
)


@public(out=True)
def _int_mm(input: Tensor, mat2: Tensor) -> Tensor:
    """Return the exact int32 product of two int8 matrices. The first may be uint8.

    It is quickest where `mat2` is the transpose of a contiguous matrix, as `weight.t()` is.
    """
    _check_matrices("_int_mm", input, mat2, len(mat2) if mat2._ndim else 0, (dtypes.int8, dtypes.uint8), dtypes.int8)
    return _int_linear(input, mat2.t())


def _rows_by_weight(input: Tensor, weight: Tensor, *_: Any) -> Any:
    return (len(input), len(weight)), input.dtype


_int8_linear = _in_core(
    "weight_int8pack_mm",
    forward="input weight scales",
    operands="input weight scales",
    d_input=lambda grad, weight, scales: (grad * scales) @ weight.to(grad.dtype),
    d_scales=lambda grad, input, weight: grad * _int8_linear(input, weight, grad.new_ones(len(weight))),
    shape=_rows_by_weight,
)


@public
def _weight_int8pack_mm(input: Tensor, mat2: Tensor, scales: Tensor) -> Tensor:
    """Return `input @ mat2.T * scales`, where `mat2` is int8, and the others are of one floating dtype."""
    op = "_weight_int8pack_mm"
    _check_matrices(op, input, mat2, mat2._shape[-1] if mat2._ndim else 0, NARROW_FLOATS, dtypes.int8)
    check_same_dtype(op, input, scales)
    return _int8_linear(input, mat2, scales)


@public
def _convert_weight_to_int4pack_for_cpu(input: Tensor, innerKTiles: int) -> Tensor:
    """Pack an int32 matrix of codes from 0 to 15 for `_weight_int4pack_mm_for_cpu`, two to a byte.

    As in PyTorch, the order of the bytes is private, and `innerKTiles` has no effect on the CPU.
    """
    op = "_convert_weight_to_int4pack_for_cpu"
    as_int(op, "innerKTiles", innerKTiles)
    if input.dtype is not dtypes.int32 or input._ndim != 2 or input._shape[1] % 32:
        raise RuntimeError(
            f"{op}: needs an int32 matrix whose columns are a multiple of 32, but got {input._shape} in {input.dtype}."
        )
    rows, columns = input._shape
    low, high = (input & 15).reshape(rows, columns // 32, 2, 16).unbind(2)
    return (low | high << 4).to(dtypes.uint8).reshape(rows, columns // 2)


def _int4_input_gradient(grad: Tensor, weight: Tensor, groups: Tensor, size: int) -> Tensor:
    pairs = weight.unflatten(1, (-1, 16))
    codes = cat([pairs & 15, pairs >> 4], 2).reshape(len(weight), len(groups), size).to(grad.dtype)
    scales, zeros = groups.transpose(0, 1).split(1, 2)
    return grad @ ((codes - 8) * scales + zeros).flatten(1)


_int4_linear = _in_core(
    "weight_int4pack_mm",
    forward="input weight groups size",
    operands="input weight groups",
    d_input=_int4_input_gradient,
    shape=_rows_by_weight,
)


@public
def _weight_int4pack_mm_for_cpu(input: Tensor, mat2: Tensor, qGroupSize: int, qScaleAndZeros: Tensor) -> Tensor:
    """Return `input @ weight.T`, where a weight is `(code - 8) * scale + zero`.

    Args:
        mat2: The codes, from `_convert_weight_to_int4pack_for_cpu`.
        qGroupSize: How many neighbouring columns share a scale and a zero: 32, 64, 128 or 256.
        qScaleAndZeros: Of shape `(groups, rows of mat2, 2)`.
    """
    op = "_weight_int4pack_mm_for_cpu"
    _check_matrices(op, input, mat2, 2 * mat2._shape[-1] if mat2._ndim else 0, NARROW_FLOATS, dtypes.uint8)
    check_same_dtype(op, input, qScaleAndZeros)
    return _int4_linear(input, mat2, qScaleAndZeros, as_int(op, "qGroupSize", qGroupSize))


def blocks_shape(rows: int, columns: int, bits: int) -> tuple[int, int, int]:
    """As in native/kernels/products/quantized.h."""
    return -(-rows // 16), -(-columns // 32), 32 + 64 * bits


quantize_blocks = _in_core(
    "quantize_blocks",
    forward="weight column_scales bits",
    operands="weight column_scales",
    shape=lambda weight, column_scales, bits: (blocks_shape(len(weight), len(column_scales), bits), dtypes.uint8),
)

block_embedding = _in_core(
    "block_embedding",
    forward="indices blocks column_scales rows kind",
    operands="indices blocks column_scales",
    shape=lambda indices, blocks, column_scales, rows, kind: ((*indices.shape, len(column_scales)), kind.dtype),
)


def _block_input_gradient(grad: Tensor, blocks: Tensor, column_scales: Tensor, rows: int) -> Tensor:
    """The rounding of the input counts as the identity."""
    columns = len(column_scales)
    wide, step = grad.float(), max(_SLAB // max(columns, 1), 1)
    total = wide.new_zeros(*grad.shape[:-1], columns)
    for wanted, part in zip(arange(rows, device=grad.device).split(step), wide.split(step, -1)):
        total = total + part @ block_embedding(wanted, blocks, column_scales, rows, wide._kind)
    return total


block_linear = _in_core(
    "block_linear",
    forward="input bias blocks column_scales rows",
    operands="input bias? blocks column_scales",
    d_input=_block_input_gradient,
    d_bias=lambda grad: grad,
    dtypes=NARROW_FLOATS,
    shape=lambda input, bias, blocks, column_scales, rows: ((*input.shape[:-1], rows), input.dtype),
)

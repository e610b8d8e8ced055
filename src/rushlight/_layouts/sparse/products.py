"""Matrix products with a sparse operand."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from rushlight._base import dtypes, formats
from rushlight._core.arguments import check_same_dtype
from rushlight._core.tensor import Tensor
from rushlight._core.types import Number
from rushlight._dispatch.fused import narrowed, widened
from rushlight._dispatch.public import public
from rushlight._layouts import Bridge
from rushlight._layouts.decompositions import DECOMPOSITIONS
from rushlight._layouts.sparse.conversion import converted, in_layout_of
from rushlight._layouts.sparse.kernels import dots, multiply, totals
from rushlight._layouts.sparse.pattern import coo_from_keys, pairs, raveled
from rushlight._layouts.sparse.shapes import broadcast
from rushlight._layouts.sparse.tensor import (
    check_layout,
    coalesced,
    coo,
    entries,
    function,
    in_sparse_namespace,
    is_sparse,
    packed,
    pattern_of,
    refined,
    wants_whole_gradient,
)
from rushlight._ops.base.joining import stack
from rushlight._ops.base.ranges import arange
from rushlight._ops.base.reshaping import broadcast_shapes
from rushlight._ops.layers.embedding import largest_in_bags

_EXTREMES = {"amax": 1, "max": 1, "amin": -1, "min": -1}


def _check_operands(op: str, left: Tensor, right: Tensor, ndim: int | None = None) -> None:
    if {left.ndim, right.ndim} != {ndim} if ndim else min(left.ndim, right.ndim) < 2:
        raise RuntimeError(f"{op}: expected {ndim or 2}-D tensors, but got shapes {left._shape} and {right._shape}.")
    if left._shape[-1] != right._shape[-2]:
        raise RuntimeError(f"{op}: shapes {left._shape} and {right._shape} cannot be multiplied.")
    check_same_dtype(op, left, right)
    if left.dtype is dtypes.bool_:
        raise NotImplementedError(f"{op}: is not implemented for bool. Convert with `.float()`.")


def _as_one_matrix(batch: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """The values, rows and columns of the matrix that has those of `batch` along its diagonal."""
    pattern, values = refined(*entries(batch), batch.ndim)
    *leading, rows, columns = pattern.coordinates()
    *sizes, height, width = pattern.shape
    return values, raveled([*leading, rows], [*sizes, height]), raveled([*leading, columns], [*sizes, width])


def _masked_product(left: Tensor, right: Tensor) -> Tensor:
    """The product of matrices or batches, of which at least one is sparse. Only its stored values get a gradient."""
    if not is_sparse(left):
        return _masked_product(right.mT, left.mT).mT.contiguous()
    if left.ndim == 2 < right.ndim and not is_sparse(right):
        side_by_side = right.movedim(-2, 0)
        product = _masked_product(left, side_by_side.flatten(1))
        return product.view(len(left), *side_by_side._shape[1:]).movedim(0, -2).contiguous()
    batch, (height, inner), width = left._shape[:-2], left._shape[-2:], right._shape[-1]
    if right._shape[:-2] != batch:
        batch = tuple(broadcast_shapes(batch, right._shape[:-2]))
        left = broadcast(left, (*batch, height, inner))
        right = (broadcast if is_sparse(right) else Tensor.expand)(right, (*batch, inner, width))
    (values, rows, columns), shape = _as_one_matrix(left), (*batch, height, width)
    if not is_sparse(right):
        product = multiply(values, right.flatten(0, -2), rows, columns, pattern_of(left).size_of(0, -1))
        return product.view(shape) if batch else product
    factors, their_rows, their_columns = _as_one_matrix(right)
    ours, theirs = pairs(columns, their_rows)
    keys = raveled([rows[ours], their_columns[theirs] % (width or 1)], [0, width])
    keys, groups = keys.unique(return_inverse=True)
    sums = narrowed(totals(widened(values)[ours] * widened(factors)[theirs], groups, len(keys)), values)
    result = packed(coo_from_keys(keys, shape, len(shape)), sums)
    return result if left.is_sparse or batch else converted(result, formats.sparse_csr)


_whole_product: Bridge = Bridge(
    "mm",
    _masked_product,
    d_left=lambda grad, right: grad.matmul(right.mH),
    d_right=lambda grad, left: left.mH.matmul(grad),
    operands="left right",
)


def _product(op: str, left: Tensor, right: Tensor, ndim: int | None = None) -> Tensor:
    _check_operands(op, left, right, ndim)
    whole = wants_whole_gradient(left) or wants_whole_gradient(right)
    return _whole_product(left, right) if whole else _masked_product(left, right)


def _stored_in(out: Tensor | None, result: Tensor) -> Tensor:
    return result if out is None else (out if is_sparse(out) else out.resize_(result._shape)).copy_(result)


@function("matmul")
def _matmul(input: Tensor, other: Tensor, *, out: Tensor | None = None) -> Tensor:
    left, right = input[None] if input.ndim == 1 else input, other.unsqueeze(1) if other.ndim == 1 else other
    result = _product("matmul", left, right)
    result = result.select(-2, 0) if input.ndim == 1 else result
    return _stored_in(out, result.select(-1, 0) if other.ndim == 1 else result)


def _scaled_sum(input: Tensor, product: Tensor, beta: Number, alpha: Number) -> Tensor:
    check_same_dtype("addmm", input, product)
    if broadcast_shapes(input._shape, product._shape) != product._shape:
        raise RuntimeError(f"addmm: input of shape {input._shape} cannot be added to a product of {product._shape}.")
    product = product if alpha == 1 else product * alpha
    return product if beta == 0 else (input if beta == 1 else input * beta) + product


@function("addmm", "baddbmm", "addmv")
def _addmm(
    input: Tensor, mat1: Tensor, mat2: Tensor, *, beta: Number = 1, alpha: Number = 1, out: Tensor | None = None
) -> Tensor:
    return _stored_in(out, _scaled_sum(input, mat1.matmul(mat2), beta, alpha))


function("mm")(lambda input, mat2, *, out=None: _stored_in(out, _product("mm", input, mat2, 2)))
function("bmm")(lambda input, mat2, *, out=None: _stored_in(out, _product("bmm", input, mat2, 3)))
function("mv")(lambda input, vec, *, out=None: _stored_in(out, _product("mv", input, vec.unsqueeze(1), 2)[:, 0]))
function("addmm_", "addmv_")(lambda input, *args, **scales: input.copy_(_addmm(input.clone(), *args, **scales)))


function("linear")(DECOMPOSITIONS["linear"])


@in_sparse_namespace("low")
def mm(sparse: Tensor, dense: Tensor, reduce: str = "sum") -> Tensor:
    """Return the matrix product, which is sparse if both operands are. Only stored values get a gradient.

    Args:
        reduce: How the terms of an element are combined: "sum", "mean", "amax" or "amin". No terms give 0.
    """
    op = "sparse.mm"
    if not is_sparse(sparse) and reduce == "sum":
        return sparse.mm(dense)
    _check_operands(op, sparse, dense, 2)
    if reduce == "sum":
        return _masked_product(sparse, dense)
    if reduce not in ("mean", *_EXTREMES) or not dense.is_floating_point():
        raise RuntimeError(
            f"{op}: reduce must be sum or, for floats, mean, amax or amin. Got {reduce!r} for {dense.dtype}."
        )
    check_layout(op, sparse)
    (values, rows, columns), height = _as_one_matrix(coalesced(sparse)), len(sparse)
    if reduce == "mean" or not len(values):
        return multiply(values, dense, rows, columns, height) / rows.bincount(minlength=height).clamp(min=1)[:, None]
    terms = widened(dense.detach())[columns].mul_(widened(values.detach())[:, None] * _EXTREMES[reduce])
    winners = largest_in_bags(terms, arange(len(rows), device=rows.device), rows, height)
    return (values[winners] * dense.gather(0, columns[winners])).where(winners >= 0, 0)


@in_sparse_namespace("low")
def addmm(mat: Tensor, mat1: Tensor, mat2: Tensor, *, beta: Number = 1, alpha: Number = 1) -> Tensor:
    """Return `beta * mat + alpha * sparse.mm(mat1, mat2)`."""
    return _scaled_sum(mat, mm(mat1, mat2), beta, alpha)


@in_sparse_namespace()
def sampled_addmm(
    input: Tensor, mat1: Tensor, mat2: Tensor, *, beta: Number = 1, alpha: Number = 1, out: Tensor | None = None
) -> Tensor:
    """Return `beta * input + alpha * (mat1 @ mat2)` at the indices that `input` stores, computing no other."""
    op = "sparse.sampled_addmm"
    check_layout(op, input)
    _check_operands(op, mat1, mat2)
    check_same_dtype(op, input, mat1)
    shape = (*mat1._shape[:-1], mat2._shape[-1])
    if mat1._shape[:-2] != mat2._shape[:-2] or input._shape not in (shape, shape[-2:]) or input.dense_dim():
        raise RuntimeError(
            f"{op}: input of shape {input._shape} does not fit a product of {mat1._shape} and {mat2._shape}."
        )
    input = coalesced(in_layout_of(broadcast(input, shape), pattern_of(input)))
    values, rows, columns = _as_one_matrix(input)
    product = dots(mat1.flatten(0, -2), mat2.mT.flatten(0, -2), rows, columns)
    return _stored_in(out, packed(pattern_of(input), _scaled_sum(values, product, beta, alpha)))


@public(aliases=["dsmm"])
def spmm(input: Tensor, mat2: Tensor) -> Tensor:
    """An older name for `mm`."""
    return input.mm(mat2)


@public(aliases=["hsmm"])
def hspmm(mat1: Tensor, mat2: Tensor) -> Tensor:
    """Return the product of a sparse and a dense matrix as the rows that have any terms, in COO."""
    check_layout("hspmm", mat1)
    _check_operands("hspmm", mat1, mat2, 2)
    values, rows, columns = _as_one_matrix(mat1)
    rows, places = rows.unique(return_inverse=True)
    return coo(rows[None], multiply(values, mat2, places, columns, len(rows)), (len(mat1), mat2._shape[1]), True)


@public(method=True)
def smm(input: Tensor, mat2: Tensor) -> Tensor:
    """Return the product of a sparse and a dense matrix, in COO."""
    return packed(*refined(*entries(hspmm(input, mat2)), 2))


@public(method=True, aliases=["torch.saddmm"])
def sspaddmm(input: Tensor, mat1: Tensor, mat2: Tensor, *, beta: Number = 1, alpha: Number = 1) -> Tensor:
    """Return `beta * input + alpha * smm(mat1, mat2)`, for a sparse `input`."""
    check_layout("sspaddmm", input)
    return _scaled_sum(input, smm(mat1, mat2), beta, alpha)


@in_sparse_namespace()
def spdiags(diagonals: Tensor, offsets: Tensor, shape: Sequence[int], layout: Any = None) -> Tensor:
    """Return a sparse matrix that has `diagonals[k, j]` in column `j` of the diagonal `offsets[k]`."""
    diagonals, offsets = diagonals[None] if diagonals.ndim == 1 else diagonals, offsets.reshape(-1)
    fits = diagonals.ndim == len(shape) == 2 and offsets.dtype is dtypes.int64
    if not fits or not len(diagonals) == len(offsets) == len(offsets.unique()):
        raise RuntimeError(
            f"sparse.spdiags: each row of diagonals of shape {diagonals._shape} needs an int64 offset of its own, and "
            f"shape two sizes. Got offsets {offsets} and shape {shape}."
        )
    rows = arange(min(diagonals._shape[1], shape[1]), device=offsets.device) - offsets[:, None]
    which, columns = ((rows >= 0) & (rows < shape[0])).nonzero(as_tuple=True)
    return coo(stack([rows[which, columns], columns]), diagonals[which, columns], tuple(shape)).to_sparse(layout=layout)

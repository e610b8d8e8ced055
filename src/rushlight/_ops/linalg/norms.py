"""Norms and condition numbers of matrices, and the functions that choose between a matrix norm and a vector norm."""

from __future__ import annotations

import math
from typing import Any

from rushlight._base.dtypes import DType
from rushlight._core.arguments import as_ints, normalize_dims
from rushlight._core.tensor import Tensor
from rushlight._core.types import Dims
from rushlight._dispatch.out_forms import write_out
from rushlight._dispatch.public import LINALG, method, public
from rushlight._dispatch.reduction import reduced_shape
from rushlight._ops.linalg.matrices import check_matrices, check_rank, check_square, warn_deprecated
from rushlight._ops.linalg.solvers import inverted
from rushlight._ops.linalg.svd import svdvals
from rushlight._ops.reductions.vector_norms import norm_operand, real_order, vector_norm


def _matrix_order(op: str, order: Any) -> Any:
    order = order if isinstance(order, str) else real_order(op, order)
    if order not in ("fro", "nuc", 1, -1, 2, -2, math.inf, -math.inf):
        raise RuntimeError(f"{op}: a matrix norm has the order 'fro', 'nuc', ±1, ±2 or ±inf, but got {order!r}.")
    return order


@public(into=LINALG, out=True)
def matrix_norm(
    input: Tensor, ord: float | str = "fro", dim: Dims = (-2, -1), keepdim: bool = False, *, dtype: DType | None = None
) -> Tensor:
    """Return a norm of the matrices in the two dimensions `dim`.

    "fro" is the vector norm of the elements, and "nuc" the sum of the singular values. 2 gives the largest singular
    value, 1 the largest sum of magnitudes down a column, and `inf` that along a row; their negatives give the smallest.
    """
    op = "linalg.matrix_norm"
    check_rank(op, input)
    input, order, dims = norm_operand(op, input, dtype), _matrix_order(op, ord), normalize_dims(op, dim, input.ndim)
    if len(dims) != 2:
        raise RuntimeError(f"{op}: dim must name two dimensions, but is {dim}.")
    if order == "fro":
        return vector_norm(input, 2, dims, keepdim)
    matrices = input.movedim(dims, (-2, -1))
    if order in ("nuc", 2, -2):
        check_matrices(op, input)
        sizes = svdvals(matrices)
    else:
        sizes = vector_norm(matrices, 1, -2 if abs(order) == 1 else -1)
    if order == "nuc" or (order > 0 and not sizes.shape[-1]):
        norms = sizes.sum(-1)
    else:
        norms = sizes.amax(-1) if order > 0 else sizes.amin(-1)
    return norms.reshape(reduced_shape(input.shape, dims, True)) if keepdim else norms


@public(into=LINALG, out=True, autocast="float32 on gpu")
def norm(
    input: Tensor,
    ord: float | str | None = None,
    dim: Dims | None = None,
    keepdim: bool = False,
    *,
    dtype: DType | None = None,
) -> Tensor:
    """Return `vector_norm` over one dimension or `matrix_norm` over two; by default, the 2-norm of all elements."""
    count = input._ndim if dim is None else len(as_ints("linalg.norm", "dim", dim))
    if count not in (1, 2) and (dim is not None or ord is not None):
        raise RuntimeError(
            f"linalg.norm: a norm is over 1 or 2 dimensions, but got shape {tuple(input.shape)} and dim={dim}. "
            "`vector_norm` takes any."
        )
    if isinstance(ord, str) or (ord is not None and count == 2):
        return matrix_norm(input, ord, (-2, -1) if dim is None else dim, keepdim, dtype=dtype)
    return vector_norm(input, 2 if ord is None else ord, dim, keepdim, dtype=dtype)


@method(name="norm", autocast="float32 on gpu")
def norm_method(
    self: Tensor,
    p: float | str | None = "fro",
    dim: Dims | None = None,
    keepdim: bool = False,
    dtype: DType | None = None,
) -> Tensor:
    """Return the vector norm of order `p`, overall or along `dim`; for "nuc", the sum of the singular values."""
    if not isinstance(p, str):
        return vector_norm(self, 2 if p is None else p, dim, keepdim, dtype=dtype)
    if p == "fro" and (not isinstance(dim, tuple | list) or len(dim) <= 2):
        return vector_norm(self, 2, dim, keepdim, dtype=dtype)
    return matrix_norm(self, p, tuple(range(self.ndim)) if dim is None else dim, keepdim, dtype=dtype)


@public(name="norm", autocast="float32 on gpu")
def older_norm(
    input: Tensor,
    p: float | str | None = "fro",
    dim: Dims | None = None,
    keepdim: bool = False,
    out: Tensor | None = None,
    dtype: DType | None = None,
) -> Tensor:
    """Return the vector norm of order `p`, overall or along `dim`; for "nuc", the sum of the singular values.

    >>> rl.norm(rl.tensor([[1.0, -2.0], [2.0, 4.0]]))
    tensor(5.)
    """
    result = norm_method(input, p, dim, keepdim, dtype)
    return result if out is None else write_out("norm", out, result, (input,))


@public(out=True)
def frobenius_norm(input: Tensor, dim: Dims, keepdim: bool = False) -> Tensor:
    """An older spelling of `norm` with `p="fro"`."""
    warn_deprecated("frobenius_norm", "linalg.vector_norm")
    return norm_method(input, "fro", dim, keepdim)


@public(out=True)
def nuclear_norm(input: Tensor, dim: Any = None, keepdim: bool = False) -> Tensor:
    """An older spelling of `norm` with `p="nuc"`."""
    warn_deprecated("nuclear_norm", "linalg.matrix_norm")
    if isinstance(dim, bool):
        dim, keepdim = None, dim
    return norm_method(input, "nuc", dim, keepdim)


@public(into=LINALG, out="cast", autocast="float32 on cpu")
def cond(input: Tensor, p: float | str | None = None) -> Tensor:
    """Return the condition number: a matrix's norm of order `p`, by default 2, times that of its inverse."""
    op = "linalg.cond"
    order = 2 if p is None else _matrix_order(op, p)
    (check_matrices if order in (2, -2) else check_square)(op, input)
    if not input.numel():
        return input.new_zeros(input.shape[:-2], dtype=input.dtype.to_real())
    if order in (2, -2):
        values = svdvals(input)
        return values[..., 0] / values[..., -1] if order == 2 else values[..., -1] / values[..., 0]
    inverse, info = inverted(input, None)
    singular = info > 0
    product = matrix_norm(input, order) * matrix_norm(inverse.masked_fill(singular[..., None, None], 0), order)
    return product.masked_fill(singular, math.inf)

"""Powers and exponentials of square matrices."""

from __future__ import annotations

import math
from typing import Any

from rushlight._backends.cpu.products import matmul
from rushlight._base.dtypes import bool_
from rushlight._core.arguments import as_int
from rushlight._core.tensor import Tensor
from rushlight._dispatch import Primitive, like_input, over_leading_dims
from rushlight._dispatch.public import LINALG, TORCH, public
from rushlight._memory.layout import Array
from rushlight._ops.base.joining import cat
from rushlight._ops.base.sums import check_floating
from rushlight._ops.linalg.matrices import check_square_shape, identity_like
from rushlight._ops.linalg.solvers import inv
from rushlight._ops.reductions.vector_norms import vector_norm


@public(method=True, out="cast", aliases=["linalg.matrix_power"])
def matrix_power(input: Tensor, n: int) -> Tensor:
    """Return the product of `n` copies of each matrix, or of its inverse if `n` is negative."""
    check_square_shape("linalg.matrix_power", input)
    n = as_int("linalg.matrix_power", "n", n)
    if n == 0:
        # The result stays in the graph, with a gradient of zero.
        return input.where(input.new_zeros((), dtype=bool_), identity_like(input)).contiguous()
    if n == 1:
        return input.clone()
    result = base = input if n > 0 else inv(input)
    for bit in f"{abs(n):b}"[1:]:
        result = result @ result @ base if bit == "1" else result @ result
    return result


def _exponential(xp: Any, matrices: Array) -> Array:
    """Halve each matrix until its norm is at most 1, sum the series, and square as many times."""
    wide = matrices.astype(xp.promote_types(matrices.dtype, xp.float64))
    norms = xp.abs(wide).sum(-2, keepdims=True).max(-1, keepdims=True, initial=0)
    finite = xp.isfinite(norms)
    halvings = xp.maximum(xp.frexp(xp.where(finite, norms, 0))[1], 0)
    powers = [xp.eye(matrices.shape[-1]), wide * xp.where(finite, 0.5**halvings, xp.nan)]
    for _ in range(3):
        powers.append(matmul(xp, powers[-1], powers[1]))

    def four_terms(first: int) -> Any:
        return sum(powers[degree] * (1 / math.factorial(first + degree)) for degree in range(4))

    # The first term left out is 1 / 20!, or for single precision 1 / 12!.
    last = 16 if wide.dtype == matrices.dtype else 8
    total = four_terms(last)
    for first in range(last - 4, -1, -4):
        total = matmul(xp, total, powers[4]) + four_terms(first)
    for done in range(halvings.max(initial=0)):
        total = xp.where(done < halvings, matmul(xp, total, total), total)
    return total.astype(matrices.dtype, copy=False)


def _exponential_rule(grad: Tensor, matrices: Tensor) -> Tensor:
    """The derivative of exp at A in the direction G is the upper right block of exp([[A, G], [0, A]])."""
    size, adjoint = matrices.shape[-1], matrices.mH
    # A large G would cost squarings, and with them accuracy.
    scale = vector_norm(grad.detach(), 2, (-2, -1), True).clamp(min=1)
    blocks = cat([cat([adjoint, grad / scale], -1), cat([grad.new_zeros(grad.shape), adjoint], -1)], -2)
    return _matrix_exp(blocks)[..., :size, size:] * scale


_matrix_exp = Primitive(
    "linalg_matrix_exp", forward=_exponential, d_matrices=_exponential_rule, shape=like_input, batch=over_leading_dims
)


@public(into=(TORCH, LINALG), method=True)
def matrix_exp(input: Tensor) -> Tensor:
    """Return the exponential of each matrix: the sum of its powers, each over the factorial of its degree."""
    check_square_shape("linalg.matrix_exp", input)
    check_floating("linalg.matrix_exp", input.dtype)
    return _matrix_exp(input)

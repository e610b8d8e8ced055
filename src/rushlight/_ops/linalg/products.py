"""Products that are not one matrix product: Kronecker, cross and dot products, chains, and Vandermonde matrices."""

from __future__ import annotations

from collections.abc import Sequence
from functools import lru_cache
from itertools import pairwise, zip_longest

from rushlight._base import dtypes
from rushlight._base.callers import warn
from rushlight._core.arguments import as_int, check_dtype, check_same_dtype, normalize_dim
from rushlight._core.tensor import Tensor
from rushlight._dispatch import conjugated, like_input
from rushlight._dispatch.fused import Fused, fusable
from rushlight._dispatch.public import LINALG, public
from rushlight._memory.layout import Shape
from rushlight._ops.base.conversion import cast
from rushlight._ops.base.joining import cat, stack
from rushlight._ops.base.slicing import diagonal, unbind
from rushlight._ops.base.sums import check_floating
from rushlight._ops.linalg.matrices import warn_deprecated


@public(method=True, out="cast")
def kron(input: Tensor, other: Tensor) -> Tensor:
    """Return the Kronecker product: `input` with each element replaced by its product with all of `other`.

    >>> rl.kron(rl.tensor([1, 10]), rl.tensor([2, 3]))
    tensor([ 2,  3, 20, 30])
    """
    left: list[int] = []
    right: list[int] = []
    whole: list[int] = []
    for outer, inner in zip_longest(input._shape[::-1], other._shape[::-1], fillvalue=1):
        left, right, whole = [outer, 1, *left], [1, inner, *right], [outer * inner, *whole]
    return (input.reshape(left) * other.reshape(right)).reshape(whole)


def _crossed(input: Tensor, other: Tensor, dim: int) -> Tensor:
    if fusable(input, other) and input._shape == other._shape:
        return _cross(input, other, dim)
    (a, b, c), (x, y, z) = unbind(input, dim), unbind(other, dim)
    return stack([b * z - c * y, c * x - a * z, a * y - b * x], dim)


_cross = Fused(
    "linalg_cross",
    "input other dim",
    d_input=lambda grad, other, dim: _crossed(other, grad, dim),
    d_other=lambda grad, input, dim: _crossed(grad, input, dim),
    shape=like_input,
)


@public(into=LINALG, out=True)
def cross(input: Tensor, other: Tensor, *, dim: int = -1) -> Tensor:
    """Return the cross products of the 3-vectors along `dim`. The other dimensions broadcast."""
    dim = normalize_dim("linalg.cross", dim, input.ndim)
    if input.ndim != other.ndim or not input.ndim or not input.shape[dim] == other.shape[dim] == 3:
        raise RuntimeError(
            f"linalg.cross: needs the same number of dimensions, with length 3 along dimension {dim}, but got shapes "
            f"{tuple(input.shape)} and {tuple(other.shape)}."
        )
    check_same_dtype("linalg.cross", input, other)
    check_dtype("linalg.cross", input.dtype, dtypes.NUMBERS)
    return _crossed(input, other, dim)


@public(name="cross", method=True, out=True)
def older_cross(input: Tensor, other: Tensor, dim: int | None = None) -> Tensor:
    """Like `linalg.cross`, but by default along the first dimension of length 3."""
    if dim is None:
        if 3 not in input.shape:
            raise RuntimeError(f"cross: there is no dimension of size 3 in shape {tuple(input.shape)}.")
        warn("torch.cross without dim is deprecated. Pass dim, or use torch.linalg.cross.")
        dim = input.shape.index(3)
    return cross(input, other, dim=dim)


@public(into=LINALG, out=True, autocast="low")
def vecdot(x: Tensor, y: Tensor, *, dim: int = -1) -> Tensor:
    """Return the dot products of the vectors along `dim`, after conjugating `x`. The operands broadcast."""
    check_floating("linalg.vecdot", x.dtype)
    check_same_dtype("linalg.vecdot", x, y)
    wide = x._kind.wide.dtype
    return cast((conjugated(cast(x, wide)) * cast(y, wide)).sum(as_int("linalg.vecdot", "dim", dim)), x.dtype)


@lru_cache(maxsize=64)
def _splits(op: str, shapes: tuple[Shape, ...]) -> dict[tuple[int, int], tuple[int, int]]:
    """For each run of matrices, the fewest multiplications that its product takes, and where to split it for that."""
    if any(len(shape) != 2 for shape in shapes) or any(a[1] != b[0] for a, b in pairwise(shapes)):
        raise RuntimeError(
            f"{op}: the shapes {list(shapes)} cannot be multiplied. Each matrix needs as many rows as the one before "
            "it has columns."
        )
    sizes, count = [shapes[0][0], *(shape[1] for shape in shapes)], len(shapes)
    best = {(start, start + 1): (0, start) for start in range(count)}
    for length in range(2, count + 1):
        for start, stop in zip(range(count), range(length, count + 1)):
            best[start, stop] = min(
                (best[start, split][0] + best[split, stop][0] + sizes[start] * sizes[split] * sizes[stop], split)
                for split in range(start + 1, stop)
            )
    return best


def _multiply_chain(op: str, matrices: Sequence[Tensor]) -> Tensor:
    best = _splits(op, tuple([each._shape for each in matrices]))
    check_same_dtype(op, *matrices)

    def product(start: int, stop: int) -> Tensor:
        split = best[start, stop][1]
        return matrices[start] if stop == start + 1 else product(start, split) @ product(split, stop)

    return product(0, len(matrices))


@public(into=LINALG, out=True, autocast="low")
def multi_dot(tensors: Sequence[Tensor]) -> Tensor:
    """Multiply two or more matrices in the cheapest order. The first may be a row vector, and the last a column."""
    if len(tensors) < 2:
        raise RuntimeError(f"linalg.multi_dot: expected at least 2 tensors, but got {len(tensors)}.")
    first, *middle, last = tensors
    chain = [first[None] if first.ndim == 1 else first, *middle, last[:, None] if last.ndim == 1 else last]
    product = _multiply_chain("linalg.multi_dot", chain)
    return product if first.ndim == last.ndim == 2 else product.reshape(first.shape[:-1] + last.shape[1:])


@public(out=True, autocast="low")
def chain_matmul(*matrices: Tensor) -> Tensor:
    """An older spelling of `linalg.multi_dot`, for one or more matrices."""
    warn_deprecated("chain_matmul", "linalg.multi_dot")
    if not matrices:
        raise RuntimeError("chain_matmul: expected one or more matrices, but got none.")
    product = _multiply_chain("chain_matmul", matrices)
    return product if len(matrices) > 1 else product.clone()


@public(into=LINALG)
def vander(x: Tensor, *, N: int | None = None) -> Tensor:
    """Return the first `N` powers of each element, from the 0th, along a new last dimension; by default square."""
    column = (x if x.ndim else x[None]).unsqueeze(-1)
    count = column.shape[-2] if N is None else as_int("linalg.vander", "N", N)
    if count < 2:
        raise RuntimeError(f"linalg.vander: N must be greater than 1, but is {count}.")
    return cat([column.new_ones(column.shape), column.expand(*column.shape[:-1], count - 1)], -1).cumprod(-1)


@public(name="diagonal", into=LINALG)
def matrix_diagonal(A: Tensor, *, offset: int = 0, dim1: int = -2, dim2: int = -1) -> Tensor:
    """Like `torch.diagonal`, but by default of the last two dimensions."""
    return diagonal(A, offset, dim1, dim2)

"""One matrix product for each group of rows or columns, as a mixture of experts needs."""

from __future__ import annotations

from rushlight._base import dtypes
from rushlight._core.tensor import Tensor
from rushlight._dispatch.public import FUNCTIONAL, public
from rushlight._ops.base.joining import cat, stack
from rushlight._ops.products.matmul import bmm, mm


def _groups(matrix: Tensor, dim: int, offs: Tensor) -> tuple[Tensor, ...]:
    """The pieces that end at `offs`, and then the rest."""
    ends = [*offs.tolist(), matrix.shape[dim]]
    sizes = [end - start for start, end in zip([0, *ends], ends)]
    if min(sizes) < 0:
        raise RuntimeError(f"grouped_mm: offs must rise from 0 to at most {ends[-1]}, but are {ends[:-1]}.")
    return matrix.split(sizes, dim)


@public(into=FUNCTIONAL)
def grouped_mm(
    mat_a: Tensor,
    mat_b: Tensor,
    *,
    offs: Tensor | None = None,
    bias: Tensor | None = None,
    out_dtype: dtypes.DType | None = None,
) -> Tensor:
    """Multiply group by group. A 3-d operand has a matrix for each group; a 2-d one is cut where `offs` says each ends.

    Two 2-d operands are cut along the dimension that they share, and give a stack of products. Otherwise rows or
    columns after the last group are zero in the result.
    """
    ranks = mat_a.ndim, mat_b.ndim
    if bias is not None or out_dtype not in (None, mat_a.dtype):
        raise RuntimeError("grouped_mm: bias and another out_dtype are not supported. Add or cast afterwards.")
    if not {*ranks} <= {2, 3} or mat_a.shape[-1] != mat_b.shape[-2] or (offs is None) != (ranks == (3, 3)):
        raise RuntimeError(
            f"grouped_mm: got shapes {tuple(mat_a.shape)} and {tuple(mat_b.shape)}. They must be 2-D or 3-D and fit a "
            "product, with offs if and only if one is 2-D."
        )
    if offs is None:
        return bmm(mat_a, mat_b)
    count = next((len(each) for each in (mat_a, mat_b) if each.ndim == 3), offs.numel())
    if offs.dtype is not dtypes.int32 or offs.shape != (count,):
        raise RuntimeError(f"grouped_mm: offs must be {count} int32s, but is {tuple(offs.shape)} in {offs.dtype}.")
    if ranks == (2, 2):
        return stack([*map(mm, _groups(mat_a, 1, offs)[:-1], _groups(mat_b, 0, offs))])
    if ranks == (2, 3):
        *groups, rest = _groups(mat_a, 0, offs)
        return cat([*map(mm, groups, mat_b.unbind()), rest.new_zeros(len(rest), mat_b.shape[2])])
    *groups, rest = _groups(mat_b, 1, offs)
    return cat([*map(mm, mat_a.unbind(), groups), rest.new_zeros(mat_a.shape[1], rest.shape[1])], 1)

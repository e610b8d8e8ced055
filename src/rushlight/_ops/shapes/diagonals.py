"""The triangles and diagonals of matrices."""

from __future__ import annotations

from functools import lru_cache
from typing import Any

from rushlight._backends.cpu import arrays as cpu
from rushlight._base import dtypes, formats
from rushlight._base.dtypes import DType
from rushlight._base.formats import contiguous_format
from rushlight._core.arguments import as_int, check_dtype, check_sizes, normalize_dims
from rushlight._core.kinds import Kind
from rushlight._core.tensor import Tensor
from rushlight._core.types import DeviceLike, Operand
from rushlight._dispatch.primitive import Primitive, like_input, over_leading_dims
from rushlight._dispatch.public import method, public
from rushlight._memory.layout import Array
from rushlight._ops.base.creation import deliver, requested_kind
from rushlight._ops.base.slicing import diagonal_view, placed
from rushlight._ops.base.sums import sum_


@lru_cache(maxsize=16)
def _in_triangle(xp: Any, rows: int, columns: int, offset: int, upper: bool) -> Array:
    """A mask whose rows are windows into one line, so that it takes little time and memory."""
    line = xp.zeros(rows + columns, bool)
    line[slice(max(rows + offset, 0), None) if upper else slice(max(rows + offset + 1, 0))] = True
    return xp.ndarray((rows, columns), bool, line, rows, (-1, 1))


def _keep_triangle(xp: Any, input: Array, offset: int, upper: bool) -> Array:
    result = xp.zeros(input.shape, input.dtype)
    if result.size:
        xp.copyto(result, input, where=_in_triangle(xp, *input.shape[-2:], offset, upper))
    return result


_triangle = Primitive(
    "triangle",
    forward=_keep_triangle,
    d_input=lambda grad, offset, upper: _triangle(grad, offset, upper),
    exact=True,
    shape=like_input,
    batch=over_leading_dims,
    linear=True,
)


def _triangle_of(op: str, input: Tensor, diagonal: int, upper: bool) -> Tensor:
    if input._ndim < 2:
        raise RuntimeError(f"{op}: the input must have at least 2 dimensions, but has shape {tuple(input.shape)}.")
    return _triangle(input, as_int(op, "diagonal", diagonal), upper)


@public(method=True, inplace=True, out=True)
def tril(input: Tensor, diagonal: int = 0) -> Tensor:
    """Return each matrix with zeros above a diagonal. A positive `diagonal` is above the main one.

    >>> rl.ones(2, 2).tril()
    tensor([[1., 0.],
            [1., 1.]])
    """
    return _triangle_of("tril", input, diagonal, False)


@public(method=True, inplace=True, out=True)
def triu(input: Tensor, diagonal: int = 0) -> Tensor:
    """Return each matrix with zeros below a diagonal. A positive `diagonal` is above the main one."""
    return _triangle_of("triu", input, diagonal, True)


def _list_triangle(xp: Any, kind: Kind, rows: int, columns: int, offset: int, upper: bool) -> Array:
    if not rows * columns:
        return xp.empty((2, 0), kind.numpy)
    # Row by row, since a mask of the whole matrix may be far larger than the result.
    edges = xp.clip(xp.arange(rows) + (min(max(offset, -rows), columns) + (not upper)), 0, columns)
    starts, counts = (edges, columns - edges) if upper else (0, edges)
    shifts = (starts + counts - counts.cumsum()).repeat(counts)
    return cpu.cast(xp.stack([xp.arange(rows).repeat(counts), xp.arange(len(shifts)) + shifts]), kind.numpy)


def _count_triangle(kind: Kind, rows: int, columns: int, offset: int, upper: bool) -> tuple[Any, ...]:
    # Row `i` has `first + i` elements below the edge, but no fewer than none and no more than all.
    first = offset + (not upper)
    corners = ((first + rows, 1), (first, -1), (first + rows - columns, -1), (first - columns, 1))
    lower = sum([sign * (size * (size - 1) // 2) for size, sign in corners if size > 0])
    return (2, rows * columns - lower if upper else lower), kind.dtype


_triangle_indices = Primitive("triangle_indices", forward=_list_triangle, exact=True, shape=_count_triangle)


def _indices_of(op: str, row: int, col: int, offset: int, upper: bool, kind: Kind) -> Tensor:
    check_dtype(op, kind.dtype, (dtypes.int32, dtypes.int64))
    rows, columns = check_sizes(op, (as_int(op, "row", row), as_int(op, "col", col)))
    return _triangle_indices(kind, rows, columns, as_int(op, "offset", offset), upper)


@public
def tril_indices(
    row: int,
    col: int,
    offset: int = 0,
    *,
    out: Tensor | None = None,
    dtype: DType | None = None,
    layout: formats.layout | None = None,
    device: DeviceLike = None,
    pin_memory: bool = False,
) -> Tensor:
    """Return the rows and, below them, the columns of the elements that `tril` keeps of a `row` by `col` matrix."""
    kind = requested_kind("tril_indices", dtype, device, layout, out, dtypes.int64)
    return deliver("tril_indices", _indices_of("tril_indices", row, col, offset, False, kind), False, out, pin_memory)


@public
def triu_indices(
    row: int,
    col: int,
    offset: int = 0,
    *,
    out: Tensor | None = None,
    dtype: DType | None = None,
    layout: formats.layout | None = None,
    device: DeviceLike = None,
    pin_memory: bool = False,
) -> Tensor:
    """Return the rows and, below them, the columns of the elements that `triu` keeps of a `row` by `col` matrix."""
    kind = requested_kind("triu_indices", dtype, device, layout, out, dtypes.int64)
    return deliver("triu_indices", _indices_of("triu_indices", row, col, offset, True, kind), False, out, pin_memory)


@public(method=True)
def diag_embed(input: Tensor, offset: int = 0, dim1: int = -2, dim2: int = -1) -> Tensor:
    """Return zeros with the last dimension of `input` as a diagonal of the new dimensions `dim1` and `dim2`."""
    if not input.ndim:
        raise IndexError("diag_embed: a 0-dim tensor has no dimension to embed. Give it one with `.unsqueeze(0)`.")
    offset, dims = as_int("diag_embed", "offset", offset), normalize_dims("diag_embed", (dim1, dim2), input.ndim + 1)
    *shape, length = input._shape
    for dim in sorted(dims):
        shape.insert(dim, length + abs(offset))
    return placed(input, check_sizes("diag_embed", tuple(shape)), "diagonal", (offset, *dims))


@public(method=True, out=True)
def diag(input: Tensor, diagonal: int = 0) -> Tensor:
    """Return the matrix that has a vector as a diagonal, or a copy of that diagonal of a matrix."""
    if input.ndim == 1:
        return diag_embed(input, diagonal)
    if input.ndim != 2:
        raise RuntimeError(
            f"diag: needs a vector or a matrix, but got shape {tuple(input.shape)}. For batches use `diag_embed` or "
            "`diagonal`."
        )
    return input.diagonal(diagonal).clone(memory_format=contiguous_format)


@public(method=True)
def diagflat(input: Tensor, offset: int = 0) -> Tensor:
    """Return the matrix that has the flattened `input` as a diagonal."""
    return diag_embed(input.reshape(-1), offset)


@public(method=True, autocast="float32 on cpu")
def trace(input: Tensor) -> Tensor:
    """Return the sum of the diagonal of a matrix."""
    if input.ndim != 2:
        raise RuntimeError(f"trace: expected a matrix, but got shape {tuple(input.shape)}.")
    check_dtype("trace", input.dtype, dtypes.NUMBERS)
    return sum_(diagonal_view(input, 0, 0, 1))


@method
def fill_diagonal_(self: Tensor, fill_value: Operand, wrap: bool = False) -> Tensor:
    """Set the elements whose indices are all equal. With `wrap` a tall matrix starts over, after skipping a row."""
    if self.ndim < 2 or (self.ndim > 2 and len(set(self.shape)) > 1):
        raise RuntimeError(
            f"fill_diagonal_: needs a matrix, or more dimensions of equal length, but got shape {tuple(self.shape)}."
        )
    rows, columns = self.shape[:2]
    blocks = rows // (columns + 1) if wrap else 0
    if blocks:
        self[: blocks * (columns + 1)].unflatten(0, (blocks, columns + 1)).diagonal(0, 1, 2).fill_(fill_value)
    line = self[blocks * (columns + 1) :]
    while line.ndim > 1:
        line = line.diagonal()
    line.fill_(fill_value)
    return self

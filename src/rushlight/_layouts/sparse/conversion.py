"""From one layout to another, the strided one included."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any, NoReturn

from rushlight._base import dtypes, formats
from rushlight._base.dtypes import DType
from rushlight._core.arguments import as_int
from rushlight._core.tensor import Tensor
from rushlight._dispatch.public import method, public
from rushlight._layouts.sparse.kernels import totals
from rushlight._layouts.sparse.pattern import (
    BLOCKED,
    BY_COLUMNS,
    BY_ROWS,
    COO,
    INDEX_NAMES,
    Pattern,
    expanded,
    offsets_of,
    raveled,
    rises,
    unraveled,
)
from rushlight._layouts.sparse.tensor import (
    check_layout,
    coo,
    entries,
    function,
    is_sparse,
    linear,
    merged,
    packed,
    pattern_of,
    sampled,
)
from rushlight._memory.layout import Shape
from rushlight._ops.base.joining import stack

_to_sparse, _to_dense, _mask = linear("to_sparse"), linear("to_dense"), linear("sparse_mask")


def _compressed(pattern: Pattern, values: Tensor, layout: formats.layout, block: Shape) -> Tensor:
    op, dims = f"to_{str(layout)[6:]}", pattern.dims
    if dims < 2:
        raise RuntimeError(f"{op}: needs at least 2 sparse dimensions, but shape {pattern.shape} has {dims}.")
    (*batch, rows, columns), (*batch_shape, height, width) = pattern.coordinates(), pattern.shape[:dims]
    if block:
        if height % block[0] or width % block[1]:
            raise RuntimeError(f"{op}: blocksize {block} must divide the matrix's size {height, width}.")
        within = raveled([rows % block[0], columns % block[1]], block)
        rows, columns, height, width = rows // block[0], columns // block[1], height // block[0], width // block[1]
    major, plain, lines, length = (
        (rows, columns, height, width) if layout in BY_ROWS else (columns, rows, width, height)
    )
    line, matrices = raveled([*batch, major], [*batch_shape, lines]), math.prod(batch_shape)
    keys = raveled([line, plain], [0, length])
    if block or not rises(keys):
        keys, groups = keys.unique(return_inverse=True)
        size = math.prod(block)
        values = totals(values, raveled([groups, within], [0, size]) if block else groups, len(keys) * size)
        line, plain = unraveled(keys, [0, length])
    offsets = offsets_of(line, matrices * lines)
    if batch:
        offsets = offsets.as_strided((matrices, lines + 1), (lines, 1))
        offsets, each = offsets - offsets[:, :1], len(plain) // (matrices or 1)
        if not (offsets[:, -1] == each).all():
            raise RuntimeError(f"{op}: every matrix of a batch must store as many values, but got {offsets[:, -1]}.")
        offsets, plain = offsets.view(*batch_shape, lines + 1), plain.reshape(*batch_shape, each)
    return packed(Pattern(layout, pattern.shape, (offsets, plain.clone()), True, block), values)


def _block_of(layout: formats.layout, blocksize: Any) -> Shape:
    block = () if blocksize is None else tuple(blocksize) if isinstance(blocksize, Sequence) else (blocksize,) * 2
    if (
        len(block) != 2 * (layout in BLOCKED)
        or min([as_int("to_sparse", "blocksize", n) for n in block], default=1) < 1
    ):
        wanted = "two positive numbers" if layout in BLOCKED else "None"
        raise RuntimeError(f"to_sparse: for {layout}, blocksize must be {wanted}, but got {blocksize}.")
    return block


def converted(tensor: Tensor, layout: formats.layout, blocksize: Any = None) -> Tensor:
    """A sparse tensor in another sparse layout."""
    own = pattern_of(tensor)
    block = _block_of(layout, blocksize or (own.block if layout in BLOCKED and own.block else None))
    if (layout, block) == (own.layout, own.block):
        return tensor

    def step(tensor: Tensor) -> Tensor:
        pattern, values = entries(tensor)
        if layout is not COO:
            return _compressed(pattern, values.clone(), layout, block)
        indices = pattern.stacked()
        return coo(indices, values.clone(), pattern.shape, rises(Pattern(COO, pattern.shape, (indices,)).keys()))

    return _to_sparse(tensor, step, lambda grad: in_layout_of(grad, own) if is_sparse(grad) else grad)


def in_layout_of(tensor: Tensor, pattern: Pattern) -> Tensor:
    return converted(tensor, pattern.layout, pattern.block or None)


def _nonzero_entries(dense: Tensor, dims: int) -> Tensor:
    present = dense != 0
    present = present.flatten(dims).any(-1) if dims < dense.ndim else present
    pattern = Pattern(COO, dense._shape, (present.nonzero().t().contiguous(),))
    return packed(pattern, sampled(dense, pattern))


@method
def to_sparse(
    self: Tensor,
    sparse_dim: int | None = None,
    *,
    layout: formats.layout | None = None,
    blocksize: int | Sequence[int] | None = None,
    dense_dim: int | None = None,
) -> Tensor:
    """Return the elements that are not zero, or those that are stored, in a sparse `layout`: COO by default.

    Args:
        sparse_dim: How many leading dimensions are indexed. The others, `dense_dim` of them, are stored whole.
        blocksize: The rows and columns of a block, for BSR and BSC.
    """
    if (layout := layout or COO) not in INDEX_NAMES:
        raise RuntimeError(f"to_sparse: layout must be a sparse one, such as torch.sparse_csr, but got {layout}.")
    own = pattern_of(self).dims if is_sparse(self) else None
    asked = {sparse_dim, None if dense_dim is None else self.ndim - dense_dim, own} - {None}
    dims = as_int("to_sparse", "sparse_dim", min(asked, default=self.ndim))  # type: ignore[type-var]
    if len(asked) > 1 or not (0 if own is not None else min(self.ndim, 1)) <= dims <= self.ndim:
        raise RuntimeError(
            f"to_sparse: sparse_dim={sparse_dim} and dense_dim={dense_dim} do not fit a {self.layout} tensor of shape "
            f"{self._shape}. At least one dimension must be sparse, and a sparse tensor keeps those that it has."
        )
    if own is not None:
        return converted(self, layout, blocksize)
    return _to_sparse(self, lambda x: converted(_nonzero_entries(x, dims), layout, blocksize), Tensor.to_dense)


@method
def to_sparse_coo(self: Tensor) -> Tensor:
    """Return this tensor as a list of indices with their values."""
    return to_sparse(self)


@method
def to_sparse_csr(self: Tensor, dense_dim: int | None = None) -> Tensor:
    """Return this tensor with compressed rows."""
    return to_sparse(self, layout=BY_ROWS[0], dense_dim=dense_dim)


@method
def to_sparse_csc(self: Tensor, dense_dim: int | None = None) -> Tensor:
    """Return this tensor with compressed columns."""
    return to_sparse(self, layout=BY_COLUMNS[0], dense_dim=dense_dim)


@method
def to_sparse_bsr(self: Tensor, blocksize: int | Sequence[int], dense_dim: int | None = None) -> Tensor:
    """Return this tensor with compressed rows of blocks."""
    return to_sparse(self, layout=BY_ROWS[1], blocksize=blocksize, dense_dim=dense_dim)


@method
def to_sparse_bsc(self: Tensor, blocksize: int | Sequence[int], dense_dim: int | None = None) -> Tensor:
    """Return this tensor with compressed columns of blocks."""
    return to_sparse(self, layout=BY_COLUMNS[1], blocksize=blocksize, dense_dim=dense_dim)


@function("to_dense")
def to_dense(self: Tensor, dtype: DType | None = None, *, masked_grad: bool | None = None) -> Tensor:
    if dtype is not None:
        raise RuntimeError("to_dense: a sparse tensor takes no dtype. Call `.to(dtype)` on the result.")
    if masked_grad is False:
        own = pattern_of(self)
        return _to_dense(self, to_dense, lambda grad: in_layout_of(to_sparse(grad.to_dense(), own.dims or None), own))
    pattern, values = entries(self)
    return totals(values, pattern.keys(), pattern.size_of(0, pattern.dims)).reshape(pattern.shape)


@method
def sparse_mask(self: Tensor, mask: Tensor) -> Tensor:
    """Return the elements of this tensor at the indices that the sparse tensor `mask` stores, in its layout."""
    check_layout("sparse_mask", mask, error=NotImplementedError)
    if self._shape != mask._shape:
        raise RuntimeError(f"sparse_mask: the tensor has shape {self._shape}, but the mask has {mask._shape}.")
    pattern = pattern_of(mask)
    if not pattern.coalesced:
        pattern = merged(pattern, pattern.indices[0].new_empty((pattern.length, 0)))[0]
    if not is_sparse(self):
        return packed(pattern, sampled(self, pattern))
    return _mask(self, lambda x: packed(pattern, sampled(x, pattern).clone()), lambda grad: grad.sparse_mask(mask))


def _only_element(self: Tensor) -> Any:
    if self.numel() != 1:
        raise RuntimeError(f"A sparse tensor with {self.numel()} elements is ambiguous as a number. Reduce it first.")
    return to_dense(self).item()


@function("numpy")
def _refuse_array(self: Tensor, *, force: bool = False) -> NoReturn:
    raise TypeError(f"numpy: can't convert a {self.layout} tensor to numpy. Use `.to_dense()` first.")


function("item")(_only_element)
function("is_nonzero", "__bool__")(lambda self: bool(_only_element(self)))


@public
def _convert_indices_from_coo_to_csr(input: Tensor, size: int, *, out_int32: bool = False) -> Tensor:
    """Return where each of `size` rows starts among the sorted row indices `input`."""
    offsets = offsets_of(input.reshape(-1).long(), size)
    if len(offsets) > size + 1:
        raise RuntimeError(f"_convert_indices_from_coo_to_csr: found row {len(offsets) - 2}, but size is {size}.")
    return offsets.to(dtypes.int32) if out_int32 else offsets


@public
def _convert_indices_from_csr_to_coo(
    crow_indices: Tensor, col_indices: Tensor, *, out_int32: bool = False, transpose: bool = False
) -> Tensor:
    """Return the rows above the columns of one CSR matrix, or with `transpose` below them."""
    if crow_indices.ndim != 1 or col_indices.ndim != 1:
        raise RuntimeError(f"_convert_indices_from_csr_to_coo: expected vectors, but got shape {crow_indices._shape}.")
    both = [expanded(crow_indices.long(), len(col_indices)), col_indices.long()]
    return stack(both[::-1] if transpose else both).to(dtypes.int32 if out_int32 else dtypes.int64)

"""NumPy's ways to join and to cut tensors, and matrices of blocks."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import Any

from rushlight._base import dtypes
from rushlight._core.arguments import as_int, as_ints, normalize_dim
from rushlight._core.tensor import Tensor
from rushlight._dispatch.levels import intercepted
from rushlight._dispatch.public import public
from rushlight._ops.base.creation import empty
from rushlight._ops.base.joining import cat, promoted
from rushlight._ops.base.reshaping import reshaped
from rushlight._ops.base.slicing import along, chunk, placed, sliced, split, split_with_sizes


def listed_tensors(op: str, given: Sequence[Any]) -> Sequence[Tensor]:
    """The tensors of a call that takes them either spread out or as one list."""
    tensors = given[0] if len(given) == 1 and isinstance(given[0], tuple | list) else given
    if not all([isinstance(each, Tensor) for each in tensors]):
        raise TypeError(f"{op}: expected tensors, but got {[type(each).__name__ for each in tensors]}.")
    return tensors


def _as_vector(input: Tensor) -> Tensor:
    return input if input.ndim else input.view(1)


def _as_row(input: Tensor) -> Tensor:
    return input if input.ndim >= 2 else reshaped(input, (1, input._numel))


def _as_column(input: Tensor) -> Tensor:
    return input if input.ndim >= 2 else reshaped(input, (input._numel, 1))


def _as_sheet(input: Tensor) -> Tensor:
    return input if input.ndim >= 3 else _as_row(input).unsqueeze(2)


def _one_or_all(op: str, widen: Callable[[Tensor], Tensor], given: Sequence[Any]) -> Any:
    results = tuple([widen(each) for each in listed_tensors(op, given)])
    return results[0] if len(given) == 1 and isinstance(given[0], Tensor) else results


@public
def atleast_1d(*tensors: Any) -> Any:
    """Return each tensor, with a number viewed as a vector."""
    return _one_or_all("atleast_1d", _as_vector, tensors)


@public
def atleast_2d(*tensors: Any) -> Any:
    """Return each tensor, with a number or a vector viewed as a row."""
    return _one_or_all("atleast_2d", _as_row, tensors)


@public
def atleast_3d(*tensors: Any) -> Any:
    """Return each tensor, with a matrix or a row given a third dimension of length 1."""
    return _one_or_all("atleast_3d", _as_sheet, tensors)


@public(out="cast")
def hstack(tensors: Sequence[Tensor]) -> Tensor:
    """Join tensors side by side: along dimension 1, or vectors end to end."""
    parts = [_as_vector(each) for each in promoted("hstack", tensors)]
    return cat(parts, 0 if parts[0].ndim == 1 else 1)


@public(aliases=["row_stack"], out="cast")
def vstack(tensors: Sequence[Tensor]) -> Tensor:
    """Join tensors along dimension 0, with vectors as rows."""
    return cat([_as_row(each) for each in promoted("vstack", tensors)], 0)


@public(out="cast")
def column_stack(tensors: Sequence[Tensor]) -> Tensor:
    """Join tensors along dimension 1, with vectors as columns."""
    return cat([_as_column(each) for each in promoted("column_stack", tensors)], 1)


@public(out="cast")
def dstack(tensors: Sequence[Tensor]) -> Tensor:
    """Join tensors along dimension 2, after `atleast_3d`."""
    return cat([_as_sheet(each) for each in promoted("dstack", tensors)], 2)


@public
def block_diag(*tensors: Tensor) -> Tensor:
    """Return a matrix with the given matrices, rows or numbers along its diagonal, and zeros elsewhere."""
    if not tensors:
        return empty(1, 0)
    blocks = [_as_row(each) for each in promoted("block_diag", listed_tensors("block_diag", [tensors]))]
    if any(block.ndim > 2 for block in blocks):
        raise RuntimeError(
            f"block_diag: needs at most 2 dimensions, but got {[tuple(each.shape) for each in tensors]}."
        )
    width, start, bands = sum([block._shape[1] for block in blocks]), 0, []
    for block in blocks:
        rows, columns = block._shape
        bands.append(placed(block, (rows, width), "slice", (along(1, slice(start, start := start + columns)),)))
    return cat(bands)


def _cuts(op: str, *spellings: Any) -> int | tuple[int, ...]:
    """A number of sections or the indices to cut at, from whichever argument gave them."""
    given = [each for each in spellings if each is not None]
    if len(given) != 1:
        raise TypeError(f"{op}: give either a number of sections or a list of indices.")
    cuts = given[0]
    if isinstance(cuts, Tensor):
        if cuts.dtype is not dtypes.int64 or cuts.ndim > 1:
            raise RuntimeError(f"{op}: cuts must be 0-d or 1-d int64, but are {cuts.dtype} of {tuple(cuts.shape)}.")
        cuts = cuts.tolist()
    return as_ints(op, "indices", cuts) if isinstance(cuts, tuple | list) else as_int(op, "sections", cuts)


@public(method=True)
def tensor_split(
    input: Tensor,
    tensor_indices_or_sections: int | Sequence[int] | Tensor | None = None,
    dim: int = 0,
    *,
    sections: int | None = None,
    indices: Sequence[int] | None = None,
) -> tuple[Tensor, ...]:
    """Return views of pieces along `dim`: so many of nearly equal length, or those between the given indices.

    >>> rl.arange(3).tensor_split(2)
    (tensor([0, 1]), tensor([2]))
    """
    cuts = _cuts("tensor_split", tensor_indices_or_sections, sections, indices)
    if not input.ndim:
        raise RuntimeError("tensor_split: cannot split a 0-dim tensor. Give it a dimension with `.unsqueeze(0)`.")
    dim = normalize_dim("tensor_split", dim, input.ndim)
    if isinstance(cuts, int):
        if cuts <= 0:
            raise RuntimeError(f"tensor_split: the number of sections must be larger than 0, but is {cuts}.")
        length, longer = divmod(input.shape[dim], cuts)
        cuts = tuple([piece * length + min(piece, longer) for piece in range(1, cuts)])
    return tuple([sliced(input, along(dim, slice(start, stop))) for start, stop in pairwise((0, *cuts, None))])


def _split_evenly(op: str, input: Tensor, dim: int, *spellings: Any) -> tuple[Tensor, ...]:
    cuts = _cuts(op, *spellings)
    if input.ndim < {"hsplit": 1, "vsplit": 2, "dsplit": 3}[op]:
        raise RuntimeError(f"{op}: shape {tuple(input.shape)} has too few dimensions. Use `tensor_split`.")
    if isinstance(cuts, int) and (cuts <= 0 or input.shape[dim] % cuts):
        raise RuntimeError(
            f"{op}: dimension {dim} of size {input.shape[dim]} is not divisible into {cuts} equal sections. "
            "Use `tensor_split` for unequal ones."
        )
    return tensor_split(input, cuts, dim)


@public(method=True)
def hsplit(input: Tensor, sections: Any = None, *, indices: Sequence[int] | None = None) -> tuple[Tensor, ...]:
    """Return `tensor_split` along dimension 1, or along a vector. Sections must come out equal."""
    return _split_evenly("hsplit", input, int(input.ndim > 1), sections, indices)


@public(method=True)
def vsplit(input: Tensor, sections: Any = None, *, indices: Sequence[int] | None = None) -> tuple[Tensor, ...]:
    """Return `tensor_split` along dimension 0. Sections must come out equal."""
    return _split_evenly("vsplit", input, 0, sections, indices)


@public(method=True)
def dsplit(input: Tensor, sections: Any = None, *, indices: Sequence[int] | None = None) -> tuple[Tensor, ...]:
    """Return `tensor_split` along dimension 2. Sections must come out equal."""
    return _split_evenly("dsplit", input, 2, sections, indices)


def _disowned(pieces: tuple[Tensor, ...]) -> tuple[Tensor, ...]:
    if not intercepted():
        for piece in pieces:
            piece._base = piece._counter = None
    return pieces


@public(method=True)
def unsafe_split(input: Tensor, split_size: int, dim: int = 0) -> tuple[Tensor, ...]:
    """Like `split`, but autograd does not know that memory is shared. Write to the input or the pieces, not both."""
    return _disowned(split(input, split_size, dim))


@public(method=True)
def unsafe_split_with_sizes(input: Tensor, split_sizes: Sequence[int], dim: int = 0) -> tuple[Tensor, ...]:
    """Like `split_with_sizes`, with the pieces of `unsafe_split`."""
    return _disowned(split_with_sizes(input, split_sizes, dim))


@public(method=True)
def unsafe_chunk(input: Tensor, chunks: int, dim: int = 0) -> tuple[Tensor, ...]:
    """Like `chunk`, with the pieces of `unsafe_split`."""
    return _disowned(chunk(input, chunks, dim))

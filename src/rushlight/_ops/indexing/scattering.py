"""Writing, adding or reducing into the positions that an index gives. `gathering` explains the primitives' arguments.

Elements that go to one position arrive in the order of the index, so results never vary between runs.
"""

from __future__ import annotations

from operator import gt
from typing import Any

from rushlight._backends.cpu.scatter import touches_little
from rushlight._base import dtypes
from rushlight._core.arguments import check_same_dtype, fitted_number, normalize_dim
from rushlight._core.tensor import Tensor
from rushlight._core.types import Number, Operand
from rushlight._dispatch.mutation import Update
from rushlight._dispatch.public import method, public
from rushlight._memory.layout import moved_shape
from rushlight._ops.base.conversion import cast
from rushlight._ops.base.creation import filled
from rushlight._ops.base.outputs import check_apart, updated
from rushlight._ops.elementwise.comparison import where
from rushlight._ops.indexing.gathering import (
    added,
    check_int64,
    element_index,
    gathered,
    replaced,
    scattering,
    slice_index,
)
from rushlight._ops.indexing.subscripts import coordinates, writable_copy
from rushlight._ops.indexing.subscripts import put as put_at
from rushlight._tape.history import is_expanded


def _by_other_factors(grad: Tensor, input: Tensor, dim: int, index: Tensor, source: Tensor, op: str) -> Tensor:
    def total_of_others(values: Tensor) -> Tensor:
        return gathered(added(values.new_zeros(input.shape), dim, index, values, op), dim, index, op) - values

    # Zeros are kept out of the division. A lone other zero stays a factor, for the sake of the second derivative.
    is_zero = source == 0
    nonzero, other_zeros = where(is_zero, 1, source), total_of_others(cast(is_zero, dtypes.int64))
    product = gathered(_multiplied(input, dim, index, nonzero, op), dim, index, op) / nonzero
    zeros = where(other_zeros == 0, 1, where(other_zeros == 1, total_of_others(where(is_zero, source, 0)), 0))
    return gathered(grad, dim, index, op) * (product * zeros).conj()


_multiplied = scattering(
    "scatter_prod",
    "multiply",
    d_input=lambda grad, dim, index, source, op: _multiplied(grad, dim, index, source.conj(), op),
    d_source=_by_other_factors,
)


def _share_among_ties(
    grad: Tensor, needs: Any, input: Tensor, dim: int, index: Tensor, source: Tensor, op: str, result: Tensor
) -> tuple[Tensor | None, ...]:
    stays = (input == result) + (input != input)
    wins = (source == gathered(result, dim, index, op)) + (source != source)
    share = grad / added(cast(stays, dtypes.int64), dim, index, cast(wins, dtypes.int64), op)
    return where(stays, share, 0), None, None, where(wins, gathered(share, dim, index, op), 0), None


REDUCERS = {
    "sum": added,
    "mean": added,
    "prod": _multiplied,
    "amax": scattering("scatter_amax", "maximum", backward=_share_among_ties),
    "amin": scattering("scatter_amin", "minimum", backward=_share_among_ties),
}
_OLD_REDUCERS = {None: replaced, "add": added, "multiply": _multiplied}


def chosen_update(op: str, reduce: Any, choices: dict[Any, Update]) -> Update:
    if reduce not in choices:
        raise RuntimeError(f"{op}: reduce must be one of {list(choices)}, but got {reduce!r}.")
    return choices[reduce]


def _number_for(op: str, input: Tensor, value: Any) -> Tensor:
    return filled(input._kind, (), fitted_number(op, value, input.dtype))


def checked_elements(op: str, input: Tensor, dim: int, index: Tensor, src: Tensor) -> tuple[int, Tensor, Tensor]:
    """The checked arguments of `scatter`, with `src` cut down to the shape of the index."""
    dim = normalize_dim(op, dim, input._ndim)
    check_same_dtype(op, input, src)
    index = element_index(op, input, dim, index)
    counts, shape = index._shape, src._shape or (1,)
    if counts == shape:
        return dim, index, src
    if 0 in counts:
        return dim, index, src.reshape(-1)[:0].view(counts)
    if len(counts) != len(shape) or any(map(gt, counts, shape)):
        raise RuntimeError(
            f"{op}: an index of shape {counts} must have as many dimensions as src of shape {tuple(src.shape)}, and "
            "be no larger in any."
        )
    return dim, index, src[tuple(map(slice, counts))]


def checked_slices(op: str, input: Tensor, dim: int, index: Tensor, source: Tensor) -> tuple[int, Tensor, Tensor]:
    """The checked arguments of `index_add`."""
    dim, index = normalize_dim(op, dim, input._ndim), slice_index(op, index)
    check_same_dtype(op, input, source)
    shape, wanted = source._shape or (1,), moved_shape(input._shape or (1,), dim, index._shape)
    if shape != wanted or (op != "index_copy" and source._ndim != input._ndim):
        miscounted = op == "index_copy" and (len(shape) != len(wanted) or shape[dim] != wanted[dim])
        raise (IndexError if miscounted else RuntimeError)(
            f"{op}: {len(index)} indices along dimension {dim} of shape {tuple(input.shape)} need a source of shape "
            f"{wanted}, but got {tuple(source.shape)}."
        )
    return dim, index, source


@public(method=True, inplace=True)
def scatter(
    input: Tensor,
    dim: int,
    index: Tensor,
    src: Operand | None = None,
    *,
    value: Operand | None = None,
    reduce: str | None = None,
    out: Tensor | None = None,
) -> Tensor:
    """Return `input` with each element of `src`, or one number, written to position `index` along `dim`.

    With `reduce` as "add" or "multiply" it is combined with what is there.

    >>> rl.zeros(3).scatter(0, rl.tensor([2, 0]), rl.tensor([1.0, 2.0]))
    tensor([2., 0., 1.])
    """
    if (src is None) == (value is None):
        raise TypeError("scatter: give either a tensor `src` or a number `value`.")
    update = chosen_update("scatter", reduce, _OLD_REDUCERS)
    if isinstance(src, Tensor):
        return updated("scatter", out, update, input, *checked_elements("scatter", input, dim, index, src), "scatter")
    dim = normalize_dim("scatter", dim, input._ndim)
    number = _number_for("scatter", input, value if src is None else src)
    return updated("scatter", out, update, input, dim, element_index("scatter", input, dim, index), number, "scatter")


@public(method=True, inplace=True)
def scatter_add(input: Tensor, dim: int, index: Tensor, src: Tensor, *, out: Tensor | None = None) -> Tensor:
    """Return `input` with each element of `src` added at position `index` along `dim`."""
    op = "scatter_add"
    return updated(op, out, added, input, *checked_elements(op, input, dim, index, src), op)


@public(method=True, inplace=True)
def index_add(
    input: Tensor, dim: int, index: Tensor, source: Tensor, *, alpha: Number = 1, out: Tensor | None = None
) -> Tensor:
    """Return `input` with slice `i` of `alpha * source` added to slice `index[i]` along `dim`."""
    dim, index, source = checked_slices("index_add", input, dim, index, source)
    if alpha != 1:
        source = source * fitted_number("index_add", alpha, input.dtype)
    return updated("index_add", out, added, input, dim, index, source, "index_add")


@public(method=True, inplace=True)
def index_copy(input: Tensor, dim: int, index: Tensor, source: Tensor, *, out: Tensor | None = None) -> Tensor:
    """Return `input` with slice `i` of `source` written to slice `index[i]` along `dim`."""
    op = "index_copy"
    check_int64(op, index)
    return updated(op, out, replaced, input, *checked_slices(op, input, dim, index, source), op)


@method
def index_fill_(self: Tensor, dim: int, index: Tensor, value: Operand) -> Tensor:
    """Set the slices along `dim` that `index` names to a number or a 0-d tensor, and return the tensor."""
    op = "index_fill"
    check_int64(op, index, IndexError)
    dim, index = normalize_dim(op, dim, self.ndim), slice_index(op, index, RuntimeError)
    if isinstance(value, complex) and not self.is_complex():
        raise RuntimeError(f"{op}: the complex value {value} cannot fill {self.dtype}. Pass its `.real`.")
    if not isinstance(value, Tensor):
        value = _number_for(op, self, value)
    elif value.ndim or (value.is_complex() and not self.is_complex()):
        raise RuntimeError(
            f"{op}: value must be a 0-dimensional tensor that converts to {self.dtype}, but is {value.dtype} of shape "
            f"{tuple(value.shape)}."
        )
    check_apart(op, self, index)
    table, value = self if self.ndim else self[None], cast(value, self.dtype)
    if value.requires_grad or is_expanded(table):
        # A slice that is named twice must count once in the gradient.
        named = put_at(index.new_zeros(table.shape[dim]), index.new_ones(()), False, 0, index) != 0
        table.masked_fill_(named.view(-1, *[1] * (table.ndim - dim - 1)), value)
    else:
        put_at.inplace(table, value, False, dim, index)
    return self


@public(method=True)
def index_fill(input: Tensor, dim: int, index: Tensor, value: Operand) -> Tensor:
    """Return a copy of `input` after `index_fill_`."""
    return index_fill_(writable_copy(input, index, value), dim, index, value)


@method
def put_(self: Tensor, index: Tensor, source: Tensor, accumulate: bool = False) -> Tensor:
    """Write or add the elements of `source` at the positions `index` of the flattened tensor, and return it."""
    check_int64("put_", index)
    check_same_dtype("put_", self, source)
    if index.numel() != source.numel():
        raise IndexError(f"put_: got {index.numel()} indices for {source.numel()} elements. Give one for each.")
    check_apart("put_", self, index, source)
    arguments = (source.reshape(-1), bool(accumulate), 0, index.reshape(-1))
    if self.is_contiguous():
        put_at.inplace(self.view(-1), *arguments)
        return self
    if touches_little(index._numel, self._numel):
        return put_at.inplace(self, *arguments[:-1], *coordinates(arguments[-1], self.shape))
    return self.copy_(put_at(self.reshape(-1), *arguments).view(self.shape))


@public(method=True)
def put(input: Tensor, index: Tensor, source: Tensor, accumulate: bool = False) -> Tensor:
    """Return a copy of `input` after `put_`."""
    return put_(writable_copy(input, index, source), index, source, accumulate)

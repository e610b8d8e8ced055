"""Looking up rows of a table, one by one or in bags."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from rushlight import _native
from rushlight._base import dtypes
from rushlight._base.callers import warn
from rushlight._base.state import current
from rushlight._core.arguments import as_int, check_dtype, check_same_dtype
from rushlight._core.tensor import Tensor
from rushlight._dispatch import Mutation, Primitive, like_input, over_leading_dims
from rushlight._dispatch.fused import narrowed, widened
from rushlight._dispatch.primitive import is_recording
from rushlight._dispatch.public import FUNCTIONAL, public
from rushlight._memory.layout import Array, Shape
from rushlight._ops.base.conversion import cast
from rushlight._ops.base.joining import cat, stack
from rushlight._ops.base.ranges import arange
from rushlight._ops.indexing.weighted_rows import mixed, numbered

_BAG_MODES = ("sum", "mean", "max")


def _checked(op: str, indices: Array, rows: int, error: type[Exception] = IndexError) -> Array:
    if not _native.in_range(indices, 0, rows, False, True, False):
        wrong = indices[(indices < 0) | (indices >= rows)].flat[0]
        raise error(f"{op}: index {wrong} is out of range for a table of {rows} rows. Valid ones are 0 to {rows - 1}.")
    return indices


def _tally(targets: Tensor, count: int, like: Tensor) -> Tensor:
    """A column that tells how often each number below `count` appears in `targets`, or 1 for never."""
    ones = like.new_ones((len(targets), 1), dtype=like._kind.wide.dtype.to_real())
    tally = mixed(ones, None, numbered(targets), targets, count)
    return tally.where(tally > 0, 1)


def _table_gradient(grad: Tensor, weight_shape: Shape, indices: Tensor, padding_idx: int, by_frequency: bool) -> Tensor:
    (rows, width), targets = weight_shape, indices.reshape(-1)
    if padding_idx >= 0:
        targets = targets.where(targets != padding_idx, -1)
    sums = mixed(grad.reshape(len(targets), width), None, numbered(targets), targets, rows)
    return sums / _tally(targets, rows, grad) if by_frequency else sums


def _look_up_each(
    self: Primitive, size: int, batched: Sequence[bool], weight: Tensor, indices: Tensor, *options: Any
) -> Tensor:
    if not batched[0]:
        return self(weight, indices, *options)
    if batched[1]:
        return stack([self(*pair, *options) for pair in zip(weight.unbind(), indices.unbind())])
    side_by_side = self(weight.transpose(0, 1).flatten(1), indices, *options)
    return side_by_side.unflatten(-1, (size, weight.shape[2])).movedim(-2, 0)


def _take_rows(xp: Any, weight: Array, indices: Array, padding_idx: int, by_frequency: bool) -> Array:
    _checked("embedding", indices, len(weight))
    # `take` would copy the whole of a strided table first.
    return weight.take(indices, 0) if weight.flags.c_contiguous else weight[indices]


_look_up = Primitive(
    "embedding",
    forward=_take_rows,
    d_weight=_table_gradient,
    exact=True,
    shape=lambda weight, indices, *_: ((*indices.shape, weight.shape[1]), weight.dtype),
    batch=_look_up_each,
    linear=True,
    operands="weight indices",
)


def _shrink_rows(xp: Any, weight: Array, indices: Array, max_norm: float, norm_type: float) -> None:
    used = xp.unique(_checked("embedding", indices, len(weight)))
    rows = weight[used].astype(xp.complex128 if weight.dtype.kind == "c" else xp.float64)
    norms = xp.linalg.vector_norm(rows, axis=1, ord=norm_type)
    long = norms > max_norm
    weight[used[long]] = rows[long] * (max_norm / (norms[long, None] + 1e-7))


_renorm = Mutation(
    "embedding_renorm_", forward=_shrink_rows, writes=lambda weight, *_: (weight,), operands="weight indices"
)


def _as_indices(op: str, name: str, indices: Tensor) -> Tensor:
    if indices._kind.dtype is dtypes.int64:
        return indices
    if indices.dtype is not dtypes.int32:
        raise RuntimeError(f"{op}: {name} must be Long or Int (int64 or int32), not {indices.dtype}. Use `.long()`.")
    return cast(indices, dtypes.int64)


def _check_table(op: str, weight: Tensor, error: type[Exception] = RuntimeError) -> None:
    if weight._ndim != 2:
        raise error(f"{op}: weight must be 2-D, with a row for each index, but has shape {tuple(weight.shape)}.")


def _padding_row(op: str, padding_idx: int | None, weight: Tensor, error: type[Exception]) -> int:
    """The row counted from the front, or -1 for none."""
    if padding_idx is None:
        return -1
    rows = len(weight)
    if not -rows <= as_int(op, "padding_idx", padding_idx) < rows:
        raise error(f"{op}: padding_idx must be within the table's {rows} rows, but is {padding_idx}.")
    return int(padding_idx) % rows


@public
def embedding_renorm_(input: Tensor, indices: Tensor, max_norm: float, norm_type: float) -> Tensor:
    """Shrink the rows of `input` that `indices` names to a `norm_type`-norm of at most `max_norm`, in place."""
    _check_table("embedding_renorm_", input)
    check_dtype("embedding_renorm_", input.dtype, dtypes.FLOATS)
    if is_recording(current.state, (input,)):
        raise RuntimeError("embedding_renorm_: cannot be differentiated. Call it under `torch.no_grad()`.")
    _renorm(input, _as_indices("embedding_renorm_", "indices", indices), float(max_norm), float(norm_type))
    return input


@public
def embedding(
    weight: Tensor, indices: Tensor, padding_idx: int = -1, scale_grad_by_freq: bool = False, sparse: bool = False
) -> Tensor:
    """`nn.functional.embedding` with the table first, and a negative `padding_idx` for none."""
    _check_table("embedding", weight)
    indices, padding_idx = _as_indices("embedding", "indices", indices), as_int("embedding", "padding_idx", padding_idx)
    if sparse and is_recording(current.state, (weight,)):
        if scale_grad_by_freq:
            raise RuntimeError("embedding: scale_grad_by_freq is not supported with sparse gradients. Leave one out.")
        return weight._look_up_sparsely(indices, padding_idx)
    return _look_up(weight, indices, padding_idx, bool(scale_grad_by_freq))


@public(name="embedding", into=FUNCTIONAL)
def functional_embedding(
    input: Tensor,
    weight: Tensor,
    padding_idx: int | None = None,
    max_norm: float | None = None,
    norm_type: float = 2.0,
    scale_grad_by_freq: bool = False,
    sparse: bool = False,
) -> Tensor:
    """Return the row of `weight` for each index in `input`. `nn.Embedding` explains the options.

    >>> F.embedding(rl.tensor([1, 1, 0]), rl.eye(2))
    tensor([[0., 1.],
            [0., 1.],
            [1., 0.]])
    """
    padding_row = _padding_row("embedding", padding_idx, weight, AssertionError)
    if max_norm is not None:
        embedding_renorm_(weight.detach(), input, max_norm, norm_type)
    return embedding(weight, input, padding_row, scale_grad_by_freq, sparse)


def _number_bags(xp: Any, offsets: Array, entries: int, include_last_offset: bool) -> Array:
    """The bag of each entry, or -1 for those after the last."""
    sizes = xp.diff(offsets, append=entries)
    if offsets.size and (offsets[0] != 0 or sizes.min() < 0):
        raise RuntimeError(
            f"embedding_bag: offsets must start at 0, never fall, and stay within the {entries} indices, "
            f"but are {offsets}."
        )
    bags = xp.arange(len(offsets))
    if include_last_offset:
        bags[-1] = -1
    return bags.repeat(sizes) if offsets.size else xp.full(entries, -1)


_bags_of = Primitive("number_bags", forward=_number_bags, shape=lambda _, entries, last: ((entries,), dtypes.int64))
largest_in_bags = Primitive(
    "largest_in_bags",
    forward=lambda xp, table, indices, bags, count: _native.largest_rows(table, indices, bags, count),
    shape=lambda table, indices, bags, count: ((count, table.shape[1]), dtypes.int64),
    operands="table indices bags",
)
_within_table = Primitive(
    "check_bag_indices",
    forward=lambda xp, indices, rows: _checked("embedding_bag", indices, rows, RuntimeError),
    shape=like_input,
    batch=over_leading_dims,
)


def _prepare_bags(
    weight: Tensor, indices: Tensor, offsets: Tensor, include_last_offset: bool, padding_idx: int | None
) -> tuple[Tensor, Tensor, int]:
    """The checked indices, the bag of each or -1, and the number of bags."""
    op = "embedding_bag"
    if weight.dtype not in dtypes.REAL_FLOATS:
        raise RuntimeError(f"{op}: weight must have a floating point dtype, not {weight.dtype}. Use `.float()`.")
    if indices.ndim != 1 or offsets.ndim != 1 or len(offsets) < include_last_offset:
        raise RuntimeError(
            f"{op}: indices and offsets must be 1-D, with at least one offset if include_last_offset is set, "
            f"but their shapes are {tuple(indices.shape)} and {tuple(offsets.shape)}."
        )
    indices = _within_table(_as_indices(op, "indices", indices), len(weight))
    bags = _bags_of(_as_indices(op, "offsets", offsets), len(indices), include_last_offset)
    if padding_idx is not None:
        bags = bags.where(indices != _padding_row(op, padding_idx, weight, RuntimeError), -1)
    return indices, bags, len(offsets) - include_last_offset


def _winning_rows(weight: Tensor, indices: Tensor, bags: Tensor, count: int) -> Tensor:
    """The row of the table that each maximum comes from, or 0 for an empty bag."""
    if weight._kind.wide is weight._kind:
        return largest_in_bags(weight, indices, bags, count).clamp(min=0)
    entries = largest_in_bags(_look_up(weight, indices, -1, False), numbered(indices), bags, count)
    return cat([indices, indices.new_zeros(1)])[entries]


def _reduce_bags(
    weight: Tensor, indices: Tensor, bags: Tensor, count: int, mode: str, shares: Tensor | None, *gradient: Any
) -> Tensor:
    """`gradient` is the padding row or -1, `scale_grad_by_freq` and `sparse`."""
    _, by_frequency, sparse = gradient
    if mode not in _BAG_MODES or (mode == "max" and by_frequency):
        raise ValueError(
            f"embedding_bag: mode must be 'sum', 'mean' or, without scale_grad_by_freq, 'max', but is {mode!r}."
        )
    if shares is not None:
        if mode != "sum":
            raise NotImplementedError(f"embedding_bag: per_sample_weights needs mode='sum', not {mode!r}.")
        if shares.shape != indices.shape:
            raise RuntimeError(f"embedding_bag: got {shares.numel()} per_sample_weights for {len(indices)} indices.")
        check_same_dtype("embedding_bag", weight, shares)
    rows = weight
    # Looking rows up first also spares a narrow table from being widened as a whole.
    if by_frequency or sparse or weight._kind.wide is not weight._kind:
        rows, indices = widened(embedding(weight, indices, *gradient)), numbered(indices)
        if mode == "max" and not len(indices) and len(weight):
            rows = widened(weight[:1])  # Empty bags still read a row, and then put zeros in its place.
    if mode == "max":
        winners = largest_in_bags(rows, indices, bags, count)
        return narrowed(rows[winners, arange(rows.shape[1], device=rows.device)].where(winners >= 0, 0), weight)
    sums = mixed(rows, widened(shares), indices, bags, count)
    return narrowed(sums if mode == "sum" else sums / _tally(bags, count, sums), weight)


@public
def embedding_bag(
    weight: Tensor,
    indices: Tensor,
    offsets: Tensor,
    scale_grad_by_freq: bool = False,
    mode: int = 0,
    sparse: bool = False,
    per_sample_weights: Tensor | None = None,
    include_last_offset: bool = False,
    padding_idx: int | None = None,
) -> tuple[Tensor, Tensor, Tensor, Tensor]:
    """`nn.functional.embedding_bag` with the table first, and `mode` 0, 1 or 2 for "sum", "mean" or "max".

    Also returns the bag of each index, the size of each bag, and the rows of the maxima or else the sizes again.
    """
    _check_table("embedding_bag", weight)
    indices, bags, count = _prepare_bags(weight, indices, offsets, bool(include_last_offset), padding_idx)
    name = dict(enumerate(_BAG_MODES)).get(mode, str(mode))
    gradient = _padding_row("embedding_bag", padding_idx, weight, RuntimeError), scale_grad_by_freq, sparse
    result = _reduce_bags(weight, indices, bags, count, name, per_sample_weights, *gradient)
    sizes = bags.new_zeros(count + 1).index_put((bags,), bags.new_ones(()), accumulate=True)[:-1]
    winners = _winning_rows(weight, indices, bags, count) if name == "max" else sizes.clone()
    # Padding counts for nothing, but it still lies in a bag.
    owners = (
        bags if padding_idx is None else _prepare_bags(weight, indices, offsets, bool(include_last_offset), None)[1]
    )
    return result, owners, sizes, winners


@public(name="embedding_bag", into=FUNCTIONAL)
def functional_embedding_bag(
    input: Tensor,
    weight: Tensor,
    offsets: Tensor | None = None,
    max_norm: float | None = None,
    norm_type: float = 2,
    scale_grad_by_freq: bool = False,
    mode: str = "mean",
    sparse: bool = False,
    per_sample_weights: Tensor | None = None,
    include_last_offset: bool = False,
    padding_idx: int | None = None,
) -> Tensor:
    """Return the "sum", "mean" or "max" of each bag of rows of `weight`. An empty bag gives zeros.

    The bags are the rows of a 2-d `input`, or the stretches of a 1-d one that start at `offsets`.

    Args:
        per_sample_weights: A factor for each index, in mode "sum".
        include_last_offset: The last offset ends the last bag, and starts none.
        padding_idx: An index that is left out of its bag.
    """
    op, shares = "embedding_bag", per_sample_weights
    if weight.dtype is dtypes.int64 and input.is_floating_point():
        warn(f"{op}: got the table before the indices, as was once the order. Swap them.")
        input, weight = weight, input
    _check_table(op, weight, ValueError)
    if sparse and mode == "max":
        raise ValueError(f"{op}: mode 'max' has no sparse gradient. Pass sparse=False.")
    if shares is not None and shares.shape != input.shape:
        raise ValueError(f"{op}: per_sample_weights has shape {tuple(shares.shape)}, not input's {tuple(input.shape)}.")
    if (input.ndim, None if offsets is None else offsets.ndim) not in ((2, None), (1, 1)):
        raise ValueError(
            f"{op}: input must be 2-D without offsets, or 1-D with 1-D offsets, but has shape {tuple(input.shape)} "
            f"with offsets {None if offsets is None else tuple(offsets.shape)}."
        )
    if offsets is None:
        offsets, include_last_offset = arange(len(input), device=input.device) * input.shape[1], False
        input, shares = input.flatten(), None if shares is None else shares.flatten()
    entries = _prepare_bags(weight, input, offsets, bool(include_last_offset), padding_idx)
    if max_norm is not None:
        embedding_renorm_(weight.detach(), input, max_norm, norm_type)
    padding_row = _padding_row(op, padding_idx, weight, RuntimeError)
    return _reduce_bags(weight, *entries, mode, shares, padding_row, scale_grad_by_freq, sparse)

"""Picking and replacing the elements that a mask marks."""

from __future__ import annotations

from typing import Any

from rushlight._base import dtypes
from rushlight._core.arguments import check_same_dtype
from rushlight._core.tensor import Tensor
from rushlight._dispatch.primitive import Primitive, over_leading_dims
from rushlight._dispatch.public import public
from rushlight._memory.layout import Array
from rushlight._ops.base.nonzero import nonzero_indices
from rushlight._ops.base.outputs import stored
from rushlight._ops.base.reshaping import broadcast_tensors, reshaped
from rushlight._ops.elementwise.comparison import where
from rushlight._ops.indexing.gathering import gathered


def _with_mask(op: str, input: Tensor, mask: Tensor) -> tuple[Tensor, ...]:
    if mask._kind.dtype is not dtypes.bool_:
        raise RuntimeError(f"{op}: the mask must be bool, but is {mask.dtype}. Convert it with `.bool()`.")
    return (input, mask) if input._shape == mask._shape else broadcast_tensors(input, mask)


@public(method=True)
def masked_select(input: Tensor, mask: Tensor, *, out: Tensor | None = None) -> Tensor:
    """Return a vector of the elements where `mask` is true. The two are broadcast together."""
    values, marks = _with_mask("masked_select", input, mask)
    result = gathered(values.reshape(-1), 0, nonzero_indices(marks.reshape(-1))[0], "masked_select")
    return stored("masked_select", out, result, input, mask)


def _number_marks(xp: Any, mask: Array, available: int) -> Array:
    counts = mask.astype(xp.int64)
    needed = max(xp.add.accumulate(counts, -1, None, counts)[..., -1:].flat, default=0)
    if needed > available:
        raise RuntimeError(f"masked_scatter: the mask marks {needed} elements, but source has only {available}.")
    counts -= 1
    return xp.maximum(counts, 0, out=counts)


# At each mark, how many came before it. Unlike a list of the marks, this has a shape that `vmap` and meta can know.
_marks_before = Primitive(
    "masked_scatter",
    forward=_number_marks,
    shape=lambda mask, available: (mask.shape, dtypes.int64),
    batch=over_leading_dims,
)


@public(method=True, inplace=True)
def masked_scatter(input: Tensor, mask: Tensor, source: Tensor) -> Tensor:
    """Return `input` with the elements where `mask` is true replaced, in order, by the first of `source`."""
    check_same_dtype("masked_scatter", input, source)
    input, mask = _with_mask("masked_scatter", input, mask)
    positions = _marks_before(reshaped(mask, (mask._numel,)), source._numel)
    if not source.numel():
        return (input + source.sum(dtype=input.dtype)).contiguous()
    spread = reshaped(gathered(source.flatten(), 0, positions, "masked_scatter"), input._shape)
    return where(mask, spread, input).contiguous()

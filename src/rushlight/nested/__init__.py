"""Nested tensors: batches of tensors that differ in size, with no padding."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import rushlight as rl
from rushlight import Tensor
from rushlight._base.lazy import lazy_attributes
from rushlight._core.types import DeviceLike
from rushlight._layouts.nested import from_jagged, nest

__all__ = [
    "as_nested_tensor",
    "masked_select",
    "narrow",
    "nested_tensor",
    "nested_tensor_from_jagged",
    "to_padded_tensor",
]
__getattr__ = lazy_attributes(__name__, {})


def nested_tensor(
    tensor_list: Sequence[Any],
    *,
    dtype: rl.dtype | None = None,
    layout: rl.layout | None = None,
    device: DeviceLike = None,
    requires_grad: bool = False,
    pin_memory: bool = False,
) -> Tensor:
    """Return a nested leaf with copies of these tensors or lists. With `layout=jagged` they differ in one dimension.

    >>> batch = rl.nested.nested_tensor([[1, 2, 3], [4]], layout=rl.jagged)
    >>> (batch * 2).to_padded_tensor(0).tolist()
    [[2, 4, 6], [8, 0, 0]]
    """
    items = [rl.as_tensor(item).detach() for item in tensor_list]
    made = as_nested_tensor(items, dtype, device, layout)
    return (made.pin_memory() if pin_memory else made).requires_grad_(requires_grad)


def as_nested_tensor(
    ts: Tensor | Sequence[Tensor],
    dtype: rl.dtype | None = None,
    device: DeviceLike = None,
    layout: rl.layout | None = None,
) -> Tensor:
    """Like `nested_tensor`, but gradients reach `ts`, which may also be one tensor with the batch first."""
    if isinstance(ts, Tensor) and ts.is_nested and layout in (None, ts.layout):
        return ts.to(device, dtype)
    items = ts.unbind() if isinstance(ts, Tensor) else ts
    if not isinstance(items, tuple | list) or not all(isinstance(item, Tensor) for item in items):
        raise TypeError(
            "as_nested_tensor: ts must be a tensor, or a list or tuple of them. Use `nested_tensor` for data."
        )
    items = [item.to(items[0].device if device is None else device, dtype or items[0].dtype) for item in items]
    return nest("nested_tensor", items, layout).to(device, dtype)


def nested_tensor_from_jagged(
    values: Tensor,
    offsets: Tensor | None = None,
    lengths: Tensor | None = None,
    jagged_dim: int | None = None,
    min_seqlen: int | None = None,
    max_seqlen: int | None = None,
) -> Tensor:
    """Return the jagged tensor whose items begin at `offsets` in `values`: a view, unless they leave rows out.

    `min_seqlen` and `max_seqlen` are hints that change nothing.
    """
    return from_jagged(
        "nested_tensor_from_jagged", values, offsets, lengths, 0 if jagged_dim is None else jagged_dim - 1
    )


def narrow(
    tensor: Tensor, dim: int, start: int | Tensor, length: int | Tensor, layout: rl.layout = rl.strided
) -> Tensor:
    """Return a nested tensor with copies of `length[i]` rows from `start[i]` along `dim` of each `tensor[i]`."""
    if not 0 < dim < tensor.ndim:
        raise RuntimeError(f"nested.narrow: dim must be from 1 to {tensor.ndim - 1}, but is {dim}.")
    starts, lengths = (rl.as_tensor(each).expand(len(tensor)).tolist() for each in (start, length))
    return nest("nested.narrow", [row.narrow(dim - 1, *span) for row, *span in zip(tensor, starts, lengths)], layout)


def masked_select(tensor: Tensor, mask: Tensor) -> Tensor:
    """Return the jagged tensor of what `mask` picks from each row along the last dimension."""
    mask = mask.expand(tensor.shape)
    return from_jagged("nested.masked_select", tensor.masked_select(mask), None, mask.sum(-1).flatten(), 0)


def to_padded_tensor(input: Tensor, padding: float, output_size: Sequence[int] | None = None) -> Tensor:
    """Return the items in one dense batch, of shape `output_size` if that is given, filled up with `padding`."""
    return input.to_padded_tensor(padding, output_size)

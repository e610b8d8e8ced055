"""Where the result of an op that only moves elements goes: a new tensor, `out=`, or the first operand."""

from __future__ import annotations

from typing import Any

from rushlight._base.callers import warn
from rushlight._core.tensor import Tensor
from rushlight._dispatch.levels import intercepted
from rushlight._dispatch.mutation import Update
from rushlight._dispatch.out_forms import IN_PLACE, write_out
from rushlight._memory.layout import dense_strides_like, has_strides
from rushlight._tape.history import check_memory_writable


def check_apart(op: str, target: Tensor, *operands: Any, resized: bool = False) -> None:
    """Refuse to write into memory that is also being read.

    Like PyTorch, this looks only at tensors without gaps. A target to be `resized` may grow over all its storage.
    """
    if intercepted() or target._kind.is_meta:
        return
    block = target._storage_block
    for operand in operands:
        if isinstance(operand, Tensor) and operand._storage_block is block:
            written, read = target._elements, operand._elements
            meet = max(written.offset, read.offset) < min(written.reach, read.reach)
            if resized or (written.is_dense and read.is_dense and meet):
                raise RuntimeError(
                    f"{op}: some elements of an input and of the written tensor refer to a single memory location. "
                    "Call `.clone()` on the input first."
                )


def stored(op: str, out: Tensor | None, result: Tensor, *operands: Any, casts: bool = False) -> Tensor:
    """`result`, by way of `out` if given. That must lie apart from `operands`, and need no cast unless `casts`."""
    if out is None:
        return result
    if isinstance(out, Tensor):
        check_memory_writable(op, out)
        check_apart(op, out, *operands, resized=out._shape != result._shape)
    return write_out(op, out, result, operands, casts)


def updated(op: str, out: Tensor | None, update: Update, input: Tensor, *arguments: Any) -> Tensor:
    """Run `update` on `input` itself or on a contiguous copy, as `out` asks. A 0-d tensor is taken as a vector."""
    table = input if input._ndim else input[None]
    if out is IN_PLACE:
        check_apart(op, input, *arguments)
        update.inplace(table, *arguments)
        return input
    result = update(table if table._contiguous else table.contiguous(), *arguments)
    return stored(op, out, result if table is input else result[0].clone(), *arguments)


def unexpanded(op: str, target: Tensor) -> Tensor:
    """A view of an expanded `target` with each location once, for the few writes that PyTorch allows there."""
    warn(f"{op}: writing into an expanded tensor is deprecated, as it changes every repeat. Call `.clone()` first.")
    return target[tuple([slice(None if stride else 1) for stride in target._elements.mirror.strides])]


def laid_out_like(result: Tensor, model: Tensor) -> Tensor:
    """A contiguous `result`, with its dimensions in the memory order of `model`, which has the same shape."""
    if model._contiguous:
        return result
    strides = dense_strides_like(model._elements)
    return result if has_strides(result._elements.mirror, strides) else result._copy_with_strides(strides)

"""The ops of nested tensors with the strided layout, whose items may differ anywhere. They loop over the items."""

from __future__ import annotations

from typing import Any

import rushlight as rl
from rushlight._core.arguments import normalize_dim
from rushlight._core.tensor import Tensor
from rushlight._layouts.lifting import Op
from rushlight._layouts.nested.building import nest
from rushlight._layouts.nested.products import LAYERS
from rushlight._layouts.nested.reductions import SCANS, split_dim
from rushlight._layouts.nested.structure import LISTED, inner_dim, items_of


@LISTED.rule(" ".join(LAYERS))
def _each(op: Op, input: Tensor, *args: Any, **kwargs: Any) -> Tensor:
    if not input.is_nested:
        LISTED.refuse(f"{op.__name__} with nested weights")
    return nest(op.__name__, [op(item, *args, **kwargs) for item in items_of(input)], rl.strided)


@LISTED.rule(f"{SCANS} chunk glu mean narrow select split split_with_sizes squeeze sum unflatten unsqueeze")
def _along(op: Op, input: Tensor, *args: Any, **kwargs: Any) -> Any:
    name, (dim, call) = op.__name__, split_dim(op, args, kwargs)
    if not isinstance(dim, int):
        LISTED.refuse(f"{name} without one `dim`")
    if name == "select" and not normalize_dim(name, dim, input.ndim):
        return input[int(call(rl.arange(len(input), device="cpu"), 0))]
    axis = inner_dim(name, input, dim, input.ndim + (name == "unsqueeze"))
    if name in ("chunk", "split", "squeeze"):
        input.size(dim)  # The items must agree on it.
    results = [call(item, axis) for item in items_of(input)]
    if results and isinstance(results[0], tuple):
        return tuple(nest(name, column, rl.strided) for column in zip(*results))
    return nest(name, results, rl.strided)


@LISTED.function("transpose")
def _transpose(input: Tensor, dim0: int, dim1: int) -> Tensor:
    return _each(rl.transpose, input, inner_dim("transpose", input, dim0), inner_dim("transpose", input, dim1))


@LISTED.function("flatten")
def _flatten(input: Tensor, start_dim: int = 0, end_dim: int = -1) -> Tensor:
    return _each(rl.flatten, input, inner_dim("flatten", input, start_dim), inner_dim("flatten", input, end_dim))


@LISTED.function("view", "reshape")
def _reshape(input: Tensor, *shape: Any) -> Tensor:
    """-1 keeps the size that each item has there."""
    batch, *sizes = shape[0] if isinstance(shape[0], tuple | list) else shape
    if batch not in (-1, len(input)):
        raise RuntimeError(f"reshape: a nested tensor of {len(input)} items cannot become one of {batch}.")
    items = [
        item.reshape([item.shape[axis] if size == -1 and axis < item.ndim else size for axis, size in enumerate(sizes)])
        for item in items_of(input)
    ]
    return nest("reshape", items, rl.strided)


@LISTED.function("__getitem__")
def _getitem(input: Tensor, index: Any) -> Tensor:
    first, *rest = index if isinstance(index, tuple) and index else (index,)
    if type(first) is int:
        return input.unbind()[first][(*rest,)]
    if first is not ... and first != slice(None):
        LISTED.refuse("Indexing the batch with anything but an int")
    return _each(Tensor.__getitem__, input, index if first is ... else (*rest,))

"""The positions of the elements that are not zero."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from rushlight._core.public import public
from rushlight._core.tensor import Tensor
from rushlight._ops.joining import stack
from rushlight._primitives.primitive import Primitive


def refuse_batch(primitive: Primitive, *arguments: Any) -> Any:
    """The batch rule of an op whose result's shape depends on the values."""
    raise RuntimeError(
        f"{primitive.name}: vmap cannot batch an op whose result's shape depends on the values, such as indexing with "
        "a batched mask. Use `torch.where`."
    )


def refuse_meta(op: str) -> Callable[..., Any]:
    """The shape rule of such an op."""

    def refuse(*arguments: Any) -> Any:
        raise NotImplementedError(f"{op}: the result's shape depends on the values, which a meta tensor lacks.")

    return refuse


nonzero_indices = Primitive(
    "nonzero",
    forward=lambda xp, input: xp.unravel_index(xp.flatnonzero(input), input.shape) if input.size else input.nonzero(),
    shape=refuse_meta("nonzero"),
    batch=refuse_batch,
)


@public(method=True, out=True)
def nonzero(input: Tensor, *, as_tuple: bool = False) -> Any:
    """Return the indices of the nonzero elements: a row for each, or with `as_tuple` a vector for each dimension."""
    indices = nonzero_indices(input if input.ndim else input[None])
    return indices if as_tuple else stack(indices, 1) if input.ndim else indices[0].new_empty(len(indices[0]), 0)

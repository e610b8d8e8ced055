"""A running combination along a dimension, as state space models use."""

from __future__ import annotations

from collections.abc import Callable
from itertools import accumulate
from typing import Any

import rushlight as rl
from rushlight.utils._pytree import tree_flatten, tree_map


def associative_scan(
    combine_fn: Callable[[Any, Any], Any], xs: Any, dim: int, reverse: bool = False, combine_mode: str = "pointwise"
) -> Any:
    """Return the running results of `combine_fn(so_far, next)` along `dim` of a tensor or a nest of them.

    `combine_mode` only steers the compiler: the slices are combined one by one.
    """
    tensors, structure = tree_flatten(xs)
    steps = [structure.unflatten(step) for step in zip(*(tensor.unbind(dim) for tensor in tensors), strict=True)]
    order = slice(None, None, -1 if reverse else 1)
    results = list(accumulate(steps[order], combine_fn))[order]
    return tree_map(lambda *slices: rl.stack(slices, dim), *results) if results else tree_map(rl.clone, xs)

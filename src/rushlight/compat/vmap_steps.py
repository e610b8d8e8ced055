"""`_functorch.vmap`, three of whose functions tensordict replaces so that `vmap` maps over its containers.

It keeps the wrappers of a locked container by the level's number, for later calls. So each thread has one level for
each depth of nesting, which is used again and again.
"""

from __future__ import annotations

import sys
import threading
from collections.abc import Callable
from typing import Any

from rushlight import Tensor
from rushlight._base.trees import spread_over
from rushlight._transforms import vmap as ours
from rushlight._transforms.batching import Batching
from rushlight.utils._pytree import TreeSpec

_levels: dict[int, Batching] = {}
_depth = threading.local()


def _get_name(func: Callable[..., Any]) -> str:
    return getattr(func, "__name__", repr(func))


def _broadcast_to_and_flatten(tree: Any, spec: TreeSpec) -> list[Any] | None:
    return spread_over(tree, spec.unflatten([0] * spec.num_leaves))


def _add_batch_dim(tensor: Tensor, in_dim: int, vmap_level: int) -> Tensor:
    level = _levels[vmap_level]
    with level.lowered():
        return level.wrap(tensor.movedim(in_dim, 0) if in_dim else tensor)


def _remove_batch_dim(tensor: Tensor, vmap_level: int, batch_size: int, out_dim: int | None) -> Tensor:
    level = _levels[vmap_level]
    with level.lowered():
        return ours._unbatched(level, tensor, out_dim)


def _maybe_remove_batch_dim(name: str, output: Any, vmap_level: int, batch_size: int, out_dim: int | None) -> Any:
    return _remove_batch_dim(output, vmap_level, batch_size, out_dim)


def _run(func: Callable[..., Any], in_dims: Any, out_dims: Any, randomness: str, args: Any, kwargs: Any) -> Any:
    steps: Any = sys.modules["rushlight._functorch.vmap"]
    size, dims, inputs, spec = steps._process_batched_inputs(in_dims, args, func)
    depth = getattr(_depth, "value", 0)
    level = _levels.setdefault(number := hash((threading.get_ident(), depth)), Batching(size, randomness))
    level.size, level.randomness, _depth.value = size, randomness, depth + 1
    try:
        with level:
            results = func(*steps._create_batched_inputs(dims, inputs, number, spec), **kwargs)
            return steps._unwrap_batched(results, out_dims, number, size, func)
    finally:
        _depth.value = depth
        if not any(hasattr(each, "_add_batch_dim") for each in inputs):
            level.close()
        level._wrappers.clear()


ours.replacements.append(lambda: hasattr(sys.modules.get("rushlight._functorch.vmap"), "_unwrap_batched") and _run)

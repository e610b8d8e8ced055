"""`vmap`."""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence
from typing import Any

from rushlight._base.trees import leaves, rebuild, spread_over
from rushlight._core.generators import default_generator
from rushlight._core.tensor import Tensor
from rushlight._ops.base.joining import cat
from rushlight._transforms.batching import Batching

# A library may replace the steps of `vmap`, as tensordict does for its containers. See `compat/vmap_steps.py`.
replacements: list[Callable[..., Any]] = []


def vmap(
    func: Callable[..., Any],
    in_dims: Any = 0,
    out_dims: Any = 0,
    randomness: str = "error",
    *,
    chunk_size: int | None = None,
) -> Callable[..., Any]:
    """Return a function that applies `func` to every entry of a batch, with each op running once for all.

    Args:
        in_dims: Where the batch is in each positional argument, None for one without: one for all, or a nest of them.
        out_dims: Where the batch goes in each result.
        randomness: Whether random ops are an "error", or draw the "same" or "different" numbers for the entries.
        chunk_size: How many entries to run at a time, to save memory.

    >>> rl.vmap(rl.sum)(rl.ones(2, 3))
    tensor([3., 3.])
    """
    if randomness not in ("error", "same", "different"):
        raise RuntimeError(f"vmap: randomness must be 'error', 'same' or 'different', but got {randomness!r}.")
    if chunk_size is not None and chunk_size <= 0:
        raise ValueError(f"vmap: chunk_size should be None or greater than 0, but got {chunk_size}.")

    def batched(*args: Any, **kwargs: Any) -> Any:
        if replacements and chunk_size is None and (run_replaced := replacements[0]()):
            return run_replaced(func, in_dims, out_dims, randomness, args, kwargs)
        inputs, mapped = _batch_first(args, in_dims)
        size = next(len(each) for each, is_mapped in zip(inputs, mapped) if is_mapped)

        def run(start: int, stop: int) -> tuple[Any, list[Any], list[Any]]:
            part = inputs if stop - start == size else [x[start:stop] if m else x for x, m in zip(inputs, mapped)]
            level = Batching(stop - start, randomness)
            try:
                with level:
                    results = func(*rebuild(args, [level.wrap(x) if m else x for x, m in zip(part, mapped)]), **kwargs)
                dims = _result_dims(results, out_dims)
                return results, dims, [_unbatched(level, *each) for each in zip(leaves(results), dims)]
            finally:
                level.close()

        if chunk_size is None or chunk_size >= size:
            results, _, outputs = run(0, size)
            return rebuild(results, outputs)
        chunks = _run_chunks(run, size, chunk_size, randomness)
        results, dims, _ = chunks[0]
        columns = zip(*[outputs for _, _, outputs in chunks])
        return rebuild(results, [parts[0] if dim is None else cat(parts, dim) for parts, dim in zip(columns, dims)])

    return functools.update_wrapper(batched, func, updated=())


def _run_chunks(run: Callable[[int, int], Any], size: int, chunk_size: int, randomness: str) -> list[Any]:
    first_state, chunks = default_generator.get_state() if randomness == "same" else None, []
    for start in range(0, size, chunk_size):
        if first_state is not None:
            default_generator.set_state(first_state)
        chunks.append(run(start, min(start + chunk_size, size)))
    return chunks


def _batch_first(args: Sequence[Any], in_dims: Any) -> tuple[list[Any], list[bool]]:
    inputs, dims = leaves(args), spread_over(in_dims, args)
    if dims is None:
        raise ValueError(f"vmap: in_dims {in_dims} is not compatible with the structure of the {len(args)} arguments.")
    for place, (input, dim) in enumerate(zip(inputs, dims)):
        if dim is None:
            continue
        if not isinstance(input, Tensor) or not isinstance(dim, int) or not -input.ndim <= dim < input.ndim:
            found = f"a tensor of shape {tuple(input.shape)}" if isinstance(input, Tensor) else type(input).__name__
            raise ValueError(f"vmap: cannot map over dimension {dim} of {found}. Use None in in_dims to pass it as is.")
        inputs[place] = input.movedim(dim, 0) if dim else input
    sizes = [len(input) for input, dim in zip(inputs, dims) if dim is not None]
    if len(set(sizes)) != 1:
        raise ValueError(f"vmap: expected at least one mapped tensor, and the same size in all, but got sizes {sizes}.")
    return inputs, [dim is not None for dim in dims]


def _result_dims(results: Any, out_dims: Any) -> list[Any]:
    dims = spread_over(out_dims, (results,) if isinstance(results, Tensor) and type(out_dims) is tuple else results)
    if dims is None:
        raise ValueError(f"vmap: out_dims {out_dims} is not compatible with the structure of the results.")
    return dims


def _unbatched(level: Batching, result: Any, dim: int | None) -> Any:
    if dim is None:
        if level.owns(result):
            raise ValueError("vmap: a result depends on the batch, so its out_dim cannot be None.")
        return result
    if not isinstance(result, Tensor):
        raise ValueError(
            f"vmap: the function must only return Tensors, not {type(result).__name__}, or use out_dim None."
        )
    whole = level.unwrap(result) if level.owns(result) else result.expand(level.size, *result.shape)
    return whole.movedim(0, dim) if dim else whole

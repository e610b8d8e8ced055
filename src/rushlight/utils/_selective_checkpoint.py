"""Checkpoints that keep the results of some operators, and compute only the others again."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from enum import Enum
from typing import Any, NamedTuple, Self

from rushlight._aten.modes import TorchDispatchMode
from rushlight._aten.operators import OpOverload, Tag, tensors_in
from rushlight._base.trees import map_leaves
from rushlight._core.tensor import Tensor


class CheckpointPolicy(Enum):
    """What a policy answers. Nothing overrules it, so PREFER means the same as MUST."""

    MUST_SAVE, PREFER_SAVE, MUST_RECOMPUTE, PREFER_RECOMPUTE = range(4)


class SelectiveCheckpointContext(NamedTuple):
    """The first argument of a policy. `is_recompute` says whether the function is running again for backward."""

    is_recompute: bool


# For each operator and each of its calls in turn: None, or the result and the versions of its tensors.
Kept = dict[OpOverload, list[tuple[Any, list[int]] | None]]


def _detached(result: Any) -> Any:
    return map_leaves(lambda leaf: leaf.detach() if isinstance(leaf, Tensor) else leaf, result)


def _versions(result: Any) -> list[int]:
    return [tensor._version for tensor in tensors_in([result])]


def _must_run(op: OpOverload) -> bool:
    """Views and writes act on this run's tensors, and a skipped draw would shift all later ones."""
    return op.is_view or op._schema.is_mutable or Tag.nondeterministic_seeded in op.tags


class _Keeping(TorchDispatchMode):
    def __init__(self, policy: Callable[..., Any], kept: Kept) -> None:
        self.policy, self.kept = policy, kept

    def __torch_dispatch__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        if _must_run(func):
            return func(*args, **kwargs)
        choice = self.policy(SelectiveCheckpointContext(False), func, *args, **kwargs)
        result = func(*args, **kwargs)
        saves = choice in (True, CheckpointPolicy.MUST_SAVE, CheckpointPolicy.PREFER_SAVE)
        self.kept[func].append((_detached(result), _versions(result)) if saves else None)
        return result


class _Reusing(TorchDispatchMode):
    def __init__(self, kept: Kept, allows_writes: bool) -> None:
        self.kept, self.allows_writes = kept, allows_writes

    def __enter__(self) -> Self:
        self.calls: Counter[OpOverload] = Counter()
        return super().__enter__()

    def __torch_dispatch__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        entries, place = self.kept[func], self.calls[func]
        self.calls[func] += 1
        if place >= len(entries) or (entry := entries[place]) is None:
            return func(*args, **kwargs)
        if _versions(entry[0]) != entry[1] and not self.allows_writes:
            raise RuntimeError(
                f"checkpoint: the cached result of {func} has been mutated. Have the policy recompute it."
            )
        return _detached(entry[0])


def create_selective_checkpoint_contexts(
    policy_fn_or_list: Callable[..., Any] | Sequence[OpOverload], allow_cache_entry_mutation: bool = False
) -> tuple[TorchDispatchMode, TorchDispatchMode]:
    """Return the two contexts for `checkpoint`'s `context_fn`.

    Give the operators whose results to keep, or a function `(context, op, *args, **kwargs)` to a `CheckpointPolicy`.
    Views, writes and random draws always run again.
    """
    policy = policy_fn_or_list
    if not callable(policy):
        chosen = list(policy)
        if wrong := [op for op in chosen if not isinstance(op, OpOverload)]:
            raise ValueError(f"checkpoint: expected overloads such as `ops.aten.mm.default`, but got {wrong}.")
        policy = lambda context, op, /, *args, **kwargs: op in chosen  # noqa: E731
    kept: Kept = defaultdict(list)
    return _Keeping(policy, kept), _Reusing(kept, allow_cache_entry_mutation)

"""Attention whose scores and mask are changed by functions of the indices.

The functions are written for single numbers, and `vmap` runs them over all. A block mask saves no arithmetic.
"""

from __future__ import annotations

import functools
import operator
import warnings
from collections.abc import Callable
from typing import Any, NamedTuple

import rushlight as rl
from rushlight import Tensor
from rushlight.nn import functional as F

__all__ = [
    "AuxOutput", "AuxRequest", "BlockMask", "FlexKernelOptions", "and_masks", "create_block_mask", "create_mask",
    "flex_attention", "noop_mask", "or_masks",
]  # fmt: skip

_mask_mod_signature = Callable[[Tensor, Tensor, Tensor, Tensor], Tensor]
_score_mod_signature = Callable[[Tensor, Tensor, Tensor, Tensor, Tensor], Tensor]
_DEFAULT_SPARSE_BLOCK_SIZE = 128


class FlexKernelOptions(dict[str, Any]):
    """Tuning for PyTorch's generated kernels, which changes nothing."""


class AuxRequest(NamedTuple):
    """Which statistics of each query's scores `flex_attention` also returns."""

    lse: bool = False
    max_scores: bool = False


class AuxOutput(NamedTuple):
    """The log of the sum of the exponentials of each query's scores, and their maximum."""

    lse: Tensor | None = None
    max_scores: Tensor | None = None


def noop_mask(batch: Tensor, head: Tensor, token_q: Tensor, token_kv: Tensor) -> Tensor:
    """Let every query see every key."""
    return batch.new_ones((), dtype=rl.bool)


def _identity(score: Tensor, batch: Tensor, head: Tensor, token_q: Tensor, token_kv: Tensor) -> Tensor:
    return score


def and_masks(*mask_mods: _mask_mod_signature) -> _mask_mod_signature:
    """Return the mask that allows what all of these do."""
    return lambda *at: functools.reduce(operator.and_, [each(*at) for each in mask_mods], noop_mask(*at))


def or_masks(*mask_mods: _mask_mod_signature) -> _mask_mod_signature:
    """Return the mask that allows what any of these does."""
    return lambda *at: functools.reduce(operator.or_, [each(*at) for each in mask_mods], ~noop_mask(*at))


def _everywhere(function: Callable[..., Any], shape: Any, device: Any, *scores: Tensor) -> Tensor:
    for axis in reversed(range(4)):
        function = rl.vmap(function, (*[0] * len(scores), *[0 if each == axis else None for each in range(4)]))
    return function(*scores, *[rl.arange(size, device=device) for size in shape])


def create_mask(
    mod_fn: Callable[..., Tensor], B: int | None, H: int | None, Q_LEN: int, KV_LEN: int, device: Any = None
) -> Tensor:
    """Return a mask function's value at every place; or, for a function of scores, where it is not minus infinity."""
    import inspect

    shape = (B or 1, H or 1, Q_LEN, KV_LEN)
    parameters = inspect.signature(mod_fn).parameters.values()
    if sum(each.default is each.empty for each in parameters) == 5:
        return ~_everywhere(mod_fn, shape, device, rl.zeros(shape, device=device)).isneginf()
    return _everywhere(mod_fn, shape, device)


def _listed(blocks: Tensor) -> tuple[Tensor, Tensor]:
    """For each row of a bool matrix: how many are True, and its columns with those first."""
    return blocks.sum(-1, dtype=rl.int32), blocks.int().argsort(dim=-1, descending=True, stable=True).int()


def _unlisted(counts: Tensor, indices: Tensor, columns: int) -> Tensor:
    is_listed = rl.arange(indices.shape[-1], device=counts.device) < counts[..., None]
    blocks = indices.new_zeros(*counts.shape, columns + 1, dtype=rl.bool)
    return blocks.scatter(-1, indices.long().where(is_listed, columns), True)[..., :columns]


class BlockMask:
    """Which blocks of scores count: wholly (`full_`), or where `mask_mod` says. Make one with `create_block_mask`."""

    def __init__(
        self,
        seq_lengths: tuple[int, int],
        kv_num_blocks: Tensor,
        kv_indices: Tensor,
        full_kv_num_blocks: Tensor | None,
        full_kv_indices: Tensor | None,
        q_num_blocks: Tensor | None,
        q_indices: Tensor | None,
        full_q_num_blocks: Tensor | None,
        full_q_indices: Tensor | None,
        BLOCK_SIZE: tuple[int, int] = (128, 128),
        mask_mod: _mask_mod_signature = noop_mask,
    ) -> None:
        self.seq_lengths, self.BLOCK_SIZE, self.mask_mod = seq_lengths, BLOCK_SIZE, mask_mod
        self.kv_num_blocks, self.kv_indices = kv_num_blocks, kv_indices
        self.full_kv_num_blocks, self.full_kv_indices = full_kv_num_blocks, full_kv_indices
        self.q_num_blocks, self.q_indices = q_num_blocks, q_indices
        self.full_q_num_blocks, self.full_q_indices = full_q_num_blocks, full_q_indices

    @classmethod
    def from_kv_blocks(
        cls,
        kv_num_blocks: Tensor,
        kv_indices: Tensor,
        full_kv_num_blocks: Tensor | None = None,
        full_kv_indices: Tensor | None = None,
        BLOCK_SIZE: int | tuple[int, int] = 128,
        mask_mod: _mask_mod_signature | None = None,
        seq_lengths: tuple[int, int] | None = None,
        compute_q_blocks: bool = True,
    ) -> BlockMask:
        """Return the mask that lists, for each block of queries, these blocks of keys."""
        size = (BLOCK_SIZE, BLOCK_SIZE) if isinstance(BLOCK_SIZE, int) else BLOCK_SIZE
        lengths = seq_lengths or (kv_indices.shape[-2] * size[0], kv_indices.shape[-1] * size[1])
        lists: list[Any] = [kv_num_blocks, kv_indices, full_kv_num_blocks, full_kv_indices]
        for counts, indices in (lists[:2], lists[2:]):
            wanted = compute_q_blocks and counts is not None
            lists += _listed(_unlisted(counts, indices, -(-lengths[1] // size[1])).mT) if wanted else (None, None)
        return cls(lengths, *lists, size, mask_mod or noop_mask)  # type: ignore[call-arg]

    @property
    def shape(self) -> tuple[int, ...]:
        """The batch, the heads, the queries and the keys."""
        return (*self.kv_indices.shape[:-2], *self.seq_lengths)

    def _lists(self) -> list[Any]:
        return [self.kv_num_blocks, self.kv_indices, self.full_kv_num_blocks, self.full_kv_indices]

    def _with(self, change: Callable[[Tensor], Tensor], mask_mod: _mask_mod_signature) -> BlockMask:
        lists: Any = [None if each is None else change(each) for each in self._lists()]
        return self.from_kv_blocks(*lists, self.BLOCK_SIZE, mask_mod, self.seq_lengths)  # type: ignore[call-arg]

    def to(self, device: Any) -> BlockMask:
        """Return a copy on `device`."""
        return self._with(lambda each: each.to(device), self.mask_mod)

    def __getitem__(self, index: Any) -> BlockMask:
        """Choose along the batch, the heads and the blocks of queries. The result needs a `mask_mod` of its own."""

        def unset(*at: Tensor) -> Tensor:
            raise RuntimeError("flex_attention: a slice of a BlockMask counts from 0 again. Set its mask_mod.")

        parts = index if isinstance(index, tuple) else (index,)
        kept = tuple(slice(each, each + 1 or None) if isinstance(each, int) else each for each in parts)
        return self._with(lambda each: each[kept], unset)

    def _blocks(self) -> tuple[Tensor, Tensor]:
        """The partial blocks and the full ones."""
        columns, lists = max(-(-self.seq_lengths[1] // self.BLOCK_SIZE[1]), self.kv_indices.shape[-1]), self._lists()
        partial = _unlisted(lists[0], lists[1], columns)
        return partial, rl.zeros_like(partial) if lists[2] is None else _unlisted(lists[2], lists[3], columns)

    def to_dense(self) -> Tensor:
        """Return 1 for each block that counts."""
        return rl.logical_or(*self._blocks()).int()

    def numel(self) -> int:
        """Return the number of scores."""
        return rl.Size(self.shape).numel()

    def sparsity(self) -> float:
        """Return the percentage of the scores that lie in no block."""
        return 100 * (1 - int(self.to_dense().sum()) * self.BLOCK_SIZE[0] * self.BLOCK_SIZE[1] / self.numel())

    def __repr__(self) -> str:
        return f"BlockMask(shape={self.shape}, sparsity={self.sparsity():.2f}%)"

    def _allowed(self, shape: tuple[int, ...], device: rl.device) -> Tensor:
        if shape[2:] != tuple(self.seq_lengths):
            raise ValueError(
                f"flex_attention: block_mask was created for the lengths {self.seq_lengths}, but query and key have "
                f"{shape[2:]}. Create one for these."
            )
        rows, columns = (rl.arange(count, device=device) // size for count, size in zip(shape[2:], self.BLOCK_SIZE))
        partial, full = (each[..., rows[:, None], columns] for each in self._blocks())
        return full | (partial & _everywhere(self.mask_mod, shape, device))


def create_block_mask(
    mask_mod: _mask_mod_signature,
    B: int | None,
    H: int | None,
    Q_LEN: int,
    KV_LEN: int,
    device: Any = None,
    BLOCK_SIZE: int | tuple[int, int] = 128,
    _compile: bool = False,
    separate_full_blocks: bool = True,
) -> BlockMask:
    """Return the blocks in which `mask_mod(batch, head, query, key)` is True. `B` or `H` may be None, for all alike."""
    rows, columns = (BLOCK_SIZE, BLOCK_SIZE) if isinstance(BLOCK_SIZE, int) else BLOCK_SIZE
    mask = F.pad(create_mask(mask_mod, B, H, Q_LEN, KV_LEN, device), (0, -KV_LEN % columns, 0, -Q_LEN % rows))
    counts = mask.unflatten(3, (-1, columns)).unflatten(2, (-1, rows)).sum((3, 5))
    full = (counts == rows * columns) & separate_full_blocks
    lists: Any = *_listed((counts > 0) & ~full), *(_listed(full) if separate_full_blocks else (None, None))
    return BlockMask.from_kv_blocks(*lists, (rows, columns), mask_mod, (Q_LEN, KV_LEN))  # type: ignore[call-arg]


def flex_attention(
    query: Tensor,
    key: Tensor,
    value: Tensor,
    score_mod: _score_mod_signature | None = None,
    block_mask: BlockMask | None = None,
    scale: float | None = None,
    enable_gqa: bool = False,
    return_lse: bool = False,
    kernel_options: Any = None,
    *,
    return_aux: AuxRequest | None = None,
) -> Any:
    """Attend with the scores `score_mod(score, batch, head, query, key)`. A query that sees no key gives zeros."""
    shapes = [tuple(each.shape) for each in (query, key, value)]
    if {*map(len, shapes)} != {4} or (shapes[0][1] % shapes[1][1] if enable_gqa else shapes[0][1] != shapes[1][1]):
        raise ValueError(
            f"flex_attention: needs shapes (batch, heads, length, features) with as many heads, or with enable_gqa a "
            f"multiple for the query, but got {shapes}."
        )
    if return_lse and return_aux is not None:
        raise ValueError("flex_attention: Cannot specify both return_lse and return_aux. Use return_aux.")
    shape = (*shapes[0][:3], shapes[1][2])
    allowed = None if block_mask is None else block_mask._allowed(shape, query.device)
    if score_mod is None and not return_lse and return_aux is None:
        return F.scaled_dot_product_attention(query, key, value, allowed, scale=scale, enable_gqa=enable_gqa)
    wide = rl.promote_types(query.dtype, rl.float32)
    key, value = (each.to(wide).repeat_interleave(shape[1] // each.shape[1], 1) for each in (key, value))
    scores = query.to(wide) @ key.mT * (query.shape[-1] ** -0.5 if scale is None else scale)
    if score_mod is not None:
        scores = _everywhere(score_mod, shape, query.device, scores).to(wide)
    if allowed is not None:
        scores = scores.masked_fill(~allowed, -rl.inf)
    is_blind = scores.isneginf().all(-1, keepdim=True)
    finite = scores.masked_fill(is_blind, 0)
    result = (finite.softmax(-1).masked_fill(is_blind, 0) @ value).to(query.dtype)
    if return_aux is None and not return_lse:
        return result
    lse = finite.logsumexp(-1).masked_fill(is_blind[..., 0], -rl.inf)
    if return_aux is None:
        warnings.warn("flex_attention: return_lse is deprecated. Use return_aux.", FutureWarning, stacklevel=2)
        return result, lse
    return result, AuxOutput(lse if return_aux.lse else None, scores.amax(-1) if return_aux.max_scores else None)

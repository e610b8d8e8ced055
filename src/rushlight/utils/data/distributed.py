"""The sampler that gives each of several processes its own share of a dataset."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import cycle, islice
from typing import Any, TypeVar

import rushlight as rl
from rushlight.utils.data.sampler import Sampler, count_batches

T_co = TypeVar("T_co", covariant=True)


class DistributedSampler(Sampler[T_co]):
    """Every `num_replicas`-th index of an order that all processes agree on. Call `set_epoch` to change that order.

    Args:
        num_replicas: The number of processes, by default that of the process group.
        rank: This process's number among them.
        drop_last: Make the shares equal by dropping samples, and not by repeating the first few.
    """

    def __init__(
        self,
        dataset: Any,
        num_replicas: int | None = None,
        rank: int | None = None,
        shuffle: bool = True,
        seed: int = 0,
        drop_last: bool = False,
    ) -> None:
        if num_replicas is None or rank is None:
            from rushlight import distributed

            if not distributed.is_available():
                raise RuntimeError("DistributedSampler: there is no process group to ask. Pass num_replicas and rank.")
            num_replicas = distributed.get_world_size() if num_replicas is None else num_replicas
            rank = distributed.get_rank() if rank is None else rank
        if not 0 <= rank < num_replicas:
            raise ValueError(f"DistributedSampler: Invalid rank {rank}; it must be from 0 to {num_replicas - 1}")
        self.dataset, self.num_replicas, self.rank = dataset, num_replicas, rank
        self.shuffle, self.seed, self.drop_last, self.epoch = shuffle, seed, drop_last, 0
        self.num_samples = count_batches(len(dataset), num_replicas, drop_last)
        self.total_size = self.num_samples * num_replicas

    def set_epoch(self, epoch: int) -> None:
        """Choose the shuffle for the next pass."""
        self.epoch = epoch

    def __iter__(self) -> Iterator[T_co]:
        order: Any = range(len(self.dataset))
        if self.shuffle:
            generator = rl.Generator().manual_seed(self.seed + self.epoch)
            order = rl.randperm(len(order), generator=generator, device="cpu").tolist()
        return islice(cycle(order), self.rank, self.total_size, self.num_replicas)

    def __len__(self) -> int:
        return self.num_samples

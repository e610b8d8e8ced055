"""`DataLoader`: a dataset, an order, and a way to make batches."""

from __future__ import annotations

import os
import warnings
from collections.abc import Callable, Iterable, Iterator
from itertools import repeat
from typing import TYPE_CHECKING, Any, Generic, TypeVar

import rushlight as rl
from rushlight._base.absent import absent
from rushlight.utils.data._utils.collate import default_collate, default_convert
from rushlight.utils.data._utils.fetch import Fetcher
from rushlight.utils.data._utils.pin_memory import pin_memory
from rushlight.utils.data._utils.worker import get_worker_info
from rushlight.utils.data.dataset import Dataset, IterableDataset
from rushlight.utils.data.sampler import (
    BatchSampler,
    RandomSampler,
    Sampler,
    SequentialSampler,
    count_batches,
    draw_seed,
)

if TYPE_CHECKING:
    from rushlight.utils.data._utils.pool import WorkerPool

__all__ = ["DataLoader", "Dataset", "Sampler", "default_collate", "default_convert", "get_worker_info"]

T_co = TypeVar("T_co", covariant=True)

# These were folded into one another when the loader was built, so a later change would be silently ignored.
_FIXED = frozenset({"dataset", "batch_size", "sampler", "batch_sampler", "drop_last", "persistent_workers"})


# Other libraries annotate with these.
_collate_fn_t = Callable[[list[T_co]], Any]
_worker_init_fn_t = Callable[[int], None]


class _DatasetKind:
    Map, Iterable = 0, 1

    @staticmethod
    def create_fetcher(kind: int, dataset: Any, auto_collation: bool, collate_fn: Any, drop_last: bool) -> Fetcher:
        fetcher = Fetcher(dataset, collate_fn, auto_collation, drop_last, kind == _DatasetKind.Iterable)
        fetcher.begin_epoch()
        return fetcher


_sharding_worker_init_fn = absent("utils.data.dataloader", "_sharding_worker_init_fn", "there are no data pipes")


class _InfiniteConstantSampler(Sampler[None]):
    """Stands in for the sampler of a stream, which has no keys."""

    def __iter__(self) -> Iterator[None]:
        return repeat(None)


class DataLoader(Generic[T_co]):
    """Iterates over a dataset in batches.

    Args:
        batch_size: Samples in a batch, or None to get them one by one.
        shuffle: Use a new random order in each epoch.
        sampler: Instead of `shuffle`: yields the keys.
        batch_sampler: Instead of all three and `drop_last`: yields each batch's list of keys.
        num_workers: Processes that make batches ahead of need, or 0 to make each one here when it is wanted.
        collate_fn: Makes a batch from a list of samples.
        pin_memory: Put batches in page-locked memory, for quick copies to any GPU, whatever `pin_memory_device` says.
        timeout: Seconds to wait for a worker's batch, or 0 for no limit.
        worker_init_fn: Called in each worker with its number, after seeding.
        multiprocessing_context: "fork", "spawn", "forkserver" or a context; by default Python's choice.
        generator: Draws the shuffle and the workers' seeds, in place of the global generator.
        prefetch_factor: How many batches each worker makes ahead; by default 2.
        persistent_workers: Keep the workers, with their copies of the dataset, from one epoch to the next.
        in_order: If False, take batches from the workers as they become ready.
    """

    _built = False
    _dataset_kind = _DatasetKind.Map
    _iterator: _MultiProcessingDataLoaderIter | None = None

    def __init__(
        self,
        dataset: Any,
        batch_size: int | None = 1,
        shuffle: bool | None = None,
        sampler: Iterable[Any] | None = None,
        batch_sampler: Iterable[Any] | None = None,
        num_workers: int = 0,
        collate_fn: Callable[[Any], Any] | None = None,
        pin_memory: bool = False,
        drop_last: bool = False,
        timeout: float = 0,
        worker_init_fn: Callable[[int], Any] | None = None,
        multiprocessing_context: Any = None,
        generator: rl.Generator | None = None,
        *,
        prefetch_factor: int | None = None,
        persistent_workers: bool = False,
        pin_memory_device: str = "",
        in_order: bool = True,
    ) -> None:
        for name, value, least in (
            ("num_workers", num_workers, 0),
            ("timeout", timeout, 0),
            ("prefetch_factor", prefetch_factor, 1),
        ):
            if value is not None and value < least:
                raise ValueError(f"DataLoader: {name} must be at least {least}, but is {value}")
        streams, has_sampler = isinstance(dataset, IterableDataset), sampler is not None
        ordering = {"shuffle": bool(shuffle), "sampler": has_sampler}
        _exclude(
            "num_workers=0",
            not num_workers,
            prefetch_factor=prefetch_factor,
            persistent_workers=persistent_workers,
            multiprocessing_context=multiprocessing_context,
        )
        _exclude("an IterableDataset", streams, **ordering, batch_sampler=batch_sampler is not None)
        _exclude("sampler", has_sampler, shuffle=shuffle)
        _exclude(
            "batch_sampler", batch_sampler is not None, **ordering, batch_size=batch_size != 1, drop_last=drop_last
        )
        _exclude("batch_size=None", batch_size is None, drop_last=drop_last)

        if streams:
            sampler = _InfiniteConstantSampler()
        elif sampler is None:
            sampler = RandomSampler(dataset, generator=generator) if shuffle else SequentialSampler(dataset)
        if batch_sampler is not None:
            batch_size = None
        elif batch_size is not None:
            batch_sampler = BatchSampler(sampler, batch_size, drop_last)

        self.dataset, self.sampler, self.batch_sampler = dataset, sampler, batch_sampler
        self._dataset_kind = _DatasetKind.Iterable if streams else _DatasetKind.Map
        self.batch_size, self.drop_last, self.generator = batch_size, drop_last, generator
        self.collate_fn = (
            collate_fn if collate_fn is not None else default_collate if self._auto_collation else default_convert
        )
        self.pin_memory, self.pin_memory_device = pin_memory, pin_memory_device
        self.num_workers, self.timeout, self.worker_init_fn = num_workers, timeout, worker_init_fn
        self.prefetch_factor = prefetch_factor or (2 if num_workers else None)
        self.persistent_workers, self.in_order = persistent_workers, in_order
        self.multiprocessing_context = multiprocessing_context
        self._built = True

    def __setattr__(self, name: str, value: Any) -> None:
        if name in _FIXED and self._built:
            raise ValueError(f"DataLoader: {name} should not be set after the loader is built. Build another loader.")
        super().__setattr__(name, _as_context(value) if name == "multiprocessing_context" else value)

    @property
    def _auto_collation(self) -> bool:
        return self.batch_sampler is not None

    @property
    def _index_sampler(self) -> Any:
        return self.batch_sampler if self._auto_collation else self.sampler

    def __len__(self) -> int:
        if isinstance(self.dataset, IterableDataset):
            return count_batches(len(self.dataset), self.batch_size or 1, self.drop_last)  # type: ignore[arg-type]
        return len(self._index_sampler)

    def __iter__(self) -> _BaseDataLoaderIter:
        if not (self.persistent_workers and self.num_workers):
            return self._get_iterator()
        if self._iterator is not None and self._iterator._pool.running:
            self._iterator._reset(self)
        else:
            self._iterator = self._get_iterator()
        return self._iterator

    def check_worker_number_rationality(self) -> None:
        """Warn if there are more workers than processors."""
        if self.num_workers > (cores := os.cpu_count() or 1):
            warnings.warn(f"DataLoader: {self.num_workers} workers will share {cores} processors", stacklevel=3)

    def _get_iterator(self) -> Any:
        return _MultiProcessingDataLoaderIter(self) if self.num_workers else _SingleProcessDataLoaderIter(self)


def _exclude(option: str, is_given: bool, **others: object) -> None:
    if is_given and (clashing := [name for name, value in others.items() if value]):
        raise ValueError(f"DataLoader: {option} is mutually exclusive with {' and '.join(clashing)}. Leave one out.")


def _as_context(context: Any) -> Any:
    if context is None:
        return None
    import multiprocessing

    if isinstance(context, str):
        if context not in (methods := multiprocessing.get_all_start_methods()):
            raise ValueError(f"DataLoader: multiprocessing_context must be one of {methods}, but is {context!r}")
        return multiprocessing.get_context(context)
    if not isinstance(context, multiprocessing.context.BaseContext):
        raise TypeError(f"DataLoader: multiprocessing_context must be a start method or a context, not {context!r}")
    return context


class _BaseDataLoaderIter:
    """One pass over a loader. It holds no reference to the loader, so dropping either needs no cycle collection.

    Other libraries' iterators, such as torchdata's, build on it: they read its fields, and define `_next_data`.
    """

    _shared_seed = _pin_memory_device = _IterableDataset_len_called = None

    def __init__(self, loader: DataLoader[Any]) -> None:
        self._pin_memory = loader.pin_memory and rl.cuda.is_available()
        if loader.pin_memory and not self._pin_memory:
            warnings.warn("DataLoader: pin_memory=True has no effect, as there is no accelerator", stacklevel=4)
        self._index_sampler = loader._index_sampler
        self._sampler_iter = iter(self._index_sampler)
        self._base_seed = draw_seed(loader.generator)  # Drawn with no workers too, so the stream is the same.
        # Some libraries pass a loader of their own making, whose dataset is a stream without being of that class.
        streams = isinstance(loader.dataset, IterableDataset) or loader._dataset_kind == _DatasetKind.Iterable
        self._fetcher = Fetcher(loader.dataset, loader.collate_fn, loader._auto_collation, loader.drop_last, streams)
        self._dataset, self._dataset_kind, self._collate_fn = loader.dataset, int(streams), loader.collate_fn
        self._auto_collation, self._drop_last, self._timeout = loader._auto_collation, loader.drop_last, loader.timeout
        self._num_workers, self._num_yielded = loader.num_workers, 0
        self._persistent_workers = getattr(loader, "persistent_workers", False)

    def _reset(self, loader: DataLoader[Any], first_iter: bool = False) -> None:
        # The first epoch calls `iter` a second time. So does PyTorch, which shows if a sampler shuffles at that call.
        self._sampler_iter, self._num_yielded = iter(self._index_sampler), 0

    def _next_index(self) -> Any:
        return next(self._sampler_iter)

    def _next_data(self) -> Any:
        raise NotImplementedError

    def __iter__(self) -> _BaseDataLoaderIter:
        return self

    def __next__(self) -> Any:
        batch = self._next_data()
        self._num_yielded += 1
        return batch

    def __len__(self) -> int:
        return len(self._index_sampler)


class _SingleProcessDataLoaderIter(_BaseDataLoaderIter):
    def __init__(self, loader: DataLoader[Any]) -> None:
        if loader.timeout:
            raise AssertionError(f"DataLoader: timeout={loader.timeout} needs num_workers above 0")
        super().__init__(loader)
        self._fetcher.begin_epoch()

    def _next_data(self) -> Any:
        batch = self._fetcher.fetch(next(self._sampler_iter))
        return pin_memory(batch) if self._pin_memory else batch


class _MultiProcessingDataLoaderIter(_BaseDataLoaderIter):
    def __init__(self, loader: DataLoader[Any]) -> None:
        from rushlight.utils.data._utils.pool import WorkerPool

        super().__init__(loader)
        self._pool: WorkerPool = WorkerPool(loader, self._fetcher, self._base_seed)
        self._reset(loader)

    def _reset(self, loader: DataLoader[Any], first_iter: bool = False) -> None:
        super()._reset(loader)
        self._pool.begin_epoch(self._sampler_iter)

    def _next_data(self) -> Any:
        try:
            batch = self._pool.next_batch()
        except StopIteration:
            if not self._persistent_workers:
                self._shutdown_workers()
            raise
        return pin_memory(batch) if self._pin_memory else batch

    def _shutdown_workers(self) -> None:
        self._pool.close()

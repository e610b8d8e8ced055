"""Making one batch, in the main process or in a worker."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from itertools import islice
from typing import Any

import numpy as np

from rushlight import Tensor, int64
from rushlight._core.kinds import CPU_FLOAT32, kind_of
from rushlight._native import from_numbers
from rushlight.utils.data._utils.collate import collate_tensor_fn, default_collate, default_collate_fn_map
from rushlight.utils.data.dataset import Subset, TensorDataset, samples_at

_INDICES = kind_of(int64)


def call_without_stopping(name: str, function: Callable[[Any], Any], argument: Any) -> Any:
    """Call the user's code, from which a stray `StopIteration` would pass for the end of the epoch."""
    try:
        return function(argument)
    except StopIteration as stop:
        raise RuntimeError(
            f"DataLoader: {name} raised StopIteration, which would drop the rest of the data. "
            "Look in the traceback for a `next()` on an iterator that has run out."
        ) from stop


class Fetcher:
    """Makes the batch for a key or, if `batched`, a list of keys. For a stream, only the number of keys matters."""

    def __init__(
        self, dataset: Any, collate_fn: Callable[[Any], Any], batched: bool, drop_last: bool, streams: bool
    ) -> None:
        self._streams = streams
        self.dataset, self._collate, self._batched, self._drop_last = dataset, collate_fn, batched, drop_last
        self.dataset_iter: Iterator[Any] | None = None
        self.ended = False

    def begin_epoch(self) -> None:
        if self._streams:
            self.dataset_iter, self.ended = call_without_stopping("the dataset's __iter__", iter, self.dataset), False

    def fetch(self, keys: Any) -> Any:
        """Return the batch, or raise `StopIteration` at the end of a stream."""
        if self.dataset_iter is None:
            return call_without_stopping("the dataset or collate_fn", self._batch_at, keys)
        if self.ended:
            raise StopIteration
        samples = self._take(self.dataset_iter, len(keys)) if self._batched else next(self.dataset_iter)
        return call_without_stopping("collate_fn", self._collate, samples)

    def _batch_at(self, keys: Any) -> Any:
        if not self._batched:
            return self._collate(self.dataset[keys])
        if self._collate is default_collate and (batch := _gather_rows(self.dataset, keys)) is not None:
            return batch
        return self._collate(samples_at(self.dataset, keys))

    def _take(self, stream: Iterator[Any], count: int) -> list[Any]:
        samples = list(islice(stream, count))
        if len(samples) < count:
            self.ended = True  # Some iterators would begin again if asked again.
            if self._drop_last or not samples:
                raise StopIteration
        return samples


def _gather_rows(dataset: Any, keys: Any) -> list[Tensor] | None:
    """Batch a plain `TensorDataset` with one indexing op for each tensor, and not one for each sample as well."""
    subsets = []
    while type(dataset) is Subset:
        subsets.append(dataset.indices)
        dataset = dataset.dataset
    if type(dataset) is not TensorDataset or type(keys) is not list:
        return None
    if default_collate_fn_map.get(Tensor) is not collate_tensor_fn or {*map(type, dataset.tensors)} != {Tensor}:
        return None
    for indices in subsets:
        keys = [indices[key] for key in keys]
    if keys and type(keys[0]) is np.int64:
        keys = [int(key) if type(key) is np.int64 else key for key in keys]
    rows = from_numbers(keys, CPU_FLOAT32, _INDICES, CPU_FLOAT32)
    if rows is None or rows._kind is not _INDICES or rows._ndim != 1:
        return None
    return [tensor[rows].contiguous() for tensor in dataset.tensors]

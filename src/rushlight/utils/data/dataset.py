"""Datasets, and ways to join and split them."""

from __future__ import annotations

import math
import warnings
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate, chain
from typing import Any, Generic, TypeVar

import rushlight as rl
from rushlight import Tensor

T_co = TypeVar("T_co", covariant=True)


class Dataset(Generic[T_co]):
    """Samples found by key. A subclass defines `__getitem__`, and `__len__` for the default samplers.

    It may also define `__getitems__(keys)`, which a loader then calls once for each batch's list of samples.
    """

    def __getitem__(self, index: Any) -> T_co:
        raise NotImplementedError(f"{type(self).__name__} must define __getitem__")

    def __add__(self, other: Any) -> Dataset[T_co]:
        return ConcatDataset([self, other])


class IterableDataset(Dataset[T_co], Iterable[T_co]):
    """A stream of samples. Every worker runs its own copy, so `__iter__` should take its share by `get_worker_info`."""

    def __add__(self, other: Any) -> Dataset[T_co]:
        return ChainDataset([self, other])


def samples_at(dataset: Any, indices: Iterable[Any]) -> Any:
    """Return the samples at `indices`, in one call if the dataset offers that."""
    many = getattr(dataset, "__getitems__", None)
    return many(indices) if many else [dataset[index] for index in indices]


class TensorDataset(Dataset[tuple[Tensor, ...]]):
    """Sample `i` is the tuple of each tensor's row `i`."""

    def __init__(self, *tensors: Tensor) -> None:
        lengths = [tensor.size(0) for tensor in tensors]
        if len(set(lengths)) > 1:
            raise AssertionError(f"TensorDataset: Size mismatch between tensors, whose first dimensions are {lengths}")
        self.tensors = tensors

    def __getitem__(self, index: Any) -> tuple[Tensor, ...]:
        return tuple([tensor[index] for tensor in self.tensors])

    def __len__(self) -> int:
        return self.tensors[0].size(0)


class StackDataset(Dataset[Any]):
    """Datasets of one length, side by side. A sample is a tuple or, if they are given by keyword, a dict."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        if bool(args) == bool(kwargs):
            raise ValueError("StackDataset: give at least one dataset, and all by position or all by keyword")
        self.datasets, self._parts = args or kwargs, args or tuple(kwargs.values())
        if len(set(lengths := list(map(len, self._parts)))) > 1:
            raise ValueError(f"StackDataset: Size mismatch between datasets, whose lengths are {lengths}")

    def _sample(self, fields: Iterable[Any]) -> Any:
        return dict(zip(self.datasets, fields)) if isinstance(self.datasets, dict) else tuple(fields)

    def __getitem__(self, index: Any) -> Any:
        return self._sample([part[index] for part in self._parts])

    def __getitems__(self, indices: Sequence[Any]) -> list[Any]:
        columns = [samples_at(part, indices) for part in self._parts]
        return [self._sample(fields) for _, *fields in zip(indices, *columns, strict=True)]

    def __len__(self) -> int:
        return len(self._parts[0])


class ConcatDataset(Dataset[T_co]):
    """Datasets end to end."""

    def __init__(self, datasets: Iterable[Any]) -> None:
        self.datasets = list(datasets)
        if not self.datasets:
            raise AssertionError("ConcatDataset: give at least one dataset")
        if any(isinstance(part, IterableDataset) for part in self.datasets):
            raise AssertionError("ConcatDataset does not support IterableDataset; join those with ChainDataset")
        self.cumulative_sizes = self.cumsum(self.datasets)

    @staticmethod
    def cumsum(sequence: Iterable[Any]) -> list[int]:
        """Return the running total of the lengths."""
        return list(accumulate(map(len, sequence)))

    def __getitem__(self, idx: int) -> T_co:
        if not -len(self) <= idx < len(self):
            raise (ValueError if idx < 0 else IndexError)(f"ConcatDataset: no index {idx} among {len(self)} samples")
        position = idx % len(self)
        part = bisect_right(self.cumulative_sizes, position)
        return self.datasets[part][position - self.cumulative_sizes[part - 1] if part else position]

    def __len__(self) -> int:
        return self.cumulative_sizes[-1]


class ChainDataset(IterableDataset[Any]):
    """Iterable datasets end to end."""

    def __init__(self, datasets: Iterable[Any]) -> None:
        self.datasets = datasets

    def _parts(self) -> Iterator[Any]:
        for part in self.datasets:
            if not isinstance(part, IterableDataset):
                raise AssertionError(f"ChainDataset: {type(part).__name__} is no IterableDataset; use ConcatDataset")
            yield part

    def __iter__(self) -> Iterator[Any]:
        return chain.from_iterable(self._parts())

    def __len__(self) -> int:
        return sum(map(len, self._parts()))


class Subset(Dataset[T_co]):
    """The samples of `dataset` at `indices`."""

    def __init__(self, dataset: Dataset[T_co], indices: Sequence[int]) -> None:
        self.dataset, self.indices = dataset, indices

    def __getitem__(self, idx: Any) -> T_co:
        return self.dataset[[self.indices[each] for each in idx] if isinstance(idx, list) else self.indices[idx]]

    def __getitems__(self, indices: Sequence[int]) -> list[T_co]:
        if type(self).__getitem__ is not Subset.__getitem__:  # A subclass's transform must not be skipped.
            return [self[index] for index in indices]
        return samples_at(self.dataset, [self.indices[index] for index in indices])

    def __len__(self) -> int:
        return len(self.indices)


def random_split(dataset: Any, lengths: Sequence[float], generator: rl.Generator | None = None) -> list[Subset[Any]]:
    """Deal the samples into subsets at random. `lengths` are counts, or fractions that add up to 1."""
    total, counts = len(dataset), list(lengths)
    if math.isclose(sum(lengths), 1) and all(0 <= share <= 1 for share in lengths):
        counts = [math.floor(total * share) for share in lengths]
        for extra in range(total - int(sum(counts))):
            counts[extra % len(counts)] += 1
        if 0 in counts:
            warnings.warn(f"random_split: the split at index {counts.index(0)} is empty", stacklevel=2)
    if sum(counts) != total or any(count < 0 or count != int(count) for count in counts):
        raise ValueError(
            f"random_split: lengths {list(lengths)} must be counts that add up to the dataset's {total} samples, "
            "or fractions that add up to 1"
        )
    order = rl.randperm(total, generator=generator, device="cpu").tolist()
    return [Subset(dataset, order[int(end - count) : int(end)]) for end, count in zip(accumulate(counts), counts)]

"""Orders in which to visit a dataset. The random ones draw exactly what PyTorch's do, and at the same moments."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence, Sized
from itertools import chain, islice
from typing import Any, Generic, TypeVar

import rushlight as rl

T_co = TypeVar("T_co", covariant=True)

_DRAWS_AT_ONCE = 32  # With a shared generator this decides the stream, so it is PyTorch's number.


def draw_seed(generator: rl.Generator | None = None) -> int:
    """Draw a seed for another generator."""
    return int(rl.empty((), dtype=rl.int64, device="cpu").random_(generator=generator))


def _require_positive(owner: object, name: str, value: object) -> None:
    if isinstance(value, bool) or not isinstance(value, int) or value <= 0:
        raise ValueError(f"{type(owner).__name__}: {name} should be a positive integer value, but got {name}={value!r}")


def _require_bool(owner: object, name: str, value: object, error: type[Exception] = ValueError) -> None:
    if not isinstance(value, bool):
        raise error(f"{type(owner).__name__}: {name} must be True or False, but is {value!r}")


class Sampler(Generic[T_co]):
    """Yields a dataset's keys, or lists of them. A subclass defines `__iter__`, and `__len__` if it can."""

    def __iter__(self) -> Iterator[T_co]:
        raise NotImplementedError(f"{type(self).__name__} must define __iter__")


class SequentialSampler(Sampler[int]):
    """Every index, in order."""

    def __init__(self, data_source: Sized) -> None:
        self.data_source = data_source

    def __iter__(self) -> Iterator[int]:
        return iter(range(len(self)))

    def __len__(self) -> int:
        return len(self.data_source)


class RandomSampler(Sampler[int]):
    """`num_samples` random indices, by default one for each sample. Without `replacement`, shuffle after shuffle."""

    def __init__(
        self,
        data_source: Sized,
        replacement: bool = False,
        num_samples: int | None = None,
        generator: rl.Generator | None = None,
    ) -> None:
        self.data_source, self.replacement, self.generator = data_source, replacement, generator
        self._num_samples = num_samples
        _require_bool(self, "replacement", replacement, TypeError)
        _require_positive(self, "num_samples", self.num_samples)

    @property
    def num_samples(self) -> int:
        """How many indices a pass yields: by default, the present length of the data."""
        return len(self.data_source) if self._num_samples is None else self._num_samples

    def __iter__(self) -> Iterator[int]:
        return chain.from_iterable(self._draws())

    def _draws(self) -> Iterator[list[int]]:
        size, generator = len(self.data_source), self.generator
        if size == 0:
            raise ValueError("RandomSampler: the dataset is empty, so there is nothing to draw")
        if generator is None:
            generator = rl.Generator().manual_seed(draw_seed())
        block = _DRAWS_AT_ONCE if self.replacement else size
        blocks, rest = divmod(self.num_samples, block)
        for index in range(blocks + 1):  # The last is drawn even when none of it is needed.
            count = block if index < blocks else rest
            if self.replacement:
                yield rl.randint(size, (count,), generator=generator, device="cpu").tolist()
            elif count or generator is self.generator:
                yield rl.randperm(size, generator=generator, device="cpu")[:count].tolist()

    def __len__(self) -> int:
        return self.num_samples


class SubsetRandomSampler(Sampler[int]):
    """The given `indices`, shuffled."""

    def __init__(self, indices: Sequence[int], generator: rl.Generator | None = None) -> None:
        self.indices, self.generator = indices, generator

    def __iter__(self) -> Iterator[int]:
        order = rl.randperm(len(self), generator=self.generator, device="cpu")
        yield from (self.indices[position] for position in order.tolist())

    def __len__(self) -> int:
        return len(self.indices)


class WeightedRandomSampler(Sampler[int]):
    """`num_samples` indices, each drawn with a chance in proportion to its entry in `weights`."""

    def __init__(
        self, weights: Any, num_samples: int, replacement: bool = True, generator: rl.Generator | None = None
    ) -> None:
        _require_positive(self, "num_samples", num_samples)
        _require_bool(self, "replacement", replacement)
        self.weights = rl.as_tensor(weights, dtype=rl.float64, device="cpu")
        self.num_samples, self.replacement, self.generator = num_samples, replacement, generator
        if self.weights.dim() != 1:
            raise ValueError(f"WeightedRandomSampler: weights must be 1-D, but have shape {tuple(self.weights.shape)}")

    def __iter__(self) -> Iterator[int]:
        yield from rl.multinomial(self.weights, len(self), self.replacement, generator=self.generator).tolist()

    def __len__(self) -> int:
        return self.num_samples


class BatchSampler(Sampler[list[Any]]):
    """The keys of `sampler` in lists of `batch_size`. A shorter last list is kept unless `drop_last`."""

    def __init__(self, sampler: Any, batch_size: int, drop_last: bool) -> None:
        _require_positive(self, "batch_size", batch_size)
        _require_bool(self, "drop_last", drop_last)
        self.sampler, self.batch_size, self.drop_last = sampler, batch_size, drop_last

    def __iter__(self) -> Iterator[list[Any]]:
        return in_batches(self.sampler, self.batch_size, self.drop_last)

    def __len__(self) -> int:
        return count_batches(len(self.sampler), self.batch_size, self.drop_last)


def in_batches(items: Iterable[Any], size: int, drop_last: bool) -> Iterator[list[Any]]:
    """Yield lists of `size` items, and a shorter last one unless `drop_last`."""
    remaining = iter(items)
    while len(batch := list(islice(remaining, size))) == size:
        yield batch
    if batch and not drop_last:
        yield batch


def count_batches(items: int, size: int, drop_last: bool) -> int:
    """Return how many lists `in_batches` makes of so many items."""
    return items // size if drop_last else -(-items // size)

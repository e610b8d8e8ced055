"""Samplers and loaders draw PyTorch's random numbers, and collate as it does."""

import collections
import random

import numpy as np
import pytest
import torch

import rushlight as rl

pytestmark = pytest.mark.filterwarnings("ignore:.*(fork|worker processes)")

Point = collections.namedtuple("Point", "x y")


def plain(value):
    """Everything that can be seen of a batch, in a form that `==` compares."""
    if isinstance(value, torch.Tensor | rl.Tensor):
        return str(value.dtype), value.stride(), value.tolist()
    if isinstance(value, dict):
        return type(value), {key: plain(item) for key, item in value.items()}
    return (type(value), [plain(item) for item in value]) if isinstance(value, list | tuple) else repr(value)


class EagerSampler:
    def __init__(self, lib, generator):
        self.lib, self.generator = lib, generator

    def __iter__(self):
        return iter(self.lib.randperm(10, generator=self.generator).view(5, 2).tolist())


LOADERS = {
    "in order": lambda lib, data, g: dict(batch_size=3),
    "shuffled": lambda lib, data, g: dict(batch_size=3, shuffle=True),
    "shuffled evenly": lambda lib, data, g: dict(batch_size=5, shuffle=True, drop_last=True),
    "unbatched": lambda lib, data, g: dict(batch_size=None, shuffle=True),
    "replacement": lambda lib, data, g: dict(batch_size=16, sampler=data.RandomSampler(range(10), True, 70, g)),
    "oversampled": lambda lib, data, g: dict(batch_size=4, sampler=data.RandomSampler(range(10), False, 23, g)),
    "subset": lambda lib, data, g: dict(batch_size=2, sampler=data.SubsetRandomSampler([9, -1, 3, 5, 0], g)),
    "weighted": lambda lib, data, g: dict(batch_size=4, sampler=data.WeightedRandomSampler(range(10), 9, generator=g)),
    "distinct": lambda lib, data, g: dict(sampler=data.WeightedRandomSampler(range(10), 4, False, g)),
    "distributed": lambda lib, data, g: dict(sampler=data.DistributedSampler(range(10), 4, 3, seed=5)),
    "eager sampler": lambda lib, data, g: dict(batch_sampler=EagerSampler(lib, g)),
}
WORKERS = [{}, {"num_workers": 2}, {"num_workers": 1, "persistent_workers": True}]


@pytest.mark.parametrize("name", LOADERS)
@pytest.mark.parametrize("own_generator", [False, True])
@pytest.mark.parametrize("workers", WORKERS, ids=str)
def test_epochs_and_the_stream_after_them(name, own_generator, workers):
    def run(lib):
        lib.manual_seed(3)
        data, generator = lib.utils.data, lib.Generator().manual_seed(4) if own_generator else None
        whole = data.TensorDataset(lib.arange(39.0).view(3, 13).t(), lib.arange(13))
        part, _ = data.random_split(whole, [0.75, 0.25])
        loader = data.DataLoader(part, generator=generator, **LOADERS[name](lib, data, generator), **workers)
        epochs = [[[field.tolist() for field in batch] for batch in loader] for _ in range(2)]
        return epochs, lib.rand(2).tolist(), lib.rand(2, generator=generator).tolist()

    assert run(rl) == run(torch)


@pytest.mark.parametrize("drop_last", [False, True])
def test_workers_take_turns_on_uneven_streams_with_the_same_seeds(drop_last):
    def run(lib):
        class Stream(lib.utils.data.IterableDataset):
            def __iter__(self):
                info = lib.utils.data.get_worker_info()
                for _ in range([9, 1, 4][info.id]):
                    yield info.id, info.seed, random.random(), np.random.rand(), lib.rand(())

        lib.manual_seed(0)
        return plain(list(lib.utils.data.DataLoader(Stream(), 2, num_workers=3, drop_last=drop_last)))

    assert run(rl) == run(torch)


SAMPLES = [
    [1, 2], [1.5, 2], [1, 2.5], [True, False], ["a", "b"], [b"a", b"b"], [np.float32(1), np.float32(2)],
    [np.uint8(1), np.uint8(2)], [np.float64(1), np.float64(2)], [np.True_, np.False_], [np.str_("a"), np.str_("b")],
    [np.ones((2, 3), np.int16).T] * 2, [np.ones(2, np.float32), np.ones(2)], [np.array(1), np.array(2)],
    [(1, "a"), (2, "b")], [[1, 2], [3, 4]], [Point(1, 2.0), Point(3, 4.0)], [range(2), range(1, 3)], [(), ()],
    [collections.OrderedDict(b=1, a={"c": np.ones(1)})] * 2, [collections.defaultdict(list, a=1)] * 2,
]  # fmt: skip


@pytest.mark.parametrize("samples", SAMPLES, ids=str)
@pytest.mark.parametrize("function", ["default_collate", "default_convert"])
def test_collation(samples, function):
    ours, theirs = (plain(getattr(lib.utils.data, function)(samples)) for lib in (rl, torch))
    assert ours == theirs

"""Datasets, samplers, collation, and loading in the main process."""

from collections import namedtuple

import numpy as np
import pytest

import rushlight as rl
from rushlight.utils import data
from rushlight.utils.data import DataLoader, default_collate


class Counting(data.IterableDataset):
    def __init__(self, stop):
        self.stop = stop

    def __iter__(self):
        return iter(range(self.stop))

    def __len__(self):
        return self.stop


@pytest.mark.parametrize("dataset", [range(5), Counting(5)], ids=["indexed", "stream"])
@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"batch_size": 2}, [[0, 1], [2, 3], [4]]),
        ({"batch_size": 2, "drop_last": True}, [[0, 1], [2, 3]]),
        ({"batch_size": 5, "collate_fn": sum}, [10]),
        ({"batch_size": None}, [0, 1, 2, 3, 4]),
    ],
)
def test_batches_and_their_number(dataset, options, expected):
    loader = DataLoader(dataset, **options)
    assert [np.asarray(batch).tolist() for batch in loader] == expected and len(loader) == len(expected)


def test_a_shuffle_is_a_permutation_that_follows_the_seed():
    loader = DataLoader(range(20), 20, shuffle=True)
    orders = []
    for seed in (0, None, 0):
        if seed is not None:
            rl.manual_seed(seed)
        orders.append(next(iter(loader)).tolist())
    assert sorted(orders[0]) == list(range(20)) and orders[0] == orders[2] != orders[1]


@pytest.mark.parametrize("keys", [[3, 0, -1], [np.int64(1)], [rl.tensor(2), 1], [slice(0, 2), slice(1, 3)]], ids=str)
def test_gathering_rows_at_once_equals_stacking_them(keys):
    weight = rl.arange(24.0).view(2, 3, 4).permute(2, 1, 0).requires_grad_()
    dataset = data.Subset(data.TensorDataset(weight, rl.arange(4)), np.array([2, 3, 1, 0]))
    (batch,) = DataLoader(dataset, batch_sampler=[keys])
    for got, want in zip(batch, default_collate([dataset[key] for key in keys]), strict=True):
        assert rl.equal(got, want) and got.stride() == want.stride() and got.requires_grad == want.requires_grad


def test_a_subclass_of_a_built_in_dataset_keeps_its_transform():
    class Doubled(data.TensorDataset):
        def __getitem__(self, index):
            return 2 * super().__getitem__(index)[0]

    class Shifted(data.Subset):
        def __getitem__(self, index):
            return super().__getitem__(index) + 1

    assert next(iter(DataLoader(Shifted(Doubled(rl.arange(4)), [3, 1]), 2))).tolist() == [7, 3]


def test_joined_datasets():
    joined = data.Subset("abc", [2, 0]) + data.ConcatDataset([[], "de"])
    assert list(joined) == ["c", "a", "d", "e"] and joined[-1] == "e"
    assert list(Counting(2) + Counting(1)) == [0, 1, 0] and len(Counting(2) + Counting(1)) == 3
    (batch,) = DataLoader(data.StackDataset(letter="ab", number=range(2)), 2)
    assert batch["letter"] == ["a", "b"] and batch["number"].tolist() == [0, 1]


@pytest.mark.parametrize(("lengths", "sizes"), [([4, 7], [4, 7]), ([0.3, 0.3, 0.4], [4, 3, 4])])
def test_a_split_deals_out_every_sample_once(lengths, sizes):
    parts = data.random_split(range(11), lengths)
    assert list(map(len, parts)) == sizes and sorted(sample for part in parts for sample in part) == list(range(11))


@pytest.mark.parametrize(("drop_last", "expected"), [(False, [[0, 3], [1, 4], [2, 0]]), (True, [[0], [1], [2]])])
def test_distributed_shares_are_equal(drop_last, expected):
    assert [list(data.DistributedSampler(range(5), 3, rank, False, 0, drop_last)) for rank in range(3)] == expected


def test_collation_keeps_the_structure():
    Sample = namedtuple("Sample", "image extras")
    batch = default_collate([Sample(np.full(2, i, np.uint8), {"weight": i / 2, "name": "ab"[i]}) for i in range(2)])
    assert batch.image.dtype == rl.uint8 and batch.image.tolist() == [[0, 0], [1, 1]]
    assert batch.extras["weight"].dtype == rl.float64 and batch.extras["name"] == ["a", "b"]


@pytest.mark.parametrize(
    ("action", "error", "message"),
    [
        (lambda: DataLoader([1], 0), ValueError, "batch_size"),
        (lambda: DataLoader([], shuffle=True), ValueError, "num_samples=0"),
        (lambda: DataLoader([1], shuffle=True, sampler=[0]), ValueError, "mutually exclusive with shuffle"),
        (lambda: DataLoader([1], 2, batch_sampler=[[0]]), ValueError, "mutually exclusive with batch_size"),
        (lambda: DataLoader(Counting(1), shuffle=True), ValueError, "IterableDataset"),
        (lambda: DataLoader([1], persistent_workers=True), ValueError, "num_workers=0"),
        (lambda: DataLoader([1], num_workers=-1), ValueError, "num_workers"),
        (lambda: DataLoader([1], num_workers=1, multiprocessing_context="thread"), ValueError, "'thread'"),
        (lambda: setattr(DataLoader([1]), "batch_size", 2), ValueError, "batch_size"),
        (lambda: list(DataLoader(data.TensorDataset(rl.ones(2)), sampler=[2])), IndexError, "2"),
        (lambda: data.TensorDataset(rl.ones(2), rl.ones(3)), AssertionError, r"\[2, 3\]"),
        (lambda: data.random_split(range(5), [2, 2]), ValueError, "5 samples"),
        (lambda: data.random_split(range(5), [7, -2]), ValueError, "5 samples"),
        (lambda: default_collate([[1], [1, 2]]), RuntimeError, "equal size"),
        (lambda: default_collate([np.ones(1), np.ones(2)]), RuntimeError, "stack"),
        (lambda: default_collate([None]), TypeError, "NoneType"),
        (lambda: default_collate([np.array(["a"])]), TypeError, "U1"),
    ],
)
def test_bad_input_is_explained(action, error, message):
    with pytest.raises(error, match=message):
        action()

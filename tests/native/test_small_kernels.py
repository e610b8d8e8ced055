"""The kernels that take small tensors give what NumPy does, for any dtype and layout."""

import numpy as np
import pytest

import rushlight as rl

DTYPES = ["bool", "uint8", "int32", "int64", "float32", "float64", "complex64"]


def samples(dtype, count=40):
    """Random numbers, a tensor that is permuted or stepped, and its values."""
    random = np.random.default_rng(0)
    for _ in range(count):
        shape = random.integers(1, 5, random.integers(2, 5))
        tensor = rl.tensor(random.integers(0, 3, shape).astype(dtype))
        if random.random() < 0.5:
            tensor = tensor.permute(random.permutation(len(shape)).tolist())[..., :: int(random.integers(1, 3))]
        yield random, tensor, tensor.numpy().copy()


def assert_same(tensor, expected):
    np.testing.assert_array_equal(tensor.numpy(), expected, strict=True)


@pytest.mark.parametrize("dtype", DTYPES)
def test_indices_read_and_write(dtype):
    for random, tensor, array in samples(dtype):
        dim = int(random.integers(array.ndim - 1))
        rows, columns = array.shape[dim : dim + 2]
        key = (*[slice(None)] * dim, random.integers(-rows, rows, (3, 1)), random.integers(-columns, columns, 2))
        index = (*key[:dim], *map(rl.tensor, key[dim:]))
        assert_same(tensor[index], array[key])
        values = random.integers(0, 3, array[key].shape[-1]).astype(dtype)
        tensor[index], array[key] = rl.tensor(values), values
        assert_same(tensor, array)
        tensor.index_put_((*[None] * dim, *index[dim:]), rl.tensor(values), accumulate=True)
        np.add.at(array, key, np.broadcast_to(values, array[key].shape))
        assert_same(tensor, array)
        assert_same(tensor.nonzero(), np.argwhere(array))
        assert_same(tensor[tensor != 0], array[array != 0])


@pytest.mark.parametrize("dtype", DTYPES)
def test_elements_are_rearranged(dtype):
    for random, tensor, array in samples(dtype):
        dim, shift = int(random.integers(array.ndim)), int(random.integers(-6, 6))
        assert_same(tensor.flip(dim, dim - 1), np.flip(array, (dim, dim - 1)))
        assert_same(tensor.roll(shift, dim), np.roll(array, shift, dim))
        assert_same(tensor.repeat_interleave(2, dim), array.repeat(2, dim))
        assert_same(tensor.tril(shift), np.tril(array, shift))
        assert_same(tensor.triu(shift), np.triu(array, shift))
        assert_same(tensor.diagonal(shift, dim, dim - 1), array.diagonal(shift, dim, dim - 1))
        assert_same(rl.where(tensor[0] != 0, tensor[-1], tensor), np.where(array[0] != 0, array[-1], array))
        assert_same(tensor.masked_fill(tensor[0] != 0, 1), np.where(array[0] != 0, np.ones((), dtype), array))


@pytest.mark.parametrize("dtype", DTYPES[:-1])
def test_lines_are_reduced(dtype):
    for random, tensor, array in samples(dtype):
        if array.dtype.kind == "f":
            tensor[0, -1] = array[0, -1] = np.nan
        dim = int(random.integers(array.ndim))
        for dims in [(dim,), (dim, dim - 1)]:
            assert_same(tensor.amin(dims, True), array.min(dims, keepdims=True))
            assert_same(tensor.any(dims).bool(), array.any(dims))
            assert_same(tensor.all(dims).bool(), array.all(dims))
            assert_same(tensor.count_nonzero(dims), np.count_nonzero(array, dims))
            assert_same(tensor.sum(dims), array.sum(dims, dtype if array.dtype.kind == "f" else np.int64))
        assert_same(tensor.max(dim).values, array.max(dim))
        assert_same(tensor.max(dim).indices, array.argmax(dim))
        assert_same(tensor.min(dim).indices, array.argmin(dim))


@pytest.mark.parametrize("dtype", ["uint8", "int8", "int32", "int64"])
def test_integers_divide_and_wrap(dtype):
    limits = np.iinfo(dtype)
    left = np.array([limits.min, limits.max, -7, -1, 0, 1, 7]).astype(dtype)
    right = left[left != 0, None]
    first, second = rl.tensor(left), rl.tensor(right)
    with np.errstate(over="ignore"):
        assert_same(first // second, left // right)
        assert_same(first % second, left % right)
        assert_same(first.fmod(second), np.fmod(left, right))
        assert_same(first.div(second, rounding_mode="trunc"), (left - np.fmod(left, right)) // right)
    assert_same(first**5, left**5)
    assert_same(first.sign(), np.sign(left))
    assert_same(first.clamp(1, 5), left.clip(1, 5))
    with pytest.raises(RuntimeError, match="ZeroDivisionError"):
        first %= first
    assert_same(first, left)


def test_a_bad_index_leaves_the_target_as_it_was():
    target, index = rl.zeros(2, 2), rl.tensor([0, 2])
    with pytest.raises(IndexError, match="index 2 is out of bounds"):
        target[index, index] = 1
    with pytest.raises(RuntimeError, match="index 2 is out of bounds"):
        target.scatter_(1, index[None], 1.0)
    assert not target.any()


def test_bincount_grows_with_its_input():
    for values in [], [0], [3, 0, 3, 70, 1], [2, 2**20], list(range(5000)):
        for minlength in 0, 9:
            found = rl.tensor(values, dtype=rl.int64).repeat_interleave(2)[::2].bincount(minlength=minlength)
            np.testing.assert_array_equal(found.numpy(), np.bincount(np.array(values, np.int64), minlength=minlength))
    with pytest.raises(RuntimeError, match="non-negative"):
        rl.tensor([1, -1]).bincount()

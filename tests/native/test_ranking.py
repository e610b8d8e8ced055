import numpy as np
import pytest
from primitives import run

import rushlight as rl
from rushlight import _native

DTYPES = ["float32", "float64", "int64"]


def numbers(shape, dtype):
    """Of every size, with many ties, and with the special values."""
    rng = np.random.default_rng(0)
    if dtype == "int64":
        values, special = rng.integers(-(2**62), 2**62, shape) >> rng.integers(63, size=shape), [-(2**63), 2**63 - 1, 0]
    else:
        values = (rng.normal(size=shape) * 10.0 ** rng.integers(-30, 30, shape)).astype(dtype)
        special = [np.nan, -np.nan, np.inf, -np.inf, 0.0, -0.0, 1.0, np.finfo(dtype).smallest_subnormal]
    return np.where(rng.random(shape) < 0.2, rng.choice(np.array(special, dtype), shape), values)


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("shape", [(1,), (3, 7), (300, 48), (2, 97), (5, 4000), (20_000,)])
def test_ranks_are_those_of_a_stable_sort(shape, dtype, isa, threads):
    values, n = numbers(shape, dtype), shape[-1]
    rising = values.argsort(-1, kind="stable")
    falling = n - 1 - values[..., ::-1].argsort(-1, kind="stable")[..., ::-1]
    for first, last in {(0, n), (0, 0), (0, 1), (0, min(n, 5)), (0, n // 3), (n // 5, n // 5 + 1), (n - 1, n)}:
        np.testing.assert_array_equal(_native.rank(values, first, last, False), rising[..., first:last])
        np.testing.assert_array_equal(_native.rank(values, first, last, True), falling[..., first:last])


def test_equal_numbers_keep_their_order(isa):
    np.testing.assert_array_equal(_native.rank(np.ones(5000), 0, 5000, True), np.arange(5000))


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("n", [0, 1, 2, 7, 64, 1000])
def test_search_finds_both_ends_of_a_run(n, dtype, isa, threads):
    values = numbers((3, 2001), dtype)
    rows = np.sort(values[:, :n])
    for side in ("left", "right"):
        expected = np.array([row.searchsorted(each, side) for row, each in zip(rows, values)])
        expected[values != values] = n
        np.testing.assert_array_equal(_native.search(rows, values, side == "right"), expected)


def test_ranks_and_rows_that_do_not_exist_are_refused():
    with pytest.raises(RuntimeError, match="no ranks"):
        _native.rank(np.ones(3), 0, 4, False)
    with pytest.raises(RuntimeError, match="do not suit"):
        _native.search(np.ones((2, 3)), np.ones((3, 3)), False)


@pytest.mark.parametrize("dtype", ["u1", "u2", "u4", "u8", "i1", "i4", "i8"])
def test_integers_keep_their_order_up_to_their_limits(dtype):
    limits = np.iinfo(dtype)
    rows = np.array([[limits.max, 1, limits.min, limits.max - 1, 1]], dtype)
    assert run("rank", rows.T, 0, 0, 5, False).ravel().tolist() == [2, 1, 4, 3, 0]
    assert run("searchsorted", np.sort(rows), rows, True).tolist() == [[5, 3, 1, 4, 3]]
    assert run("median_index", rows, (1,), False, False).tolist() == [4]
    assert run("mode", rows, 1).tolist() == [[4]]


@pytest.mark.parametrize("dtype", ["float32", "float64", "int64"])
@pytest.mark.parametrize("length", [100, 129, 1000, 5003])
def test_leaders_and_medians_of_rows_in_awkward_orders(isa, length, dtype):
    rng, rising = np.random.default_rng(length), np.arange(length)
    shuffled = [rng.integers(0, top, length) for top in (1, 2, 40, 10**6)]
    rows = np.array([rising, -rising, abs(rising - length // 2), rising % 32, *shuffled], dtype)
    for descending in False, True:
        order = np.argsort(-rows if descending else rows, kind="stable")
        for count in 1, 2, 16, 17, 60:
            assert np.array_equal(rl.tensor(rows).topk(count, largest=descending).indices, order[:, :count])
    assert np.array_equal(rl.tensor(rows).median(1).values, np.sort(rows)[:, (length - 1) // 2])

import numpy as np
import pytest

from rushlight import _native

# Large enough for threads, and laid out so that they share out the work in each of their ways.
SHAPES = [((50_000,), 0), ((700, 101), 0), ((700, 101), 1), ((9000, 5), 0), ((3, 401, 37), 1), ((2, 3, 4, 5), 2)]


def operands(shape, dim, slices, dtype):
    rng = np.random.default_rng(0)
    moved = (*shape[:dim], shape[dim] + 3, *shape[dim + 1 :])
    index = rng.integers(shape[dim], size=moved[dim] if slices else moved)
    key = list(np.indices(moved, sparse=True))
    key[dim] = index.reshape(key[dim].shape) if slices else index
    table, source = ((rng.normal(size=each) * 3).astype(dtype) for each in (shape, moved))
    return table, index, source, tuple(np.broadcast_arrays(*key))


@pytest.mark.parametrize("slices", [False, True])
@pytest.mark.parametrize("shape, dim", SHAPES)
def test_items_of_every_size_are_moved(shape, dim, slices, isa, threads):
    for dtype, order in zip(("int8", "float16", "float32", "int64", "complex128"), "CFCFC"):
        table, index, source, key = operands(shape, dim, slices, dtype)
        table = np.array(table, order=order)
        np.testing.assert_array_equal(_native.gather(table, dim, index), table[key])
        expected = table.copy()
        expected[key] = source
        assert _native.scatter(table, dim, index, source, "replace")
        np.testing.assert_array_equal(table, expected)


@pytest.mark.parametrize("slices", [False, True])
@pytest.mark.parametrize("shape, dim", SHAPES)
def test_items_are_combined_in_the_order_of_the_index(shape, dim, slices, isa, threads):
    for dtype, how in zip(("float32", "float64", "int32", "int64"), ("add", "multiply", "maximum", "minimum")):
        table, index, source, key = operands(shape, dim, slices, dtype)
        expected = table.copy()
        getattr(np, how).at(expected, key, source)
        assert _native.scatter(table, dim, index, source, how)
        np.testing.assert_array_equal(table, expected)


@pytest.mark.parametrize("how", ["maximum", "minimum"])
def test_nan_wins_from_either_side(how, isa):
    table = np.array([np.nan, 0.0])
    _native.scatter(table, 0, np.array([0, 1, 1]), np.array([1.0, np.nan, 1.0]), how)
    assert np.isnan(table).all()


@pytest.mark.parametrize("slices", [False, True])
@pytest.mark.parametrize("wrong", [-1, 700, 2**32, -(2**63)])
def test_an_index_out_of_bounds_is_reported_and_nothing_is_written(wrong, slices, threads):
    table, index, source, _ = operands((700, 101), 0, slices, "float32")
    index.flat[-1], before = wrong, table.copy()
    assert _native.gather(table, 0, index) is None
    assert not _native.scatter(table, 0, index, source, "add")
    np.testing.assert_array_equal(table, before)


def test_arrays_that_do_not_suit_each_other_are_refused():
    table, index = np.zeros((2, 3)), np.zeros((2, 3), np.int64)
    for arguments in (
        (table, 2, index, table, "add"),
        (table, 0, np.zeros((2, 4), np.int64), np.zeros((2, 4)), "add"),
        (table, 0, index.astype(np.int32), table, "add"),
        (table, 0, index, table[:, :2], "add"),
        (table, 0, index, table.astype(np.float32), "add"),
        (table, 0, index, table, "divide"),
        (np.broadcast_to(table, (2, 3)), 0, index, table, "add"),
        (table.astype(object), 0, index, table.astype(object), "replace"),
    ):
        with pytest.raises((RuntimeError, ValueError)):
            _native.scatter(*arguments)

import numpy as np
import pytest
from awkward_arrays import random_shape, scrambled

from rushlight import _native

STATISTICS = {
    "norm1": lambda x, dims: np.abs(x).sum(dims),
    "norm2": lambda x, dims: np.sqrt((x * x).sum(dims)),
    "nansum": np.nansum,
    "logsumexp": lambda x, dims: np.log(np.exp(x).sum(dims)),
    "variance": lambda x, dims: ((x - x.mean(dims, keepdims=True)) ** 2).sum(dims) / 3,
}


def samples(dtype, count=30):
    """Arrays of small whole numbers, so with many ties, in any layout; some have a NaN."""
    rng = np.random.default_rng(0)
    for trial in range(count):
        values = scrambled(rng.integers(-9, 9, random_shape(rng, 60_000) or (3,)).astype(dtype), rng)
        if trial % 4 == 0:
            values.flat[rng.integers(values.size)] = np.nan
        yield values, int(rng.integers(values.ndim)), tuple(d for d in range(values.ndim) if rng.random() < 0.5)


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_statistics_over_any_dims_and_strides(isa, threads, dtype):
    for values, _, dims in samples(dtype):
        for name, expected in STATISTICS.items():
            result = getattr(_native, name)(values, dims, False, *((3.0, False) if name == "variance" else ()))
            assert result.dtype == dtype and result.flags.c_contiguous
            tolerance = 20 * np.finfo(dtype).eps if dtype == "float32" else 1e-11
            np.testing.assert_allclose(result, expected(values.astype(float), dims), tolerance, tolerance, err_msg=name)
        signs = np.copysign(1, np.nan_to_num(values))
        np.testing.assert_array_equal(_native.prod(signs, dims, True), signs.prod(dims, keepdims=True))


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_extremes_are_the_first_and_running_extremes_the_latest(isa, threads, dtype):
    for values, dim, _ in samples(dtype):
        for largest, ufunc, find in ((True, np.maximum, np.argmax), (False, np.minimum, np.argmin)):
            found, indices = _native.extremes(values, (dim,), False, largest)
            np.testing.assert_array_equal(found, ufunc.reduce(values, dim))
            np.testing.assert_array_equal(indices, find(values, dim))

            found, indices = _native.running_extremes(values, dim, largest)
            np.testing.assert_array_equal(found, ufunc.accumulate(values, dim))
            places = np.indices(values.shape, sparse=True)[dim] * ((values == found) | np.isnan(values))
            np.testing.assert_array_equal(indices, np.maximum.accumulate(places, dim))


@pytest.mark.parametrize("dtype", ["float32", "complex128"])
def test_scans_in_both_directions(isa, threads, dtype):
    for values, dim, _ in samples(dtype, 15):
        np.testing.assert_array_equal(_native.cumsum(values, dim, False), values.cumsum(dim))
        np.testing.assert_array_equal(_native.cumsum(values, dim, True), np.flip(np.flip(values, dim).cumsum(dim), dim))
        ones = np.ones_like(values)
        for reverse in (False, True):
            np.testing.assert_array_equal(
                _native.linear_recurrence(ones, values, dim, reverse), _native.cumsum(values, dim, reverse)
            )


def test_the_reverse_recurrence_is_the_transpose():
    factors, terms = np.array([9.0, 2, 3]), np.array([1.0, 10, 100])
    assert _native.linear_recurrence(factors, terms, 0, False).tolist() == [1, 12, 136]
    assert _native.linear_recurrence(factors, terms, 0, True).tolist() == [621, 310, 100]


def test_bad_arguments_are_refused():
    with pytest.raises(IndexError, match="no dim 1"):
        _native.norm2(np.ones(3), (1,), False)
    with pytest.raises(IndexError, match="no dim 0"):
        _native.cumsum(np.ones(()), 0, False)
    with pytest.raises(TypeError, match="complex"):
        _native.logsumexp(np.ones(3, complex), (0,), False)
    with pytest.raises(RuntimeError, match="size 0"):
        _native.extremes(np.ones(0), (0,), False, True)
    with pytest.raises(RuntimeError, match="factors"):
        _native.linear_recurrence(np.ones(2), np.ones(3), 0, False)

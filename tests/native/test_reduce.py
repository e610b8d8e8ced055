import numpy as np
import pytest
from awkward_arrays import narrowed, random_shape, scrambled

from rushlight import _native


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize("name", ["sum", "amax", "amin"])
def test_any_dims_and_strides(isa, threads, name, dtype):
    rng = np.random.default_rng(0)
    for trial in range(100):
        shape = random_shape(rng, 400_000)
        values = scrambled(rng.integers(-20, 20, narrowed(shape, rng) if trial % 5 == 0 else shape).astype(dtype), rng)
        if trial % 4 == 0:
            values.flat[rng.integers(values.size)] = np.nan
        values = np.broadcast_to(values, shape)
        dims, keepdim = tuple(d for d in range(len(shape)) if rng.random() < 0.5), trial % 2 == 0
        result = getattr(_native, name)(values, dims, keepdim)
        assert isinstance(result, np.ndarray)
        assert result.flags.c_contiguous
        np.testing.assert_array_equal(result, getattr(np, name)(values, dims, keepdims=keepdim), strict=True)


@pytest.mark.parametrize(
    ("shape", "dims"), [((4_000_000,), (0,)), ((1_000_000, 3), (0,)), ((400_000, 2, 3), (0, -1))], ids=str
)
def test_long_sums_stay_accurate(isa, shape, dims):
    result = _native.sum(np.full(shape, 0.1, np.float32), dims, False)
    np.testing.assert_allclose(result, 0.1 * np.prod(shape) / result.size, rtol=1e-6)


def test_an_empty_dim_sums_to_zero_and_has_no_extreme():
    empty = np.ones((3, 0), np.float32)
    assert _native.sum(empty, (1,), False).tolist() == [0, 0, 0]
    assert _native.amax(empty, (0,), False).shape == (0,)
    with pytest.raises(IndexError, match="empty"):
        _native.amax(empty, (1,), False)


def test_bad_arguments_are_refused():
    with pytest.raises(IndexError, match="no dim 1"):
        _native.sum(np.ones(3), (1,), False)
    with pytest.raises(RuntimeError, match="twice"):
        _native.sum(np.ones(3), (0, -1), False)
    with pytest.raises(TypeError, match="int64"):
        _native.sum(np.arange(3), (0,), False)

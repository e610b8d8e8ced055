import numpy as np
import pytest
from awkward_arrays import narrowed, random_shape, scrambled

from rushlight import _native


@pytest.mark.parametrize("dtype", ["uint8", "float16", "float32", "int64", "complex128", "clongdouble"])
def test_copies_between_any_strides(isa, threads, dtype):
    rng = np.random.default_rng(0)
    for _ in range(80):
        shape = random_shape(rng, 300_000)
        source = scrambled(rng.integers(1, 250, narrowed(shape, rng)).astype(dtype), rng)
        destination = scrambled(np.zeros(shape, dtype), rng)
        _native.copy(destination, source)
        assert (destination == source).all()
        assert np.count_nonzero(destination.base) == destination.size


@pytest.mark.parametrize("part", [lambda x: x, lambda x: x.T, lambda x: x[::-1], lambda x: x[:, 3]])
def test_a_source_that_overlaps_is_read_first(part):
    values = np.arange(10_000).reshape(100, 100)
    square = values.copy()
    _native.copy(square, part(square))
    assert (square == part(values)).all()


def test_bad_arguments_are_refused():
    with pytest.raises(ValueError, match="does not broadcast"):
        _native.copy(np.ones(3), np.ones(4))
    with pytest.raises(TypeError, match="float64 and int64"):
        _native.copy(np.ones(3), np.ones(3, np.int64))
    with pytest.raises(TypeError, match="object"):
        _native.copy(np.ones(3, object), np.ones(3, object))
    with pytest.raises(RuntimeError, match="read-only"):
        _native.copy(np.broadcast_to(np.ones(1), 3), np.ones(3))

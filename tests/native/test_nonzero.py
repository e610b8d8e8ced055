import numpy as np
import pytest

import rushlight as rl

DTYPES = [rl.bool, rl.uint8, rl.int16, rl.int64, rl.float16, rl.bfloat16, rl.float32, rl.float64]
SHAPES = [(1,), (70001,), (300, 301), (9000, 3, 2), (2, 1, 600, 131)]


def marked(shape, share, dtype):
    """A tensor that has negative zeros and values with only the top bit set, and where it is not zero."""
    marks = np.random.default_rng(0).random(shape) < share
    value = np.nan if dtype.is_floating_point else 1 if dtype is rl.bool else rl.iinfo(dtype).min or 128
    return rl.tensor(np.where(marks, value, -0.0 if dtype.is_floating_point else 0)).to(dtype), marks


@pytest.mark.parametrize("share", [0, 0.001, 0.5, 1])
@pytest.mark.parametrize("dtype", DTYPES, ids=str)
def test_nonzero_elements_are_counted_and_found(isa, threads, dtype, share):
    for shape in SHAPES:
        x, marks = marked(shape, share, dtype)
        assert np.array_equal(x.nonzero(), np.argwhere(marks))
        assert np.array_equal(x.nonzero(as_tuple=True), marks.nonzero())
        assert np.array_equal(x.transpose(0, -1).nonzero(), np.argwhere(marks.swapaxes(0, -1)))
        for dims in [tuple(range(x.ndim)), *[(dim,) for dim in range(x.ndim)]]:
            assert np.array_equal(x.count_nonzero(dims), marks.sum(dims))
            assert np.array_equal(x.any(dims, True), marks.any(dims, keepdims=True))
            assert np.array_equal(x.all(dims), marks.all(dims))


@pytest.mark.parametrize("dtype", ["uint8", "int16", "float32", "int64", "complex128"])
def test_many_indices_pick_from_adjacent_dimensions(threads, dtype):
    rng = np.random.default_rng(0)
    table = rng.integers(0, 200, (3, 50, 40, 5)).astype(dtype)
    rows, columns, depths = (rng.integers(-size, size, (7, 999)) for size in table.shape[1:])
    x = rl.tensor(table)
    for key in np.s_[:, rows], np.s_[:, rows, columns], np.s_[:, rows, columns, depths], np.s_[..., depths]:
        assert np.array_equal(x[tuple(rl.tensor(k) if isinstance(k, np.ndarray) else k for k in key)], table[key])
    for wrong in 50, -51:
        rows[-1, -1] = wrong
        with pytest.raises(IndexError, match=str(wrong)):
            x[:, rl.tensor(rows), rl.tensor(columns)]

import numpy as np
import pytest

from rushlight import _native

# Planes, the input's size, the output's size, and the longest window.
CASES = [
    (19, (9,), (4,), 3),
    (1, (3000,), (1100,), 5),
    (35, (7, 7), (1, 1), 7),
    (40, (50, 41), (25, 13), 3),
    (3, (4, 5), (9, 8), 2),
    (5, (12, 9, 11), (6, 3, 5), 3),
    (2, (1, 1, 6), (1, 1, 2), 3),
    (0, (4, 4), (2, 2), 2),
    (3, (4, 4), (0, 2), 2),
]


def random_windows(rng, size, output_size, longest):
    windows = []
    for n, count in zip(size, output_size):
        start = np.sort(rng.integers(0, n, count))
        stop = np.minimum(start + rng.integers(1, longest + 1, count), n)
        windows.append(np.stack([start, stop, rng.integers(1, 4, count)], axis=1))
    return tuple(windows)


def boxes(windows, step):
    for output in np.ndindex(*(len(table) for table in windows)):
        rows = [table[i] for table, i in zip(windows, output)]
        yield output, tuple(slice(start, stop, step) for start, stop, _ in rows), np.prod([row[2] for row in rows])


@pytest.mark.parametrize(("step", "dtype"), [(1, "f"), (2, "f"), (1, "d")])
@pytest.mark.parametrize(("planes", "size", "output_size", "longest"), CASES)
def test_max_pool(isa, threads, planes, size, output_size, longest, step, dtype):
    rng = np.random.default_rng(0)
    windows, input = random_windows(rng, size, output_size, longest), rng.integers(-3, 3, (planes, *size)).astype(dtype)
    input[input == -3] = -np.inf
    positions = np.arange(np.prod(size)).reshape(size)
    expected, where = np.empty((planes, *output_size), dtype), np.empty((planes, *output_size), np.int64)
    for output, box, _ in boxes(windows, step):
        values = input[:, *box].reshape(planes, positions[box].size)
        expected[:, *output], where[:, *output] = values.max(1), positions[box].ravel()[values.argmax(1)]

    steps = (step,) * len(size)
    result, indices = _native.max_pool(input, windows, steps, True)
    np.testing.assert_array_equal(result, expected, strict=True)
    np.testing.assert_array_equal(indices, where, strict=True)
    np.testing.assert_array_equal(_native.max_pool(np.asfortranarray(input), windows, steps, False)[0], expected)

    grad, input_grad = rng.integers(1, 9, result.shape).astype(dtype), np.zeros((planes, positions.size), dtype)
    for plane in range(planes):
        np.add.at(input_grad[plane], where[plane].ravel(), grad[plane].ravel())
    np.testing.assert_array_equal(_native.max_pool_gradient(grad, indices, size), input_grad.reshape(input.shape))


@pytest.mark.parametrize(("dtype", "rtol"), [("f", 1e-6), ("d", 1e-14)])
@pytest.mark.parametrize(("planes", "size", "output_size", "longest"), CASES)
def test_mean_pool(isa, threads, planes, size, output_size, longest, dtype, rtol):
    rng = np.random.default_rng(0)
    windows = random_windows(rng, size, output_size, longest)
    input, grad = rng.random((planes, *size), dtype), rng.random((planes, *output_size), dtype)
    expected, input_grad = np.zeros(grad.shape), np.zeros(input.shape)
    for output, box, divisor in boxes(windows, 1):
        expected[:, *output] = input[:, *box].sum(tuple(range(1, input.ndim)), np.float64) / divisor
        input_grad[:, *box] += grad[:, *output].reshape(-1, *[1] * len(size)) / divisor
    np.testing.assert_allclose(_native.mean_pool(input, windows), expected, rtol=rtol)
    np.testing.assert_allclose(_native.mean_pool_gradient(grad, windows, size), input_grad, rtol=rtol)


def test_the_last_nan_is_the_maximum(isa):
    input = np.array([[1, np.nan, 9, np.nan, 2]], "f")
    result, indices = _native.max_pool(input, (np.array([[0, 3, 1], [0, 5, 1], [4, 5, 1]]),), (1,), True)
    np.testing.assert_array_equal(result, [[np.nan, np.nan, 2]])
    assert indices.tolist() == [[1, 3, 4]]


def test_bad_windows_and_indices_are_refused():
    input = np.ones((2, 4), "f")
    with pytest.raises(RuntimeError, match="from 2 to 5 is outside"):
        _native.mean_pool(input, (np.array([[2, 5, 1]]),))
    with pytest.raises(RuntimeError, match="grad has shape"):
        _native.mean_pool_gradient(input, (np.array([[0, 2, 1]]),), (4,))
    for index in (-1, 6):
        with pytest.raises(RuntimeError, match="index is outside the 6 elements"):
            _native.max_pool_gradient(input, np.full((2, 4), index), (6,))

import numpy as np
import pytest
from primitives import run

from rushlight._memory.windows import windows_of

# Planes, the input's size, the output's size where windows adapt, and the kernel's where they slide.
CASES = [
    (19, (9,), (4,), 3),
    (1, (3000,), (1100,), 5),
    (35, (7, 7), (1, 1), 7),
    (40, (50, 41), (25, 13), 3),
    (3, (4, 5), (9, 8), 2),
    (5, (12, 9, 11), (6, 3, 5), 3),
    (2, (1, 1, 6), (1, 1, 2), 1),
    (0, (4, 4), (2, 2), 2),
    (3, (4, 4), (0, 2), 2),
]


def plan_of(size, output_size, kernel, dilation):
    """Adaptive windows for a dilation of 0."""
    options = [(each,) * len(size) for each in (kernel, 2, kernel // 2, dilation)]
    return (size, "pool", *options, True) if dilation else (size, output_size)


def boxes(windows, step):
    for output in np.ndindex(*(len(table) for table in windows)):
        rows = [table[i] for table, i in zip(windows, output)]
        yield output, tuple(slice(start, stop, step) for start, stop, _ in rows), np.prod([row[2] for row in rows])


@pytest.mark.parametrize(("dilation", "dtype"), [(0, "f"), (1, "f"), (2, "f"), (0, "d")])
@pytest.mark.parametrize(("planes", "size", "output_size", "kernel"), CASES)
def test_max_pool(isa, threads, planes, size, output_size, kernel, dilation, dtype):
    rng = np.random.default_rng(0)
    plan = plan_of(size, output_size, kernel, dilation)
    windows, output_size, step = windows_of(plan).tables, windows_of(plan).output_size, dilation or 1
    input = rng.integers(-3, 3, (planes, *size)).astype(dtype)
    input[input == -3] = -np.inf
    positions = np.arange(np.prod(size)).reshape(size)
    expected, where = np.empty((planes, *output_size), dtype), np.empty((planes, *output_size), np.int64)
    for output, box, _ in boxes(windows, step):
        values = input[:, *box].reshape(planes, positions[box].size)
        expected[:, *output], where[:, *output] = values.max(1), positions[box].ravel()[values.argmax(1)]

    result, indices = run("max_pool", input, plan)
    np.testing.assert_array_equal(result, expected, strict=True)
    np.testing.assert_array_equal(indices, where, strict=True)
    np.testing.assert_array_equal(run("max_pool_values", np.asfortranarray(input), plan), expected)

    grad, input_grad = rng.integers(1, 9, result.shape).astype(dtype), np.zeros((planes, positions.size), dtype)
    for plane in range(planes):
        np.add.at(input_grad[plane], where[plane].ravel(), grad[plane].ravel())
    np.testing.assert_array_equal(run("max_pool_gradient", grad, indices, size), input_grad.reshape(input.shape))


@pytest.mark.parametrize(("dilation", "dtype", "rtol"), [(0, "f", 1e-6), (1, "f", 1e-6), (0, "d", 1e-14)])
@pytest.mark.parametrize(("planes", "size", "output_size", "kernel"), CASES)
def test_mean_pool(isa, threads, planes, size, output_size, kernel, dilation, dtype, rtol):
    rng = np.random.default_rng(0)
    plan = plan_of(size, output_size, kernel, dilation)
    windows, output_size = windows_of(plan).tables, windows_of(plan).output_size
    input, grad = rng.random((planes, *size), dtype), rng.random((planes, *output_size), dtype)
    expected, input_grad = np.zeros(grad.shape), np.zeros(input.shape)
    for output, box, divisor in boxes(windows, 1):
        expected[:, *output] = input[:, *box].sum(tuple(range(1, input.ndim)), np.float64) / divisor
        input_grad[:, *box] += grad[:, *output].reshape(-1, *[1] * len(size)) / divisor
    np.testing.assert_allclose(run("avg_pool", input, plan), expected, rtol=rtol)
    np.testing.assert_allclose(run("avg_pool_gradient", grad, plan), input_grad, rtol=rtol)


def test_the_last_nan_is_the_maximum(isa):
    input = np.array([[1, np.nan, 9, np.nan, 2, 0, 1]], "f")
    result, indices = run("max_pool", input, ((7,), "pool", (3,), (1,), (0,), (1,), False))
    np.testing.assert_array_equal(result, [[np.nan, np.nan, np.nan, np.nan, 2]])
    assert indices.tolist() == [[1, 3, 3, 3, 4]]


def test_bad_windows_and_indices_are_refused():
    input = np.ones((2, 4), "f")
    with pytest.raises(RuntimeError, match="input has shape"):
        run("avg_pool", input, ((5,), (2,)))
    with pytest.raises(RuntimeError, match="grad has shape"):
        run("avg_pool_gradient", input, ((4,), (1,)))
    for index in (-1, 6):
        with pytest.raises(RuntimeError, match="index is outside the 6 elements"):
            run("max_pool_gradient", input, np.full((2, 4), index), (6,))

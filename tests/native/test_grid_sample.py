"""The kernels against their twin in float64."""

import numpy as np
import pytest

import rushlight as rl
from rushlight._ops.vision.grid_sampling import _twin
from rushlight.nn import functional as F

PADDINGS = ["zeros", "border", "reflection"]


def fused(image, grid, *options):
    return F.grid_sample(image, grid, "bilinear", *options)


def result_and_gradients(image, grid, dtype, *options, run=fused):
    leaves = [rl.tensor(each, dtype=dtype, requires_grad=True) for each in (image, grid)]
    result = run(*leaves, *options)
    seed = rl.tensor(np.random.default_rng(1).normal(size=result.shape), dtype=dtype)
    return [each.detach().numpy() for each in (result, *rl.autograd.grad(result, leaves, seed))]


@pytest.mark.parametrize("padding", PADDINGS)
@pytest.mark.parametrize("aligned", [False, True])
@pytest.mark.parametrize("size", [(1, 1), (5, 8)])
def test_kernel_matches_its_twin(isa, threads, padding, aligned, size):
    rng = np.random.default_rng(0)
    # Multiples of 1/16 are exact in both dtypes, and many fall on pixels and edges.
    image, grid = rng.normal(size=(5, 3, *size)), rng.integers(-80, 80, (5, 23, 19, 2)) / 16
    twin = result_and_gradients(image, grid, rl.float64, padding, aligned, run=_twin)
    for dtype, tolerance in (rl.float32, 1e-4), (rl.float64, 1e-12):
        for found, expected in zip(result_and_gradients(image, grid, dtype, padding, aligned), twin, strict=True):
            np.testing.assert_allclose(found, expected, rtol=tolerance, atol=tolerance)


@pytest.mark.parametrize("dtype", [rl.float32, rl.float64])
@pytest.mark.parametrize(
    "padding, expected", [("zeros", [np.nan] * 3 + [0]), ("border", [1, 3, 1, 3]), ("reflection", [1, 1, 1])]
)
def test_wild_coordinates_stay_in_bounds(isa, dtype, padding, expected):
    image = rl.tensor([[[[1, 2, 3]]]], dtype=dtype)
    grid = rl.tensor([[[[x, 0] for x in (np.nan, np.inf, -np.inf, 1e30)]]], dtype=dtype)
    result = F.grid_sample(image, grid, "bilinear", padding, False).flatten().numpy()
    np.testing.assert_array_equal(result[: len(expected)], expected)

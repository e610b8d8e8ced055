import itertools

import numpy as np
import pytest

import rushlight as rl


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize("side", range(1, 10))
def test_inverses_and_determinants(isa, threads, side, dtype):
    rng = np.random.default_rng(side)
    # Shuffled rows of a dominant diagonal need every pivot to be chosen.
    rows = rng.permuted(np.tile(np.arange(side), (1003, 1)), axis=1)
    matrices = (rng.uniform(-1, 1, (1003, side, side)) + 2 * side * np.eye(side)[rows]).astype(dtype)
    tolerance = 30 * np.finfo(dtype).eps
    for part in matrices, matrices[0], matrices[:6].reshape(2, 3, side, side).swapaxes(-1, -2):
        x, wide = rl.from_numpy(part), part.astype(np.float64)
        np.testing.assert_allclose(rl.linalg.inv(x), np.linalg.inv(wide), 0, tolerance / side)
        np.testing.assert_allclose(rl.linalg.det(x), np.linalg.det(wide), 3 * tolerance)
    matrices[1001, :, 0] = 0
    assert rl.linalg.det(rl.tensor(matrices)).eq(0).nonzero().tolist() == [[1001]]
    assert rl.linalg.inv_ex(rl.tensor(matrices)).info.nonzero().tolist() == [[1001]]


@pytest.mark.parametrize("dtype", [rl.bfloat16, rl.float32, rl.float64], ids=str)
def test_products(isa, threads, dtype):
    rng = np.random.default_rng(0)
    for m, n, k in itertools.product([1, 3, 8], [1, 2, 4, 5, 8], [1, 4, 7]):
        a, b = rng.integers(-4, 5, (3, 401, m, k)), rng.integers(-4, 5, (401, n, k)).swapaxes(1, 2)
        x, y = rl.from_numpy(a).to(dtype), rl.from_numpy(b).to(dtype)
        for right in y, y.contiguous():
            assert np.array_equal((x @ right).long(), a @ b)
            assert np.array_equal((x[0].mT.contiguous().mT @ right).long(), a[0] @ b)

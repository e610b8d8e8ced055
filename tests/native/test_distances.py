from functools import partial

import numpy as np
import pytest
from awkward_arrays import assert_pulls_back, noise

from rushlight import _native


def distances(rows, columns, p):
    return np.linalg.norm(rows[..., None].astype(np.float64) - columns[:, None], p, axis=2)


@pytest.mark.parametrize("p", [0, 1, 1.5, 2, 3, np.inf])
def test_results_and_gradients(isa, threads, p):
    rng = np.random.default_rng(0)
    for batch, count, depth, others in [(1, 1, 1, 1), (3, 5, 2, 17), (2, 33, 40, 70), (1, 7, 3, 1100)]:
        rows, columns, grad = (
            noise(rng, batch, count, depth),
            noise(rng, batch, depth, others),
            noise(rng, batch, count, others),
        )
        columns[0, :, 0] = rows[0, 0]
        result = _native.distances(rows, columns, p)
        np.testing.assert_allclose(result, distances(rows, columns, p), rtol=1e-5)
        wide = rows.astype(np.float64), columns.astype(np.float64)
        exact = _native.distances(*wide, p)
        np.testing.assert_allclose(exact, distances(rows, columns, p), rtol=1e-13)
        gradient = _native.distances_backward(grad.astype(np.float64), exact, *wide, p)
        assert_pulls_back(partial(distances, columns=columns, p=p), [rows], grad, [gradient], rng)
        gradient = _native.distances_backward(grad, result, rows, columns, p)
        assert_pulls_back(partial(distances, columns=columns, p=p), [rows], grad, [gradient], rng)


def test_bad_arguments_are_refused():
    x = np.ones((1, 2, 3), np.float32)
    for columns, message in [(x[0], "three positive"), (x.mT[..., :0], "three positive"), (x, "columns has shape")]:
        with pytest.raises(RuntimeError, match=message):
            _native.distances(x, columns, 2)
    with pytest.raises(RuntimeError, match="result has shape"):
        _native.distances_backward(x, x, x, x.mT, 2)

"""The instructions of a replayed program, against NumPy."""

import numpy as np
import pytest

from rushlight import _native

# Between them these reach dot products, packed and unpacked strips, transposed results, layers and pieces.
SIZES = [(1, 70, 9), (40, 20, 1), (50, 30, 2), (33, 8, 64), (9, 900, 35), (8, 9000, 8), (150, 700, 90)]


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize(("m", "k", "n"), SIZES)
def test_a_product_applies_its_activation_once_to_every_finished_sum(isa, threads, dtype, m, k, n):
    rng = np.random.default_rng(0)
    for left_order, right_order in ("CC", "CF", "FC", "FF"):
        a = rng.integers(-2, 3, (m, k)).astype(dtype, order=left_order)
        b = rng.integers(-2, 3, (k, n)).astype(dtype, order=right_order)
        bias, out, replay = rng.integers(-2, 3, n).astype(dtype), np.empty((m, n), dtype), _native.Replay()
        replay.product(*[(replay.storage(each, True), 0, each) for each in (out, a, b, bias)], False, "square")
        replay.run([], 0, 1, 0, 0)
        np.testing.assert_array_equal(out, np.square(a @ b + bias))

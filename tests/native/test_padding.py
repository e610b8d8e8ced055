import numpy as np
import pytest

import rushlight as rl
from rushlight.nn import functional as F

MODES = {"constant": "constant", "reflect": "reflect", "replicate": "edge", "circular": "wrap"}


@pytest.mark.parametrize("dtype", ["uint8", "float16", "float32", "int64"])
@pytest.mark.parametrize("mode", MODES)
def test_padding_matches_numpy(threads, mode, dtype):
    rng = np.random.default_rng(0)
    array = rng.integers(0, 99, (2, 9, 11, 12, 23)).astype(dtype)
    for _ in range(20):
        margins = rng.choice([0, 0, 1, 2, 10], (3, 2))
        value = {"constant_values": 7} if mode == "constant" else {}
        result = F.pad(rl.tensor(array), margins[::-1].ravel().tolist(), mode, *value.values())
        assert np.array_equal(result, np.pad(array, [(0, 0), (0, 0), *margins], MODES[mode], **value))


def test_negative_margins_cut(threads):
    array = np.arange(6 * 7 * 8).reshape(6, 7, 8)
    wide = np.pad(array, 9, constant_values=-1)
    for margins in np.random.default_rng(0).integers(-3, 4, (60, 3, 2)):
        kept = tuple(slice(9 - before, 9 + size + after) for size, (before, after) in zip(array.shape, margins))
        assert np.array_equal(F.pad(rl.tensor(array), margins[::-1].ravel().tolist(), value=-1), wide[kept])


@pytest.mark.parametrize("offset", [-400, -3, 0, 5, 400])
def test_large_triangles(threads, offset):
    array = np.arange(1, 1 + 3 * 211 * 190).reshape(3, 211, 190)
    for each in array, array.swapaxes(1, 2):
        assert np.array_equal(rl.from_numpy(each).tril(offset), np.tril(each, offset))
        assert np.array_equal(rl.from_numpy(each).triu(offset), np.triu(each, offset))

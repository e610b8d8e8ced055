import numpy as np
import pytest

from rushlight import _native


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("shape", [(1, 50, 1), (19, 50, 1), (3, 50, 2), (1, 50, 37), (5, 50, 300), (500, 50, 1)])
@pytest.mark.parametrize("weighted", [False, True])
def test_mixing_is_a_product_with_the_sparse_matrix(isa, threads, dtype, shape, weighted):
    rng = np.random.default_rng(0)
    input = rng.normal(size=shape).astype(dtype)
    # Some rows get many terms and some none.
    sources, targets = rng.integers(-3, 50, 400), rng.integers(-1, 9, 400) ** 2 - 1
    weights = rng.normal(size=400).astype(dtype) if weighted else None
    matrix, kept = np.zeros((70, 50)), (sources >= 0) & (targets >= 0)
    np.add.at(matrix, (targets[kept], sources[kept]), weights[kept] if weighted else 1)

    result = _native.mix_rows(input, 1, sources, targets, weights, 70)
    assert result.dtype == dtype
    np.testing.assert_allclose(result, matrix @ input, atol=200 * np.finfo(dtype).eps)


@pytest.mark.parametrize("width", [1, 3])
def test_a_single_term_is_copied_exactly(isa, width):
    input = np.array([-0.0, 0.0, np.inf, 1e-45], np.float32)[:, None].repeat(width, 1)
    result = _native.mix_rows(input, 0, np.arange(4), np.arange(4), None, 5)
    assert result.tobytes() == input.tobytes() + bytes(4 * width)


@pytest.mark.parametrize("source, target", [(2, 0), (0, 3)])
def test_rows_out_of_range_are_refused(source, target):
    with pytest.raises(IndexError, match="cannot add row"):
        _native.mix_rows(np.ones((2, 2)), 0, np.array([source]), np.array([target]), None, 3)


def test_largest_rows_prefers_the_first_of_a_tie_and_any_nan():
    table = np.array([[-np.inf, 1, 0], [-np.inf, 5, np.nan], [-np.inf, 5, 9]])
    winners = _native.largest_rows(table, np.array([0, 1, 2, 2, 0]), np.array([0, 0, 0, 2, -1]), 3)
    assert winners.tolist() == [[0, 1, 1], [-1, -1, -1], [2, 2, 2]]

import numpy as np
import pytest

from rushlight import _native

DTYPES = [np.float32, np.float64]
LAYOUTS = {
    "rows": lambda x: x,
    "columns": lambda x: np.ascontiguousarray(x.mT).mT,
    "stepped": lambda x: np.repeat(x, 2, axis=-1)[..., ::2],
    "reversed": lambda x: np.flip(np.flip(x, (-2, -1)).copy(), (-2, -1)),
}
# Edges of tiles and cache blocks, vectors on either side, and empty operands.
SIZES = [
    (1, 1, 1), (32, 4, 64), (32, 64, 2), (7, 13, 17), (1, 300, 67), (67, 300, 1), (3, 530, 41), (41, 530, 3),
    (50, 1, 50), (2, 40, 1500), (130, 1100, 75), (700, 33, 530), (5, 9000, 6), (1, 5000, 1), (20, 70, 9),
    (8, 600, 133), (290, 130, 49), (20, 150, 1099), (9, 300, 500), (140, 600, 196), (13, 1100, 70), (90, 130, 300),
    (3, 8, 1031), (1100, 7, 19), (40, 2, 2050), (0, 3, 4), (3, 0, 4), (3, 4, 0),
]  # fmt: skip


def whole_numbers(shape, dtype, seed=0):
    """Values whose products and sums are exact, so that results must equal the reference."""
    return np.random.default_rng(seed).integers(-8, 9, shape).astype(dtype)


def assert_is_product(result, a, b, bias=0):
    assert result.flags.c_contiguous
    np.testing.assert_array_equal(result, (a.astype(np.float64) @ b + bias).astype(a.dtype), strict=True)


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize(("m", "k", "n"), SIZES)
def test_matmul_in_every_layout(isa, threads, m, k, n, dtype):
    a, b = whole_numbers((m, k), dtype, 1), whole_numbers((k, n), dtype, 2)
    expected = a.astype(np.float64) @ b
    for a_name, a_layout in LAYOUTS.items():
        for b_name, b_layout in LAYOUTS.items():
            assert np.array_equal(_native.matmul(a_layout(a), b_layout(b)), expected), (a_name, b_name)


@pytest.mark.parametrize("layout", ["rows", "columns"])
def test_every_small_size(isa, layout):
    a, b = whole_numbers((18, 5), np.float32, 1), LAYOUTS[layout](whole_numbers((5, 70), np.float32, 2))
    for m in range(1, 19):
        for n in range(1, 71):
            assert np.array_equal(_native.matmul(a[:m], b[:, :n]), a[:m] @ b[:, :n]), (m, n)


@pytest.mark.parametrize(
    ("a_shape", "b_shape"),
    [
        ((5, 3, 4), (5, 4, 6)),
        ((2, 1, 3, 4), (5, 4, 6)),
        ((2, 5, 3, 4), (4, 6)),
        ((3, 4), (2, 5, 4, 6)),
        ((7, 1, 4), (1, 4, 6)),
        ((0, 3, 4), (1, 4, 6)),
        ((4, 130, 200), (4, 200, 170)),
    ],
)
def test_batch_dimensions_broadcast(isa, threads, a_shape, b_shape):
    a, b = whole_numbers(a_shape, np.float32, 1), whole_numbers(b_shape, np.float32, 2)
    assert_is_product(_native.matmul(a, b), a, b)
    assert_is_product(_native.matmul(np.asfortranarray(a), np.asfortranarray(b)), a, b)
    expanded = np.broadcast_to(a[..., :1, :1], a_shape)
    assert_is_product(_native.matmul(expanded, b), expanded, b)


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("batch", [(), (1,), (3,), (50,), (4, 1, 9), (0,)])
@pytest.mark.parametrize(("features", "outputs"), [(4, 64), (1300, 37), (64, 2), (0, 5), (40, 1)])
def test_linear(isa, threads, batch, features, outputs, dtype):
    input, weight = whole_numbers((*batch, features), dtype, 1), whole_numbers((outputs, features), dtype, 2)
    bias = whole_numbers(2 * outputs, dtype, 3)[::2]
    assert_is_product(_native.linear(input, weight, None), input, weight.T)
    assert_is_product(_native.linear(input, weight, bias), input, weight.T, bias)
    assert_is_product(_native.linear(np.asfortranarray(input), np.asfortranarray(weight), bias), input, weight.T, bias)


@pytest.mark.parametrize(("m", "n"), [(1, 1), (1, 40), (40, 1), (3, 3), (20, 20)])
@pytest.mark.parametrize("layout", ["rows", "columns"])
def test_long_sums_stay_accurate(isa, m, n, layout):
    k = 200_000
    a, b = np.full((m, k), 0.1, np.float32), LAYOUTS[layout](np.ones((k, n), np.float32))
    np.testing.assert_allclose(_native.matmul(a, b), 0.1 * k, rtol=3e-5)


def test_infinity_reaches_only_its_own_row_and_column(isa):
    a, b = np.ones((9, 11), np.float32), np.ones((11, 13), np.float32)
    a[2, 10] = b[10, 12] = np.inf
    expected = np.full((9, 13), 11, np.float32)
    expected[2] = expected[:, 12] = np.inf
    for layout in LAYOUTS.values():
        np.testing.assert_array_equal(_native.matmul(a, layout(b)), expected)
        np.testing.assert_array_equal(_native.matmul(a[2:3], layout(b)), expected[2:3])


def test_misaligned_operands_are_read_correctly():
    a = np.zeros(49, np.uint8)[1:].view(np.float32).reshape(3, 4)
    a[...] = whole_numbers((3, 4), np.float32)
    assert_is_product(_native.matmul(a, a.T), a, a.T)


def test_bad_operands_are_refused():
    a = np.ones((2, 3), np.float32)
    with pytest.raises(RuntimeError, match=r"\(2, 3\) and \(2, 3\)"):
        _native.matmul(a, a)
    with pytest.raises(RuntimeError, match="batch dimensions"):
        _native.matmul(np.ones((2, 2, 2), np.float32), np.ones((3, 2, 2), np.float32))
    with pytest.raises(TypeError, match="b must be an array of float32, not float64"):
        _native.matmul(a, np.ones((3, 2)))
    with pytest.raises(TypeError, match="not list"):
        _native.matmul([[1.0]], a)
    with pytest.raises(RuntimeError, match=r"bias has shape \(3,\)"):
        _native.linear(a, a, a[0])
    tall = np.broadcast_to(np.float32(1), (2**28, 1))
    with pytest.raises(MemoryError, match="Unable to allocate"):
        _native.matmul(tall, tall.T)


def test_weights_that_outgrow_the_cache(isa):
    """Some processors then take another loop. These 40 views of one block are read as 160 MB."""
    input, block = whole_numbers((16, 512), np.float32, 1), whole_numbers((2088, 512), np.float32, 2)
    expected = input @ block.T
    for first in [*range(40), *range(40)]:
        assert np.array_equal(_native.matmul(input, block[first:][:2048].T), expected[:, first:][:, :2048])

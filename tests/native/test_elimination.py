from functools import partial

import numpy as np
import pytest
from primitives import run

import rushlight as rl
from rushlight import _native
from rushlight._backends.cpu import elimination

DTYPES = ["float32", "float64", "complex64"]


def noise(dtype, *shape):
    parts = np.random.default_rng(0).standard_normal((2, *shape))
    return (parts[0] + 1j * parts[1] if "complex" in dtype else parts[0]).astype(dtype)


def assert_close(found, expected):
    np.testing.assert_allclose(found, expected, 0, 3000 * np.finfo(found.dtype).eps)


@pytest.mark.parametrize("dtype", DTYPES)
def test_triangular_solves_read_one_triangle(isa, threads, dtype):
    for count, size, columns in [(1, 1, 1), (300, 5, 7), (2, 70, 87), (1, 300, 1), (0, 3, 3), (2, 3, 0)]:
        matrices, sides = noise(dtype, count, size, size) / size, noise(dtype, count, size, columns)
        matrices += 2 * np.eye(size)
        for upper, unit in [(False, False), (True, True), (True, False)]:
            triangles = np.triu(matrices) if upper else np.tril(matrices)
            if unit:
                triangles[:, range(size), range(size)] = 1
            assert_close(triangles @ elimination.solve_triangular(matrices, sides, upper, unit), sides)


@pytest.mark.parametrize("dtype", DTYPES)
def test_lu_factors_multiply_back(isa, threads, dtype):
    for shape in [(400, 4, 4), (2, 101, 101), (1, 90, 41), (1, 41, 90), (2, 0, 3)]:
        matrices, rank = noise(dtype, *shape), min(shape[1:])
        factors, pivots = elimination.lu_factor(matrices)
        lower = np.tril(factors[..., :rank], -1) + np.eye(shape[1], rank, dtype=dtype)
        assert np.abs(lower).max(initial=0) <= 2**0.5
        assert_close(elimination.swap_rows(lower @ np.triu(factors[:, :rank]), pivots, True), matrices)


def test_bad_arguments_are_refused():
    matrices, pivots = np.ones((1, 2, 2)), np.ones((1, 2), np.int32)
    with pytest.raises(RuntimeError, match="between 1 and 2"):
        _native.swap_rows(matrices, pivots * 3, False)
    with pytest.raises(RuntimeError, match="no columns"):
        _native.eliminate(matrices, pivots, 0, 3)
    with pytest.raises(RuntimeError, match="contiguous"):
        _native.eliminate(matrices.mT, pivots, 0, 2)
    with pytest.raises(RuntimeError, match="triangles"):
        _native.substitute(matrices, np.ones((1, 3, 1)), True, False)


@pytest.mark.parametrize("mode", ["reduced", "complete"])
@pytest.mark.parametrize("scale", [1, 1e-170, 1e170])
@pytest.mark.parametrize("shape", [(1, 1), (2, 5, 5), (3, 7), (2, 3, 7, 3), (32, 32)], ids=str)
def test_small_qr_equals_lapack(shape, scale, mode):
    dense = np.random.default_rng(0).standard_normal(shape) * scale
    for matrices in (dense, np.triu(dense)):
        for found, wanted in zip(run("linalg_qr", matrices, mode), np.linalg.qr(matrices, mode)):
            np.testing.assert_allclose(found, wanted, atol=1e-12 * abs(wanted).max(), strict=True)


@pytest.mark.parametrize("dtype", DTYPES)
def test_large_cholesky_reads_one_triangle_and_finds_the_failing_minor(dtype):
    root = noise(dtype, 2, 131, 131) / 12
    matrices = root @ root.mT.conj() + np.eye(131, dtype=dtype)
    given = rl.from_numpy(np.where(np.tri(131), matrices, np.nan))
    assert_close(rl.linalg.cholesky(given).numpy(), np.linalg.cholesky(matrices))
    given[1, 100, 100] = -1
    assert rl.linalg.cholesky_ex(given).info.tolist() == [0, 101]


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("mode", ["reduced", "complete"])
def test_large_qr_has_the_signs_of_lapack(dtype, mode):
    for shape in [(2, 101, 70), (70, 101), (96, 96), (0, 70, 70)]:
        matrices = noise(dtype, *shape)
        for found, expected in zip(rl.linalg.qr(rl.from_numpy(matrices), mode), np.linalg.qr(matrices, mode)):
            assert_close(found.numpy(), expected)


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize("shape", [(33, 33), (2, 70, 70), (5, 41, 41), (203, 203)])
def test_large_matrices_are_factored_and_solved_in_blocks(isa, threads, shape, dtype):
    rng, size = np.random.default_rng(0), shape[-1]
    general = rng.standard_normal(shape).astype(dtype)
    definite = general @ general.mT / size + np.eye(size, dtype=dtype)
    close = partial(np.testing.assert_allclose, rtol=0, atol=20 * size * np.finfo(dtype).eps)
    lower = rl.linalg.cholesky(rl.tensor(np.tril(definite) + np.triu(np.full_like(definite, np.nan), 1)))
    close(lower, np.linalg.cholesky(definite.astype(np.float64)))
    for columns in 1, 5, 150:
        sides = rl.tensor(rng.standard_normal((*shape[:-1], columns)).astype(dtype))
        for triangle, upper in (lower, False), (lower.mT, True):
            close(triangle @ rl.linalg.solve_triangular(triangle, sides, upper=upper), sides)
    for part in general, general[..., :20], general[..., :-1, :]:
        order, left, right = rl.linalg.lu(rl.tensor(part))
        close(order @ left @ right, part)
        assert left.abs().max() == 1
    definite[..., 32, 32] = -1
    assert rl.linalg.cholesky_ex(rl.tensor(definite)).info.unique().tolist() == [33]

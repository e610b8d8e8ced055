"""Linear algebra and Fourier transforms where the op table does not reach: failures, large sizes, and no SciPy."""

import math
import subprocess
import sys

import numpy as np
import pytest

import rushlight as rl
from rushlight import linalg

SINGULAR = [[1.0, 2.0], [2.0, 4.0]]


def test_only_ldl_needs_scipy_and_says_so():
    program = """
import sys
sys.modules["scipy"] = None
import rushlight as rl
from rushlight import linalg

x = rl.tensor([[2.0, 1.0], [1.0, 3.0]], requires_grad=True)
lower, (q, r), (u, s, vh), (w, v) = linalg.cholesky(x), linalg.qr(x), linalg.svd(x), linalg.eigh(x)
p, l, upper = linalg.lu(x)
copies = [
    lower @ lower.T, q @ r, u * s @ vh, v * w @ v.T, p @ l @ upper, linalg.inv(x.cholesky_solve(lower) @ x.inverse()),
    linalg.solve_triangular(lower, lower @ x, upper=False), linalg.householder_product(*x.detach().geqrf()) @ r,
    x * x.matrix_exp().slogdet()[1] / 5,
]
assert all(rl.allclose(copy, x, atol=1e-4) for copy in copies)
sum(copies).sum().backward()
linalg.ldl_factor(x)
"""
    errors = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True).stderr
    assert errors.splitlines()[-1].startswith("ImportError: The LDL factorization needs SciPy"), errors


def test_a_failure_names_its_matrix():
    batch = rl.tensor([[[2.0, 0.0], [0.0, 2.0]], SINGULAR])
    for function in (linalg.inv, linalg.cholesky, linalg.lu_factor, lambda x: linalg.solve(x, x), rl.vmap(linalg.inv)):
        with pytest.raises(linalg.LinAlgError, match="Batch element 1"):
            function(batch)


def test_the_ex_forms_report_a_failure_and_keep_the_other_results():
    batch = rl.tensor([[[4.0, 2.0], [2.0, 2.0]], SINGULAR, [[math.nan, 0.0], [0.0, 1.0]]])
    lower, info = linalg.cholesky_ex(batch)
    assert (lower[0].tolist(), info.tolist()) == ([[2, 0], [1, 1]], [0, 2, 1])
    assert linalg.cholesky_ex(batch[2]).info.item() == 1
    inverse, info = linalg.inv_ex(batch[:2])
    assert (inverse[0].tolist(), info.tolist()) == ([[0.5, -0.5], [-0.5, 1]], [0, 2])


@pytest.mark.parametrize("unit", [1, 1 + 2j])
def test_the_determinant_of_a_singular_matrix_has_its_cofactors_as_gradient(unit):
    x = (rl.tensor(SINGULAR) * unit).requires_grad_()
    x.det().real.backward()
    np.testing.assert_allclose(x.grad, np.array([[4, -2], [-2, 1]]) * np.conj(unit), 1e-5)


def test_cond_of_order_one_has_a_gradient():
    x = rl.tensor([[4.0, 0.0], [0.0, 2.0]], requires_grad=True)
    linalg.cond(x, 1).backward()
    assert x.grad.tolist() == [[0.5, 0], [0, -1]]


@pytest.mark.parametrize("bad", [math.nan, math.inf])
def test_non_finite_matrices_raise_or_give_nan(bad):
    x = rl.ones(3, 3).fill_diagonal_(bad)
    for function in (linalg.svd, linalg.svdvals, linalg.pinv, linalg.eig):
        with pytest.raises(linalg.LinAlgError):
            function(x)
    assert x.matrix_exp().isnan().all()


def test_matrix_exp_scales_each_matrix_by_its_own_norm():
    angles = rl.tensor([1e-9, 1.0, 300.0], dtype=rl.float64)
    rotations = (angles[:, None, None] * rl.tensor([[0, -1], [1, 0]])).matrix_exp()
    np.testing.assert_allclose(rotations[:, 1, 0], angles.sin(), 1e-12)


def test_a_loss_that_depends_on_the_phase_of_a_vector_is_refused():
    x = rl.tensor([[2, 1j], [-1j, 3]], requires_grad=True)
    with pytest.raises(RuntimeError, match="phase"):
        linalg.eigh(x).eigenvectors.imag.sum().backward()


def test_pivots_are_checked_before_they_are_followed():
    for pivots in ([0, 1], [1, 3], [-1, 1], [1, -1], [-1, -2]):
        for solve in (linalg.lu_solve, linalg.ldl_solve):
            with pytest.raises(RuntimeError, match="pivots"):
                solve(rl.eye(2), rl.tensor(pivots, dtype=rl.int32), rl.ones(2, 1))


def test_large_float32_transforms_match_double_precision():
    x = rl.tensor(np.random.default_rng(0).standard_normal((12, 300)))
    for name in ("fft", "rfft2", "hfft", "ifft"):
        function = getattr(rl.fft, name)
        for norm in ("backward", "forward"):
            expected = function(x, norm=norm).numpy()
            np.testing.assert_allclose(function(x.float(), norm=norm), expected, 0, 1e-6 * np.abs(expected).max())


def test_istft_undoes_stft():
    signal, window = rl.arange(1000.0).sin(), rl.hann_window(64)
    spectra = signal.stft(64, window=window, return_complex=True)
    np.testing.assert_allclose(spectra.istft(64, window=window, length=1000), signal, atol=1e-5)
    with pytest.raises(RuntimeError, match="overlap"):
        spectra.istft(64, window=window, center=False)


@pytest.mark.parametrize(
    "op, shapes",
    [
        (rl.addmm, [(2, 3), (3, 2)]),
        (rl.addmv, [(2, 3), (3,)]),
        (rl.addbmm, [(4, 2, 3), (4, 3, 2)]),
        (rl.baddbmm, [(4, 2, 3), (4, 3, 2)]),
    ],
)
def test_a_term_scaled_by_zero_lets_no_nan_through(op, shapes):
    ones, nans = ([rl.full(shape, value) for shape in shapes] for value in (1.0, np.nan))
    assert (op(rl.ones(2), *nans, alpha=0, beta=2) == 2).all()
    assert op(rl.full((2,), np.nan), *ones, beta=0).isfinite().all()


def test_an_array_is_an_operand_of_the_matrix_product():
    product = rl.ones(2, 2) @ np.diag([1.0, 2.0])
    assert (product.tolist(), product.dtype) == ([[1, 2], [1, 2]], rl.float64)

"""Reductions, scans and contractions at the edges that the op table does not reach."""

import math

import numpy as np
import pytest

import rushlight as rl

INF, NAN = math.inf, math.nan


def gradient(function, values):
    x = rl.tensor(values, dtype=rl.float64, requires_grad=True)
    return rl.autograd.grad(function(x).sum(), x)[0].tolist()


def test_long_float32_reductions_stay_accurate():
    x = rl.full((2_000_000, 2), 0.1)
    assert x.norm().item() == pytest.approx(200, rel=1e-6)
    assert x.norm(1, 0).tolist() == pytest.approx([2e5] * 2, rel=1e-6)
    assert x.cumsum(0)[-1].tolist() == pytest.approx([2e5] * 2, rel=1e-6)
    assert x.logsumexp(0).tolist() == pytest.approx([0.1 + math.log(2e6)] * 2, rel=1e-6)


@pytest.mark.parametrize("dtype", [rl.float32, rl.float64])
def test_a_constant_has_no_deviation_and_no_gradient(dtype):
    x = rl.full((1001, 3), 0.1, dtype=dtype, requires_grad=True)
    assert x.std().item() == 0 and x.var(0).tolist() == [0, 0, 0]
    assert not rl.autograd.grad(x.std(), x)[0].any()


def test_a_float32_deviation_survives_squares_that_would_not():
    assert rl.tensor([-1e30, 1e30]).std(correction=0).item() == pytest.approx(1e30)
    assert rl.tensor([1e7, 1e7 + 1]).var().item() == 0.5


def test_variance_with_no_freedom_warns():
    with pytest.warns(UserWarning, match="degrees of freedom"):
        assert rl.ones(1).var().isnan()


def test_logsumexp_at_the_infinities():
    rows = rl.tensor([[-INF, -INF], [INF, 1], [INF, -INF], [NAN, INF]])
    np.testing.assert_array_equal(rows.logsumexp(1), [-INF, INF, INF, NAN])
    assert rl.ones(0).logsumexp(0).item() == -INF
    assert gradient(lambda x: x.logsumexp(1).logsumexp(0), [[-INF, -INF], [0, 0]]) == [[0, 0], [0.5, 0.5]]
    assert gradient(lambda x: x.logcumsumexp(0)[-1], [-INF, -INF, 1e4]) == [0, 0, 1]


@pytest.mark.parametrize("order", [2, 1, 3, 0.5, -1, INF])
def test_a_norm_is_flat_at_the_origin(order):
    assert gradient(lambda x: x.norm(order), [0, 0]) == [0, 0]


def test_renorm_with_no_limit_passes_the_gradient_through():
    assert gradient(lambda x: x.renorm(2, 0, INF), [[3, 4], [0, 0]]) == [[1, 1], [1, 1]]


def test_ties_and_nan_among_medians():
    assert gradient(rl.median, [1, 1, 2, 0]) == [0.5, 0.5, 0, 0]
    assert gradient(rl.nanmedian, [1, NAN, 2, 0]) == [1, 0, 0, 0]
    assert rl.ones(5).median(0).indices.item() == 2
    assert rl.tensor([1, NAN, NAN, 2]).median(0).indices.item() == 1
    assert rl.tensor([1, NAN, 2]).quantile(0.1).isnan() and rl.tensor([NAN]).nanquantile(0.5).isnan()


def test_argmax_counts_in_row_major_order_whatever_the_layout():
    assert rl.tensor([[0.0, 5, 0], [5, 0, 0]]).T.argmax().item() == 1
    assert rl.tensor([[0.0, 0, 5], [0, 0, 0]]).T.argmax().item() == 4


def test_sum_to_size_of_a_0d_tensor_is_a_copy():
    x = rl.tensor(1.0)
    x.sum_to_size(()).add_(1)
    assert x.item() == 1


def test_einsum_matches_numpy_on_random_equations():
    rng = np.random.default_rng(0)
    for _ in range(300):
        sizes = dict(zip("abcDE", rng.choice([1, 2, 2, 3, 3, 4, 0], 5)))
        terms = ["".join(rng.choice(list(sizes), rng.integers(4))) for _ in range(rng.integers(1, 5))]
        output = "".join(letter for letter in rng.permutation(sorted(set("".join(terms)))) if rng.random() < 0.5)
        equation = ",".join(f"...{term}" for term in terms) + (f"->{output}..." if rng.random() < 0.8 else "")
        batches = [[(), (), (2,), (1,), (3, 1)][rng.integers(5)] for _ in terms]
        arrays = [rng.integers(-3, 4, (*batch, *map(sizes.get, term))) for batch, term in zip(batches, terms)]
        found = rl.einsum(equation, *map(rl.tensor, arrays)).numpy()
        np.testing.assert_array_equal(found, np.einsum(equation, *arrays), equation, strict=True)


def test_einsum_does_not_form_a_needless_outer_product():
    long = rl.ones(1_000_000)
    assert rl.einsum("i,j,i,j->", long, long, long, long).item() == pytest.approx(1e12)


@pytest.mark.parametrize(
    "error, message, call",
    [
        (RuntimeError, "subscript j has size 4", lambda: rl.einsum("ij,jk", rl.ones(2, 3), rl.ones(4, 2))),
        (RuntimeError, "output subscript", lambda: rl.einsum("i->j", rl.ones(2))),
        (RuntimeError, "has shape", lambda: rl.einsum("ij...", rl.ones(2))),
        (RuntimeError, "cannot read", lambda: rl.einsum("i-j", rl.ones(2))),
        (TypeError, "then tensors", lambda: rl.einsum("i", 3)),
        (RuntimeError, "sizes must match", lambda: rl.inner(rl.ones(1), rl.ones(2))),
        (RuntimeError, "floating point", lambda: rl.tensor([1, 2]).std()),
        (TypeError, "either unbiased", lambda: rl.ones(2).var(unbiased=True, correction=0)),
        (RuntimeError, "empty dimension", lambda: rl.ones(0).norm(INF)),
        (RuntimeError, "range", lambda: rl.ones(2).quantile(rl.tensor([0.5, 2]))),
        (RuntimeError, "negative", lambda: rl.ones(2).cov(aweights=rl.tensor([1.0, -1]))),
        (IndexError, "cumsum: dimension", lambda: rl.ones(2).cumsum(1)),
        (RuntimeError, "data points", lambda: rl.fft.irfft(rl.ones(1))),
    ],
)
def test_bad_input(error, message, call):
    with pytest.raises(error, match=message):
        call()


def test_cov_warns_when_its_weights_leave_no_freedom():
    with pytest.warns(UserWarning, match="degrees of freedom"):
        assert rl.cov(rl.tensor([1.0, 2.0]), fweights=rl.tensor([1, 0])).isnan()


def test_a_mean_in_a_half_type_narrows_only_its_result():
    found = rl.tensor([1e5, -1e5, 3]).mean(dtype=rl.float16)
    assert found.dtype is rl.float16 and found.item() == 1

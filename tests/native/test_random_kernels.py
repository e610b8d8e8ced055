"""The random kernels against NumPy's MT19937, which gives the same words, and against SciPy's distributions."""

import threading

import numpy as np
import pytest
from scipy import stats

from rushlight import _native

SIZES = [0, 1, 7, 16, 17, 511, 624, 1500]


def seeded(seed=3):
    state = np.empty(316, np.uint64)
    _native.random_seed(state, seed)
    return state


class Reference:
    def __init__(self, seed=3):
        self.source = np.random.RandomState(seed)

    def words(self, n):
        return self.source.randint(0, 2**32, n, dtype=np.uint32).astype(np.uint64)

    def wide(self, n):
        words = self.words(2 * n)
        return words[::2] << 32 | words[1::2]

    def unit(self, n, dtype=np.float64):
        return (self.words(n) % 2**24 / 2**24 if dtype == np.float32 else self.wide(n) % 2**53 / 2**53).astype(dtype)


def filled(kernel, state, n, dtype, *args):
    out = np.empty(n, dtype)
    kernel(state, out, *args)
    return out


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_uniform_follows_the_stream_across_calls(isa, dtype):
    state, reference = seeded(), Reference()
    for n in SIZES:
        np.testing.assert_array_equal(filled(_native.random_uniform, state, n, dtype, 0, 1), reference.unit(n, dtype))


def test_uniform_rounds_once_and_stays_below_its_upper_bound(isa):
    expected = (Reference().unit(999, np.float32).astype(np.float64) * 5 - 2).astype(np.float32)
    np.testing.assert_array_equal(filled(_native.random_uniform, seeded(), 999, np.float32, -2, 3), expected)
    assert set(filled(_native.random_uniform, seeded(), 99, np.float32, 2**23, 2**23 + 1)) == {2**23}


@pytest.mark.parametrize(("dtype", "tolerance"), [(np.float32, 1e-6), (np.float64, 2e-15)])
@pytest.mark.parametrize("n", [16, 17, 48, 1100, 200_003])
def test_normal_is_box_muller_in_blocks(isa, threads, dtype, tolerance, n):
    def box_muller(unit):
        first, second = unit.reshape(-1, 2, 8).swapaxes(0, 1)
        radius, angle = np.sqrt(-2 * np.log(1 - first.astype(float))), (second * dtype(2 * np.pi)).astype(float)
        return np.stack([radius * np.cos(angle), radius * np.sin(angle)], 1).ravel()

    reference, expected, whole = Reference(), np.empty(n), n - n % 16
    expected[:whole] = box_muller(reference.unit(n, dtype)[:whole])
    if n % 16:
        expected[-16:] = box_muller(reference.unit(16, dtype))
    actual = filled(_native.random_normal, seeded(), n, dtype, 0, 1, True)
    np.testing.assert_allclose(actual, expected, rtol=0, atol=tolerance)


def test_the_second_normal_of_a_pair_waits_for_the_next_call(isa):
    state = seeded()
    singles = [filled(_native.random_normal, state, 1, np.float64, 0, 1, True)[0] for _ in range(2)]
    angle, level = Reference().unit(2)
    turn = np.exp(2j * np.pi * angle) * np.sqrt(-2 * np.log1p(-level))
    np.testing.assert_allclose(singles, [turn.real, turn.imag], rtol=1e-14)


@pytest.mark.parametrize("chance", [0, 0.3, 1])
def test_mask_keeps_where_a_double_falls_below_the_chance(isa, chance):
    state, reference = seeded(), Reference()
    for n in SIZES:
        mask = filled(_native.random_mask, state, n, np.float32, chance, 2.5)
        np.testing.assert_array_equal(mask, (reference.unit(n) < chance) * 2.5)


def test_mask_decides_on_the_last_bit(isa):
    level = Reference().unit(1)[0]
    assert filled(_native.random_mask, seeded(), 1, np.float32, level, 1)[0] == 0
    assert filled(_native.random_mask, seeded(), 1, np.float32, level + 2**-53, 1)[0] == 1


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_exponential(isa, dtype):
    actual = filled(_native.random_exponential, seeded(), 1500, dtype, 2.0)
    np.testing.assert_allclose(actual, -np.log1p(-Reference().unit(1500)) / 2, rtol=2 * np.finfo(dtype).eps)


def test_integers_and_permutations(isa):
    state, reference = seeded(), Reference()
    narrow = filled(_native.random_integers, state, 700, np.int64, -3, 10, False)
    np.testing.assert_array_equal(narrow, (reference.words(700) % 10).astype(int) - 3)
    np.testing.assert_array_equal(
        filled(_native.random_integers, state, 700, np.int64, 0, 0, True), reference.wide(700).view(int)
    )
    expected = list(range(700))
    for i, word in enumerate(reference.words(699).tolist()):
        j = i + word % (700 - i)
        expected[i], expected[j] = expected[j], expected[i]
    assert filled(_native.random_permutation, state, 700, np.int64).tolist() == expected


def test_threads_share_out_the_stream_without_loss_or_repeats():
    state, draws = seeded(), []

    def draw():
        draws.extend(filled(_native.random_uniform, state, 70_000, np.float64, 0, 1) for _ in range(3))

    workers = [threading.Thread(target=draw) for _ in range(4)]
    for worker in workers:
        worker.start()
    for worker in workers:
        worker.join()
    np.testing.assert_array_equal(np.sort(np.concatenate(draws)), np.sort(Reference().unit(12 * 70_000)))


@pytest.mark.parametrize("shape", [0.05, 0.7, 1, 3.5, 1e4])
def test_gamma_fits(shape):
    assert (
        stats.kstest(_native.random_gamma(seeded(), np.full(20_000, float(shape))), stats.gamma(shape).cdf).pvalue
        > 1e-3
    )


def assert_counts_fit(draws, law):
    edges = np.unique(law.ppf(np.linspace(0.02, 0.98, 25)))
    observed = np.bincount(np.searchsorted(edges, draws), minlength=len(edges) + 1)
    expected = np.diff([0, *law.cdf(edges), 1]) * len(draws)
    assert stats.chisquare(observed[expected > 0], expected[expected > 0]).pvalue > 1e-3


@pytest.mark.parametrize("rate", [0.3, 9.9, 10, 75, 1e9])
def test_poisson_fits(rate):
    assert_counts_fit(_native.random_poisson(seeded(), np.full(50_000, float(rate))), stats.poisson(rate))


@pytest.mark.parametrize(("count", "chance"), [(7, 0.3), (20, 0.5), (40, 0.9), (500, 0.7), (10**9, 0.2)])
def test_binomial_fits(count, chance):
    draws = _native.random_binomial(seeded(), np.full(50_000, float(count)), np.full(50_000, chance))
    assert_counts_fit(draws, stats.binom(count, chance))


def test_extreme_parameters_end_with_an_answer():
    odd = np.array([np.nan, -1, 0, np.inf, 1e300])
    np.testing.assert_allclose(_native.random_gamma(seeded(), odd), [np.nan, np.nan, 0, np.inf, 1e300])
    np.testing.assert_allclose(_native.random_poisson(seeded(), odd), [np.nan, np.nan, 0, np.inf, 1e300])
    np.testing.assert_allclose(_native.random_binomial(seeded(), odd, np.full(5, 0.5)), [np.nan, 0, 0, np.nan, 5e299])
    assert np.isnan(_native.gamma_slope(odd, odd)[:2]).all()
    assert np.isnan(_native.beta_slope(odd, odd, np.full(5, 0.5))[:4]).all()


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_choices_follow_the_weights_even_if_their_sum_overflows(dtype):
    weights = np.array([0, 0.3, 0, 0.9, 0], dtype)
    repeated = _native.random_choice(seeded(), weights * np.finfo(dtype).max, 20_000)
    single = _native.random_choice(seeded(), np.tile(weights, (20_000, 1)), 1).ravel()
    for draws in (repeated, single):
        assert set(draws) == {1, 3} and abs((draws == 3).mean() - 0.75) < 0.01


LEVELS = np.array([1e-6, 0.01, 0.3, 0.5, 0.8, 0.999])


@pytest.mark.parametrize("shape", [0.1, 1, 2, 7.3, 300, 2e4])
def test_gamma_slope_is_the_derivative_of_the_quantile(shape):
    step = shape * 1e-6
    expected = (stats.gamma.ppf(LEVELS, shape + step) - stats.gamma.ppf(LEVELS, shape - step)) / (2 * step)
    actual = _native.gamma_slope(np.full(6, float(shape)), stats.gamma.ppf(LEVELS, shape))
    np.testing.assert_allclose(actual, expected, rtol=2e-6)


@pytest.mark.parametrize(("a", "b"), [(0.3, 0.8), (1, 1), (2, 3), (50, 1.5), (0.7, 90), (800, 2000)])
def test_beta_slope_is_the_derivative_of_the_quantile(a, b):
    step = a * 1e-5
    expected = (stats.beta.ppf(LEVELS, a + step, b) - stats.beta.ppf(LEVELS, a - step, b)) / (2 * step)
    actual = _native.beta_slope(np.full(6, float(a)), np.full(6, float(b)), stats.beta.ppf(LEVELS, a, b))
    np.testing.assert_allclose(actual, expected, rtol=1e-5)


@pytest.mark.parametrize("dtype", [np.float32, np.float64, np.int64])
@pytest.mark.parametrize("position", [0, 17, 36])
def test_in_range_sees_every_element(isa, dtype, position):
    values = np.full(37, 2, dtype)
    values[position] = 1
    assert _native.in_range(values, 1, 2, False, False, True)
    assert not _native.in_range(values, 1, 2, True, False, False)
    assert not _native.in_range(values, 1, 2, False, True, False)
    if dtype != np.int64:
        values[position] = 1.5
        assert not _native.in_range(values, 1, 2, False, False, True)
        values[position] = np.nan
        assert not _native.in_range(values, -np.inf, np.inf, False, False, False)


def test_bad_arguments_raise():
    out, corrupt = np.empty(4), seeded()
    corrupt[312] = 625
    for state in (seeded()[:-1], corrupt, np.zeros(316, np.uint64)):
        with pytest.raises(RuntimeError, match="state"):
            _native.random_uniform(state, out, 0, 1)
    with pytest.raises(RuntimeError, match="shape"):
        _native.random_binomial(seeded(), out, np.empty(3))
    for weights in ([1, np.nan], [1, -1.0], [np.inf], [0.0], []):
        with pytest.raises(RuntimeError, match="multinomial"):
            _native.random_choice(seeded(), np.array(weights), 1)

import numpy as np
import pytest
from exact_functions import EXACT, OF_PAIRS, SPECIAL
from scipy import special

from rushlight import _native

pytestmark = pytest.mark.parametrize("dtype", ["float32", "float64"])


def run(name, dtype, *operands):
    return _native.pointwise_kernel(name, dtype)(*[np.array(each, dtype) for each in operands], None)


@pytest.fixture(autouse=True)
def quiet():
    with np.errstate(all="ignore"):
        yield


def awkward_operands(dtype, count):
    """Every combination of the edge values, then ordinary numbers, near multiples, and numbers of any size."""
    rng, limits = np.random.default_rng(0), np.finfo(dtype)
    sizes = np.array([0, limits.smallest_subnormal, 0.5, 1, 1.5, 2.5, 1 / limits.eps - 0.5, limits.max, np.inf, np.nan])
    edges = np.stack(np.meshgrid(*[np.append(sizes, -sizes)] * min(count, 2))).reshape(min(count, 2), -1)
    multiples = rng.integers(-99, 99, (count, 2000)) / 10
    any_size = rng.normal(size=(count, 2000)) * 10 ** rng.uniform(-9, 9, (count, 2000))
    parts = [np.resize(edges, (count, edges.shape[1])), rng.normal(0, 3, (count, 2000)), multiples, any_size]
    return np.concatenate(parts, axis=1).astype(dtype)


@pytest.mark.parametrize("name", EXACT)
def test_exact_to_the_sign_of_zero(isa, name, dtype):
    operands = awkward_operands(dtype, EXACT[name].__code__.co_argcount)
    result, expected = run(name, dtype, *operands), EXACT[name](*operands)
    np.testing.assert_array_equal(result, expected, strict=True)
    np.testing.assert_array_equal(np.signbit(result[expected == 0]), np.signbit(expected[expected == 0]))


@pytest.mark.parametrize("name", OF_PAIRS)
def test_functions_of_pairs(isa, name, dtype):
    a, b = awkward_operands(dtype, 2)
    expected, ulp = OF_PAIRS[name](a.astype(float), b.astype(float)).astype(dtype), np.finfo(dtype).eps
    floor = ulp if name == "logaddexp" else np.finfo(dtype).tiny
    np.testing.assert_allclose(run(name, dtype, a, b), expected, rtol=4 * ulp, atol=floor)


def test_logarithms_and_powers_of_the_base_are_exact(isa, dtype):
    twos, tens = np.arange(-140, 128), np.arange(-10, 23)
    np.testing.assert_array_equal(run("exp2", dtype, twos), np.ldexp(1.0, twos))
    np.testing.assert_array_equal(run("log2", dtype, np.ldexp(1.0, twos)), twos)
    np.testing.assert_array_equal(run("log10", dtype, [float(f"1e{n}") for n in tens]), tens)


@pytest.mark.parametrize("name", SPECIAL)
def test_special_functions_match_scipy(isa, name, dtype):
    function, *ranges = SPECIAL[name]
    rng = np.random.default_rng(1)
    operands = [
        np.append(np.exp(rng.uniform(np.log(low), np.log(high), 1500)), rng.uniform(low, min(high, 30), 1500))
        for low, high in ranges
    ]
    if len(operands) == 1:
        near_one = 1 - 2.0 ** -np.arange(54)
        operands = [np.concatenate([operands[0], -operands[0][operands[0] < 1e4], near_one, [0, 1, 2, np.inf, np.nan]])]
    operands = np.array(operands, dtype)
    expected = function(*operands.astype(float)).astype(dtype)
    # These two cross zero, and only the absolute error is small there.
    floor = 1e-14 if name in ("digamma", "lgamma") else 1e-290 if dtype == "float64" else 1e-37
    tolerance = 1e-6 if dtype == "float32" else 5e-12
    np.testing.assert_allclose(run(name, dtype, *operands), expected, rtol=tolerance, atol=floor)


@pytest.mark.parametrize("a", [50.0, 9e3, 1.1e4, 1e5])
def test_incomplete_gamma_where_it_climbs(isa, dtype, a):
    x = (a + np.sqrt(a) * np.linspace(-7, 7, 57)).astype(dtype).astype(float)
    tolerance = 1e-6 if dtype == "float32" else 1e-9
    np.testing.assert_allclose(run("igamma", dtype, a, x), special.gammainc(a, x), rtol=tolerance, atol=1e-37)
    np.testing.assert_allclose(run("igammac", dtype, a, x), special.gammaincc(a, x), rtol=tolerance, atol=1e-37)


@pytest.mark.parametrize("name", ["zeta", "igamma", "igammac"])
def test_series_end_for_any_operands(isa, name, dtype):
    a, x = awkward_operands(dtype, 2)
    result = run(name, dtype, a, x)[(a > 1) & (x > 0) & np.isfinite(a) & np.isfinite(x)]
    assert (result >= 0).all()
    assert name == "zeta" or (result <= 1).all()


def test_incomplete_gamma_at_its_limits(isa, dtype):
    inf, nan = np.inf, np.nan
    a, x = [0, 0, 0, inf, inf, inf, nan, nan, nan, 2, -1], [0, 1, nan, 1, inf, nan, 0, inf, 1, nan, 0]
    np.testing.assert_array_equal(run("igamma", dtype, a, x), [nan, 1, nan, 0, nan, 0, 0, 1, nan, nan, nan])

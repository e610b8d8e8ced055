import math

import ml_dtypes
import numpy as np
import pytest
from awkward_arrays import narrowed, random_shape, scrambled
from exact_functions import EXACT, OF_PAIRS, SPECIAL

from rushlight import _native

DTYPES = ["float32", "float64"]
erf, erfc, lgamma = np.vectorize(math.erf), np.vectorize(math.erfc), np.vectorize(math.lgamma)


def sigmoid(x):
    return 1 / (1 + np.exp(-x))


def gelu(x):
    return x * erfc(-x / math.sqrt(2)) / 2


def gelu_tanh(x):
    return x * (1 + np.tanh(math.sqrt(2 / math.pi) * (x + 0.044715 * x**3))) / 2


def softplus(x):
    return np.logaddexp(0, x)


def huber(miss, delta):
    return np.where(abs(miss) < delta, miss**2 / 2, delta * (abs(miss) - delta / 2))


def slope(function, x, *others):
    return (function(x + 1e-5, *others) - function(x - 1e-5, *others)) / 2e-5


def backward(function):
    return lambda grad, x: grad * slope(function, x)


# Each of these is held to a few ulp over the whole range of its dtype.
ELEMENTARY = {
    "exp": np.exp,
    "expm1": np.expm1,
    "log": np.log,
    "log1p": np.log1p,
    "exp2": np.exp2,
    "log2": np.log2,
    "log10": np.log10,
    "sin": np.sin,
    "cos": np.cos,
    "tan": np.tan,
    "asin": np.arcsin,
    "acos": np.arccos,
    "atan": np.arctan,
    "sinh": np.sinh,
    "cosh": np.cosh,
    "tanh": np.tanh,
    "asinh": np.arcsinh,
    "acosh": np.arccosh,
    "atanh": np.arctanh,
    "erf": erf,
    "erfc": erfc,
    "sqrt": np.sqrt,
    "rsqrt": lambda x: 1 / np.sqrt(x),
    "reciprocal": np.reciprocal,
    "square": np.square,
    "neg": np.negative,
    "abs": np.abs,
}
FORMULAS = {
    "xlog1py": lambda x, y: x * np.log1p(y),
    "entr": lambda x: np.where(x < 0, -np.inf, -x * np.log(x)),
    "sinc": lambda x: np.sinc(x),
    "spherical_bessel_j0": lambda x: np.sin(x) / x,
    "deg2rad": lambda x: np.deg2rad(x),
    "rad2deg": lambda x: np.rad2deg(x),
    "angle": lambda x: np.angle(x),
    "heaviside": lambda x, at_zero: np.where(x == 0, at_zero, x > 0),
    "i0": lambda x: np.i0(x),
    "i1": lambda x: slope(np.i0, x),
    "modified_bessel_i0": lambda x: np.i0(x),
    "modified_bessel_i1": lambda x: slope(np.i0, x),
    "xlogy": lambda x, y: x * np.log(y),
    "normal_log_density": lambda x, loc, scale: -(((x - loc) / scale) ** 2) / 2 - np.log(scale * math.sqrt(math.tau)),
    "normal_by_loc": lambda grad, x, loc, scale: grad * (x - loc) / scale**2,
    "normal_by_scale": lambda grad, x, loc, scale: grad * ((x - loc) ** 2 / scale**3 - 1 / scale),
    "gamma_log_density": lambda x, a, rate: (a - 1) * np.log(x) - x * rate + a * np.log(rate) - lgamma(a),
    "add": lambda a, b: a + b,
    "sub": lambda a, b: a - b,
    "mul": lambda a, b: a * b,
    "div": lambda a, b: a / b,
    "pow": lambda a, b: a**b,
    "maximum": lambda a, b: np.maximum(a, b),
    "minimum": lambda a, b: np.minimum(a, b),
    "add_scaled": lambda x, other, alpha: x + alpha * other,
    "addcmul": lambda x, a, b, value: x + value * a * b,
    "addcdiv": lambda x, a, b, value: x + value * a / b,
    "clamp": lambda x, low, high: np.minimum(np.maximum(x, low), high),
    "lerp": lambda start, end, weight: start + weight * (end - start),
    "clamp_min": lambda x, low: np.maximum(x, low),
    "clamp_max": lambda x, high: np.minimum(x, high),
    "cube": lambda x: x**3,
    "inverse_square": lambda x: x**-2,
    "tanh_backward": lambda grad, result: grad * (1 - result**2),
    "sigmoid": sigmoid,
    "sigmoid_backward": lambda grad, result: grad * result * (1 - result),
    "relu": lambda x: np.maximum(x, 0),
    "relu_backward": lambda grad, result: np.where(result <= 0, 0, grad),
    "leaky_relu": lambda x, slope: np.where(x > 0, x, x * slope),
    "leaky_relu_backward": lambda grad, x, slope: np.where(x > 0, grad, grad * slope),
    "prelu": lambda x, slope: np.where(x > 0, x, x * slope),
    "prelu_backward": lambda grad, x, slope: np.where(x > 0, grad, grad * slope),
    "silu": lambda x: x * sigmoid(x),
    "silu_backward": backward(lambda x: x * sigmoid(x)),
    "gelu": gelu,
    "gelu_backward": backward(gelu),
    "gelu_tanh": gelu_tanh,
    "gelu_tanh_backward": backward(gelu_tanh),
    "gated": lambda x, gate: x * sigmoid(gate),
    "gate_backward": lambda grad, x, gate: grad * x * slope(sigmoid, gate),
}
# A formula and its options. Each op also has a `_backward` kernel, which takes a gradient and the same operands.
DIFFERENTIATED = {
    "elu": (lambda x, alpha, rate: np.where(x > 0, x, alpha * np.expm1(x * rate)), 1.5, 0.5),
    "selu": (lambda x: 1.0507009873554805 * np.where(x > 0, x, 1.6732632423543772 * np.expm1(x)),),
    "softplus": (lambda x, beta, limit: np.where(x * beta > limit, x, softplus(x * beta) / beta), 2, 3),
    "log_sigmoid": (lambda x: -softplus(-x),),
    "mish": (lambda x: x * np.tanh(softplus(x)),),
    "hardtanh": (lambda x, low, high: np.clip(x, low, high), -1, 2),
    "hardsigmoid": (lambda x: np.clip(x / 6 + 0.5, 0, 1),),
    "hardswish": (lambda x: x * np.clip(x / 6 + 0.5, 0, 1),),
    "hardshrink": (lambda x, radius: x * (abs(x) > radius), 0.5),
    "softshrink": (lambda x, radius: np.sign(x) * np.maximum(abs(x) - radius, 0), 0.5),
    "threshold": (lambda x, limit, value: np.where(x <= limit, value, x), 1, -4),
    "mse_loss": (lambda x, y: (x - y) ** 2, 0.25),
    "l1_loss": (lambda x, y: abs(x - y), 0.25),
    "huber_loss": (lambda x, y, delta: huber(x - y, delta), 0.25, 2),
    "smooth_l1_loss": (lambda x, y, beta: huber(x - y, beta) / beta, 0.25, 2),
    "soft_margin_loss": (lambda x, y: softplus(-x * y), -1),
    "kl_div": (lambda x, y: y * (np.log(y) - x), 0.25),
    "binary_cross_entropy": (lambda p, y: -y * np.log(p) - (1 - y) * np.log(1 - p), 0.25),
    "binary_cross_entropy_with_logits": (lambda x, y: y * softplus(-x) + (1 - y) * softplus(x), 0.25),
}

# At the cosine of an angle, for a degree.
CHEBYSHEV = {
    "t": lambda angle, n: np.cos(n * angle),
    "u": lambda angle, n: np.sin((n + 1) * angle) / np.sin(angle),
    "v": lambda angle, n: np.cos((n + 0.5) * angle) / np.cos(angle / 2),
    "w": lambda angle, n: np.sin((n + 0.5) * angle) / np.sin(angle / 2),
}
POLYNOMIALS = {
    **{f"chebyshev_polynomial_{k}": lambda x, n, f=f: f(np.arccos(x), n) for k, f in CHEBYSHEV.items()},
    **{f"shifted_chebyshev_polynomial_{k}": lambda x, n, f=f: f(np.arccos(2 * x - 1), n) for k, f in CHEBYSHEV.items()},
    "hermite_polynomial_h": lambda x, n: np.polynomial.Hermite.basis(n)(x),
    "hermite_polynomial_he": lambda x, n: np.polynomial.HermiteE.basis(n)(x),
    "laguerre_polynomial_l": lambda x, n: np.polynomial.Laguerre.basis(n)(x),
    "legendre_polynomial_p": lambda x, n: np.polynomial.Legendre.basis(n)(x),
}


def kernel(name, dtype="float32"):
    return _native.pointwise_kernel(name, dtype)


@pytest.mark.parametrize("name", POLYNOMIALS)
def test_polynomials_match_their_closed_forms(name):
    x, run = np.linspace(0.05, 0.95, 11), kernel(name, "float64")
    for degree in range(13):
        np.testing.assert_allclose(run(x, degree + 0.5, None), POLYNOMIALS[name](x, degree), rtol=1e-9, atol=1e-9)
    assert not run(x, -1, None).any()


def test_every_op_has_a_reference():
    gradients = [f"{name}_backward" for name in DIFFERENTIATED]
    elsewhere = {*EXACT, *OF_PAIRS, *SPECIAL, *POLYNOMIALS, "where", "masked_fill", "convert"}
    assert set(_native.pointwise_names()) == {*ELEMENTARY, *FORMULAS, *DIFFERENTIATED, *gradients, *elsewhere}
    assert kernel("no_such_op") is None
    assert kernel("add", "int64") is None


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("name", ELEMENTARY)
def test_elementary_functions_are_within_four_ulp(isa, name, dtype):
    rng, limits = np.random.default_rng(0), np.finfo(dtype)
    with np.errstate(all="ignore"):
        sizes = np.concatenate(
            [
                [0, 1, np.inf, np.nan, limits.max, limits.tiny, limits.smallest_subnormal],
                2.0 ** rng.uniform(limits.minexp - limits.nmant, limits.maxexp, 3000),
                *(rng.uniform(0, top, 3000) for top in (2, 10, 110, 760, 9000)),
                np.arange(1, 5000, 7) * np.pi / 2,
            ]
        )
        x = np.concatenate([sizes, -sizes]).astype(dtype)
        expected = ELEMENTARY[name](x.astype(np.float64)).astype(dtype)
    result, finite = kernel(name, dtype)(x, None), np.isfinite(expected)
    np.testing.assert_array_equal(result[~finite], expected[~finite])
    np.testing.assert_array_max_ulp(result[finite], expected[finite], 4)
    at_zero = (x == 0) & ~np.isnan(expected)
    np.testing.assert_array_equal(np.signbit(result[at_zero]), np.signbit(expected[at_zero]))


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("name", FORMULAS)
def test_ops_match_their_formulas_and_pass_on_nan(isa, name, dtype):
    count = FORMULAS[name].__code__.co_argcount
    operands = (np.random.default_rng(1).standard_normal((count, 1003)) * 3).astype(dtype)
    operands[range(count), range(count)] = np.nan
    with np.errstate(all="ignore"):
        expected = FORMULAS[name](*operands.astype(np.float64))
    tolerance = 1e-5 if dtype == "float32" else 1e-8
    np.testing.assert_allclose(kernel(name, dtype)(*operands, None), expected, rtol=tolerance, atol=tolerance)


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("name", DIFFERENTIATED)
def test_activations_and_losses_with_their_gradients(isa, name, dtype):
    function, *options = DIFFERENTIATED[name]
    x = np.linspace(0.1, 0.9, 99) if name == "binary_cross_entropy" else np.append(np.arange(-9.01, 9, 0.1), [-95, 95])
    x, tolerance = x.astype(dtype), 1e-5 if dtype == "float32" else 1e-7
    result, gradient = kernel(name, dtype)(x, *options, None), kernel(f"{name}_backward", dtype)(2, x, *options, None)
    np.testing.assert_allclose(result, function(x.astype(float), *options), rtol=tolerance, atol=tolerance)
    np.testing.assert_allclose(gradient, 2 * slope(function, x.astype(float), *options), rtol=tolerance, atol=tolerance)
    assert np.isnan(kernel(name, dtype)(np.nan, *options, None))


@pytest.mark.parametrize("dtype", DTYPES)
def test_any_strides_broadcast_and_numbers(isa, threads, dtype):
    rng = np.random.default_rng(2)
    for _ in range(150):
        shape = random_shape(rng)
        x, a, b = (scrambled(rng.integers(-9, 9, narrowed(shape, rng)).astype(dtype), rng) for _ in range(3))
        expected = x + 3 * a * b
        np.testing.assert_array_equal(kernel("addcmul", dtype)(x, a, b, 3, None), expected, strict=True)
        out = scrambled(np.ones(shape, dtype), rng)
        assert kernel("addcmul", dtype)(out, 0.5, a, b, out) is out
        np.testing.assert_array_equal(out, np.broadcast_to(1 + 0.5 * a * b, shape))
        condition = scrambled(np.asarray(x > 0), rng)
        np.testing.assert_array_equal(kernel("where", dtype)(condition, a, b, None), np.where(condition, a, b))
        np.testing.assert_array_equal(kernel("masked_fill", dtype)(condition, a, 7, None), np.where(condition, 7, a))


@pytest.mark.parametrize("dtype", [np.float16, ml_dtypes.bfloat16])
def test_every_16_bit_number_and_every_tie_converts(isa, dtype):
    convert = kernel("convert", np.dtype(dtype).name)
    numbers = np.arange(2**16, dtype=np.uint16).view(dtype)
    with np.errstate(all="ignore"):
        wide = numbers.astype(np.float32)
        ties = np.append(wide[:-1] + np.diff(wide) / 2, np.float32([65520, 1e-45, 3.4e38]))
        near = np.concatenate([wide, ties, np.nextafter(ties, -np.inf), np.nextafter(ties, np.inf)])
        expected = near.astype(dtype).astype(np.float32)
    np.testing.assert_array_equal(convert(numbers, np.empty_like(wide)), wide)
    np.testing.assert_array_equal(convert(convert(near, None), np.empty_like(near)), expected)
    # A short array takes the loop for leftover elements.
    for start in range(0, len(near), 997):
        np.testing.assert_array_equal(convert(near[start : start + 7], None).astype(np.float32), expected[start:][:7])


@pytest.mark.parametrize("dtype", [np.float16, ml_dtypes.bfloat16])
def test_16_bit_operands_of_any_strides_are_rounded_once(isa, threads, dtype):
    rng, addcmul = np.random.default_rng(3), kernel("addcmul", np.dtype(dtype).name)
    for _ in range(60):
        shape = random_shape(rng)
        x, a, b = (scrambled(rng.integers(-99, 99, narrowed(shape, rng)).astype(dtype), rng) for _ in range(3))
        expected = np.asarray(x.astype(float) + 3 * a.astype(float) * b.astype(float)).astype(dtype).astype(float)
        result = addcmul(x, a, b, 3, None)
        assert result.dtype == dtype
        np.testing.assert_array_equal(result.astype(float), expected, strict=True)
        out = addcmul(x, a, b, 3, scrambled(np.ones(shape, dtype), rng))
        np.testing.assert_array_equal(out.astype(float), np.broadcast_to(expected, shape))


def test_an_input_that_overlaps_the_output_is_read_first():
    line = np.arange(100, dtype=np.float32)
    kernel("add")(line[1:], line[:-1], line[1:])
    np.testing.assert_array_equal(line[1:], 2 * np.arange(1, 100) - 1)
    values = np.arange(400, dtype=np.float32).reshape(20, 20)
    for part in (lambda x: x.T, lambda x: x[0], lambda x: x[:, :1]):
        square = values.copy()
        np.testing.assert_array_equal(kernel("sub")(square, part(square), square), values - part(values))


def strided(shape, strides):
    return np.ndarray(shape, np.float32, np.zeros(4096, np.float32), strides=[4 * stride for stride in strides])


@pytest.mark.parametrize(
    ("layouts", "expected"),
    [
        ([((3, 4), (1, 3)), ((3, 4), (4, 1))], (1, 3)),
        ([((3, 4), (4, 1)), ((3, 4), (1, 3))], (4, 1)),
        ([((4,), (1,)), ((3, 4), (1, 3))], (1, 3)),
        ([((3, 4), (2, 12)), ((), ())], (1, 3)),
        ([((3, 1), (1, 1)), ((1, 4), (4, 1))], (4, 1)),
        ([((2, 3, 4, 5), (60, 1, 15, 3)), ((3, 1, 1), (1, 1, 1))], (60, 1, 15, 3)),
    ],
)
def test_results_have_pytorch_strides(layouts, expected):
    operands = [strided(*layout) for layout in layouts]
    assert kernel("add")(*operands, None).strides == tuple(4 * stride for stride in expected)
    assert _native.empty_like_result(np.dtype(bool), *operands).strides == expected


def test_empty_and_zero_dimensional_results():
    assert kernel("add")(np.ones((0, 3), np.float32), np.ones(3, np.float32), None).shape == (0, 3)
    result = kernel("sub")(1, 2.5, None)
    assert (type(result), result.shape, result.item()) == (np.ndarray, (), -1.5)


def test_bad_arguments_are_refused():
    three, four = np.ones(3, np.float32), np.ones(4, np.float32)
    with pytest.raises(ValueError, match=r"add: shapes \(3,\) and \(4,\)"):
        kernel("add")(three, four, None)
    with pytest.raises(ValueError, match="does not broadcast"):
        kernel("add")(four, four, three)
    with pytest.raises(TypeError, match="float64"):
        kernel("add")(three, np.ones(3), None)
    with pytest.raises(TypeError, match="2 operands"):
        kernel("add")(three, None)
    with pytest.raises(RuntimeError, match="read-only"):
        kernel("neg")(three, np.broadcast_to(three, (2, 3)))


@pytest.mark.parametrize("dtype", DTYPES)
def test_powers_are_within_one_ulp_and_right_at_every_edge(isa, dtype):
    rng, limits = np.random.default_rng(0), np.finfo(dtype)
    edges = np.array([0, 0.5, 1, 2, 3, 2.5, 2.0**60, limits.max, limits.smallest_subnormal, np.inf, np.nan])
    edges = np.concatenate([edges, -edges])
    bases = np.concatenate([2.0 ** rng.uniform(-100, 100, 9000), rng.uniform(0.6, 1.5, 9000)])
    degrees = rng.uniform(limits.minexp - 30, limits.maxexp + 1, 18000) / np.log2(bases)
    x = np.concatenate([edges.repeat(len(edges)), bases]).astype(dtype)
    y = np.concatenate([np.tile(edges, len(edges)), degrees]).astype(dtype)
    with np.errstate(all="ignore"):
        expected = np.power(x.astype(np.longdouble), y.astype(np.longdouble)).astype(dtype)
    result, is_number = kernel("pow", dtype)(x, y, None), expected == expected
    np.testing.assert_array_equal(result == result, is_number)
    np.testing.assert_array_equal(np.signbit(result[is_number]), np.signbit(expected[is_number]))
    whole = f"int{limits.bits}"
    assert abs(result.view(whole) - expected.view(whole))[is_number].max() <= 1


@pytest.mark.parametrize("dtype", DTYPES)
def test_powers_that_the_dtype_can_hold_are_exact(isa, dtype):
    most = 2 ** (np.finfo(dtype).nmant + 1)
    pairs = [(base, degree) for base in range(-2000, 2000) for degree in range(60) if abs(base**degree) <= most]
    x, y = np.array(pairs, dtype).T
    assert kernel("pow", dtype)(x, y, None).tolist() == [base**degree for base, degree in pairs]
    roots = np.arange(1, 4000, dtype=dtype)
    np.testing.assert_array_equal(kernel("pow", dtype)(roots * roots, 0.5, None), roots)


@pytest.mark.parametrize("columns", [1 << 23, 1024, 1027])
def test_results_larger_than_the_cache_are_whole(threads, columns):
    x = np.arange((1 << 23) // columns * columns, dtype=np.float64).reshape(-1, columns)
    assert np.array_equal(kernel("sub", "float64")(x, x[:1], None), x - x[:1])

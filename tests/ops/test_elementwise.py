"""Elementwise ops at the edges that the rows of `op_cases` do not reach."""

import math
import subprocess
import sys

import pytest

import rushlight as rl
from rushlight.testing import assert_close

WITHOUT_SCIPY = """
import math, sys
sys.modules["scipy"] = None
import rushlight as rl

EULER = 0.5772156649015329
half, one = rl.tensor(0.5, dtype=rl.float64), rl.tensor(1.0, dtype=rl.float64)
for function, x, value in [
    (rl.erf, half, math.erf(0.5)),
    (rl.erfc, half, math.erfc(0.5)),
    (rl.erfinv, half * 0 + math.erf(0.5), 0.5),
    (rl.special.erfcx, one, math.e * math.erfc(1)),
    (rl.special.ndtr, one, math.erfc(-math.sqrt(0.5)) / 2),
    (rl.special.log_ndtr, one * 0, -math.log(2)),
    (rl.special.ndtri, one * 0.975, 1.959963984540054),
    (rl.lgamma, half, math.log(math.pi) / 2),
    (rl.digamma, one, -EULER),
    (lambda x: rl.polygamma(1, x), one, math.pi**2 / 6),
    (lambda x: rl.polygamma(3, x), one, math.pi**4 / 15),
    (lambda x: rl.mvlgamma(x, 2), one, math.log(math.pi)),
    (lambda x: rl.igamma(one, x), half, -math.expm1(-0.5)),
    (lambda x: rl.special.zeta(4, x), one, math.pi**4 / 90),
    (rl.i0, one, sum(0.25**k / math.factorial(k) ** 2 for k in range(20))),
    (rl.special.i1, one, sum(0.25**k / 2 / (k + 1) / math.factorial(k) ** 2 for k in range(20))),
]:
    assert math.isclose(function(x).item(), value, rel_tol=1e-13), (function, function(x).item(), value)
    assert rl.autograd.gradgradcheck(function, x.clone().requires_grad_())
rl.special.bessel_j0(one)
"""


def test_only_rare_functions_need_scipy_and_they_say_so():
    run = subprocess.run([sys.executable, "-c", WITHOUT_SCIPY], capture_output=True, text=True)
    assert run.stderr.splitlines()[-1] == (
        "ImportError: bessel_j0: this function needs SciPy. Run `pip install 'rushlight[scipy]'`."
    )


def test_windows_that_overlap_are_updated_once_each():
    line = rl.ones(5)
    line.unfold(0, 3, 1).add_(rl.tensor([1.0, 10.0, 100.0]))
    assert line.tolist() == [2, 12, 112, 111, 101]
    # Large enough for tiles and threads, which must not decide the result.
    counts = rl.zeros(50_000)
    counts.unfold(0, 4, 1).add_(1)
    assert counts.tolist() == [1, 2, 3, *[4] * 49_994, 3, 2, 1]


def test_nan_to_num_leaves_integers_alone_even_if_they_cannot_be_written():
    sevens = rl.tensor([7]).expand(3)
    assert sevens.nan_to_num_() is sevens


def test_in_place_operators_keep_the_tensor():
    bits = alias = rl.tensor([12, -7])
    bits &= 14
    bits |= 1
    bits ^= rl.tensor([4, 2])
    bits <<= 3
    bits >>= 1
    bits //= 5
    bits %= 5
    assert bits is alias
    assert bits.tolist() == [2, 3]


def test_floor_division_agrees_with_python():
    pairs = [(a, b) for a in (1.0, -1.0, 0.3, 1e17, -0.0) for b in (0.1, -0.1, 3.0, math.inf)]
    a, b = rl.tensor(pairs, dtype=rl.float64).unbind(1)
    assert (a // b).tolist() == [x // y for x, y in pairs]
    assert (a % b).tolist() == [x % y for x, y in pairs]


def test_the_smallest_integer_divides_by_minus_one_without_a_trap():
    smallest = rl.tensor([-(2**63)])
    assert (smallest // -1).item() == smallest.div(-1, rounding_mode="trunc").item() == -(2**63)
    assert (smallest % -1).item() == smallest.fmod(-1).item() == 0


def test_a_number_is_not_rounded_to_a_half_type_first():
    assert (rl.tensor([-1.0], dtype=rl.float16) // 1e5).item() == -1
    assert rl.tensor([4000.0], dtype=rl.float16).fmod(2049).item() == 1951


@pytest.mark.parametrize("dtype", [rl.float16, rl.bfloat16, rl.float32])
def test_nextafter_steps_in_the_tensors_own_dtype(dtype):
    one = rl.ones(1, dtype=dtype)
    assert one.nextafter(one * 2).item() == 1 + rl.finfo(dtype).eps


def test_ldexp_undoes_frexp_even_for_denormals():
    x = rl.tensor([1e-45, 3e38, -6.0, 0.0])
    assert rl.equal(rl.ldexp(*x.frexp()), x)


def test_an_infinite_part_leaves_the_other_alone():
    assert rl.complex(rl.tensor(1.0), rl.tensor(math.inf)).item() == complex(1, math.inf)


def test_complex_numbers_of_half_precision():
    z = rl.complex(rl.tensor([1.0, 0.5]).half(), rl.tensor([2.0, -1.0]).half())
    assert (z * z).dtype is rl.complex32
    assert (z * z).to(rl.complex64).tolist() == [-3 + 4j, -0.75 - 1j]


def test_an_infinite_complex_number_has_no_direction():
    assert rl.tensor([complex(math.inf, 1), 2j, 0]).sgn().isnan().tolist() == [True, False, False]


def test_complex_log1p_keeps_small_numbers():
    assert rl.tensor(1e-20 + 1e-10j, dtype=rl.complex128).log1p().imag.item() == pytest.approx(1e-10, rel=1e-12)
    assert rl.tensor(1e-20 + 0j, dtype=rl.complex128).log1p().item() == 1e-20


def derivatives(function, x):
    x = rl.tensor(x, dtype=rl.float64, requires_grad=True)
    (first,) = rl.autograd.grad(function(x), x, create_graph=True)
    return first.item(), rl.autograd.grad(first, x)[0].item()


@pytest.mark.parametrize(
    ("function", "x", "expected"),
    [
        (rl.sinc, 0.0, (0, -(math.pi**2) / 3)),
        (rl.special.i1, 0.0, (0.5, 0)),
        (rl.special.log_ndtr, 0.0, (math.sqrt(2 / math.pi), -2 / math.pi)),
        (rl.special.log_ndtr, -1e4, (1e4 + 1e-4, -1)),
        (lambda x: rl.polar(x, x.detach() * 0).real.square(), -3.0, (-6, 2)),
    ],
)
def test_derivatives_where_the_plain_formula_fails(function, x, expected):
    assert derivatives(function, x) == pytest.approx(expected, rel=1e-6)


def test_the_normal_tail_is_accurate():
    tail = rl.special.ndtr(rl.tensor(-30.0, dtype=rl.float64))
    assert tail.item() == pytest.approx(math.erfc(30 / math.sqrt(2)) / 2, rel=1e-12, abs=0)
    assert rl.special.ndtri(tail).item() == pytest.approx(-30, rel=1e-14)


def test_the_airy_function_far_from_zero():
    values = rl.special.airy_ai(rl.tensor([-4988429.2, 1e9], dtype=rl.float64))
    assert values.tolist() == pytest.approx([0.0037755675, 0], abs=1e-7)


def test_polynomials_of_a_high_degree_end():
    x = rl.tensor([math.cos(0.25)], dtype=rl.float64)
    assert rl.special.chebyshev_polynomial_t(x, 10**6).item() == pytest.approx(math.cos(250_000), abs=1e-8)
    assert rl.special.hermite_polynomial_h(x, 10**18).isnan()


def test_foreach_writes_in_place_and_returns_the_list():
    first, second = rl.ones(2), rl.ones(())
    tensors = [first, second]
    assert rl._foreach_mul_(tensors, [2, 3]) is tensors
    rl._foreach_addcdiv_(tensors, tensors, [rl.tensor(2.0)] * 2, rl.tensor([1.0, 4.0]))
    assert (first.tolist(), second.item()) == ([3, 3], 9)
    rl._foreach_copy_(tensors, [second, rl.tensor(5)])
    assert (first.tolist(), second.item()) == ([9, 9], 5)
    rl._foreach_zero_(tensors)
    assert (first.tolist(), second.item()) == ([0, 0], 0)


FLOATS, INTS, BYTES = rl.ones(2), rl.ones(2, dtype=rl.int64), rl.ones(2, dtype=rl.uint8)


@pytest.mark.parametrize(
    ("call", "error", "words"),
    [
        (lambda: INTS // 0, RuntimeError, "floor_divide: ZeroDivisionError"),
        (lambda: INTS % (INTS - 1), RuntimeError, "remainder: ZeroDivisionError"),
        (lambda: INTS.div(0, rounding_mode="trunc"), RuntimeError, "div: ZeroDivisionError"),
        (lambda: INTS.div(2, rounding_mode="up"), RuntimeError, "div: rounding_mode.*'up'"),
        (lambda: ~FLOATS, TypeError, "needs integers or bools"),
        (lambda: FLOATS & FLOATS, NotImplementedError, "bitwise_and.*float32"),
        (lambda: FLOATS.clamp(), RuntimeError, "clamp: at least one"),
        (lambda: BYTES.clamp(max=300), RuntimeError, "clamp.*300"),
        (lambda: BYTES.clamp(min=-1), RuntimeError, "clamp.*-1"),
        (lambda: FLOATS.half().masked_fill(INTS > 0, -1e9), RuntimeError, "masked_fill.*overflow"),
        (lambda: FLOATS.masked_fill(BYTES, 0), RuntimeError, "masked_fill.*boolean"),
        (lambda: FLOATS.masked_fill(INTS > 0, FLOATS), RuntimeError, "masked_fill.*0-d"),
        (lambda: FLOATS.clone().masked_fill_(rl.ones(3, 2) > 0, 0), RuntimeError, "masked_fill_.*shape"),
        (lambda: rl.maximum(FLOATS, 2), TypeError, "maximum.*Tensor, not int"),
        (lambda: rl.pow(2, 3), TypeError, "pow.*Tensor, not int"),
        (lambda: FLOATS.isclose(INTS), RuntimeError, "isclose.*same dtype"),
        (lambda: FLOATS.isclose(FLOATS, rtol=-1), RuntimeError, "isclose.*-1"),
        (lambda: FLOATS.lerp(FLOATS.double(), 0.5), RuntimeError, "lerp.*same dtype"),
        (lambda: FLOATS.addcdiv(INTS, INTS), RuntimeError, "addcdiv.*integer"),
        (lambda: FLOATS.clone().float_power_(2), RuntimeError, "float_power.*float64"),
        (lambda: FLOATS.polygamma(-1), RuntimeError, "polygamma.*-1"),
        (lambda: FLOATS.mvlgamma(0), RuntimeError, "mvlgamma.*0"),
        (lambda: INTS.frexp(), RuntimeError, "frexp.*int64"),
        (lambda: rl.complex(INTS, INTS), RuntimeError, "complex.*int64"),
        (lambda: rl._foreach_add([FLOATS], [1, 2]), RuntimeError, r"_foreach_add.*\[1, 2\]"),
        (lambda: rl._foreach_neg(FLOATS), TypeError, "_foreach_neg.*list"),
        (lambda: FLOATS.clone().requires_grad_().igamma(FLOATS).sum().backward(), NotImplementedError, "igamma"),
    ],
)
def test_bad_input_is_named(call, error, words):
    with pytest.raises(error, match=words):
        call()


@pytest.mark.parametrize("scale_dtype", [rl.float32, rl.float64, rl.int64])
@pytest.mark.parametrize("dtype", [rl.float16, rl.bfloat16])
def test_a_half_type_is_scaled_by_a_0d_tensor_as_by_its_number(dtype, scale_dtype):
    x, scale = rl.linspace(0.01, 0.6, 50).to(dtype), rl.tensor(100_100, dtype=scale_dtype)
    assert_close(x * scale, (x.float() * 100_100).to(dtype), rtol=0, atol=0)
    assert_close(x.clone().mul_(scale), x * scale, rtol=0, atol=0)
    assert_close(rl.vmap(lambda each: x * each)(scale[None])[0], x * scale, rtol=0, atol=0)
    large = (x * scale).requires_grad_()
    for mode in ("trunc", "floor", None):
        expected = large.float().div(100_100, rounding_mode=mode).to(dtype)
        assert_close(large.div(scale, rounding_mode=mode), expected, rtol=0, atol=0)
    (large / scale).backward(large.detach())
    assert_close(large.grad, expected, rtol=0, atol=0)


@pytest.mark.parametrize(
    "call", [lambda x: rl.where(x > 1, x, 300), lambda x: rl.where(x > 1, -300, x), lambda x: x**200]
)
def test_a_number_that_the_result_cannot_hold_is_refused(call):
    with pytest.raises(RuntimeError, match="without overflow"):
        call(rl.tensor([1, 3], dtype=rl.int8))
    assert call(rl.tensor([1, 3], dtype=rl.int16)).dtype is rl.int16

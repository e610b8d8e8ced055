from typing import NamedTuple

import numpy as np
import pytest
from primitives import run


class Case(NamedTuple):
    batch: int
    groups: int
    inputs: int
    outputs: int
    size: tuple
    kernel: tuple
    stride: tuple
    padding: tuple
    dilation: tuple
    extra: int = 0  # Outputs beyond, or short of, those that the padded input allows.

    @property
    def output_size(self):
        axes = zip(self.size, self.kernel, self.stride, self.padding, self.dilation)
        return tuple(max((n + 2 * p - d * (k - 1) - 1) // s + 1 + self.extra, 1) for n, k, s, p, d in axes)

    @property
    def options(self):
        return (self.stride, self.padding, self.dilation), self.groups


def square(batch, groups, inputs, outputs, size, kernel, stride=1, padding=0, dilation=1, dims=2):
    return Case(batch, groups, inputs, outputs, *((n,) * dims for n in (size, kernel, stride, padding, dilation)))


def random_case(seed):
    rng = np.random.default_rng(seed)
    dims = int(rng.integers(1, 4))
    batch, groups, inputs, outputs = (int(rng.choice(c)) for c in [[1, 3], [1, 1, 2], *[[1, 2, 5, 8, 17, 35]] * 2])
    ranges = [(1, [70, 22, 8][dims - 1]), (1, 5), (1, 4), (0, 4), (1, 3)]
    spatial = (tuple(rng.integers(low, high, dims).tolist()) for low, high in ranges)
    return Case(batch, groups, inputs, outputs, *spatial, extra=int(rng.integers(-1, 2)))


CASES = {
    "one input channel": square(5, 1, 1, 16, 28, 5),
    "unpadded": square(9, 1, 16, 32, 12, 5),
    "stem": square(2, 1, 3, 64, 45, 7, 2, 3),
    "deep": square(2, 1, 270, 290, 3, 3, 1, 1),
    "deep and strided": square(3, 1, 70, 300, 19, 3, 2, 1),
    "three by three": square(2, 1, 70, 50, 23, 3, 1, 1),
    "three by three, unpadded": square(3, 1, 48, 64, 18, 3),
    "three by three, few tiles": square(2, 1, 150, 170, 9, 3, 1, 1),
    "three by three, widely padded": square(4, 1, 67, 65, 10, 3, 1, 3),
    "three by three, in parts": square(13, 1, 65, 66, 25, 3, 1, 1),
    "three by three, in groups": square(1, 3, 66, 70, 14, 3, 1, 1),
    "depthwise": square(2, 11, 1, 1, 70, 3, 1, 1),
    "depthwise and strided": square(2, 11, 1, 2, 75, 3, 2, 1),
    "to few channels": square(1, 1, 40, 3, 60, 3, 1, 1),
    "pointwise": square(4, 2, 20, 30, 13, 1),
    "pointwise and small": square(4, 1, 20, 30, 3, 1),
    "pointwise and strided": square(2, 1, 32, 20, 16, 1, 2),
    "pointwise and deep, on 7x7 pixels": square(1, 1, 600, 110, 7, 1),
    "pointwise, strided and padded": square(1, 1, 9, 40, 16, 1, 2, 1),
    "one image, deep and strided": square(1, 2, 70, 130, 14, 3, 2, 1),
    "one volume, to many channels": square(1, 1, 3, 60, 9, 3, 2, 1, dims=3),
    "patches": square(2, 1, 3, 20, 32, 8, 8),
    "long": square(1, 1, 2, 2, 20_000, 5, 2, 3, 3, dims=1),
    "long and wide": square(2, 1, 16, 24, 2000, 3, 1, 4, 4, dims=1),
    "volume": square(1, 1, 4, 2, 24, 3, 1, 1, dims=3),
    "stride beyond the input": square(2, 1, 2, 2, 5, 2, 1000),
    "empty batch": square(0, 1, 2, 3, 5, 3),
    "no input channels": square(2, 1, 0, 3, 5, 3),
}


def references(case, input, weight, grad):
    """Return the output and both gradients, summed tap by tap in float64."""
    x = input.astype(np.float64).reshape(case.batch, case.groups, case.inputs, *case.size)
    w = weight.astype(np.float64).reshape(case.groups, case.outputs, case.inputs, *case.kernel)
    g = grad.astype(np.float64).reshape(case.batch, case.groups, case.outputs, *case.output_size)
    y, dx, dw = np.zeros_like(g), np.zeros_like(x), np.zeros_like(w)
    for tap in np.ndindex(case.kernel):
        axes = zip(case.output_size, tap, case.stride, case.padding, case.dilation)
        reads = [np.arange(n) * s + t * d - p for n, t, s, p, d in axes]
        inside = [(read >= 0) & (read < n) for read, n in zip(reads, case.size)]
        source = (..., *np.ix_(*(read[keep] for read, keep in zip(reads, inside))))
        target = (..., *np.ix_(*inside))
        count = int(np.prod([keep.sum() for keep in inside]))
        x_tap, g_tap = x[source].reshape(*x.shape[:3], count), g[target].reshape(*g.shape[:3], count)
        y[target] += (w[..., *tap] @ x_tap).reshape(y[target].shape)
        dx[source] += (w[..., *tap].mT @ g_tap).reshape(dx[source].shape)
        dw[..., *tap] = (g_tap @ x_tap.mT).sum(0)
    return y.reshape(grad.shape), dx.reshape(input.shape), dw.reshape(weight.shape)


def operands(case):
    """Small odd halves, whose sums are exact in any order. Winograd's method would decline zeros and whole numbers."""
    rng, channels = np.random.default_rng(0), case.groups * case.outputs
    shapes = [
        (case.batch, case.groups * case.inputs, *case.size),
        (channels, case.inputs, *case.kernel),
        (case.batch, channels, *case.output_size),
        (channels,),
    ]
    return [rng.integers(-4, 4, shape).astype(np.float32) + 0.5 for shape in shapes]


def derivatives(case, input, weight, grad):
    return (
        run("convolution", input, weight, None, case.output_size, *case.options),
        run("transposed_convolution", grad, weight, None, case.size, *case.options),
        run("convolution_weight_gradient", grad, input, case.kernel, *case.options),
    )


def check(case):
    input, weight, grad, bias = operands(case)
    output, input_grad, weight_grad = references(case, input, weight, grad)
    shifted = output + bias.reshape(-1, *[1] * len(case.size))
    results = [
        (run("convolution", input, weight, None, case.output_size, *case.options), output),
        (run("convolution", np.asfortranarray(input), weight, bias, case.output_size, *case.options), shifted),
        (run("transposed_convolution", grad, weight, None, case.size, *case.options), input_grad),
        (run("convolution_weight_gradient", grad, input, case.kernel, *case.options), weight_grad),
    ]
    for index, (result, expected) in enumerate(results):
        np.testing.assert_array_equal(result, expected.astype(np.float32), f"result {index} of {case}", strict=True)


@pytest.mark.parametrize("name", CASES)
def test_layers(isa, threads, name):
    check(CASES[name])


def test_random_geometry(isa, threads):
    for seed in range(150):
        check(random_case(seed))


def test_depthwise_planes(isa, threads):
    """Masked lanes read other rows and planes, so a NaN there must not spread."""
    for seed in range(60):
        rng = np.random.default_rng(seed)
        height, stride = [(3, 1), (5, 1), (7, 1), (3, 2), (5, 2)][seed % 5]
        size, padding = rng.integers((7, 1), (40, 50)).tolist(), rng.integers(0, 4, 2).tolist()
        spatial = tuple(size), (height, int(rng.integers(1, 8))), (stride,) * 2, tuple(padding), (1, 1)
        case = Case(2, int(rng.choice([4, 45])), 1, 1, *spatial, extra=int(rng.integers(-1, 2)))
        input, weight, grad, _ = operands(case)
        input[:, 1, 0, 0] = input[:, 2, -1, -1] = grad[:, 3, 0, -1] = np.nan
        results, expected = (each(case, input, weight, grad) for each in (derivatives, references))
        np.testing.assert_array_equal(results[0], expected[0], f"the output of {case}")
        np.testing.assert_array_equal(results[1], expected[1], f"the input's gradient of {case}")


def test_depthwise_with_channels_last(isa, threads):
    cases = [case for case in map(random_case, range(60)) if len(case.size) == 2] + [CASES["depthwise"]]
    for index, case in enumerate(cases):
        case = case._replace(groups=[1, 13, 77][index % 3], inputs=1, outputs=1)
        input, weight, grad, bias = operands(case)
        output, input_grad, weight_grad = references(case, input, weight, grad)
        input, grad = (np.moveaxis(np.moveaxis(each, 1, 3).copy(), 3, 1) for each in (input, grad))
        same = np.testing.assert_array_equal
        result = run("convolution", input, weight, bias, case.output_size, *case.options)
        same(result, output + bias[:, None, None])
        same(run("transposed_convolution", grad, weight, None, case.size, *case.options), input_grad)
        same(run("convolution_weight_gradient", grad, input, case.kernel, *case.options), weight_grad)
        assert np.moveaxis(result, 1, 3).flags.c_contiguous


@pytest.mark.parametrize("channels", [1, 70])
@pytest.mark.parametrize("value", [np.inf, np.nan])
def test_what_is_not_finite_spreads_no_further_than_its_windows(isa, channels, value):
    case = square(2, 1, channels, channels, 20, 3)
    input, weight, grad, _ = operands(case)
    input[0, 0, 5, 19] = grad[1, 0, 17, 4] = value
    with np.errstate(invalid="ignore"):
        expected = references(case, input, weight, grad)
    for result, reference in zip(derivatives(case, input, weight, grad), expected):
        np.testing.assert_array_equal(result, reference)


def test_no_method_spreads_nan_beyond_its_windows(isa):
    for seed in range(60):
        case, rng = random_case(seed), np.random.default_rng(seed)
        input, weight, grad, _ = operands(case)
        input.flat[rng.integers(input.size)] = grad.flat[rng.integers(grad.size)] = np.nan
        results, expected = (each(case, input, weight, grad) for each in (derivatives, references))
        np.testing.assert_array_equal(results[0], expected[0], f"the output of {case}")
        np.testing.assert_array_equal(results[1], expected[1], f"the input's gradient of {case}")
        # A gradient of NaN times the padding's zeros is NaN, but the reference skips the padding.
        grad = np.nan_to_num(grad)
        result, expected = (each(case, input, weight, grad)[2] for each in (derivatives, references))
        np.testing.assert_array_equal(result, expected, f"the weight's gradient of {case}")


WIDE = square(5, 1, 64, 72, 20, 3, 1, 1)


def noise(case):
    rng = np.random.default_rng(1)
    return [rng.standard_normal(array.shape, np.float32) for array in operands(case)[:3]]


def sparse(array, share, seed):
    """Zero whole pixels of each image."""
    return array * (np.random.default_rng(seed).random((len(array), 1, *array.shape[2:])) < share)


@pytest.mark.parametrize("channels", [slice(None), slice(70, 71)])
def test_masked_filters_keep_later_pixels_out(isa, threads, channels):
    input, weight, grad = noise(WIDE)
    weight[channels] *= np.array([[1, 1, 1], [1, 0, 0], [0, 0, 0]], np.float32)
    unfinished, seed = input.copy(), np.zeros_like(grad)
    unfinished[:, :, 11:] = unfinished[:, :, 10, 10:] = 0
    seed[:, channels, 10, 10] = grad[:, channels, 10, 10]
    early, input_grad, _ = derivatives(WIDE, unfinished, weight, seed)
    late, _, _ = derivatives(WIDE, input, weight, seed)
    np.testing.assert_array_equal(early[:, channels, 10, :11], late[:, channels, 10, :11])
    assert input_grad[:, :, 10, 9].all() and not input_grad.reshape(5, 64, -1)[..., 210:].any()


def test_a_mask_is_noticed_in_the_last_of_many_filters(isa, threads):
    case = square(1, 1, 160, 170, 14, 3, 1, 1)
    input, weight, grad = noise(case)
    weight[-1, :, 2] = 0
    unfinished = input.copy()
    unfinished[:, :, 7:] = 0
    early, late = (derivatives(case, each, weight, grad)[0] for each in (unfinished, input))
    np.testing.assert_array_equal(early[:, -1, :7], late[:, -1, :7])


def test_nonnegative_operands_give_nonnegative_results(isa, threads):
    input, weight, grad = map(np.abs, noise(WIDE))
    weight *= np.array([[1e-6, 1, 1e-6], [1, 1, 1], [1e-6, 1, 1e-6]], np.float32)
    for result in derivatives(WIDE, sparse(input, 0.03, 0), weight, sparse(grad, 0.03, 1)):
        assert result.min() >= 0


@pytest.mark.parametrize("channels", [slice(None), slice(3, 4)])
def test_a_tap_that_meets_only_zeros_has_no_gradient(isa, threads, channels):
    input, weight, grad = noise(WIDE)
    input[:, channels, :, ::2] = grad[:, channels, :, ::2] = 0
    expected, result = (each(WIDE, input, weight, grad)[2] for each in (references, derivatives))
    assert (expected == 0).any() and np.array_equal(result == 0, expected == 0)
    np.testing.assert_allclose(result, expected, atol=1e-3)


def test_large_whole_numbers_are_exact(isa, threads):
    case = square(2, 1, 64, 64, 16, 3, 1, 1)
    rng = np.random.default_rng(0)
    arrays = [(rng.integers(-250, 250, each.shape) * 2 + 1).astype(np.float32) for each in operands(case)[:3]]
    for result, expected in zip(derivatives(case, *arrays), references(case, *arrays)):
        np.testing.assert_array_equal(result, expected)


def test_dense_weights_of_both_signs_take_the_quick_method(isa):
    """Only rounding shows the method, and a tap of zero in one filter switches it for all the others."""
    input, weight, grad = noise(WIDE)
    masked = weight.copy()
    masked[0, 0, 0, 0] = 0
    quick, plain = (derivatives(WIDE, np.maximum(input, 0), each, grad)[0][:, 1:] for each in (weight, masked))
    assert (quick != plain).mean() > 0.5
    np.testing.assert_allclose(quick, plain, atol=1e-3)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"groups": 2}, "do not fit together"),
        ({"groups": 0}, "groups must be positive"),
        ({"stride": (0, 1)}, "stride of 0"),
        ({"padding": (1,)}, "padding must have 2"),
        ({"size": (3, -1)}, "shape"),
        ({"size": (3,)}, "do not fit together"),
        ({"bias": np.ones(3, np.float32)}, "bias has shape"),
        ({"input": np.ones((2, 2), np.float32)}, "3 to 5 dimensions"),
        ({"dilation": (2**31 - 1, 2**31 - 1)}, "too large"),
    ],
)
def test_bad_arguments_are_refused(change, message):
    input, weight = np.ones((1, 2, 5, 5), np.float32), np.ones((4, 2, 3, 3), np.float32)
    arguments = {"input": input, "weight": weight, "bias": None, "size": (3, 3)}
    *operands, stride, padding, dilation, groups = (
        arguments | {"stride": (1, 1), "padding": (0, 0), "dilation": (1, 1), "groups": 1} | change
    ).values()
    with pytest.raises(RuntimeError, match=message):
        run("convolution", *operands, (stride, padding, dilation), groups)

"""Kernels that take several elements at once, at sizes and addresses that do and do not allow it."""

import math

import pytest
from both_devices import assert_same_on_both

import rushlight as rl

F = rl.nn.functional
DTYPES = pytest.mark.parametrize("dtype, tolerance", [(rl.float32, 2e-4), (rl.bfloat16, 3e-2), (rl.float16, 4e-3)])


@DTYPES
@pytest.mark.parametrize("start, width", [(0, 64), (0, 66), (1, 64), (2, 64), (4, 63)])
def test_elementwise(start, width, dtype, tolerance):
    def results(x, row, column):
        x = x[:, start : start + width]
        return x * row[:width] + column, x > 0, x.double(), x.contiguous().mul_(2), x.flip(0), x.t() + 1

    tensors = rl.randn(70, 72), rl.randn(72), rl.randn(70, 1)
    assert_same_on_both(results, *[each.to(dtype) for each in tensors], tolerance=tolerance, gradients=False)


@pytest.mark.parametrize("shift", [1, 4, 8])
def test_a_write_that_overlaps_its_operand(shift):
    x = rl.arange(5000.0, device="cuda")
    for _ in range(2):
        expected = x[:4096].cpu()
        x[shift : shift + 4096].copy_(x[:4096])
        assert x[shift : shift + 4096].tolist() == expected.tolist()


@DTYPES
@pytest.mark.parametrize(
    "shape, dims",
    [
        ((2100, 8), 0),
        ((66, 3072), 0),
        ((70, 100), 0),
        ((130, 70), 1),
        ((9, 3, 40, 12), (0, 2, 3)),
        ((20000,), 0),
        ((1, 70, 1, 64), (1, 2)),
    ],
)
def test_sums(shape, dims, dtype, tolerance):
    x = rl.randn(shape).to(dtype)
    assert_same_on_both(lambda x: (x.sum(dims), x.mean(dims, True)), x, tolerance=tolerance, gradients=False)


@DTYPES
@pytest.mark.parametrize(
    "function, shape, weights",
    [
        (lambda x, w, b: F.layer_norm(x, (264,), w, b), (16, 264), 264),
        (lambda x, w, b: F.layer_norm(x, (6,), w, b), (700, 6), 6),
        (lambda x, w, b: F.rms_norm(x, (520,), w) + b, (8, 520), 520),
        (lambda x, w, b: F.group_norm(x, 2, w, b), (3, 6, 244), 6),
        (lambda x, w, b: F.group_norm(x, 4, w, b), (200, 24), 24),
        (lambda x, w, b: F.batch_norm(x, None, None, w, b, True), (20, 2, 16, 16), 2),
        (lambda x, w, b: F.batch_norm(x, None, None, w, b, True), (30, 3, 7, 7), 3),
        (lambda x, w, b: F.batch_norm(x.permute(0, 3, 1, 2), None, None, w, b, True), (5, 8, 8, 24), 24),
        (lambda x, w, b: F.batch_norm(x, b.detach(), w.detach().abs() + 1, w, b), (64, 72), 72),
    ],
)
def test_norms(function, shape, weights, dtype, tolerance):
    tensors = rl.randn(shape) + 3, rl.randn(weights), rl.randn(weights)
    assert_same_on_both(function, *[each.to(dtype) for each in tensors], tolerance=5 * tolerance)


def test_batch_norm_with_an_outlier_first():
    x = rl.randn(8, 2, 1024) * 1e-2
    x[0, :, 0] = 1e3
    assert_same_on_both(lambda x: rl.native_batch_norm(x, None, None, None, None, True, 0.1, 1e-5), x, gradients=False)


def test_second_derivatives_of_norms_in_half_types():
    def slope(x):
        return rl.autograd.grad(F.layer_norm(x, (8,)).pow(3).sum(), x, create_graph=True)[0]

    assert_same_on_both(slope, rl.randn(3, 8).half(), tolerance=5e-2)


@DTYPES
@pytest.mark.parametrize("function", [rl.softmax, rl.log_softmax])
def test_softmax(function, dtype, tolerance):
    x = rl.randn(4, 1032) * 3
    x[1, :600] = -math.inf
    assert_same_on_both(lambda x: function(x, 1), x.to(dtype), tolerance=5 * tolerance)


def test_cross_entropy():
    weight, labels = rl.rand(1028), rl.tensor([1027, -100, 0, 5])
    assert_same_on_both(
        lambda x, labels: F.cross_entropy(x, labels, weight.to(x), label_smoothing=0.1), rl.randn(4, 1028), labels
    )


@pytest.mark.parametrize("dtype", [rl.uint8, rl.bfloat16, rl.float64])
@pytest.mark.parametrize("widths", [(64, 128), (64, 66), (64, 3)])
def test_cat(widths, dtype):
    parts = [rl.randint(100, (70, width)).to(dtype) for width in widths]
    assert_same_on_both(lambda *parts: rl.cat(parts, 1), *parts, tolerance=0, gradients=False)


@pytest.mark.parametrize("causal", [False, True])
def test_attention(causal):
    mask = rl.randn(66, 68)
    assert_same_on_both(
        lambda q, k, v: F.scaled_dot_product_attention(q, k, v, mask.to(q), is_causal=causal),
        *[rl.randn(1, 1, length, 64) for length in (66, 68, 68)],
    )

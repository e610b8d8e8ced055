"""Convolutions and pools: the array code that stands in for the native kernels, and options at their extremes."""

import numpy as np
import pytest
from primitives import run

import rushlight as rl
import rushlight.nn.functional as F
from rushlight._dispatch.registry import primitive_named
from rushlight._memory.windows import Sliding

X = np.random.default_rng(0).integers(-3, 4, (2, 4, 7, 8)).astype(np.float32)
SLIDING = Sliding((2, 1), (1, 2), (1, 2))
MAXIMA = ((7, 8), "pool", (3, 3), (1, 2), (1, 1), (2, 1), True)
MEANS = ((7, 8), "pool", (3, 2), (2, 3), (1, 1), (1, 1), True, False, None)
CALLS = [
    ("convolution", X, X[:, :2, :3, :2], X[0, 0, 0, :2], (4, 10), SLIDING, 2),
    ("transposed_convolution", X[:, :2], X[:, :3, :2, :3], X[0, 0, 0, :3], (13, 8), SLIDING, 1),
    ("convolution_weight_gradient", X[:, :2, :4], X, (3, 3), SLIDING, 2),
    ("max_pool", X, MAXIMA),
    ("max_pool", np.where(X != 2, X, np.nan), ((4, 7, 8), "pool", (2,) * 3, (1,) * 3, (0,) * 3, (1,) * 3, False)),
    ("max_pool_values", X, MAXIMA),
    ("max_pool_gradient", X, X.astype(np.int64) + 3, (2, 4)),
    ("avg_pool", X, MEANS),
    ("avg_pool", X, ((4, 7, 8), (3, 9, 2))),
    ("avg_pool_gradient", X[..., :4, :3], MEANS),
    ("avg_pool_gradient", X, ((3, 9, 2), (4, 7, 8))),
]


@pytest.mark.parametrize("call", CALLS, ids=lambda call: call[0])
def test_array_code_equals_the_native_kernels(call):
    found, wanted = primitive_named(call[0]).forward(np, *call[1:]), run(*call)
    for pair in zip(found, wanted) if isinstance(wanted, tuple) else [(found, wanted)]:
        np.testing.assert_allclose(*pair, rtol=1e-6, atol=1e-6, strict=True)


def test_padding_that_is_skipped_takes_no_memory():
    x, weight, far = rl.full((1, 1, 1, 1), 3.0, requires_grad=True), rl.full((1, 1, 1, 1), 2.0), 10**9
    y = F.conv2d(x, weight, stride=far, padding=far)
    y.sum().backward()
    assert y[0, 0].tolist() == [[0, 0, 0], [0, 6, 0], [0, 0, 0]]
    assert x.grad.item() == 2


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda x: F.adaptive_avg_pool2d(x, 2**31 - 1), "does not fit in memory"),
        (lambda x: F.conv_transpose2d(x, x, stride=2**31 - 1), "does not fit in memory"),
        (lambda x: F.unfold(x, 1, padding=2**31 - 1), "does not fit in memory"),
        (lambda x: F.conv2d(x, x, stride=2**70), "stride must lie between"),
        (lambda x: F.max_pool2d(x[..., :1], 2, 1, 1, 2), "too small"),
    ],
)
def test_extreme_options_are_refused(call, message):
    with pytest.raises(RuntimeError, match=message):
        call(rl.ones(1, 1, 2, 2))


def test_lp_pool_has_a_zero_gradient_where_a_window_is_zero():
    x = rl.tensor([[0.0, 0.0, 3.0, 4.0]], requires_grad=True)
    F.lp_pool1d(x, 2, 2).sum().backward()
    assert x.grad[0].tolist() == pytest.approx([0, 0, 0.6, 0.8])


def test_per_sample_gradients_equal_a_loop():
    rng = np.random.default_rng(0)
    filters, matrix, images = (rl.tensor(rng.normal(size=s)) for s in [(4, 1, 3, 3), (2, 16), (3, 2, 6, 6)])

    def loss(weights, image):
        features = F.max_pool2d(F.conv2d(image, weights[0], groups=2), 2)
        return F.linear(F.avg_pool2d(features, 2, 2, 1).flatten(), weights[1]).square().sum()

    found = rl.vmap(rl.func.grad(loss), (None, 0))((filters, matrix), images)
    for index, image in enumerate(images):
        for batched, single in zip(found, rl.func.grad(loss)((filters, matrix), image)):
            np.testing.assert_allclose(batched[index].numpy(), single.numpy(), rtol=1e-12)

from functools import partial

import numpy as np
import pytest
from awkward_arrays import assert_pulls_back, noise, random_shape, scrambled
from primitives import run


def softmax(x, dim, logarithm):
    shifted = x.astype(np.float64) - x.max(dim, keepdims=True)
    logs = shifted - np.log(np.exp(shifted).sum(dim, keepdims=True))
    return logs if logarithm else np.exp(logs)


def fused_softmax(x, dim, logarithm):
    return run("fused_log_softmax" if logarithm else "fused_softmax", x, dim)


def class_loss(x, target, weight, from_logits, smoothing, reduction):
    logs = softmax(x, 1, True) if from_logits else x.astype(np.float64)
    weight = np.ones(x.shape[1]) if weight is None else weight
    wanted = (1 - smoothing) * (target[:, None] == np.arange(x.shape[1])) + smoothing / x.shape[1]
    losses = -(wanted * weight * logs).sum(1) * (target >= 0)
    return {"none": losses, "sum": losses.sum(), "mean": losses.sum() / weight[target[target >= 0]].sum()}[reduction]


@pytest.mark.parametrize("logarithm", [False, True])
def test_softmax_along_any_dim(isa, threads, logarithm):
    rng = np.random.default_rng(0)
    for _ in range(40):
        shape = random_shape(rng, 40_000) or (1,)
        x, grad, dim = noise(rng, *shape), noise(rng, *shape), int(rng.integers(len(shape)))
        result = fused_softmax(x, dim, logarithm)
        np.testing.assert_allclose(result, softmax(x, dim, logarithm), rtol=3e-6, atol=1e-6 * logarithm)
        gradient = run("softmax_backward", grad, result, dim, logarithm)
        assert_pulls_back(partial(softmax, dim=dim, logarithm=logarithm), [x], grad, [gradient], rng)


@pytest.mark.parametrize("dim", [0, 1])
@pytest.mark.parametrize("logarithm", [False, True])
def test_softmax_of_huge_masked_and_invalid_scores(isa, dim, logarithm):
    x = np.zeros((5, 37), np.float32)
    x[0, 3], x[1, 1:], x[2], x[3, 36], x[4, 20] = 1e30, -np.inf, -np.inf, np.nan, np.inf
    x = x if dim else x.T
    with np.errstate(all="ignore"):
        np.testing.assert_allclose(fused_softmax(x, dim, logarithm), softmax(x, dim, logarithm), rtol=1e-6)


@pytest.mark.parametrize("shape", [(1, 2_000_000), (1, 1_000_000, 2)], ids=str)
def test_softmax_over_very_many_classes(isa, shape):
    x = np.full(shape, -0.1, np.float32)
    x[:, 0] = 0
    np.testing.assert_allclose(fused_softmax(x, 1, False).sum(1, np.float64), 1, rtol=3e-6)


@pytest.mark.parametrize(("from_logits", "smoothing"), [(False, 0), (True, 0), (True, 0.2)])
def test_class_loss(isa, threads, from_logits, smoothing):
    rng = np.random.default_rng(1)
    for trial, (rows, classes) in enumerate([(1, 1), (7, 3), (40, 17), (5, 2100), (900, 33), (3, 64)]):
        x, reduction = noise(rng, rows, classes), ["none", "mean", "sum"][trial % 3]
        target = scrambled(np.append(0, rng.integers(-1, classes, rows - 1)), rng)
        weight = np.abs(noise(rng, classes)) if trial % 2 else None
        options = (target, weight, from_logits, -1, smoothing, reduction)
        reference = partial(
            class_loss, target=target, weight=weight, from_logits=from_logits, smoothing=smoothing, reduction=reduction
        )
        loss, normalizers = run("nll_loss", x, *options)
        np.testing.assert_allclose(loss, reference(x), rtol=1e-5, atol=1e-6)
        grad = noise(rng, *loss.shape)
        assert_pulls_back(reference, [x], grad, [run("nll_loss_backward", grad, normalizers, x, *options)], rng)


def test_bad_arguments_are_refused():
    x, labels = np.ones((2, 3), np.float32), np.array([0, 1])
    with pytest.raises(IndexError, match="no dimension 2"):
        fused_softmax(x, 2, False)
    with pytest.raises(RuntimeError, match="grad has shape"):
        run("softmax_backward", x.T, x, 0, False)
    for label in (-1, 3, 2**62):
        with pytest.raises(IndexError, match=f"target {label} is out of bounds"):
            run("nll_loss", x, np.array([0, label]), None, True, -100, 0, "mean")
    with pytest.raises(RuntimeError, match="target has shape"):
        run("nll_loss", x, labels[:1], None, True, -100, 0, "mean")
    with pytest.raises(RuntimeError, match="weight has shape"):
        run("nll_loss", x, labels, x[0, :2], True, -100, 0, "mean")
    with pytest.raises(RuntimeError, match="normalizers has shape"):
        run("nll_loss_backward", x[0, :2], x, x, labels, None, True, -100, 0, "none")


@pytest.mark.parametrize("name", ["softmax", "log_softmax"])
def test_softmax_of_doubles(isa, threads, name):
    rng = np.random.default_rng(0)
    for shape, dim in [((70, 301), 0), ((70, 301), 1), ((5, 3), 1), ((4, 9, 3), 1)]:
        x = 50 * rng.standard_normal(shape)
        x.flat[1], x.flat[-1] = -np.inf, np.nan
        logarithm = name == "log_softmax"
        np.testing.assert_allclose(run(name, x, dim), softmax(x, dim, logarithm), 1e-12, 1e-14 * logarithm)

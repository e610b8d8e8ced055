from functools import partial

import numpy as np
import pytest
from awkward_arrays import assert_pulls_back, noise
from primitives import run

EPS = 1e-3
SHAPES = [(2, 6), (700, 66), (3, 4, 1), (5, 6, 7), (2, 2, 33, 70), (40, 34, 5, 7), (1, 2, 5000)]


def standardized(x, dims, centered=True):
    x = x.astype(np.float64)
    x = x - x.mean(dims, keepdims=True) if centered else x
    return x / np.sqrt((x * x).mean(dims, keepdims=True) + EPS)


def affine(x, weight, bias, trailing):
    index = (..., *[None] * trailing)
    return x * (1 if weight is None else weight[index]) + (0 if bias is None else bias[index])


def layer_norm(x, weight, bias, rank, centered):
    return affine(standardized(x, tuple(range(-rank, 0)), centered), weight, bias, 0)


def group_norm(x, weight, bias, groups):
    return affine(standardized(x.reshape(len(x), groups, -1), 2).reshape(x.shape), weight, bias, x.ndim - 2)


def batch_norm(x, weight, bias):
    return affine(standardized(x, (0, *range(2, x.ndim))), weight, bias, x.ndim - 2)


def frozen_batch_norm(x, weight, bias, mean, variance):
    return affine(
        affine(x.astype(np.float64), None, -mean, x.ndim - 2), weight / np.sqrt(variance + EPS), bias, x.ndim - 2
    )


def problems(rng, parameter_shape):
    for trial, shape in enumerate(SHAPES):
        weight, bias = (None if trial % period == 2 else noise(rng, *parameter_shape(shape)) for period in (3, 4))
        yield noise(rng, *shape), weight, bias, noise(rng, *shape)


@pytest.mark.parametrize(("rank", "centered"), [(1, True), (2, True), (1, False)])
def test_layer_and_rms_norm(isa, threads, rank, centered):
    rng, reference = np.random.default_rng(0), partial(layer_norm, rank=rank, centered=centered)
    for x, weight, bias, grad in problems(rng, lambda shape: shape[-rank:]):
        result, mean, rstd = run("native_layer_norm", x, weight, bias, rank, EPS, centered)
        np.testing.assert_allclose(result, reference(x, weight, bias), rtol=1e-5, atol=1e-5)
        gradients = run("native_layer_norm_backward", grad, x, weight, mean, rstd, True, rank, centered)
        assert_pulls_back(reference, [x, weight, bias], grad, gradients, rng)


@pytest.mark.parametrize("groups", [1, 2])
def test_group_norm(isa, threads, groups):
    rng, reference = np.random.default_rng(1), partial(group_norm, groups=groups)
    for x, weight, bias, grad in problems(rng, lambda shape: shape[1:2]):
        result, mean, rstd = run("native_group_norm", x, weight, bias, groups, EPS)
        np.testing.assert_allclose(result, reference(x, weight, bias), rtol=1e-5, atol=1e-5)
        gradients = run("native_group_norm_backward", grad, x, weight, mean, rstd, True, groups)
        assert_pulls_back(reference, [x, weight, bias], grad, gradients, rng)


def test_batch_norm(isa, threads):
    rng = np.random.default_rng(2)
    for x, weight, bias, grad in problems(rng, lambda shape: shape[1:2]):
        result, mean, variance = run("native_batch_norm", x, weight, bias, EPS)
        np.testing.assert_allclose(result, batch_norm(x, weight, bias), rtol=1e-5, atol=1e-5)
        np.testing.assert_allclose(variance, x.var((0, *range(2, x.ndim)), np.float64), rtol=1e-5)
        gradients = run("native_batch_norm_backward", grad, x, weight, mean, variance, True, EPS, True)
        assert_pulls_back(batch_norm, [x, weight, bias], grad, gradients, rng)
        without_input = run("native_batch_norm_backward", grad, x, weight, mean, variance, False, EPS, True)
        np.testing.assert_array_equal(without_input[1:], gradients[1:])


def test_frozen_batch_norm(isa, threads):
    rng = np.random.default_rng(3)
    for shape in SHAPES:
        x, grad = noise(rng, *shape), noise(rng, *shape)
        weight, bias, mean, variance = (noise(rng, shape[1]) ** 2 for _ in range(4))
        reference = partial(frozen_batch_norm, mean=mean, variance=variance)
        result = run("frozen_batch_norm", x, weight, bias, mean, variance, EPS)
        np.testing.assert_allclose(result, reference(x, weight, bias), rtol=1e-5, atol=1e-5)
        gradients = run("native_batch_norm_backward", grad, x, weight, mean, variance, True, EPS, False)
        assert_pulls_back(reference, [x, weight, bias], grad, gradients, rng)


@pytest.mark.parametrize("shape", [(100_000, 2), (2, 2, 100_000)], ids=str)
def test_data_far_from_zero_stays_accurate(isa, shape):
    x = 1000 + noise(np.random.default_rng(4), *shape)
    np.testing.assert_allclose(run("native_batch_norm", x, None, None, EPS)[0], batch_norm(x, None, None), atol=1e-4)
    assert not run("native_layer_norm", np.full(shape, 1e6 / 3, np.float32), None, None, 2, EPS, True)[0].any()


@pytest.mark.parametrize("shape", [(0, 4), (3, 0), (0, 4, 2), (3, 4, 0), (3, 0, 2)], ids=str)
def test_empty_inputs(isa, shape):
    x = np.ones(shape, np.float32)
    for name, options, backward_options in [
        ("native_layer_norm", (1, EPS, True), (1, True)),
        ("native_group_norm", (2, EPS), (2,)),
        ("native_batch_norm", (EPS,), (EPS, True)),
    ]:
        result, *statistics = run(name, x, None, None, *options)
        grad_input, _, grad_bias = run(f"{name}_backward", x, x, None, *statistics, True, *backward_options)
        assert result.shape == grad_input.shape == shape
        assert not grad_bias.any()


def test_bad_arguments_are_refused():
    x, short = np.ones((2, 6), np.float32), np.ones(2, np.float32)
    for rank in (-1, 3):
        with pytest.raises(RuntimeError, match="too few dimensions"):
            run("native_layer_norm", x, None, None, rank, EPS, True)
    with pytest.raises(RuntimeError, match="bias has shape"):
        run("native_layer_norm", x, None, short, 1, EPS, True)
    for groups in (0, -2, 4):
        with pytest.raises(RuntimeError, match="groups"):
            run("native_group_norm", x, None, None, groups, EPS)
    with pytest.raises(RuntimeError, match="too few dimensions"):
        run("native_batch_norm", short, None, None, EPS)
    with pytest.raises(RuntimeError, match="running_mean has shape"):
        run("frozen_batch_norm", x, None, None, short, x[0], EPS)
    with pytest.raises(RuntimeError, match="grad has shape"):
        run("native_batch_norm_backward", x[:1], x, None, x[0], x[0], True, EPS, True)


@pytest.mark.parametrize("shape", [(3, 4, 1), (70, 6, 133)])
def test_norms_of_doubles_keep_every_digit(isa, threads, shape):
    rng = np.random.default_rng(4)
    x, grad = rng.standard_normal((2, *shape)) + 3
    for name, reference, options, length in [
        ("native_layer_norm", partial(layer_norm, rank=1, centered=True), (1, EPS, True), shape[2]),
        ("native_layer_norm", partial(layer_norm, rank=1, centered=False), (1, EPS, False), shape[2]),
        ("native_group_norm", partial(group_norm, groups=2), (2, EPS), shape[1]),
    ]:
        weight, bias = rng.standard_normal((2, length))
        result, mean, rstd = run(name, x, weight, bias, *options)
        np.testing.assert_allclose(result, reference(x, weight, bias), rtol=1e-12, atol=1e-12)
        gradients = run(f"{name}_backward", grad, x, weight, mean, rstd, True, *options[::2])
        assert_pulls_back(reference, [x, weight, bias], grad, gradients, rng)

"""Every row of the op table against mathematics. See `op_cases`."""

import numpy as np
import pytest
from op_cases import all_cases

import rushlight as rl

STEP = 1e-6


def tensors_of(arrays):
    return [rl.tensor(array) for array in arrays]


def differentiable(case, dtype):
    """The case as a function of its varying tensors alone, to its floating results; and values for those tensors."""
    tensors = tensors_of(case.arrays(dtype))

    def function(*varying):
        supply = iter(varying)
        results = case.run(rl, [next(supply) if spec.varies else each for spec, each in zip(case.specs, tensors)])
        return tuple(each for each in results if rl.is_tensor(each) and (each.is_floating_point() or each.is_complex()))

    return function, [each for spec, each in zip(case.specs, tensors) if spec.varies]


def random_like(tensors, seed):
    rng = np.random.default_rng(seed)
    draws = [rng.normal(size=x.shape) + (1j * rng.normal(size=x.shape) if x.is_complex() else 0) for x in tensors]
    return [rl.tensor(np.array(draw)).to(x.dtype) for draw, x in zip(draws, tensors)]


def inner(first, second):
    return sum((a.conj() * b).real.sum() for a, b in zip(first, second))


def slopes(function, point, direction):
    ahead, behind = (function(*[x + sign * STEP * d for x, d in zip(point, direction)]) for sign in (1, -1))
    return [(a - b) / (2 * STEP) for a, b in zip(ahead, behind)]


def pulled_back(function, cotangents, create_graph):
    def gradients(*inputs):
        inputs = [x if x.requires_grad else x.detach().requires_grad_() for x in inputs]
        total = inner(cotangents, function(*inputs))
        if not rl.is_tensor(total) or not total.requires_grad:
            return [rl.zeros_like(x) for x in inputs]
        return rl.autograd.grad(total, inputs, create_graph=create_graph, materialize_grads=True)

    return gradients


def assert_gradient_matches_slopes(case, function, point):
    direction, cotangents = random_like(point, 1), random_like(function(*point), 2)
    expected = inner(cotangents, slopes(function, point, direction))
    found = inner(pulled_back(function, cotangents, False)(*point), direction)
    assert float(found) == pytest.approx(float(expected), rel=1e-5 * case.tolerance, abs=1e-6 * case.tolerance)


def with_derivatives(*checks):
    return [
        pytest.param(*row.values, dtype, id=f"{row.id}-{dtype}")
        for dtype in ("float64", "complex128")
        for row in all_cases("grad", dtype)
        if any(spec.varies for spec in row.values[0].specs) and not set(checks) & set(row.values[0].skipped)
    ]


def assert_close(found, expected, tolerance):
    assert len(found) == len(expected)
    for ours, wanted in zip(found, expected):
        assert (ours.shape, ours.dtype) == (wanted.shape, wanted.dtype)
        np.testing.assert_allclose(ours.numpy(force=True), wanted.numpy(force=True), rtol=tolerance, atol=tolerance)


@pytest.mark.parametrize("case, dtype", with_derivatives())
def test_gradient_matches_finite_differences(case, dtype):
    assert_gradient_matches_slopes(case, *differentiable(case, dtype))


@pytest.mark.parametrize("case, dtype", with_derivatives("gradgrad"))
def test_second_derivative_matches_finite_differences(case, dtype):
    function, point = differentiable(case, dtype)
    # The cotangents are inputs too, which checks that each rule is differentiable in `grad`.
    cotangents, count = random_like(function(*point), 3), len(point)
    assert_gradient_matches_slopes(
        case, lambda *values: pulled_back(function, values[count:], True)(*values[:count]), point + cotangents
    )


@pytest.mark.parametrize("case, dtype", with_derivatives("jvp"))
def test_forward_mode_matches_finite_differences(case, dtype):
    function, point = differentiable(case, dtype)
    direction = random_like(point, 1)
    tangents = rl.func.jvp(lambda *x: (*function(*x), x[0]), tuple(point), tuple(direction))[1]
    assert_close(tangents[:-1], slopes(function, point, direction), 1e-5 * case.tolerance)


@pytest.mark.parametrize("case", [row for row in all_cases("vmap") if row.values[0].specs])
def test_vmap_matches_a_loop(case):
    samples = [tensors_of(case.arrays(case.dtypes[0], seed)) for seed in range(3)]
    count = len(case.specs)
    for batched in ({*range(count)}, {0})[:count]:
        calls = [[sample[i] if i in batched else samples[0][i] for i in range(count)] for sample in samples]
        expected = [rl.stack(results) for results in zip(*(case.run(rl, call) for call in calls))]
        inputs = [rl.stack([call[i] for call in calls], -1) if i in batched else calls[0][i] for i in range(count)]
        in_dims = tuple(-1 if i in batched else None for i in range(count))
        assert_close(rl.vmap(lambda *x: case.run(rl, x), in_dims)(*inputs), expected, 1e-4 * case.tolerance)


@pytest.mark.parametrize("case", [row for row in all_cases() if row.values[0].specs])
def test_compiled_matches_eager(case):
    """A call is learned, deferred and then optimized: with other values each time, on operands that are awaited."""
    dtype, has_gradient = case.dtypes[0], "grad" not in case.skipped

    def step(*tensors):
        leaves = [x.requires_grad_() for spec, x in zip(case.specs, tensors) if spec.varies and x.is_floating_point()]
        results = [x for x in case.run(rl, [x.clone() for x in tensors]) if rl.is_tensor(x)]
        total = sum(x.sum() for x in results if x.requires_grad and x.is_floating_point())
        if has_gradient and rl.is_tensor(total):
            results += rl.autograd.grad(total, leaves, materialize_grads=True)
        return results

    compiled = rl.compile(step)
    for seed in range(4):
        found, expected = (run(*tensors_of(case.arrays(dtype, seed))) for run in (compiled, step))
        rl.testing.assert_close(found, expected, equal_nan=True, check_stride=True)


@pytest.mark.parametrize("case", all_cases("meta"))
def test_meta_gives_the_shapes_and_dtypes(case):
    tensors = tensors_of(case.arrays(case.dtypes[0]))
    expected = case.run(rl, tensors)
    with rl.device("meta"):
        found = case.run(rl, [each.to("meta") for each in tensors])
    assert [(x.shape, x.dtype, x.is_meta) for x in found] == [(x.shape, x.dtype, True) for x in expected]

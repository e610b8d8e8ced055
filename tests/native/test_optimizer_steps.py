import numpy as np
import pytest
from awkward_arrays import noise

from rushlight import _native

SHAPES = [(), (3,), (0, 2), (17, 33), (40_001,), (4, 5, 3, 3)]
LR, DECAY, EPS = 0.1, 0.3, 1e-3


def lists(count):
    """Return `count` lists of positive arrays, each in a layout of its own, and float64 copies of them."""
    rng = np.random.default_rng(0)
    made = [[noise(rng, *shape) for shape in SHAPES] for _ in range(count)]
    for array in (array for each in made[2:] for array in each):
        np.abs(array, out=array)
    return made, [joined(each) for each in made]


def joined(arrays):
    return np.concatenate([array.ravel() for array in arrays], dtype=np.float64)


def assert_all_close(found, expected):
    for arrays, values in zip(found, expected, strict=True):
        np.testing.assert_allclose(joined(arrays), values, rtol=2e-5, atol=2e-6)


@pytest.mark.parametrize(("nesterov", "maximize"), [(False, False), (True, True)])
def test_sgd_with_momentum(isa, threads, nesterov, maximize):
    arrays, (param, grad, velocity) = lists(3)
    _native.sgd_step(*arrays, LR, 0.9, 0.2, DECAY, nesterov, maximize)
    descent = (-grad if maximize else grad) + DECAY * param
    velocity = 0.9 * velocity + 0.8 * descent
    assert_all_close(arrays, [param - LR * (descent + 0.9 * velocity if nesterov else velocity), grad, velocity])


def test_plain_sgd(isa, threads):
    arrays, (param, grad) = lists(2)
    _native.sgd_step(*arrays, [], LR, 0, 0, 0, False, False)
    assert_all_close(arrays, [param - LR * grad, grad])


@pytest.mark.parametrize(("amsgrad", "decoupled"), [(False, False), (True, True)])
def test_adam(isa, threads, amsgrad, decoupled):
    arrays, (param, grad, average, square, largest) = lists(5)
    counts = [np.array(place, np.float32) for place in range(len(SHAPES))]
    _native.adam_step(*arrays[:4], arrays[4] * amsgrad, counts, LR, 0.9, 0.99, EPS, DECAY, decoupled, False)
    assert counts == list(range(1, len(SHAPES) + 1))
    step = joined([np.full(shape, count) for shape, count in zip(SHAPES, counts)])
    descent = grad if decoupled else grad + DECAY * param
    average, square = 0.9 * average + 0.1 * descent, 0.99 * square + 0.01 * descent**2
    largest = np.maximum(largest, square) if amsgrad else largest
    root = np.sqrt((largest if amsgrad else square) / (1 - 0.99**step)) + EPS
    param = param * (1 - LR * DECAY * decoupled) - LR * average / (1 - 0.9**step) / root
    assert_all_close(arrays, [param, grad, average, square, largest])


@pytest.mark.parametrize("extras", [False, True])
def test_rmsprop(isa, threads, extras):
    arrays, (param, grad, square, average, velocity) = lists(5)
    for array in arrays[2]:
        array += 30  # Keeps the centered variance positive.
    counts = [np.zeros((), np.float32) for _ in SHAPES]
    _native.rmsprop_step(*arrays[:3], arrays[3] * extras, arrays[4] * extras, counts, LR, 0.9, EPS, DECAY, 0.5, False)
    descent = grad + DECAY * param
    square = 0.9 * (square + 30) + 0.1 * descent**2
    move = descent / (np.sqrt(square) + EPS)
    if extras:
        average = 0.9 * average + 0.1 * descent
        move = velocity = 0.5 * velocity + descent / (np.sqrt(square - average**2) + EPS)
    assert_all_close(arrays, [param - LR * move, grad, square, average, velocity])


def test_denormals_work_again_after_a_step(isa):
    _native.sgd_step([np.ones(1, np.float32)], [np.ones(1, np.float32)], [], LR, 0, 0, 0, False, False)
    assert (np.full(1, 1e-30, np.float32) * np.float32(1e-10)).view(np.int32) > 0


def test_a_refused_step_changes_nothing():
    good, count = np.ones(3, np.float32), np.zeros((), np.float32)
    for params, grads, error in [
        ([good, good], [good], ValueError),
        ([good, good], [good, good[:2]], RuntimeError),
        ([good, np.ones(3)], [good, good], TypeError),
        ([good, np.broadcast_to(good, (3,))], [good, good], RuntimeError),
        ([good, np.ndarray(3, np.float32, good, strides=(0,))], [good, good], RuntimeError),
        ([good, None], [good, good], TypeError),
    ]:
        with pytest.raises(error, match="adam_step"):
            _native.adam_step(
                params, grads, [good] * 2, [good] * 2, [], [count] * 2, LR, 0.9, 0.9, EPS, 0, False, False
            )
        assert (good.tolist(), count) == ([1, 1, 1], 0)

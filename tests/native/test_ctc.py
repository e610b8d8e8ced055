import itertools

import numpy as np
import pytest
from awkward_arrays import assert_pulls_back, scrambled

from rushlight import _native

BLANK = 1
TARGETS, FRAMES = [[0, 2, 2], [2], [], [0, 0, 2, 0]], np.array([6, 3, 2, 5])
LENGTHS = np.array([len(target) for target in TARGETS])


def log_softmax(logits):
    return logits - np.log(np.exp(logits).sum(-1, keepdims=True))


def by_enumeration(logits):
    losses = []
    for log_probs, target, frames in zip(log_softmax(logits).swapaxes(0, 1), TARGETS, FRAMES):
        paths = itertools.product(range(3), repeat=frames)
        spelling = [path for path in paths if [c for c, _ in itertools.groupby(path) if c != BLANK] == target]
        losses.append(-np.log(np.exp(log_probs[range(frames), spelling].sum(1)).sum()))
    return np.array(losses)


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_losses_and_gradients_sum_over_every_alignment(isa, threads, dtype):
    rng = np.random.default_rng(0)
    logits, grad = rng.standard_normal((6, 4, 3)), rng.standard_normal(4).astype(dtype)
    log_probs = scrambled(log_softmax(logits).astype(dtype), rng)
    padded = np.array([target + [-7] * (5 - len(target)) for target in TARGETS])
    for targets in (padded, padded[padded >= 0]):
        problem = (log_probs, targets, FRAMES, LENGTHS, BLANK, False)
        np.testing.assert_allclose(_native.ctc(None, *problem), by_enumeration(logits), rtol=1e-5)
    assert_pulls_back(by_enumeration, [logits], grad, [_native.ctc(grad, *problem)], rng)


def test_the_only_alignment_may_be_less_likely_than_any_double(isa):
    log_probs = np.tile(np.array([-50, 0, -50], np.float32), (100, 1, 1))
    problem = (log_probs, np.array([0, 2] * 50), np.array([100]), np.array([100]), BLANK, False)
    assert _native.ctc(None, *problem).tolist() == [5000]
    np.testing.assert_allclose(
        _native.ctc(np.ones(1, np.float32), *problem)[:2, 0], [[-1, 1, 0], [0, 1, -1]], atol=1e-6
    )


def test_bad_arguments_are_refused():
    good = {
        "grad": None,
        "log_probs": np.zeros((2, 1, 3)),
        "targets": np.array([2]),
        "input_lengths": np.array([2]),
        "target_lengths": np.array([1]),
        "blank": 0,
        "zero_infinity": False,
    }
    for name, value in [
        ("grad", np.ones(2)),
        ("log_probs", np.zeros((2, 0, 3))),
        ("targets", np.array([3])),
        ("targets", np.array(1)),
        ("targets", np.ones((2, 1), int)),
        *(("input_lengths", np.array(bad)) for bad in ([-1], [3], [1, 1])),
        *(("target_lengths", np.array(bad)) for bad in ([-1], [0], [2**62])),
        ("blank", 3),
    ]:
        with pytest.raises(RuntimeError, match=f"ctc_loss: .*{name.removesuffix('s')}"):
            _native.ctc(**good | {name: value})

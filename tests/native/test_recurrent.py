"""The float32 kernel against its twin in float64, at sizes that take each way of packing and threading."""

import numpy as np
import pytest

import rushlight as rl
from rushlight._ops.layers.rnn_primitives import GATES, _fused, recur

SIZES = {
    "one step": (5, (3,)),
    "ragged, by sequences": (70, (17, 17, 12, 12, 12, 9, 5, 5, 1)),
    "wide, by columns": (300, (3, 2, 2)),
}


def results_and_gradients(mode, width, batch_sizes, reverse, dtype):
    rng, gates = np.random.default_rng(0), GATES[mode] * width

    def draw(*shape, scale=1.0):
        return rl.tensor(rng.normal(size=shape) * scale, dtype=dtype, requires_grad=True)

    states = [draw(batch_sizes[0], width) for _ in range(1 + (mode == "lstm"))]
    rows = draw(sum(batch_sizes), 3)
    weights = draw(gates, 3, scale=0.3), draw(gates, width, scale=width**-0.5), draw(gates), draw(gates)
    results = recur(mode, rows, states, (*weights, None), batch_sizes, reverse)
    with rl.no_grad():
        unrecorded = recur(mode, rows, states, (*weights, None), batch_sizes, reverse)
    grads = rl.autograd.grad(results, [rows, *states, *weights], [draw(*each.shape) for each in results])
    return [each.detach().numpy() for each in (*results, *unrecorded, *grads)]


@pytest.mark.parametrize("mode", GATES)
@pytest.mark.parametrize("size", SIZES)
@pytest.mark.parametrize("reverse", [False, True])
def test_kernel_matches_its_twin(isa, threads, mode, size, reverse):
    fused, twin = (results_and_gradients(mode, *SIZES[size], reverse, dtype) for dtype in (rl.float32, rl.float64))
    for found, expected in zip(fused, twin, strict=True):
        np.testing.assert_allclose(found, expected, rtol=1e-4, atol=1e-4)


@pytest.mark.parametrize("batch_sizes", [(), (1, 2), (3, 0), (2, 2)])
def test_batch_sizes_that_do_not_fit_the_rows_are_refused(batch_sizes):
    rows, state, weight = rl.ones(3, 2), rl.ones(2, 2), rl.ones(2, 2)
    with pytest.raises(RuntimeError, match="recur"):
        _fused(rows, weight, None, state, None, weight, None, "rnn_tanh", batch_sizes, False, True)

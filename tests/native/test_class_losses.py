"""Cross entropy with a lane for each row, and with a row for each vector, against float64."""

import math

import pytest

import rushlight as rl
import rushlight.nn.functional as F


@pytest.mark.parametrize("classes", [1, 3, 12, 13])
@pytest.mark.parametrize("rows", [7, 16, 37])
def test_losses_and_gradients(isa, rows, classes):
    rl.manual_seed(0)
    logits, labels, weight = rl.randn(rows, classes) * 20, rl.randint(classes, (rows,)), rl.rand(classes)
    labels[1:3] = -100
    logits[3, -1], logits[4, 0], logits[5] = -math.inf, math.nan, 1e30

    def outcome(dtype):
        x = logits.to(dtype, copy=True).requires_grad_()
        losses = F.cross_entropy(x, labels, weight.to(dtype), reduction="none")
        return losses.float(), rl.autograd.grad(losses, x, rl.arange(rows, dtype=dtype))[0].float()

    rl.testing.assert_close(outcome(rl.float32), outcome(rl.float64), equal_nan=True)

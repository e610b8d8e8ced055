"""A gradient that is written as an expression is one function, whether it runs as a kernel or op by op."""

import pytest

import rushlight as rl
from rushlight._dispatch.expressions import Gradient
from rushlight._dispatch.registry import PRIMITIVES
from rushlight._ops.layers import activations  # noqa: F401
from rushlight._ops.losses import element_losses  # noqa: F401
from rushlight._ops.random import densities  # noqa: F401

RULES = [rule for each in PRIMITIVES.values() for rule in each.rules.values() if isinstance(rule, Gradient)]


@pytest.mark.parametrize("dtype", [rl.float64, rl.float32, rl.float16, rl.bfloat16], ids=str)
@pytest.mark.parametrize("rule", RULES, ids=lambda rule: rule.kernel.name)
def test_the_kernel_and_the_ops_agree(rule, dtype):
    input = rl.tensor([-30, -3, -1.25, -0.5, 0, 0.25, 0.5, 1, 3, 19, 30], dtype=dtype)
    grad = rl.linspace(-2, 2, len(input), dtype=dtype)
    others = [0.5, 1.5][: len(rule.parameters) - 2]
    if rule.parameters[1] == "value":
        others = [rl.full_like(input, each) for each in others]
    with rl.no_grad():
        fused = rule(grad, input, *others)
    by_ops = rule(grad.requires_grad_(), input, *others)
    assert by_ops.requires_grad
    rl.testing.assert_close(by_ops.detach(), fused)

"""Features that slow every op stay switched off until a program uses them."""

import subprocess
import sys

PROGRAM = """
import rushlight as rl
from rushlight._core.state import watch

layer = rl.nn.Linear(2, 1)
layer(rl.ones(2)).backward()
rl.optim.Adam(layer.parameters()).step()
print(watch.overrides)
try:
    rl.nn.UninitializedParameter() + 1
except ValueError:
    print(watch.overrides)
"""


def test_lazy_parameters_cost_nothing_until_one_is_made():
    assert subprocess.check_output([sys.executable, "-c", PROGRAM], text=True).split() == ["False", "True"]


def test_gradients_summed_in_place_leave_the_given_one_alone():
    leaf, given = rl.ones(3, requires_grad=True), rl.tensor([1.0, 2.0, 3.0])
    (leaf + leaf + leaf + leaf).backward(given)
    assert given.tolist() == [1, 2, 3]
    assert leaf.grad.tolist() == [4, 8, 12]

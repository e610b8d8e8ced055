"""Features that slow every op stay switched off until a program uses them."""

import subprocess
import sys

PROGRAM = """
import rushlight as rl
from rushlight._base.state import watch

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

"""Time a fresh process that imports the library and takes one training step, beside PyTorch.

    python benchmarks/cold_start.py

The libraries take turns, and a figure is a median. A first, untimed run of each caches its bytecode and files, as
`pip install` and any earlier use would. The losses of the two must agree.
"""

import math
import os
import statistics
import subprocess
import sys
import time

ROUNDS = 7
LIBRARIES = {"PyTorch": "torch", "rushlight": "rushlight"}
PROGRAM = """
import {module} as torch
torch.manual_seed(0)
net = torch.nn.Sequential(torch.nn.Linear(4, 64), torch.nn.Tanh(), torch.nn.Linear(64, 2))
optimizer = torch.optim.Adam(net.parameters())
loss = net(torch.randn(32, 4)).square().mean()
loss.backward()
optimizer.step()
print(loss.item())
"""


def measure(module: str) -> tuple[float, float, float]:
    """Return the seconds from start to exit, the peak resident megabytes, and the loss."""
    command = [sys.executable, "-c", PROGRAM.format(module=module)]
    start = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.PIPE, env=os.environ | {"PYTHONDONTWRITEBYTECODE": ""}) as process:
        printed = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    seconds = time.perf_counter() - start
    if status:
        sys.exit(f"The program failed on {module}. Both libraries must be installed.")
    return seconds, usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10), float(printed)


def main() -> None:
    losses = [measure(module)[2] for module in LIBRARIES.values()]
    if not math.isclose(*losses, rel_tol=1e-5):
        sys.exit(f"The losses differ: {losses}")
    rounds = [[measure(module) for module in LIBRARIES.values()] for _ in range(ROUNDS)]
    print("| Library | Seconds | Peak MB |\n|---|--:|--:|")
    for name, runs in zip(LIBRARIES, zip(*rounds)):
        seconds, megabytes, _ = map(statistics.median, zip(*runs))
        print(f"| {name} | {seconds:.2f} | {megabytes:.0f} |")


if __name__ == "__main__":
    main()

"""Time the 60 most used ops beside PyTorch, forward and backward, at 100 and at 1,000,000 elements.

    python benchmarks/common_ops.py [REGEX]

Each figure is our time over PyTorch's, from the best of several alternating rounds, so below 1 is faster. The exit
status is 1 if any is above 3.
"""

import re
import sys
import time
from collections.abc import Callable
from types import ModuleType

import numpy as np
import torch

import rushlight

# `x` and `y` are square matrices of positive floats, `mask` is like them, and `rows` holds an index for each row.
OPS = """
    x + y; x - y; x * y; x / y; 2 * x; x ** 2; -x; x.abs(); x.exp(); x.log(); x.sqrt(); x.sin(); x.tanh(); x.sigmoid()
    x.relu(); F.gelu(x); x.clamp(0.7, 1.2); lib.maximum(x, y); lib.where(mask, x, y); x.masked_fill(mask, 0.0)
    x == y; x > 1; mask & mask; x.double(); x.clone(); x.sum(); x.sum(0); x.mean(1); x.max(); x.max(1).values
    x.argmax(1); x.norm(); x.std(); x.cumsum(1); mask.any(); x.softmax(1); x.topk(3).values; x.sort().values
    x @ y; F.linear(x, y, y[0]); F.cross_entropy(x, rows); F.mse_loss(x, y); F.layer_norm(x, x.shape[1:])
    F.dropout(x); F.embedding(rows, x); F.pad(x, (1, 1)); x.reshape(-1); x.transpose(0, 1); x.t().contiguous()
    x.unsqueeze(0); x[:, 1:]; x[rows]; x[mask]; x.gather(1, rows[:, None]); lib.cat([x, y]); lib.stack([x, y])
    x.split(5)[0]; lib.zeros(x.shape); lib.arange(x.numel()); lib.randn(x.shape)
"""
SIDES, ROUNDS, ROUND_SECONDS, LIMIT = (10, 1000), 7, 0.005, 3


def jobs(lib: ModuleType, call: str, side: int) -> list[Callable[[], object]]:
    """Return the forward pass without a graph and, if it has a gradient, both passes."""
    rng = np.random.default_rng(0)
    floats = {name: lib.tensor(rng.uniform(0.5, 1.5, (side, side)), dtype=lib.float32) for name in "xy"}
    others = {"lib": lib, "F": lib.nn.functional, "mask": floats["x"] > 1, "rows": lib.tensor(rng.permutation(side))}
    leaves = {name: tensor.clone().requires_grad_() for name, tensor in floats.items()}
    forward, tracked = (eval(f"lambda: {call}", {**others, **names}) for names in (floats, leaves))
    seed, wanted = lib.ones_like(forward()), list(leaves.values())

    def both() -> object:
        return lib.autograd.grad(tracked(), wanted, seed, allow_unused=True)

    return [forward, both] if tracked().requires_grad else [forward]


def seconds(job: Callable[[], object], repeats: int) -> float:
    start = time.perf_counter()
    for _ in range(repeats):
        job()
    return (time.perf_counter() - start) / repeats


def ratio(ours: Callable[[], object], theirs: Callable[[], object]) -> float:
    repeats = max(1, int(ROUND_SECONDS / seconds(theirs, 2)))
    rounds = []
    for _ in range(ROUNDS):
        ours_seconds, theirs_seconds = seconds(ours, repeats), seconds(theirs, repeats)
        rounds.append((ours_seconds, theirs_seconds))
        time.sleep(0.01)  # PyTorch's threads spin for a while, on the cores that ours need next.
    return min(each for each, _ in rounds) / min(each for _, each in rounds)


def main() -> int:
    calls = [call.strip() for call in re.split("[;\n]", OPS) if call.strip()]
    print(f"{'':32}" + "".join(f"{f'{side * side:,} elements':>20}" for side in SIDES))
    print(f"{'':32}" + f"{'forward':>10}{'both':>10}" * len(SIDES))
    found = []
    for call in filter(re.compile(sys.argv[1] if len(sys.argv) > 1 else "").search, calls):
        line = f"{call:32}"
        for side in SIDES:
            ratios = list(map(ratio, jobs(rushlight, call, side), jobs(torch, call, side)))
            line += "".join(f"{each:10.2f}" for each in ratios).ljust(20)
            found += [(each, call) for each in ratios]
        print(line, flush=True)
    worst, mean = max(found), np.exp(np.mean([np.log(each) for each, _ in found]))
    print(f"geometric mean {mean:.2f}; worst {worst[0]:.2f}, for {worst[1]}")
    return int(worst[0] > LIMIT)


if __name__ == "__main__":
    sys.exit(main())

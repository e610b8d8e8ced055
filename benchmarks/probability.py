"""Time samplers and distributions beside PyTorch.

    python benchmarks/probability.py [REGEX]

Each figure is PyTorch's CPU time over ours on one thread, so above 1 is faster: the best of 20 alternating rounds.
A distribution is built anew in every call, with validation on, as it is in a training step.
"""

import re
import sys
import time
from collections.abc import Callable
from types import ModuleType

import numpy as np
import torch

import rushlight

# Expressions over matrices of real numbers (`x`), positive ones (`size`) and chances (`p`), which need gradients.
SAMPLERS = [
    "lib.rand(x.shape)",
    "lib.randn(x.shape)",
    "lib.randint(100, x.shape)",
    "lib.randperm(x.numel())",
    "scratch.uniform_(-1, 1)",
    "scratch.normal_(0, 0.02)",
    "scratch.exponential_()",
    "lib.bernoulli(p)",
    "lib.normal(x, size)",
    "lib.poisson(size)",
    "lib.multinomial(p, 1)",
    "lib.multinomial(p, 5)",
    "lib.multinomial(p, 10, True)",
    "F.dropout(x, 0.1)",
    "F.gumbel_softmax(x, hard=True)",
]
DISTRIBUTIONS = [
    "D.Normal(x, size)",
    "D.Independent(D.Normal(x, 0.5), 1)",
    "D.TransformedDistribution(D.Normal(x, size), D.TanhTransform(1))",
    "D.Categorical(p)",
    "D.Categorical(logits=x)",
    "D.Bernoulli(logits=x)",
    "D.Poisson(size)",
    "D.Uniform(-size, size)",
    "D.LogNormal(x, size)",
    "D.Gamma(size, size)",
    "D.Beta(size, size)",
    "D.Dirichlet(size)",
    "D.StudentT(size, x)",
    "D.MultivariateNormal(x, covariance)",
    "D.MixtureSameFamily(D.Categorical(p), D.Normal(x, size))",
]
Job = Callable[[], object]


def operands(lib: ModuleType, rows: int) -> dict[str, object]:
    rng = np.random.default_rng(0)

    def between(low: float, high: float) -> object:
        return lib.tensor(rng.uniform(low, high, (rows, 10)).astype(np.float32), requires_grad=True)

    tensors = {"x": between(-1, 1), "size": between(0.5, 2), "p": between(0.1, 0.9), "scratch": lib.empty(rows, 10)}
    return {"lib": lib, "F": lib.nn.functional, "D": lib.distributions, "covariance": lib.eye(10) + 0.5, **tensors}


def jobs(call: str, names: dict[str, object]) -> list[Job]:
    """Return the call of a sampler, or for a distribution a draw and the gradient of a draw's `log_prob`."""
    run = eval(f"lambda: {call}", names)
    if call in SAMPLERS:
        return [run]
    value = run().sample()

    def score() -> None:
        run().log_prob(value).sum().backward()
        names["x"].grad = names["size"].grad = names["p"].grad = None

    return [lambda: run().sample(), score]


def seconds(job: Job, repeats: int) -> float:
    start = time.process_time()
    for _ in range(repeats):
        job()
    return (time.process_time() - start) / repeats


def main() -> None:
    torch.set_num_threads(1)
    rushlight.set_num_threads(1)
    names = {rows: [operands(lib, rows) for lib in (torch, rushlight)] for rows in (1, 10_000)}
    print(f"{'':66}{'10 elements':>18}{'100,000':>18}\n{'':66}" + f"{'draw':>9}{'score':>9}" * 2)
    for call in filter(re.compile(sys.argv[1] if len(sys.argv) > 1 else "").search, SAMPLERS + DISTRIBUTIONS):
        line = f"{call:66}"
        for rows, sides in names.items():
            cells = ""
            for pair in zip(*(jobs(call, side) for side in sides)):
                theirs, ours = np.min([[seconds(job, 10 if rows == 1 else 1) for job in pair] for _ in range(20)], 0)
                cells += f"{theirs / ours:9.2f}"
            line += f"{cells:18}"
        print(line, flush=True)


if __name__ == "__main__":
    main()

"""Time samplers and distributions beside PyTorch.

    python benchmarks/probability.py [--only REGEX] [--threads N] [--cpu-time]

A distribution is built anew in every call, with validation on, as it is in a training step.
"""

from types import ModuleType
from typing import Any

import numpy as np
from timing import Jobs, compare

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


def operands(lib: ModuleType, rows: int) -> dict[str, object]:
    rng = np.random.default_rng(0)

    def between(low: float, high: float) -> object:
        return lib.tensor(rng.uniform(low, high, (rows, 10)).astype(np.float32), requires_grad=True)

    tensors = {"x": between(-1, 1), "size": between(0.5, 2), "p": between(0.1, 0.9), "scratch": lib.empty(rows, 10)}
    return {"lib": lib, "F": lib.nn.functional, "D": lib.distributions, "covariance": lib.eye(10) + 0.5, **tensors}


def draws(label: str, call: str, names: dict[str, Any]) -> Jobs:
    """Yield the call of a sampler, or for a distribution a draw and the gradient of a draw's `log_prob`."""
    run = eval(f"lambda: {call}", names)
    if call in SAMPLERS:
        yield f"{label}, draw", run
        return
    value = run().sample()

    def score() -> None:
        run().log_prob(value).sum().backward()
        names["x"].grad = names["size"].grad = names["p"].grad = None

    yield f"{label}, draw", lambda: run().sample()
    yield f"{label}, score", score


def jobs(lib: ModuleType, call: str) -> Jobs:
    for rows in (1, 10_000):
        yield from draws(f"{rows * 10:,}", call, operands(lib, rows))


if __name__ == "__main__":
    compare(__doc__, SAMPLERS + DISTRIBUTIONS, jobs)

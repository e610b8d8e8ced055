"""Fit a Bayesian linear regression by variational inference, and compare the result with the exact posterior.

The step is many ops on tiny tensors, which is where `torch.compile` helps most. For a tiny run, pass `--steps 10`.
"""

from __future__ import annotations

import argparse

from matplotlib.figure import Figure
from tqdm import trange

import rushlight as torch
from rushlight import Tensor
from rushlight.distributions import MultivariateNormal, Normal, constraints, kl_divergence, transform_to

NOISE = 0.5


def features(places: Tensor) -> Tensor:
    """Return the terms of a parabola at each place."""
    return places[:, None] ** torch.arange(3)


def fit(inputs: Tensor, targets: Tensor, prior: MultivariateNormal, steps: int) -> MultivariateNormal:
    """Return the normal distribution of weights with the highest evidence lower bound."""
    size = inputs.shape[1]
    mean, free = torch.zeros(size, requires_grad=True), torch.zeros(size, size, requires_grad=True)
    to_factor = transform_to(constraints.lower_cholesky)
    optimizer = torch.optim.Adam([mean, free], lr=0.1, betas=(0.9, 0.9))
    schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimizer, steps)

    @torch.compile
    def step() -> Tensor:
        belief = MultivariateNormal(mean, scale_tril=to_factor(free))
        predictions = belief.rsample((16,)) @ inputs.T
        loss = kl_divergence(belief, prior) - Normal(predictions, NOISE).log_prob(targets).sum(1).mean()
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        schedule.step()
        return loss

    for _ in (progress := trange(steps, unit="step")):
        progress.set_postfix_str(f"loss {step().item():.1f}", refresh=False)
    return MultivariateNormal(mean.detach(), scale_tril=to_factor(free.detach()))


def draw(places: Tensor, targets: Tensor, fitted: MultivariateNormal, exact: MultivariateNormal) -> Figure:
    grid = torch.linspace(-3, 3, 100)
    figure = Figure(layout="constrained")
    axes = figure.add_subplot(title="Curves drawn from the fitted posterior")
    axes.plot(grid.numpy(), (features(grid) @ fitted.sample((50,)).T).numpy(), color="C0", alpha=0.15)
    axes.plot(grid.numpy(), (features(grid) @ exact.mean).numpy(), "C1--", label="mean of the exact posterior")
    axes.plot(places.numpy(), targets.numpy(), "k.", label="data")
    axes.legend()
    return figure


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--steps", type=int, default=600)
    options = parser.parse_args()
    if options.steps < 1:
        parser.error("--steps must be at least 1")

    torch.manual_seed(0)
    prior = MultivariateNormal(torch.zeros(3), torch.eye(3))
    places, weights = torch.rand(20) * 4 - 2, prior.sample()
    inputs = features(places)
    targets = Normal(inputs @ weights, NOISE).sample()

    precision = prior.precision_matrix + inputs.T @ inputs / NOISE**2
    exact = MultivariateNormal(torch.linalg.solve(precision, inputs.T @ targets / NOISE**2), precision_matrix=precision)
    fitted = fit(inputs, targets, prior, options.steps)

    draw(places, targets, fitted, exact).savefig("variational_regression.png")
    print("Saved variational_regression.png")
    print(f"true weights  {weights}")
    print(f"fitted        {fitted.mean} +- {fitted.stddev}")
    print(f"exact         {exact.mean} +- {exact.stddev}")
    print(f"divergence    {kl_divergence(fitted, exact):.4f}")


if __name__ == "__main__":
    main()

"""Fit a Bayesian linear regression by variational inference, and compare the result with the exact posterior."""

from __future__ import annotations

import rushlight as torch
from rushlight import Tensor
from rushlight.distributions import MultivariateNormal, Normal, constraints, kl_divergence, transform_to

NOISE = 0.5


def fit(inputs: Tensor, targets: Tensor, prior: MultivariateNormal, steps: int = 600) -> MultivariateNormal:
    """Return the normal distribution of weights with the highest evidence lower bound."""
    size = inputs.shape[1]
    mean, free = torch.zeros(size, requires_grad=True), torch.zeros(size, size, requires_grad=True)
    to_factor = transform_to(constraints.lower_cholesky)
    optimizer = torch.optim.Adam([mean, free], lr=0.1, betas=(0.9, 0.9))
    schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimizer, steps)
    for _ in range(steps):
        belief = MultivariateNormal(mean, scale_tril=to_factor(free))
        predictions = belief.rsample((16,)) @ inputs.T
        loss = kl_divergence(belief, prior) - Normal(predictions, NOISE).log_prob(targets).sum(1).mean()
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        schedule.step()
    return MultivariateNormal(mean.detach(), scale_tril=to_factor(free.detach()))


def main() -> None:
    torch.manual_seed(0)
    prior = MultivariateNormal(torch.zeros(3), torch.eye(3))
    inputs, weights = torch.randn(40, 3) + 1, prior.sample()
    targets = Normal(inputs @ weights, NOISE).sample()

    precision = prior.precision_matrix + inputs.T @ inputs / NOISE**2
    exact = MultivariateNormal(torch.linalg.solve(precision, inputs.T @ targets / NOISE**2), precision_matrix=precision)
    fitted = fit(inputs, targets, prior)

    print(f"true weights  {weights}")
    print(f"fitted        {fitted.mean} +- {fitted.stddev}")
    print(f"exact         {exact.mean} +- {exact.stddev}")
    print(f"divergence    {kl_divergence(fitted, exact):.4f}")


if __name__ == "__main__":
    main()

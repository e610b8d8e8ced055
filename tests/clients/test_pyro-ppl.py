import math

import pyro
import pyro.distributions as dist
import pytest
import torch
from pyro.infer import MCMC, NUTS, SVI, Trace_ELBO, TraceEnum_ELBO, config_enumerate
from pyro.infer.autoguide import AutoNormal

DATA = torch.tensor([1.0, 2.0, 3.0], dtype=torch.float64)


def model():
    """The posterior of `mean` is normal, with the mean 1.5 and the deviation 0.5."""
    mean = pyro.sample("mean", dist.Normal(DATA.new_zeros(()), 1.0))
    with pyro.plate("data", 3):
        pyro.sample("seen", dist.Normal(mean, 1.0), obs=DATA)


def test_variational_inference_finds_the_posterior():
    guide = AutoNormal(model)
    inference = SVI(model, guide, pyro.optim.Adam({"lr": 0.05}), Trace_ELBO(32, vectorize_particles=True))
    for _ in range(80):
        inference.step()
    assert (guide.locs.mean.item(), guide.scales.mean.item()) == pytest.approx((1.5, 0.5), abs=0.1)


def test_nuts_samples_the_posterior():
    chain = MCMC(NUTS(model), num_samples=100, warmup_steps=30, disable_progbar=True)
    chain.run()
    draws = chain.get_samples()["mean"]
    assert (draws.mean().item(), draws.std().item()) == pytest.approx((1.5, 0.5), abs=0.2)


def test_enumeration_sums_a_discrete_variable_out():
    @config_enumerate
    def mixture():
        coin = pyro.sample("coin", dist.Bernoulli(0.25))
        pyro.sample("seen", dist.Bernoulli(0.2 + 0.6 * coin), obs=torch.tensor(1.0))

    loss = TraceEnum_ELBO(max_plate_nesting=0).loss(mixture, lambda: None)
    assert math.exp(-loss) == pytest.approx(0.75 * 0.2 + 0.25 * 0.8)

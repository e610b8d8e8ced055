"""Random draws on a GPU: their laws, and their generators."""

import pickle

import numpy as np
import pytest
from scipy import stats

import rushlight as rl
from rushlight.utils.checkpoint import checkpoint

COUNT = 20_000


@pytest.fixture(autouse=True)
def seeded():
    rl.manual_seed(0)


def many(value=0.0, dtype=rl.float32):
    return rl.full((COUNT,), value, dtype=dtype, device="cuda")


@pytest.mark.parametrize("dtype", [rl.float32, rl.float64])
@pytest.mark.parametrize(
    "draw, law",
    [
        (lambda x: x.uniform_(-1, 3), stats.uniform(-1, 4)),
        (lambda x: x.normal_(1, 2), stats.norm(1, 2)),
        (lambda x: rl.normal(x + 1, x + 2), stats.norm(1, 2)),
        (lambda x: x.exponential_(2), stats.expon(0, 0.5)),
        (lambda x: x.cauchy_(1, 2), stats.cauchy(1, 2)),
        (lambda x: x.log_normal_(0, 0.5), stats.lognorm(0.5)),
        (lambda x: rl._standard_gamma(x + 0.3), stats.gamma(0.3)),
        (lambda x: rl._standard_gamma(x + 40), stats.gamma(40)),
        (lambda x: rl.distributions.Beta(x + 2, x + 0.7).sample(), stats.beta(2, 0.7)),
        (lambda x: rl.randn(COUNT, dtype=x.dtype.to_complex(), device="cuda").imag, stats.norm(0, 0.5**0.5)),
    ],
)
def test_continuous_laws(draw, law, dtype):
    assert stats.kstest(draw(many(dtype=dtype)).cpu().numpy(), law.cdf).pvalue > 1e-3


WEIGHTS = stats.rv_discrete(values=([0, 1, 2, 3], [0.1, 0, 0.6, 0.3]))


@pytest.mark.parametrize(
    "draw, law",
    [
        (lambda: many().geometric_(0.3), stats.geom(0.3)),
        (lambda: many(0.3).bernoulli(), stats.bernoulli(0.3)),
        (lambda: many(dtype=rl.bool).bernoulli_(0.3), stats.bernoulli(0.3)),
        (lambda: rl.nn.functional.dropout(many(0.75, rl.float16), 0.25), stats.bernoulli(0.75)),
        (lambda: rl.randint(-3, 4, (COUNT,), device="cuda"), stats.randint(-3, 4)),
        (lambda: rl.poisson(many(3)), stats.poisson(3)),
        (lambda: rl.poisson(many(500)), stats.poisson(500)),
        (lambda: rl.binomial(many(9), many(0.4)), stats.binom(9, 0.4)),
        (lambda: rl.binomial(many(1000), many(0.03)), stats.binom(1000, 0.03)),
        (lambda: rl.tensor([1.0, 0, 6, 3]).cuda().multinomial(COUNT, True), WEIGHTS),
        (lambda: rl.tensor([1.0, 0, 6, 3]).cuda().expand(COUNT, 4).multinomial(2)[:, 0], WEIGHTS),
    ],
)
def test_discrete_laws(draw, law):
    values, counts = np.unique(draw().cpu().double().numpy(), return_counts=True)
    assert (law.pmf(values) > 0).all() and abs(counts.cumsum() / COUNT - law.cdf(values)).max() < 2 / COUNT**0.5


def test_the_generator_is_philox():
    # The first two words of Philox 4x32-10 for a key and a counter of zeros, from its authors' list of known answers.
    bits = rl.empty(1, dtype=rl.int64, device="cuda").random_(-(2**63), None)
    assert bits.item() % 2**64 == 0xE169C58D_6627E8D5


def test_permutations_and_bounds():
    order = rl.randperm(500, device="cuda").tolist()
    assert sorted(order) == list(range(500)) != order
    assert many(dtype=rl.bfloat16).uniform_().max() < 1
    with pytest.raises(RuntimeError, match="multinomial"):
        rl.zeros(3, device="cuda").multinomial(1)
    with pytest.raises(RuntimeError, match="bernoulli"):
        many(1.5).bernoulli()


def test_seeds_and_states_repeat_the_draws():
    first, state, second = rl.rand(4, device="cuda"), rl.cuda.get_rng_state(), rl.rand(4, device="cuda")
    assert not first.equal(second) and rl.cuda.initial_seed() == 0
    rl.cuda.set_rng_state(state)
    with rl.random.fork_rng():
        rl.rand(4, device="cuda")
    assert rl.rand(4, device="cuda").equal(second)
    rl.cuda.manual_seed(0)
    assert rl.rand(4, device="cuda").equal(first)
    own = pickle.loads(pickle.dumps(rl.Generator("cuda").manual_seed(0)))
    assert isinstance(own, rl.Generator) and rl.rand(4, device="cuda", generator=own).equal(first)


def test_a_generator_draws_only_on_its_own_kind_of_device():
    for made, used in (("cpu", "cuda"), ("cuda", "cpu")):
        with pytest.raises(RuntimeError, match=f"Expected a '{used}' device type for generator"):
            rl.rand(2, device=used, generator=rl.Generator(made))


@pytest.mark.parametrize("reentrant", [False, True])
def test_a_checkpointed_segment_drops_the_same_elements_twice(reentrant):
    x = rl.ones(64, device="cuda", requires_grad=True)
    y = checkpoint(rl.nn.functional.dropout, x, use_reentrant=reentrant)
    y.sum().backward()
    assert x.grad.equal(y)

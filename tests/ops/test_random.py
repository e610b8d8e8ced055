"""Generators and samplers: their laws, their gradients, their behaviour under transforms, and bad input."""

import copy
import math

import numpy as np
import pytest
from scipy import stats

import rushlight as rl
from rushlight.nn import functional as F

N = 20_000


@pytest.fixture(autouse=True)
def seeded():
    rl.manual_seed(0)


def test_a_seed_gives_the_numbers_of_mt19937():
    words = np.random.RandomState(7).randint(0, 2**32, 5, dtype=np.uint32)
    assert rl.manual_seed(2**32 + 7) is rl.default_generator and rl.initial_seed() == 2**32 + 7
    assert rl.rand(5).tolist() == (words % 2**24 / 2**24).tolist()


def test_a_generator_of_ones_own_leaves_the_default_alone():
    before, generator = rl.get_rng_state(), rl.Generator().manual_seed(0)
    own = rl.randn(3, generator=generator)
    assert rl.get_rng_state().equal(before) and own.equal(rl.randn(3))


@pytest.mark.parametrize("duplicate", [copy.copy, copy.deepcopy, rl.Generator.clone_state])
def test_a_duplicate_goes_its_own_way_from_the_same_place(duplicate):
    generator = rl.Generator().manual_seed(1)
    rl.randn(1, generator=generator)  # Leaves the second of a pair of normals waiting.
    twin = duplicate(generator)
    assert rl.randn(4, generator=generator).equal(rl.randn(4, generator=twin))


def test_seed_picks_a_new_one_each_time():
    assert rl.seed() == rl.initial_seed() != rl.seed()


def test_fork_rng_restores_the_stream_even_after_an_error():
    with pytest.raises(KeyError), rl.random.fork_rng():
        inside = rl.rand(3)
        raise KeyError
    with rl.random.fork_rng(enabled=False):
        assert rl.rand(3).equal(inside)
    assert not rl.rand(3).equal(inside)


@pytest.mark.parametrize(("offset", "byte"), [(12, 0), (9, 9), (16, 200)])
def test_a_corrupt_state_is_refused_and_changes_nothing(offset, byte):
    rl.rand(5)
    state = rl.get_rng_state()
    corrupt = state.clone()
    corrupt[offset] = byte
    with pytest.raises(RuntimeError, match="not a valid RNG state"):
        rl.set_rng_state(corrupt)
    assert rl.get_rng_state().equal(state)


@pytest.mark.parametrize(
    ("draw", "law"),
    [
        (lambda x: x.uniform_(**{"from": -2, "to": 3}), stats.uniform(-2, 5)),
        (lambda x: x.normal_(1, 3), stats.norm(1, 3)),
        (lambda x: x.log_normal_(0.5, 0.3), stats.lognorm(0.3, scale=math.exp(0.5))),
        (lambda x: x.exponential_(4), stats.expon(scale=0.25)),
        (lambda x: x.cauchy_(1, 2), stats.cauchy(1, 2)),
        (lambda x: rl.normal(x.fill_(2), x / 4), stats.norm(2, 0.5)),
        (lambda x: rl.randn_like(x, dtype=rl.complex64).imag, stats.norm(0, math.sqrt(0.5))),
    ],
)
@pytest.mark.parametrize("step", [1, 2])
def test_continuous_draws_fit(draw, law, step):
    assert stats.kstest(draw(rl.empty(N * step)[::step]).numpy(), law.cdf).pvalue > 1e-3


@pytest.mark.parametrize(
    ("draw", "law"),
    [
        (lambda x: x.random_(**{"from": 1, "to": 4}), stats.randint(1, 4)),
        (lambda x: x.random_(to=4), stats.randint(0, 4)),
        (lambda x: rl.randint(high=3, size=x.shape), stats.randint(0, 3)),
        (lambda x: x.bernoulli_(0.2), stats.bernoulli(0.2)),
        (lambda x: x.bernoulli_(rl.tensor([0.7])), stats.bernoulli(0.7)),
        (lambda x: x.geometric_(0.4), stats.geom(0.4)),
    ],
)
def test_discrete_draws_fit(draw, law):
    shares = np.bincount(draw(rl.empty(N, dtype=rl.int32)).numpy(), minlength=5)[:5] / N
    np.testing.assert_allclose(shares, law.pmf(range(5)), atol=0.012)


@pytest.mark.parametrize("dtype", [rl.float16, rl.bfloat16])
def test_a_half_type_never_draws_its_upper_bound(dtype):
    assert rl.rand(N, dtype=dtype).max() < 1
    with pytest.warns(UserWarning, match="cannot hold every integer"):
        assert rl.randint(4095, (N,), dtype=dtype).float().max() < 4095


def test_multinomial_without_replacement_takes_impossible_categories_last():
    weights = rl.tensor([0, 1e-45, 0, 3.0, 1.0]).expand(N, 5)
    draws = rl.multinomial(weights, 4).numpy()
    assert (np.sort(draws[:, :2]) == [3, 4]).all() and (draws[:, 2] == 1).all()
    assert (draws[:, 0] == 3).mean() == pytest.approx(0.75, abs=0.01)


def test_a_fill_cuts_the_gradient_of_what_it_overwrites_and_counts_as_a_write():
    leaf = rl.ones(4, requires_grad=True)
    values = leaf * 2
    values[:2].normal_()
    values.sum().backward()
    assert leaf.grad.tolist() == [0, 0, 2, 2]
    factor = rl.ones(4)
    product = leaf * factor
    factor.uniform_()
    with pytest.raises(RuntimeError, match="modified"):
        product.sum().backward()


@pytest.mark.parametrize("sampler", [rl.bernoulli, rl.poisson, rl.normal, lambda x: rl.normal(1.0, x)])
def test_a_draw_has_no_slope(sampler):
    parameter = rl.full((3,), 0.5, requires_grad=True)
    sampler(parameter).sum().backward()
    assert parameter.grad.tolist() == [0, 0, 0]


def test_implicit_gradients_refuse_a_second_order():
    concentration = rl.tensor([2.0], requires_grad=True)
    (slope,) = rl.autograd.grad(rl._standard_gamma(concentration), concentration, create_graph=True)
    with pytest.raises(NotImplementedError, match="second derivative"):
        slope.backward()


@pytest.mark.parametrize("inplace", [False, True])
def test_dropout_scales_what_it_keeps_and_so_does_its_gradient(inplace):
    leaf = rl.ones(N, requires_grad=True)
    source = leaf.clone()
    result = F.dropout(source, 0.75, inplace=inplace)
    result.sum().backward()
    assert (result is source) == inplace and set(result.tolist()) == {0, 4} and leaf.grad.equal(result)
    assert result.mean().item() == pytest.approx(1, abs=0.05)


@pytest.mark.parametrize(
    ("function", "shape", "channel_dims"),
    [
        (F.dropout1d, (40, 3), 1),
        (F.dropout1d, (8, 5, 3), 2),
        (F.dropout2d, (8, 5, 2, 3), 2),
        (F.dropout3d, (40, 2, 2, 2), 1),
    ],
)
def test_channels_are_dropped_whole(function, shape, channel_dims):
    channels = function(rl.ones(shape)).flatten(channel_dims)
    assert channels.amax(-1).equal(channels.amin(-1)) and set(channels.flatten().tolist()) == {0, 2}


def test_alpha_dropout_keeps_the_mean_and_the_variance():
    result = F.alpha_dropout(rl.randn(N), 0.3, training=True).numpy()
    assert (result.mean(), result.var()) == pytest.approx((0, 1), abs=0.03)
    assert stats.mode(result).count / N == pytest.approx(0.3, abs=0.02)


def test_gumbel_softmax_draws_from_the_softmax_and_passes_the_gradient():
    logits = rl.tensor([0.2, 0.8]).log().requires_grad_()
    draws = F.gumbel_softmax(logits.expand(N, 2), hard=True)
    assert set(draws.flatten().tolist()) == {0, 1}
    assert draws.mean(0).tolist() == pytest.approx([0.2, 0.8], abs=0.01)
    draws[:, 0].sum().backward()
    assert logits.grad[0] > 0 > logits.grad[1]


UNBATCHED_DRAWS = [rl.randn_like, F.dropout, lambda x: x.clone().uniform_(), lambda x: rl.randperm(40), rl.normal]
DRAWS = [*UNBATCHED_DRAWS, rl.bernoulli, rl.poisson, rl._standard_gamma, lambda x: rl.multinomial(x, 9)]


@pytest.mark.parametrize("draw", DRAWS)
def test_vmap_follows_its_randomness(draw):
    batch = rl.full((2, 40), 0.5)
    first, second = rl.vmap(draw, randomness="different")(batch)
    assert first.shape == draw(batch[0]).shape and not first.equal(second)
    with pytest.raises(RuntimeError, match="randomness"):
        rl.vmap(draw)(batch)
    if draw in UNBATCHED_DRAWS:
        assert rl.equal(*rl.vmap(draw, randomness="same")(batch))


@pytest.mark.parametrize("draw", DRAWS)
@pytest.mark.filterwarnings("error")  # a step that cannot be replayed warns
def test_a_replay_draws_afresh(draw):
    chances = rl.full((40,), 0.5)
    captured = rl.capture(lambda x: draw(x))
    drawn = [captured(chances).clone() for _ in range(5)]
    rl.manual_seed(0)
    assert all(draw(chances).equal(each) for each in drawn) and not drawn[3].equal(drawn[4])


@pytest.mark.parametrize("draw", [each for each in DRAWS if each is not DRAWS[3]])
def test_meta_tensors_draw_nothing(draw):
    before, result = rl.get_rng_state(), draw(rl.empty(2, 40, device="meta"))
    assert rl.get_rng_state().equal(before)
    assert result.is_meta and result.shape == draw(rl.full((2, 40), 0.5)).shape


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: rl.rand(2, generator=1), TypeError, "rand: generator"),
        (lambda: rl.rand(-1), RuntimeError, "negative"),
        (lambda: rl.randn(2, dtype=rl.int64), NotImplementedError, "randn: .*int64"),
        (lambda: rl.randint(3, 3, (2,)), RuntimeError, "less than"),
        (lambda: rl.randint(3, 2), TypeError, "size"),
        (lambda: rl.randint(0, 300, (2,), dtype=rl.uint8), RuntimeError, "out of bounds"),
        (lambda: rl.randint(0, 2**64, (2,)), RuntimeError, "out of bounds"),
        (lambda: rl.randperm(300, dtype=rl.uint8), RuntimeError, "wider dtype"),
        (lambda: rl.empty(2).uniform_(3, 2), RuntimeError, "in order"),
        (lambda: rl.empty(2).uniform_(-3e38, 3e38), RuntimeError, "finite"),
        (lambda: rl.empty(2).uniform_(high=2), TypeError, "high"),
        (lambda: rl.empty(2).normal_(0, math.nan), RuntimeError, "std >= 0"),
        (lambda: rl.empty(2).normal_(rl.zeros(2)), TypeError, "mean"),
        (lambda: rl.empty(2).exponential_(0), RuntimeError, "lambd > 0"),
        (lambda: rl.empty(2).geometric_(1), RuntimeError, r"\(0, 1\)"),
        (lambda: rl.empty(1).expand(2).uniform_(), RuntimeError, "single memory location"),
        (lambda: rl.empty(2, requires_grad=True).uniform_(), RuntimeError, "leaf"),
        (lambda: rl.empty(2).bernoulli_(rl.rand(3)), RuntimeError, "broadcast"),
        (lambda: rl.bernoulli(rl.tensor([0.5, 1.5])), RuntimeError, "one is 1.5"),
        (lambda: rl.poisson(rl.tensor([math.nan])), RuntimeError, "one is nan"),
        (lambda: rl.normal(rl.zeros(2), rl.tensor([1.0, -2.0])), RuntimeError, "one is -2"),
        (lambda: rl.normal(0.0, 1.0), TypeError, "size"),
        (lambda: rl.multinomial(rl.ones(3), 4), RuntimeError, "replacement=True"),
        (lambda: rl.multinomial(rl.zeros(3), 2), RuntimeError, "no positive weight"),
        (lambda: rl.multinomial(rl.tensor([1.0, -1.0]), 2), RuntimeError, "negative"),
        (lambda: rl.multinomial(rl.ones(3), 2**57, True), RuntimeError, "memory"),
        (lambda: rl.multinomial(rl.ones(3), 1, out=rl.empty(1)), RuntimeError, "int64"),
        (lambda: F.dropout(rl.ones(2), 1.5, training=False), ValueError, "between 0 and 1"),
        (lambda: F.dropout(rl.ones(2, dtype=rl.int64)), RuntimeError, "int64"),
        (lambda: F.dropout([1.0]), TypeError, "Tensor"),
        (lambda: rl.manual_seed(2**64), ValueError, "overflow"),
        (lambda: rl.set_rng_state(rl.zeros(5056)), TypeError, "ByteTensor"),
        (lambda: rl.set_rng_state(rl.zeros(9, dtype=rl.uint8)), RuntimeError, "5056"),
        (lambda: rl.Generator("cuda"), RuntimeError, "cuda"),
        (lambda: rl.random.fork_rng([0]).__enter__(), RuntimeError, r"devices=\[\]"),
    ],
)
def test_bad_input(call, error, message):
    with pytest.raises(error, match=message):
        call()


def test_multinomial_draws_in_the_memory_order_of_its_weights():
    rl.manual_seed(0)
    assert rl.multinomial(rl.ones(9, 3).T, 2).tolist() == [[2, 8], [7, 2], [3, 5]]


@pytest.mark.parametrize("dtype", [rl.bfloat16, rl.float32, rl.float64])
def test_floats_are_drawn_from_the_least_int64_on(dtype):
    with pytest.warns(UserWarning, match="cannot hold every integer"):
        draws = rl.empty(200, dtype=dtype).random_(-(2**63), 0, generator=rl.Generator().manual_seed(0)).double()
    assert -(2.0**63) <= draws.min() < -(2.0**62) < draws.max() < 0

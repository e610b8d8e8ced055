"""After the same seed, every sampler gives PyTorch's numbers and leaves the stream where PyTorch does."""

import importlib
import pickle

import numpy as np
import pytest
import torch

import rushlight as rl

FLOATS = ["float32", "float64", "float16", "bfloat16"]
LAYOUTS = {
    "scalar": lambda t, dtype: t.empty((), dtype=dtype),
    "empty": lambda t, dtype: t.empty(0, 3, dtype=dtype),
    "small": lambda t, dtype: t.empty(5, dtype=dtype),
    "ragged": lambda t, dtype: t.empty(7, 5, dtype=dtype),
    "permuted": lambda t, dtype: t.empty(2, 3, 4, dtype=dtype).permute(2, 0, 1),
    "stepped": lambda t, dtype: t.empty(6, 8, dtype=dtype)[::2, 1:],
}


def functional(t):
    return importlib.import_module(f"{t.__name__}.nn.functional")


def ramp(t, dtype, low, high, *shape):
    return t.tensor(np.linspace(low, high, np.prod(shape)).reshape(shape)).to(dtype)


def assert_same_draws(program, dtype):
    """`program` takes a library and one of its dtypes."""
    outcomes = []
    for t in (rl, torch):
        t.manual_seed(11)
        result = program(t, getattr(t, dtype))
        outcomes.append((result, t.rand(2).tolist(), t.randn(1, dtype=t.float64).item()))
    (ours, *our_next), (theirs, *their_next) = outcomes
    assert (str(ours.dtype), ours.shape) == (str(theirs.dtype), theirs.shape)
    assert our_next == their_next
    if theirs.is_floating_point() or theirs.is_complex():
        tolerance = torch.finfo(theirs.dtype).eps * (1 if theirs.itemsize == 2 else 16)
        np.testing.assert_allclose(ours.tolist(), theirs.tolist(), rtol=tolerance, atol=tolerance)
    else:
        assert ours.tolist() == theirs.tolist()


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("dtype", FLOATS)
@pytest.mark.parametrize(
    ("fill", "arguments"),
    [
        ("uniform_", (-2, 3)),
        ("normal_", (1, 0.5)),
        ("log_normal_", (0.5, 0.25)),
        ("exponential_", (1.5,)),
        ("cauchy_", (1, 2)),
        ("geometric_", (0.2,)),
        ("bernoulli_", (0.3,)),
        ("random_", ()),
        ("random_", (7,)),
        ("random_", (-5, None)),
    ],
)
def test_fills(fill, arguments, dtype, layout):
    assert_same_draws(lambda t, dtype: getattr(LAYOUTS[layout](t, dtype), fill)(*arguments), dtype)


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("dtype", [*FLOATS, "complex64", "complex128"])
@pytest.mark.parametrize("name", ["rand_like", "randn_like"])
def test_factories_follow_the_memory_order(name, dtype, layout):
    assert_same_draws(lambda t, dtype: getattr(t, name)(LAYOUTS[layout](t, dtype)), dtype)


@pytest.mark.parametrize("dtype", ["bool", "uint8", "int8", "int16", "int32", "int64"])
@pytest.mark.parametrize("bounds", [(), (2,), (0, None)])
def test_integers_of_every_width(bounds, dtype):
    assert_same_draws(lambda t, dtype: t.empty(9, dtype=dtype).random_(*bounds), dtype)


@pytest.mark.parametrize(
    ("dtype", "bounds"),
    [
        ("int64", (0, 2**28 - 1)),
        ("int64", (0, 2**28)),
        ("int64", (-(2**63), None)),
        ("int64", (-(2**62), 2**62)),
        ("float32", (0, 2**25)),
        ("float32", (0, 2**30)),
        ("float16", (0, 4100)),
    ],
)
@pytest.mark.filterwarnings("ignore::UserWarning")
def test_wide_ranges(dtype, bounds):
    assert_same_draws(lambda t, dtype: t.empty(9, dtype=dtype).random_(*bounds), dtype)


PROGRAMS = {
    "randperm": lambda t, d: t.randperm(50, dtype=d),
    "randint": lambda t, d: t.randint(-3, 9, (4, 5), dtype=d),
    "randint_like": lambda t, d: t.randint_like(t.empty(4, 5, dtype=d).t(), 6),
    "bernoulli": lambda t, d: t.bernoulli(ramp(t, d, 0, 1, 4, 5).t()),
    "bernoulli_broadcast": lambda t, d: t.empty(2, 3, 4).permute(2, 0, 1).bernoulli_(ramp(t, d, 0.2, 0.8, 3)),
    "multinomial_one": lambda t, d: t.multinomial(ramp(t, d, 0, 3, 9, 5), 1),
    "multinomial_distinct": lambda t, d: t.multinomial(ramp(t, d, 1, 3, 4, 30), 12),
    "multinomial_few_of_many": lambda t, d: t.multinomial(ramp(t, d, 1, 3, 2, 300), 12),
    "multinomial_repeated": lambda t, d: t.multinomial(ramp(t, d, 0, 3, 3, 5), 12, True),
    "normal_numbers": lambda t, d: t.normal(1.0, 2.0, (5, 4), dtype=d),
    "normal_mean": lambda t, d: t.normal(ramp(t, d, -1, 1, 5, 4).t(), 0.5),
    "normal_std": lambda t, d: t.normal(2.0, ramp(t, d, 0, 1, 5)),
    "normal_both": lambda t, d: t.normal(ramp(t, d, -1, 1, 5, 1), ramp(t, d, 0, 1, 4)),
    "poisson": lambda t, d: t.poisson(ramp(t, d, 0, 60, 200)),
    "binomial": lambda t, d: t.binomial(ramp(t, d, 0, 199, 200), ramp(t, d, 1, 0, 200)),
    "gamma": lambda t, d: t._standard_gamma(ramp(t, d, 0.1, 9, 50)),
    "dirichlet": lambda t, d: t._sample_dirichlet(ramp(t, d, 0.3, 4, 6, 3)),
    "dropout": lambda t, d: functional(t).dropout(ramp(t, d, 1, 2, 5, 7).t(), 0.3),
    "dropout_in_place": lambda t, d: functional(t).dropout(ramp(t, d, 1, 2, 5, 7), 0.3, inplace=True),
    "dropout_none": lambda t, d: functional(t).dropout(ramp(t, d, 1, 2, 5), 0.0),
    "dropout_all": lambda t, d: functional(t).dropout(ramp(t, d, 1, 2, 5), 1.0),
    "dropout1d": lambda t, d: functional(t).dropout1d(ramp(t, d, 1, 2, 9, 2), 0.4),
    "dropout2d": lambda t, d: functional(t).dropout2d(ramp(t, d, 1, 2, 3, 4, 2, 2), 0.4),
    "dropout3d": lambda t, d: functional(t).dropout3d(ramp(t, d, 1, 2, 9, 2, 1, 2), 0.4),
    "alpha_dropout": lambda t, d: functional(t).alpha_dropout(ramp(t, d, 1, 2, 9, 2), 0.4, True),
    "feature_alpha_dropout": lambda t, d: t.feature_alpha_dropout_(ramp(t, d, 1, 2, 3, 4, 2), 0.4, True),
    "native_dropout": lambda t, d: t.native_dropout(ramp(t, d, 1, 2, 5, 7), 0.3, True)[0],
    "gumbel_softmax": lambda t, d: functional(t).gumbel_softmax(ramp(t, d, -1, 2, 5, 4), 0.7, dim=0),
    "gumbel_softmax_hard": lambda t, d: functional(t).gumbel_softmax(ramp(t, d, -1, 2, 5, 4), hard=True),
}


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize("name", PROGRAMS)
def test_samplers(name, dtype):
    assert_same_draws(PROGRAMS[name], dtype)


@pytest.mark.parametrize("dtype", ["float16", "bfloat16"])
@pytest.mark.parametrize("name", ["bernoulli", "dropout", "dropout2d", "poisson", "randint", "randperm"])
def test_samplers_in_half_types(name, dtype):
    assert_same_draws(PROGRAMS[name], dtype)


@pytest.mark.parametrize("words", [0, 1, 623, 624, 625])
@pytest.mark.parametrize("normals", [0, 1, 2])
def test_states_are_the_same_bytes_and_load_both_ways(words, normals):
    generators = [t.Generator().manual_seed(-5) for t in (rl, torch)]
    for t, generator in zip((rl, torch), generators):
        t.rand(words, generator=generator), t.randn(normals, generator=generator)
    ours, theirs = (generator.get_state().numpy() for generator in generators)
    np.testing.assert_array_equal(ours, theirs)
    resumed = rl.randn(3, generator=rl.Generator().set_state(rl.tensor(theirs)))
    assert resumed.tolist() == torch.randn(3, generator=torch.Generator().set_state(torch.tensor(ours))).tolist()


def test_a_new_generator_and_its_pickle_start_where_pytorchs_does():
    generator = pickle.loads(pickle.dumps(rl.Generator()))
    assert generator.initial_seed() == torch.Generator().initial_seed()
    assert rl.rand(3, generator=generator).tolist() == torch.rand(3, generator=torch.Generator()).tolist()

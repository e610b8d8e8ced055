"""Options whose effect on values is easy to miss, against PyTorch."""

import numpy as np
import pytest
import torch

import rushlight as rl

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

AT_THE_END, IN_THE_MIDDLE = [[0, 0, 0, 0], [0, 0, 1, 1]], [[0, 1, 0, 0], [0, 0, 1, 1]]


def encoded(lib, padding=AT_THE_END, heads=2, train=False, grad=False, frozen=False, masked=False, stack=None, **layer):
    lib.manual_seed(0)
    first = lib.nn.TransformerEncoderLayer(6, heads, 8, dropout=0, batch_first=True, **layer)
    encoder = lib.nn.TransformerEncoder(first, 2, lib.nn.Linear(6, 2), **stack or {})
    encoder.train(train).requires_grad_(not frozen)
    with lib.set_grad_enabled(grad):
        mask = lib.zeros(4, 4).bool() if masked else None
        return encoder(lib.randn(2, 4, 6), mask, lib.tensor(padding).bool()).detach().numpy()


@pytest.mark.parametrize(
    "options",
    [
        {}, {"padding": IN_THE_MIDDLE}, {"padding": [[1, 1, 1, 1], [0, 0, 0, 1]]}, {"heads": 3}, {"train": True},
        {"grad": True}, {"grad": True, "frozen": True}, {"masked": True}, {"norm_first": True}, {"activation": "gelu"},
        {"activation": abs}, {"stack": {"enable_nested_tensor": False}}, {"stack": {"mask_check": False}},
    ],
    ids=str,
)  # fmt: skip
def test_the_encoder_clears_padding_when_pytorch_does(options):
    np.testing.assert_allclose(encoded(rl, **options), encoded(torch, **options), atol=1e-5)


def test_the_encoder_keeps_padding_without_the_fast_path():
    rl.backends.mha.set_fastpath_enabled(False)
    try:
        np.testing.assert_allclose(encoded(rl), encoded(torch, train=True), atol=1e-5)
    finally:
        rl.backends.mha.set_fastpath_enabled(True)


DRAWS = {
    "randn": lambda lib, x: lib.randn(7),
    "rand_like": lambda lib, x: lib.rand_like(x),
    "normal_": lambda lib, x: x.clone().normal_(),
    "randint": lambda lib, x: lib.randint(9, (4,)),
    "randperm": lambda lib, x: lib.randperm(6),
    "dropout": lambda lib, x: lib.nn.functional.dropout(x),
    "bernoulli": lambda lib, x: lib.bernoulli(x / 2),
    "poisson": lambda lib, x: lib.poisson(x),
    "multinomial": lambda lib, x: lib.multinomial(x, 2),
    "unbatched multinomial": lambda lib, x: lib.multinomial(lib.ones(2, 5), 3, True),
}


@pytest.mark.parametrize(
    "name, depth", [(name, depth) for name in DRAWS for depth in (1, 2) if (name, depth) != ("randperm", 2)]
)
def test_vmap_draws_the_same_different_numbers(name, depth):
    def draws(lib):
        lib.manual_seed(0)
        function = lib.vmap(lambda x: DRAWS[name](lib, x), randomness="different")
        return (lib.vmap(function, randomness="different") if depth == 2 else function)(
            lib.ones(2, 3, 9)[(0,) * (2 - depth)]
        )

    np.testing.assert_allclose(draws(rl).numpy(), draws(torch).numpy(), atol=1e-5)

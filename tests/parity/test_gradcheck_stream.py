"""Checking gradients moves the random stream as it does in PyTorch."""

import pytest
import torch

import rushlight as rl


@pytest.mark.parametrize("check", ["gradcheck", "gradgradcheck"])
def test_the_next_draw_is_the_same(check):
    def next_draw(lib):
        lib.manual_seed(0)
        assert getattr(lib.autograd, check)(lib.sin, lib.ones(3, 2, dtype=lib.float64, requires_grad=True))
        return lib.rand(2).tolist()

    assert next_draw(rl) == next_draw(torch)

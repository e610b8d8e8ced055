"""Tensors print as PyTorch's do."""

import numpy as np
import pytest
import torch

import rushlight as rl

NAN, INF = float("nan"), float("inf")
DATA = [
    *([1.0, 2.5], [1.0, 20.0], [1e-5, 1], [1.0, 1001.5], [1.0, 2001.0], [1e9], [NAN, 1, -INF], [NAN], [0.0, -0.0]),
    *([1e-5, INF], [True, False], [1 + 2j, -30.5 - 4j], 1 + 2j, [1 + 2j] * 12, [], 3, -0.25, [-100, 7]),
    *(np.arange(30), np.arange(2000).reshape(2, 10, 100), np.arange(2000.0) / 7, np.zeros((0, 3), np.int64)),
    *(np.ones(count) for count in range(11, 20)),
    np.arange(8, dtype=np.int32).reshape(2, 2, 2),
    np.random.default_rng(0).normal(size=(3, 11)).astype(np.float16),
]
FORMS = [
    lambda x: x,
    lambda x: x.to("meta"),
    lambda x: x.requires_grad_() if x.is_floating_point() else x,
    lambda x: (x.requires_grad_() * 2)[..., None].sum(-1) * 2 if x.is_floating_point() else x,
]


@pytest.mark.parametrize(
    "options", [{}, {"profile": "short", "linewidth": 40}, {"sci_mode": False}, {"sci_mode": True}]
)
def test_repr(options):
    try:
        for lib in (rl, torch):
            lib.set_printoptions(**options)
        for data in DATA:
            for form in FORMS:
                assert repr(form(rl.tensor(data))) == repr(form(torch.tensor(data)))
    finally:
        for lib in (rl, torch):
            lib.set_printoptions(profile="default")

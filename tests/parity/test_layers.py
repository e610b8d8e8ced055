"""Each layer beside PyTorch's, from one seed: first weights, printing, state dict, outputs and gradients."""

import io

import numpy as np
import pytest
import torch
from layer_cases import LAYERS, Layers, leaves

import rushlight as rl

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def observe(lib, source):
    """The texts and the arrays that a layer gives in a training step and then in evaluation."""
    lib.manual_seed(0)
    layer, rng = eval(source, {}, Layers(lib)), np.random.default_rng(0)
    inputs = [
        lib.tensor(rng.normal(size=each), dtype=lib.float32, requires_grad=True)
        if isinstance(each, tuple)
        else lib.tensor(each)
        for each in LAYERS[source]
    ]
    printed, outputs = repr(layer), leaves(layer(*inputs))
    sum((each * lib.tensor(rng.normal(size=each.shape))).sum() for each in outputs).backward()
    state = layer.state_dict()
    grads = [each.grad for each in (*inputs, *layer.parameters()) if each.requires_grad]
    texts = printed, repr(layer), [(key, str(value.dtype)) for key, value in state.items()], state._metadata
    return texts, [
        each.detach().numpy() for each in (*state.values(), *outputs, *grads, *leaves(layer.eval()(*inputs)))
    ]


@pytest.mark.parametrize("source", LAYERS)
def test_layer_matches_pytorch(source):
    (our_texts, our_arrays), (their_texts, their_arrays) = observe(rl, source), observe(torch, source)
    assert our_texts == their_texts
    for ours, theirs in zip(our_arrays, their_arrays, strict=True):
        np.testing.assert_allclose(ours, theirs, rtol=1e-4, atol=1e-4, strict=True)


@pytest.mark.parametrize("source", LAYERS)
def test_layer_pickled_by_pytorch_runs_here(source):
    rng, file = np.random.default_rng(0), io.BytesIO()
    arrays = [rng.standard_normal(each, np.float32) if isinstance(each, tuple) else each for each in LAYERS[source]]
    theirs = eval(source, {}, Layers(torch)).eval()
    theirs(*map(torch.tensor, arrays))  # A lazy layer takes its shapes.
    torch.save(theirs, file)
    ours, results = rl.load(io.BytesIO(file.getvalue()), weights_only=False), []
    for lib, layer in ((rl, ours), (torch, theirs)):
        lib.manual_seed(0)
        results.append(leaves(layer(*map(lib.tensor, arrays)))[0].detach().numpy())
    np.testing.assert_allclose(*results, rtol=1e-4, atol=1e-4)


FILLS = {
    "uniform_": (-2, 3),
    "normal_": (1, 2),
    "trunc_normal_": (0.5, 2, -1, 3),
    "constant_": (3,),
    "eye_": (),
    "dirac_": (2,),
    "xavier_uniform_": (2,),
    "xavier_normal_": (),
    "kaiming_uniform_": (0.2, "fan_out"),
    "kaiming_normal_": (0, "fan_in", "tanh"),
    "orthogonal_": (2,),
    "sparse_": (0.4,),
}


@pytest.mark.parametrize("name", FILLS)
@pytest.mark.parametrize("rows", [2, 30])
def test_init_draws_the_same_weights(name, rows):
    def fill(lib):
        lib.manual_seed(1)
        weight = lib.nn.Parameter(lib.empty((rows, 6) if name in ("eye_", "sparse_") else (rows, 3, 4)))
        assert getattr(lib.nn.init, name)(weight, *FILLS[name]) is weight
        return np.append(weight.detach().numpy(), lib.rand(1).item())

    np.testing.assert_allclose(fill(rl), fill(torch), atol=1e-5)

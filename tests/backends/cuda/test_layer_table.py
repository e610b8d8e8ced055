"""Every row of the table of layers on a GPU, beside the CPU: a training step, and then evaluation."""

import copy
import re

import numpy as np
import pytest
from layer_cases import LAYERS, Layers, leaves

import rushlight as rl

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def observe(layer, inputs, device, train):
    rng, layer = np.random.default_rng(1), copy.deepcopy(layer).to(device).train(train)
    inputs = [each.detach().to(device).requires_grad_(each.is_floating_point()) for each in inputs]
    outputs = leaves(layer(*inputs))
    sum((each * rl.tensor(rng.normal(size=each.shape)).to(each)).sum() for each in outputs).backward()
    grads = [each.grad for each in (*inputs, *layer.parameters()) if each.requires_grad]
    return [*layer.state_dict().values(), *outputs, *grads, *leaves(layer.eval()(*inputs))]


@pytest.mark.parametrize("source", LAYERS)
def test_layer_matches_the_cpu(source):
    rl.manual_seed(0)
    layer, rng = eval(source, {}, Layers(rl)), np.random.default_rng(0)
    inputs = [rl.tensor(rng.standard_normal(x, np.float32) if isinstance(x, tuple) else x) for x in LAYERS[source]]
    layer(*inputs)  # A lazy layer takes its shapes.
    # The devices draw different numbers, so a random layer is only run in training, and compared in evaluation.
    draws = re.search("Dropout|dropout|RReLU|Transformer|Fractional", source)
    if draws:
        assert all(each.is_cuda for each in observe(layer, inputs, "cuda", True))
    if "Fractional" in source:
        layer._random_samples = rl.rand(2, 4, 2)
    found, expected = (observe(layer, inputs, device, not draws) for device in ("cuda", "cpu"))
    assert all(each.is_cuda for each in found)
    rl.testing.assert_close(found, expected, rtol=1e-4, atol=1e-4, check_device=False)

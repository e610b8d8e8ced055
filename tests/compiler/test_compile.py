"""`compile` runs eagerly, and wraps modules as PyTorch does."""

import copy

import pytest

import rushlight as rl
from rushlight import nn


def test_a_compiled_module_stands_in_for_the_original():
    layer = nn.Linear(2, 1)
    compiled, input = rl.compile(layer, mode="max-autotune"), rl.ones(2)
    assert compiled(input).equal(layer(input)) and copy.deepcopy(compiled)(input).equal(layer(input))
    assert list(compiled.state_dict()) == ["_orig_mod.weight", "_orig_mod.bias"]
    compiled.note = "kept"
    assert (compiled.in_features, layer.note) == (2, "kept") and compiled._orig_mod is layer
    assert not compiled.eval().training and not layer.training
    assert layer.train().training and compiled.training


def test_compile_as_a_decorator():
    assert rl.compile(fullgraph=True)(lambda x: x * 2)(rl.ones(1)).item() == 2


def test_a_custom_backend_is_refused():
    with pytest.raises(NotImplementedError, match="backend"):
        rl.compile(abs, backend=lambda graph, inputs: graph)

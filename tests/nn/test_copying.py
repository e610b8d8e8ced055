"""Copies and old pickles of layers, and ties that loading keeps."""

import copy

import pytest
from checkpoint_files import loaded, saved

import rushlight as rl
from rushlight import nn
from rushlight.nn.utils import parametrizations, prune


@pytest.mark.parametrize(
    ("source", "shapes", "absent"),
    [
        ("AvgPool3d(2)", [(1, 1, 2, 2, 2)], "padding ceil_mode count_include_pad divisor_override"),
        ("Conv1d(2, 1, 1)", [(1, 2, 2)], "padding_mode _reversed_padding_repeated_twice"),
        ("ConvTranspose1d(2, 1, 1)", [(1, 2, 2)], "padding_mode"),
        ("TransformerEncoderLayer(2, 1, 2, 0.0)", [(3, 1, 2)], "activation norm_first"),
        ("TransformerDecoderLayer(2, 1, 2, 0.0)", [(3, 1, 2)] * 2, "activation"),
        ("TransformerDecoderLayer(2, 1, 2, 0.0, nn.Tanh())", [(3, 1, 2)] * 2, ""),
        ("MultiheadAttention(2, 1)", [(3, 1, 2)] * 3, "_qkv_same_embed_dim batch_first"),
        ("LSTM(2, 2, 2, bidirectional=True)", [(3, 1, 2)], "proj_size _all_weights _flat_weights_names"),
        ("GRU(2, 2, bias=False)", [(3, 1, 2)], "_all_weights"),
        ("Upsample(None, 1.7, 'linear', None, True)", [(1, 1, 5)], "recompute_scale_factor"),
    ],
)
def test_an_old_pickle_runs(source, shapes, absent):
    layer, inputs = eval(f"nn.{source}"), [rl.randn(shape) for shape in shapes]
    old = object.__new__(type(layer))
    old.__setstate__({name: value for name, value in vars(layer).items() if name not in absent.split()})
    assert rl.equal(copy.deepcopy(old)(*inputs)[0], layer(*inputs)[0])


@pytest.mark.filterwarnings("ignore::FutureWarning")
@pytest.mark.parametrize("wrap", [nn.utils.weight_norm, nn.utils.spectral_norm, prune.identity])
@pytest.mark.parametrize("kind", ["plain", "recurrent", "parametrized"])
def test_a_layer_with_a_computed_weight_can_be_copied(wrap, kind):
    layer, name = (nn.GRU(2, 2), "weight_hh_l0") if kind == "recurrent" else (nn.Linear(2, 2), "weight")
    if kind == "parametrized":
        parametrizations.weight_norm(layer, "bias")
    wrap(layer, name)
    layer(x := rl.ones(2, 2))
    twin = copy.deepcopy(layer)
    assert rl.equal(getattr(twin, name), getattr(layer, name)) and getattr(layer, name).grad_fn is not None
    output = twin(x)[0]
    assert rl.equal(output, layer(x)[0])
    output.sum().backward()
    assert all(
        ours.grad is not None and theirs.grad is None for ours, theirs in zip(twin.parameters(), layer.parameters())
    )


def tied(device=None):
    model = nn.Sequential(nn.BatchNorm1d(2, device=device), nn.BatchNorm1d(2, device=device))
    model[1].weight, model[1].running_var = model[0].weight, model[0].running_var
    return model


@pytest.mark.parametrize("how", ["views", "copies", "0.weight", "1.weight"])
def test_assigning_keeps_ties(how):
    model, state = tied("meta"), loaded(saved(tied().state_dict()))
    state = {key: value.clone() if how == "copies" else value for key, value in state.items() if key != how}
    model.load_state_dict(state, strict=False, assign=True)
    assert model[1].weight is model[0].weight and model[1].running_var is model[0].running_var
    assert model[0].weight.tolist() == [1, 1] and model[1].bias is not model[0].bias


def test_assigning_different_values_parts_a_tie():
    model = tied()
    model.load_state_dict({**model.state_dict(), "1.weight": rl.zeros(2)}, assign=True)
    assert (model[0].weight.tolist(), model[1].weight.tolist()) == ([1, 1], [0, 0])

"""`Module`'s machinery and `nn.utils` beside PyTorch's. Each scenario yields what it sees, and the two must agree."""

import copy
import importlib
from collections import OrderedDict

import numpy as np
import pytest
import torch

import rushlight as rl

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning", "ignore::FutureWarning")

SCENARIOS = []


def scenario(*variants):
    def register(function):
        SCENARIOS.extend(pytest.param(function, each, id=f"{function.__name__}{each}") for each in variants or [()])

    return register


def plain(value):
    """`value` as something to compare with `==`, and a list of its arrays."""
    if hasattr(value, "requires_grad"):
        return (tuple(value.shape), str(value.dtype), value.requires_grad), [value.detach().numpy().copy()]
    if isinstance(value, dict):
        return plain(list(value.items()))
    if isinstance(value, tuple | list):
        parts = [plain(each) for each in value]
        return [text for text, _ in parts], [array for _, arrays in parts for array in arrays]
    return repr(value), []


def watch(lib, function, variant):
    lib.manual_seed(0)
    importlib.import_module(f"{lib.__name__}.nn.utils.prune")
    return [plain(seen) for seen in function(lib, lib.nn, *variant)]


def two_steps(lib, module, *shape):
    for _ in range(2):
        module.zero_grad()
        output = module(lib.randn(shape))
        output.sin().sum().backward()
        yield output, {name: each.grad for name, each in module.named_parameters()}, module.state_dict()
        with lib.no_grad():
            for each in module.parameters():
                each -= 0.1 * each.grad


@scenario((0,), (1,), (None,))
def weight_norm(lib, nn, dim):
    layer = nn.utils.weight_norm(nn.Conv1d(2, 3, 2), dim=dim)
    yield from two_steps(lib, layer, 2, 2, 4)
    newer = nn.utils.parametrizations.weight_norm(nn.Conv1d(2, 3, 2), dim=dim)
    newer.load_state_dict(layer.state_dict())
    yield from two_steps(lib, newer, 2, 2, 4)
    yield newer, nn.utils.remove_weight_norm(layer).state_dict()


@scenario(("Conv1d",), ("ConvTranspose1d",))
def spectral_norm(lib, nn, name):
    older = nn.utils.spectral_norm(getattr(nn, name)(2, 3, 2), n_power_iterations=2)
    newer = nn.utils.parametrizations.spectral_norm(getattr(nn, name)(2, 3, 2))
    for layer in (older, newer):
        yield from two_steps(lib, layer, 2, 2, 4)
        yield from two_steps(lib, layer.eval(), 2, 2, 4)
        yield layer.state_dict()._metadata, layer.load_state_dict(layer.state_dict())
    yield newer, nn.utils.remove_spectral_norm(older).state_dict()


@scenario(
    *((kind, rows, True) for kind in ("matrix_exp", "cayley", "householder") for rows in (2, 4, 6)),
    ("householder", 6, False),
)
def orthogonal(lib, nn, kind, rows, trivialized):
    layer = nn.utils.parametrizations.orthogonal(nn.Linear(4, rows), "weight", kind, use_trivialization=trivialized)
    yield from two_steps(lib, layer, 3, 4)


@scenario((True,), (False,))
def parametrize(lib, nn, leave_parametrized):
    class Doubled(nn.Module):
        def forward(self, value):
            return 2 * value

        def right_inverse(self, value):
            return value / 2

    tools, layer = nn.utils.parametrize, nn.Linear(3, 3)
    for each in (Doubled(), Doubled()):
        tools.register_parametrization(layer, "weight", each)
    layer.weight = lib.eye(3)
    yield from two_steps(lib, layer, 2, 3)
    with tools.cached():
        yield layer.weight is layer.weight
    yield layer, tools.is_parametrized(layer, "bias"), copy.deepcopy(layer).weight
    yield tools.type_before_parametrizations(layer) is nn.Linear
    yield tools.remove_parametrizations(layer, "weight", leave_parametrized), layer.state_dict()


@scenario(
    ("identity",), ("random_unstructured", 0.3), ("l1_unstructured", 4), ("random_structured", 1, 0),
    ("ln_structured", 0.4, 2, 1),
)  # fmt: skip
def prune(lib, nn, method, *options):
    tools, layer = nn.utils.prune, nn.Linear(5, 4)
    for _ in range(2):
        getattr(tools, method)(layer, "weight", *options)
        yield from two_steps(lib, layer, 2, 5)
    yield tools.is_pruned(layer), tools.remove(layer, "weight").state_dict(), tools.is_pruned(layer)


@scenario()
def prune_globally(lib, nn):
    tools, net = nn.utils.prune, nn.Sequential(nn.Linear(5, 4), nn.Linear(4, 3))
    tools.custom_from_mask(net[0], "bias", lib.tensor([1, 0, 0, 1]))
    tools.global_unstructured([(layer, "weight") for layer in net], tools.L1Unstructured, amount=0.4)
    yield from two_steps(lib, net, 2, 5)


@scenario((2,), (1,), ("inf",), (0.5,))
def clipping(lib, nn, order):
    layer = nn.Linear(3, 2)
    layer(lib.randn(4, 3)).square().sum().backward()
    yield nn.utils.clip_grad_norm_(layer.parameters(), 0.5, order), layer.weight.grad
    yield nn.utils.clip_grad_value_(layer.parameters(), 0.01), layer.bias.grad, nn.utils.clip_grad_norm_([], 1)


@scenario((False,), (True,))
def packing(lib, nn, batch_first):
    tools = nn.utils.rnn
    rows = [lib.randn(length, 2, requires_grad=True) for length in (2, 4, 1, 4)]
    yield tools.pad_sequence(rows, batch_first, -1, "left")
    padded = tools.pad_sequence(rows, batch_first)
    packed = tools.pack_padded_sequence(padded, [2, 4, 1, 4], batch_first, enforce_sorted=False)
    yield tuple(packed), tools.unpack_sequence(packed), tuple(tools.pack_sequence([rows[1], rows[0]]).double())
    output, state = nn.GRU(2, 3, bidirectional=True)(packed, lib.randn(2, 4, 3))
    output, lengths = tools.pad_packed_sequence(output, batch_first, 7, total_length=5)
    yield output, lengths, state, lib.autograd.grad(output.sin().sum() + state.sum(), rows)


@scenario()
def fusion_and_vectors(lib, nn):
    norm = nn.BatchNorm1d(3)
    norm(lib.randn(4, 3))
    yield nn.utils.fuse_conv_bn_eval(nn.Conv1d(2, 3, 2, bias=False).eval(), norm.eval()).state_dict()
    layer = nn.utils.fuse_linear_bn_eval(nn.Linear(2, 3).eval(), norm)
    yield nn.utils.parameters_to_vector(layer.parameters())
    nn.utils.vector_to_parameters(lib.arange(9.0), layer.parameters())
    yield layer.state_dict(), nn.utils.skip_init(nn.Linear, 2, 3), lib.rand(1)


@scenario()
def containers(lib, nn):
    stack = nn.Sequential(OrderedDict(first=nn.ReLU(), second=nn.Tanh(), third=nn.ELU()))
    yield stack[1:], stack[-1], stack + stack[:1], stack[:1] * 2, stack.pop(0), stack.insert(1, nn.SiLU())
    items = nn.ModuleList([nn.ReLU(), nn.ReLU(), nn.Linear(1, 2)])
    items.insert(1, nn.Tanh())
    items += [nn.ELU(), nn.ELU()]
    yield items, items[::2], items + items, len(items)
    del items[1:3]
    table = nn.ModuleDict({"b": nn.ReLU(), "a": items})
    table.update([("c", nn.Tanh())])
    yield table, list(table), table.pop("b"), "b" in table, table.state_dict()
    values = nn.ParameterList([lib.ones(2), 3, nn.Parameter(lib.zeros(1, 2).double())])
    named = nn.ParameterDict({"z": lib.ones(2), "y": "text"})
    yield values, list(values[1:]), values.state_dict(), named, dict(named.items()), (named | named.copy()).state_dict()


@scenario()
def hooks(lib, nn):
    layer, seen = nn.Sequential(nn.Linear(2, 2), nn.Tanh()), []
    layer.register_forward_pre_hook(lambda module, args: args[0] + 1)
    layer.register_forward_hook(lambda module, args, kwargs, output: output * 2, with_kwargs=True)
    layer.register_forward_hook(lambda module, args, output: seen.append((args, output)), prepend=True)
    layer.register_full_backward_pre_hook(lambda module, grads: (grads[0] * 3,))
    layer.register_full_backward_hook(
        lambda module, inputs, outputs: seen.append((inputs, outputs)) or (inputs[0] + 1,)
    )
    layer[1].register_backward_hook(lambda module, inputs, outputs: seen.append((inputs, outputs)))
    input = lib.randn(3, 2, requires_grad=True)
    layer(input).sum().backward()
    yield seen, input.grad


@scenario()
def loading_and_casting(lib, nn):
    net = nn.Sequential(nn.LazyLinear(2), nn.BatchNorm1d(2))
    net.register_buffer("cache", lib.ones(1), persistent=False)
    state = nn.Sequential(nn.Linear(3, 2), nn.LayerNorm(2), nn.PReLU()).state_dict()
    yield net.load_state_dict(state, strict=False), net.state_dict()
    yield from two_steps(lib, net, 4, 3)
    yield net.double().state_dict(), net[0].weight.grad, net.cache
    with lib.device("meta"):
        empty = nn.Sequential(nn.Linear(3, 2), nn.BatchNorm1d(2))
    yield empty.load_state_dict(net.state_dict(), assign=True), dict(empty.named_parameters())
    yield nn.DataParallel(empty.eval())(lib.ones(2, 3).double()), list(nn.DataParallel(empty).state_dict())


@pytest.mark.parametrize("function, variant", SCENARIOS)
def test_scenario_matches_pytorch(function, variant):
    ours, theirs = watch(rl, function, variant), watch(torch, function, variant)
    assert theirs
    for (our_text, our_arrays), (their_text, their_arrays) in zip(ours, theirs, strict=True):
        assert our_text == their_text
        for found, expected in zip(our_arrays, their_arrays):
            np.testing.assert_allclose(found, expected, rtol=1e-4, atol=1e-5)

"""A saved script computes what its Python does, also where `save` translates a twin in place of our own code."""

import inspect
import io
import itertools
import linecache
import re
import types

import op_cases
import pytest
from layer_cases import LAYERS, Layers

import rushlight as rl
from rushlight import nn
from rushlight._base.trees import leaves
from rushlight.jit import _function_twins, _layer_twins
from rushlight.nn import functional as F
from rushlight.testing import assert_close

pytestmark = pytest.mark.filterwarnings("ignore")


def saved(model):
    return rl.jit.load(io.BytesIO(rl.jit.script(model).save_to_buffer()))


def assert_saved_alike(model, *args, **kwargs):
    results = [(rl.manual_seed(0), leaves(each(*args, **kwargs)))[1] for each in (saved(model), model)]
    assert_close(*results, rtol=1e-3, atol=1e-4, equal_nan=True)


def function_of(parameters, expression):
    source = f"def function({parameters}):\n    return {expression}\n"
    name = f"<{expression}>"
    linecache.cache[name] = len(source), None, source.splitlines(True), name
    exec(compile(source, name, "exec"), scope := {"torch": rl, "F": F, "inf": rl.inf, "__name__": __name__})
    return scope["function"]


class Name(str):
    __repr__ = str.__str__


def test_a_twin_takes_the_arguments_of_its_layer():
    for method, twin in _layer_twins.METHODS.items():
        ours, theirs = (inspect.signature(each).parameters.values() for each in (twin, method))
        assert [(each.name, each.default) for each in ours] == [(each.name, each.default) for each in theirs], method


# With options that `LAYERS` lacks.
MORE_LAYERS = {
    "SyncBatchNorm(4)": [(3, 4, 6)],
    "BatchNorm1d(4, affine=False, track_running_stats=False)": [(5, 4)],
    "InstanceNorm1d(4, momentum=None)": [(4, 6)],
    "AdaptiveAvgPool2d((None, 2))": [(2, 4, 6, 6)],
    "MultiheadAttention(6, 2)": [(4, 6)] * 3,
    "TransformerEncoder(TransformerEncoderLayer(6, 2, 8, 0.0), 2, LayerNorm(6))": [(3, 4, 6)],
    "TransformerDecoderLayer(6, 2, 8, 0.0, norm_first=True)": [(3, 4, 6), (5, 4, 6)],
}


def test_each_twin_of_a_layer_agrees_with_it_in_training_too():
    unseen = {*_layer_twins.METHODS, nn.RNNBase.forward} - {nn.utils.parametrizations._WeightNorm.forward}
    for source, shapes in (LAYERS | MORE_LAYERS).items():
        layer = eval(source, {}, Layers(rl))
        has_twin = _layer_twins.twin_of(layer, type(layer).forward) is not type(layer).forward
        if source in MORE_LAYERS or (has_twin and not re.search("Lazy|add_bias_kv", source)):
            unseen.discard(type(layer).forward)
            for training in (True, False):
                assert_saved_alike(layer.train(training), *map(rl.randn, shapes))
    assert not unseen


@pytest.mark.parametrize("is_float", [False, True])
def test_attention_is_saved_with_its_masks(is_float):
    x, memory = rl.randn(3, 2, 4), rl.randn(5, 2, 4)
    masks = rl.ones(4, 3, 5).triu(2), rl.tensor([[0.0, 1, 0, 0, 0], [0, 0, 0, 0, 1]])
    mask, padding = (each if is_float else each.bool() for each in masks)
    for weights, averaged in itertools.product((False, True), repeat=2):
        assert_saved_alike(nn.MultiheadAttention(4, 2), x, memory, memory, padding, weights, mask, averaged)
    model = nn.Transformer(4, 2, 1, 1, 8, 0.0)
    assert_saved_alike(model, memory, x, memory_mask=mask, src_key_padding_mask=padding, tgt_mask=mask[0, :, :3])


def test_each_twin_of_a_function_agrees_with_it_over_the_op_table():
    translated = set()
    for case in itertools.chain(*op_cases.families().values()):
        if _function_twins.FUNCTIONS.get(case.op) is None:
            continue
        names = [Name(f"x{place}") for place in range(len(case.specs))]
        args, kwargs = op_cases._substitute((case.args, case.kwargs), lambda _, left=iter(names): next(left), rl)  # noqa: B008
        written = ", ".join([*map(repr, args), *(f"{name}={value!r}" for name, value in kwargs.items())])
        try:
            function = function_of(", ".join(names), f"torch.{case.op}({written})")
            assert_saved_alike(function, *map(rl.tensor, case.arrays(case.dtypes[0])))
            translated.add(case.op)
        except RuntimeError as error:
            assert "cannot be written as TorchScript" in str(error), case
    with_cases = {case.op for cases in op_cases.families().values() for case in cases}
    assert translated == {name for name, twin in _function_twins.FUNCTIONS.items() if twin} & with_cases


@pytest.mark.parametrize(
    "expression",
    [
        "x.view(2, 2).view(4) + x[:3].view(n + 3).sum() + x.view(-1)",
        "x.view(torch.int32).view(x.dtype) + x.view(torch.int32)",
        "x.unique_consecutive()",
        "torch.unique_consecutive(x, return_inverse=True)",
        "torch.unique_consecutive(x, return_counts=True)",
        "x.stft(2, 1, return_complex=True)",
        "torch.einsum('i,j->ij', [x, x])",
        "x * (n or 5) + (n + 1 and 7)",
        "x.norm(dim=0) + x.norm() + x.norm(n + 1, 0) + x.norm(None, [0], True)",
        "x.polygamma(n + 1) + torch.Tensor.polygamma(x, 2)",
        "torch.Tensor.where(x > 1, x > 2, x < 2)",
        "x[2**n] + x[-(2 ** (n + 1)) : 2 ** (n + 2) - 1] + x[x.long() ** n] + x[int(4 * 2 ** (n - 1))]",
    ],
)
def test_an_expression_keeps_its_meaning(expression):
    assert_saved_alike(function_of("x, n: int", expression), rl.tensor([1.0, 1, 2, 3]), 0)


def test_a_negative_padding_index_gets_no_gradient():
    weight = rl.ones(3, 1, requires_grad=True)
    saved(function_of("x, w", "F.embedding(x, w, padding_idx=-1)"))(rl.tensor([0, 2]), weight).sum().backward()
    assert weight.grad.tolist() == [[1], [0], [0]]


class WithoutAttention(nn.TransformerEncoderLayer):
    def _sa_block(self, x, attn_mask, key_padding_mask, is_causal=False):
        return x * 2


class Wider(nn.ConvTranspose1d):
    def _output_padding(self, *args):
        return [1]


def test_what_a_subclass_or_an_instance_replaces_is_saved_or_refused():
    assert_saved_alike(WithoutAttention(4, 2, 8).eval(), rl.randn(3, 2, 4))
    patched = nn.Linear(2, 2)
    patched.forward = types.MethodType(lambda self, x: x * 0, patched)
    for model, cause in ((Wider(1, 1, 2, 2), "overrides _output_padding"), (patched, "replaced on the instance")):
        with pytest.raises(RuntimeError, match=cause):
            saved(model)


def test_a_saved_parametrization_trains_what_its_weight_is_made_of():
    layer, x = nn.utils.parametrizations.weight_norm(nn.Linear(3, 2)), rl.randn(4, 3)
    grads = [rl.autograd.grad(each(x).square().sum(), [*each.parameters()]) for each in (saved(layer), layer)]
    assert_close(*grads)

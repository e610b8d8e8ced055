import copy
import pickle
import sys
import tracemalloc
from pathlib import Path

import numpy as np
import pytest

import rushlight as rl
from rushlight import nn
from rushlight.nn import functional as F

FIXTURE = Path(__file__).parents[1] / "data" / "quantized_format_1.pt"
BITS = pytest.mark.parametrize("bits", [8, 4])


class ScaledEmbedding(nn.Embedding):
    def forward(self, input):
        return super().forward(input) * 3


class Language(nn.Module):
    def __init__(self, seed=0):
        super().__init__()
        rl.manual_seed(seed)
        self.embed, self.mix, self.head = ScaledEmbedding(50, 40), nn.Linear(40, 40), nn.Linear(40, 50, bias=False)
        self.head.weight = self.embed.weight

    def forward(self, tokens):
        return self.head(self.mix(self.embed(tokens)).tanh())


TOKENS = rl.arange(0, 48, 4).view(3, 4)


def error(found, expected):
    return float((found.double() - expected).norm() / expected.double().norm())


@pytest.mark.parametrize("dtype", [rl.float32, rl.bfloat16, rl.float16], ids=str)
@pytest.mark.parametrize(("bits", "allowed"), [(8, 0.03), (4, 0.15)])
def test_a_model_stays_close_and_tied(bits, allowed, dtype):
    model = Language().to(dtype)
    expected = model(TOKENS).detach()
    assert rl.quantize(model, bits=bits) is model
    found = model(TOKENS).detach()
    assert found.dtype is dtype and 0 < error(found, expected) < allowed
    assert model.head.weight_blocks is model.embed.weight_blocks
    assert (model.embed.bits, model.mix.bits, model.head.bits) == (8, bits, 8)
    assert [name for name, _ in model.named_parameters()] == ["mix.bias"]
    assert isinstance(model.mix, nn.Linear) and isinstance(model.embed, ScaledEmbedding)
    assert model.float()(TOKENS).dtype is rl.float32


def test_small_columns_keep_their_precision():
    rl.manual_seed(0)
    layer, x = nn.Linear(64, 64, bias=False).requires_grad_(False), rl.randn(8, 64)
    layer.weight[:, ::8] /= 20
    x[:, ::8] *= 20
    expected = layer(x)
    assert error(rl.quantize(layer, 4)(x), expected) < 0.12


@BITS
def test_gradients_reach_what_lies_before_and_beside(bits):
    layer, x = rl.quantize(nn.Linear(2100, 600), bits), rl.randn(2, 3, 2100, requires_grad=True)
    grad = rl.randn(2, 3, 600)
    layer(x).backward(grad)
    rl.testing.assert_close(x.grad, grad @ layer.dequantize())
    rl.testing.assert_close(layer.bias.grad, grad.sum((0, 1)))


def test_an_adapter_learns():
    model, adapter = rl.quantize(Language(), 4), nn.Sequential(nn.Linear(40, 8), nn.Linear(8, 40))
    model.mix.register_forward_hook(lambda _, inputs, out: out + adapter(*inputs))
    optimizer, losses = rl.optim.Adam(adapter.parameters(), 0.01), []
    for _ in range(40):
        optimizer.zero_grad()
        (loss := F.cross_entropy(model(TOKENS).flatten(0, 1), TOKENS.flatten() + 1)).backward()
        optimizer.step()
        losses.append(loss.item())
    assert losses[-1] < losses[0] / 10


@BITS
def test_saving_and_copying(bits, tmp_path):
    model = rl.quantize(Language(), bits)
    rl.save(model.state_dict(), tmp_path / "model.pt")
    other = rl.quantize(Language(seed=1), bits)
    other.load_state_dict(rl.load(tmp_path / "model.pt"))
    with rl.device("meta"):
        empty = rl.quantize(Language(), bits)
    assert empty(TOKENS.to("meta")).shape == (3, 4, 50)
    empty.load_state_dict(rl.load(tmp_path / "model.pt"), assign=True)
    for each in (other, empty, copy.deepcopy(model), pickle.loads(pickle.dumps(model))):
        assert rl.equal(each(TOKENS), model(TOKENS)) and each.head.weight_blocks is each.embed.weight_blocks


def test_weights_in_a_mapped_file_keep_what_was_written_to_them(tmp_path):
    rl.save(nn.Linear(200, 100).state_dict(), tmp_path / "layer.pt")
    state, layer = rl.load(tmp_path / "layer.pt", mmap=True), nn.Linear(200, 100)
    state["weight"][50] = 1
    before = state["weight"].clone()
    layer.load_state_dict(state, assign=True)
    assert error(rl.quantize(layer).dequantize(), before) < 0.02
    assert rl.equal(state["weight"], before)


def mapped_files():
    return Path("/proc/self/maps").read_text()


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_a_mapped_file_is_let_go_and_gives_the_same_blocks(tmp_path):
    def model():
        return nn.Sequential(nn.Embedding(9000, 40), nn.LayerNorm(40), nn.Linear(40, 7001))

    loaded, plain = model(), model()
    rl.save(plain.state_dict(), tmp_path / "model.pt")
    loaded.load_state_dict(rl.load(tmp_path / "model.pt", mmap=True), assign=True)
    assert str(tmp_path) in mapped_files()
    expected = plain(TOKENS).detach()
    rl.quantize(loaded, 4), rl.quantize(plain, 4)
    assert str(tmp_path) not in mapped_files()
    rl.testing.assert_close(loaded.state_dict(), plain.state_dict(), rtol=0, atol=0)
    assert error(loaded(TOKENS).detach(), expected) < 0.15


def test_a_spoilt_weight_in_a_mapped_file_is_named(tmp_path):
    model = nn.Sequential(nn.Linear(8, 8), nn.Linear(40, 7001))
    model[1].weight.data[-1, -1] = -rl.inf
    rl.save(model.state_dict(), tmp_path / "model.pt")
    model.load_state_dict(rl.load(tmp_path / "model.pt", mmap=True), assign=True)
    with pytest.raises(ValueError, match="'1' holds NaN or infinity"):
        rl.quantize(model)
    assert type(model[0]) is nn.Linear


class Conv1D(nn.Module):
    """A linear layer in the manner of GPT-2's."""

    def __init__(self, nf, nx):
        super().__init__()
        self.nf, self.weight, self.bias = nf, nn.Parameter(rl.randn(nx, nf)), nn.Parameter(rl.randn(nf))

    def forward(self, input):
        return rl.addmm(self.bias, input.flatten(0, -2), self.weight).unflatten(0, input.shape[:-1])


@BITS
@pytest.mark.parametrize("outputs", [40, 70])
def test_a_transposed_layer_is_quantized_as_a_linear_one_is(bits, outputs):
    layer, linear, x = Conv1D(outputs, 40), nn.Linear(40, outputs), rl.randn(2, 3, 40, requires_grad=True)
    linear.load_state_dict({"weight": layer.weight.T, "bias": layer.bias})
    rl.quantize(nn.ModuleList([layer, linear]), bits)
    assert isinstance(layer, Conv1D) and layer.weight.shape == (40, outputs)
    assert rl.equal(layer(x), linear(x)) and rl.equal(pickle.loads(pickle.dumps(layer))(x), linear(x))
    assert rl.equal(*(rl.autograd.grad(each(x).sum(), x)[0] for each in (layer, linear)))
    weight, y = linear.dequantize().T, rl.randn(3, outputs)
    assert rl.equal(layer.dequantize(), weight)
    rl.testing.assert_close(F.linear(y, layer.weight), y @ weight.T)
    rl.testing.assert_close(rl.addmm(y, x[0], layer.weight), y + x[0] @ weight)
    rl.testing.assert_close(rl.addmm(layer.bias, x[0], layer.weight, alpha=2), layer.bias + 2 * x[0] @ weight)


def test_a_weight_tied_to_its_own_transpose_stays():
    layers = nn.ModuleList([Conv1D(8, 8), nn.Linear(8, 8), nn.Linear(8, 8)])
    layers[1].weight = layers[0].weight
    assert [hasattr(each, "bits") for each in rl.quantize(layers)] == [False, False, True]


def test_another_format_is_refused_and_changes_nothing():
    layer, saved = rl.quantize(nn.Linear(40, 20), 4), rl.quantize(nn.Linear(40, 20), 4).state_dict()
    before = layer.dequantize()
    for wrong in ([2, 4, 20, 40], [1, 8, 20, 40], [1, 4, 19, 40]):
        with pytest.raises(RuntimeError, match=r"but this layer needs \[1, 4, 20, 40\]"):
            layer.load_state_dict({**saved, "weight_format": rl.tensor(wrong)})
    assert rl.equal(layer.dequantize(), before)


def decode_as_documented(blocks, columns, bits, rows):
    blocks = blocks.numpy()
    scales = (blocks[..., :32].copy().view(np.uint16).astype(np.uint32) << 16).view(np.float32)
    runs = blocks[..., 32:].reshape(*blocks.shape[:2], bits, 16, 4)
    codes = runs.view(np.int8) if bits == 8 else np.concatenate([runs & 15, runs >> 4], 2).astype(np.int8) - 8
    weight = (codes * scales[:, :, None, :, None]).transpose(0, 3, 1, 2, 4).reshape(16 * len(blocks), -1)
    return rl.from_numpy(weight[:rows, : len(columns)]) * columns.view(rl.bfloat16)


@pytest.mark.parametrize(("bits", "allowed"), [(8, 0.01), (4, 0.1)])
def test_the_first_format_still_loads(bits, allowed):
    saved = rl.load(FIXTURE)
    layer, state = rl.quantize(nn.Linear(40, 20, bias=False), bits), saved[f"{bits} bits"]
    layer.load_state_dict(state)
    assert error(layer.dequantize(), saved["weight"]) < allowed
    assert rl.equal(layer.dequantize(), decode_as_documented(state["weight_blocks"], state["weight_columns"], bits, 20))


def test_weight_can_be_read_but_not_written():
    model, x = rl.quantize(Language(), 4), rl.randn(2, 40)
    layer, weight = model.mix, model.mix.weight
    assert (weight.shape, weight.dtype, weight.device.type, weight.size(0)) == ((40, 40), rl.float32, "cpu", 40)
    for read in (weight + 0, weight.T.T, weight.data.clone(), rl.cat([weight]), weight[:], weight.detach().float()):
        assert rl.equal(read, layer.dequantize())
    assert rl.equal(F.linear(x, weight, layer.bias), layer(x))
    assert rl.equal(F.embedding(TOKENS, model.embed.weight), model.embed.dequantize()[TOKENS])
    model.head.weight = model.embed.weight
    for write in (
        weight.zero_,
        lambda: weight.data.add_(1),
        lambda: weight.__setitem__(0, 1),
        lambda: rl.neg(weight, out=weight),
        lambda: F.relu(weight, inplace=True),
        lambda: rl._foreach_mul_([weight], 2),
        lambda: nn.Parameter(weight),
        lambda: setattr(weight, "data", x),
        lambda: setattr(layer, "weight", nn.Parameter(x)),
    ):
        with pytest.raises(RuntimeError, match="cannot be changed"):
            write()


def test_layers_that_read_the_weights_of_their_children():
    rl.manual_seed(0)
    layer, x = nn.TransformerEncoderLayer(32, 4, 64, batch_first=True).eval(), rl.randn(2, 5, 32)
    with rl.no_grad():
        expected = layer(x)
        assert 0 < error(rl.quantize(layer)(x), expected) < 0.01


def test_skipping_follows_ties():
    model = rl.quantize(Language(), 4, skip=["head"])
    assert model.head.weight is model.embed.weight and isinstance(model.head.weight, nn.Parameter)
    assert model.mix.bits == 4


def test_compiled():
    model = rl.quantize(Language(), 4)
    compiled = rl.compile(model)
    with rl.no_grad():
        for shift in (0, 1, 2, 3, 1):
            rl.testing.assert_close(compiled(TOKENS + shift), model(TOKENS + shift), atol=1e-3, rtol=1e-3)
        with pytest.raises(IndexError, match="0 to 49"):
            compiled(TOKENS + 50)


def test_mistakes_are_named_and_leave_the_model_alone():
    spoilt = nn.Sequential(nn.Linear(4, 4), nn.Linear(4, 4))
    spoilt[1].weight.data[0, 0] = rl.inf
    layer, table = rl.quantize(nn.Linear(4, 4)), rl.quantize(nn.Embedding(4, 4), 4)
    for kind, words, call in [
        (ValueError, "'1' holds NaN or infinity", lambda: rl.quantize(spoilt)),
        (ValueError, "8 or 4, not 3", lambda: rl.quantize(spoilt, 3)),
        (ValueError, r"skip names \['2'\]", lambda: rl.quantize(spoilt, skip=["2"])),
        (ValueError, "float64", lambda: rl.quantize(nn.Linear(2, 2).double())),
        (ValueError, "no shape yet", lambda: rl.quantize(nn.LazyLinear(2))),
        (ValueError, "left to quantize", lambda: rl.quantize(layer, 4)),
        (TypeError, "needs an nn.Module", lambda: rl.quantize(rl.ones(2))),
        (RuntimeError, "5 features", lambda: layer(rl.ones(5))),
        (RuntimeError, "float64|Double", lambda: layer(rl.ones(4).double())),
        (IndexError, "0 to 3", lambda: table(rl.tensor([-1]))),
        (RuntimeError, "int64 or int32", lambda: table(rl.ones(1))),
    ]:
        with pytest.raises(kind, match=words):
            call()
    assert type(spoilt[0]) is nn.Linear


def test_the_float_weight_is_let_go():
    tracemalloc.start()
    try:
        layer = nn.Linear(1, 1, bias=False)
        layer.weight.data = rl.from_numpy(np.ones((1024, 1024), np.float32))
        before = tracemalloc.get_traced_memory()[0]
        rl.quantize(layer, 4)
        assert before - tracemalloc.get_traced_memory()[0] > 3 << 20
    finally:
        tracemalloc.stop()
    assert layer.weight_blocks.nbytes == 1024 * 1024 * 4.5 / 8


def test_a_weight_gives_its_values_or_raises_wherever_it_is_taken():
    layer = rl.quantize(nn.Linear(4, 3))
    for take in (np.asarray, np.from_dlpack, copy.copy, copy.deepcopy, lambda w: pickle.loads(pickle.dumps(w))):
        assert take(layer.weight).tolist() == layer.dequantize().tolist()
    assert repr(layer.weight) == repr(layer.dequantize())
    with pytest.raises(RuntimeError, match="storage"):
        layer.weight.as_subclass(rl.Tensor).sum()


@pytest.mark.parametrize("bits", [16, 8, 4])
def test_weights_that_outgrow_the_cache_give_the_same_bits_however_threads_share_them(bits):
    first = nn.Linear(1024, 1056).bfloat16().requires_grad_(False)
    first = first if bits == 16 else rl.quantize(first, bits)
    layers = [copy.deepcopy(first) for _ in range(70 * 8 // bits)]
    x, before = rl.randn(1, 1024).bfloat16(), rl.get_num_threads()
    expected = first(x)
    rl.set_num_threads(3)
    try:
        assert all(rl.equal(layer(x), expected) for _ in range(8) for layer in layers)
    finally:
        rl.set_num_threads(before)

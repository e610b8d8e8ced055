"""Quantized tensors, and the models of `ao`. tests/parity compares both with PyTorch."""

import copy
import io

import pytest

import rushlight as rl
from rushlight import nn
from rushlight.ao import quantization as Q
from rushlight.testing import assert_close


def reloaded(value, **options):
    file = io.BytesIO()
    rl.save(value, file)
    return rl.load(io.BytesIO(file.getvalue()), **options)


def error_of(rough, exact):
    return ((rough - exact).norm() / exact.norm()).item()


def by_rows():
    return rl.quantize_per_channel(rl.tensor([[0.0, 2], [3, -4]]), rl.tensor([0.5, 1]), rl.tensor([0, 1]), 0, rl.qint8)


def test_ties_go_to_even_and_the_ends_clip():
    q = reloaded(rl.quantize_per_tensor(rl.tensor([0.25, 0.75, -99, 1e30]), 0.5, 3, rl.quint8))
    assert (q.dtype, q.q_scale(), q.q_zero_point(), q.int_repr().tolist()) == (rl.quint8, 0.5, 3, [3, 5, 0, 255])
    assert q.dequantize().tolist() == [0, 1, -1.5, 126]


def test_views_share_codes_and_keep_each_channel_with_its_scale():
    q = reloaded(by_rows())
    assert q.t().q_per_channel_axis() == 1 and q[1].q_zero_point() == 1 and q[:, 1].dequantize().tolist() == [2, -4]
    q[0].fill_(1.3)
    assert q.int_repr().tolist() == [[3, 3], [4, -3]]
    assert q.flatten().dequantize().tolist() == [1.5, 1.5, 3, -4]


def test_resizing_changes_the_codes_too():
    q = rl.quantize_per_tensor(rl.ones(2, 3), 0.5, 0, rl.qint8).resize_(2)
    assert q.shape == (2,) and q.int_repr().tolist() == [2, 2] and float(q[0]) == 1


@pytest.mark.parametrize(
    ("error", "words", "call"),
    [
        (NotImplementedError, "add is not supported for quantized", lambda q: q + q),
        (TypeError, "int_repr", lambda q: q.numpy()),
        (RuntimeError, "dequantize", lambda q: q.float()),
        (RuntimeError, "dequantize", lambda q: rl.ones(2, 2).copy_(q)),
        (RuntimeError, "needs a scale", lambda q: rl.zeros(2, dtype=rl.qint8)),
        (RuntimeError, "needs a scale", lambda q: rl.zeros(2).to(rl.qint8)),
        (RuntimeError, "q_per_channel_scales", lambda q: q.q_scale()),
        (RuntimeError, "out of bounds", lambda q: rl.quantize_per_tensor(rl.ones(1), 1.0, 200, rl.qint8)),
        (RuntimeError, "only float32", lambda q: rl.quantize_per_tensor(rl.ones(1).double(), 1.0, 0, rl.qint8)),
        (NotImplementedError, "quint4x2", lambda q: rl.quantize_per_tensor(rl.ones(1), 1.0, 0, rl.quint4x2)),
        (
            RuntimeError,
            "each channel",
            lambda q: rl.quantize_per_channel(rl.ones(3), rl.ones(2), rl.ones(2), 0, rl.qint8),
        ),
        (RuntimeError, "no scale fits", lambda q: rl.quantize_per_tensor_dynamic(rl.tensor([rl.nan]), rl.qint8, False)),
    ],
)
def test_errors(error, words, call):
    with pytest.raises(error, match=words):
        call(by_rows())


def test_fake_quantization_passes_the_gradient_where_nothing_is_clipped():
    x = rl.tensor([-0.3, 0.7, 1.6, rl.inf], requires_grad=True)
    y = rl.fake_quantize_per_tensor_affine(x, 0.5, 0, 0, 3)
    assert y.tolist() == [0, 0.5, 1.5, 1.5] and rl.autograd.grad(y.sum(), x)[0].tolist() == [0, 1, 1, 0]


def test_an_observer_resumes_from_its_state():
    first, second = Q.default_per_channel_weight_fake_quant(), Q.default_per_channel_weight_fake_quant()
    first(rl.tensor([[-255.0, 1], [0, 127.5]]))
    second.load_state_dict(reloaded(first.state_dict()))
    assert second.scale.tolist() == second.calculate_qparams()[0].tolist() == [2, 1]


@pytest.mark.parametrize(
    "qconfig",
    [
        Q.default_dynamic_qconfig,
        Q.per_channel_dynamic_qconfig,
        Q.float16_dynamic_qconfig,
        Q.QConfig(None, Q.MinMaxObserver.with_args(dtype=rl.qint8)),
    ],
)
def test_a_dynamic_transformer_stays_close_and_is_saved(qconfig):
    rl.manual_seed(0)
    model, x = (
        nn.TransformerEncoder(nn.TransformerEncoderLayer(16, 2, 32, batch_first=True), 2).eval(),
        rl.randn(3, 5, 16),
    )
    small, mask = rl.quantization.quantize_dynamic(model, {nn.Linear: qconfig}), rl.arange(5).expand(3, 5) > 3
    with rl.no_grad():
        assert 0 < error_of(small(x, src_key_padding_mask=mask), model(x, src_key_padding_mask=mask)) < 0.01
        for twin in (copy.deepcopy(small), reloaded(small, weights_only=False)):
            assert twin(x).equal(small(x))


@pytest.mark.parametrize("kind", [nn.LSTM, nn.GRU])
def test_dynamic_recurrent_layers_take_packed_and_single_sequences(kind):
    rl.manual_seed(0)
    model = nn.Sequential(kind(6, 8, 2, bias=kind is nn.LSTM, bidirectional=True))
    small, rows = Q.quantize_dynamic(model), [rl.randn(length, 6) for length in (2, 5, 3)]
    packed = nn.utils.rnn.pack_sequence(rows, enforce_sorted=False)
    assert 0 < error_of(small(packed)[0].data, model(packed)[0].data) < 0.03
    assert 0 < error_of(small(rows[1])[1][0], model(rows[1])[1][0]) < 0.03
    with pytest.raises(RuntimeError, match="size mismatch"):
        small.load_state_dict(Q.quantize_dynamic(nn.Sequential(kind(7, 8, 2, bidirectional=True))).state_dict())


@pytest.mark.parametrize("mode", ["sum", "mean", "max"])
def test_a_quantized_bag_keeps_its_mode_and_padding(mode):
    rl.manual_seed(0)
    model, indices = nn.Sequential(nn.EmbeddingBag(5, 8, mode=mode, padding_idx=1)), rl.tensor([[0, 1, 4], [2, 2, 3]])
    assert 0 < error_of(Q.quantize_dynamic(model, dtype=rl.quint8)(indices), model(indices)) < 0.01


class Residual(nn.Module):
    def __init__(self):
        super().__init__()
        self.conv, self.norm, self.relu = nn.Conv2d(3, 3, 3, padding=1), nn.BatchNorm2d(3), nn.ReLU()
        self.skip, self.head = nn.quantized.FloatFunctional(), nn.Linear(3, 2)

    def forward(self, x):
        x = self.skip.add_scalar(self.skip.add(self.relu(self.norm(self.conv(x))), x), 0.5)
        return self.head(self.skip.mul_scalar(x, -2.0).mean((2, 3)))


def test_fusing_keeps_the_result_and_the_hooks():
    model, x, seen = Residual(), rl.randn(4, 3, 5, 5), []
    model(x)
    model.relu.register_forward_hook(lambda *args: seen.append(1))
    fused = Q.fuse_modules(model.eval(), ["conv", "norm", "relu"])
    assert type(fused.conv) is nn.intrinsic.ConvReLU2d and type(fused.norm) is nn.Identity
    assert_close(fused(x), model(x))
    assert seen == [1, 1]


@pytest.mark.parametrize("trained", [False, True])
def test_a_converted_model_stays_close(trained):
    rl.manual_seed(0)
    model, x = Q.QuantWrapper(Residual()).train(trained), rl.randn(32, 3, 5, 5)
    model.qconfig = Q.get_default_qat_qconfig() if trained else Q.get_default_qconfig()
    fused = (Q.fuse_modules_qat if trained else Q.fuse_modules)(model, ["module.conv", "module.norm", "module.relu"])
    watched = (Q.prepare_qat if trained else Q.prepare)(fused)
    watched(x)
    small = Q.convert(watched.eval())
    small.load_state_dict(reloaded(small.state_dict()))
    assert small.module.conv.weight().dtype is rl.qint8 and 0 < error_of(small(x), watched(x)) < 0.08
    with pytest.raises(NotImplementedError, match="QuantStub"):
        small.module(x)


def test_a_layer_is_made_with_the_grid_of_its_output():
    layers, x = rl.ao.nn.quantized, rl.quantize_per_tensor(rl.tensor([-1.0, 1]), 0.5, 8, rl.quint8)
    assert layers.LeakyReLU(0.25, 3, 0.5)(x).int_repr().tolist() == [1, 7]
    weight, bias = nn.Parameter(rl.tensor([1.0, 2])), nn.Parameter(rl.ones(2))
    assert layers.LayerNorm(2, weight, bias, zero_point=1, scale=0.5)(x).int_repr().tolist() == [1, 7]
    with pytest.raises(TypeError, match="zero_point"):
        layers.Hardswish(0.5)

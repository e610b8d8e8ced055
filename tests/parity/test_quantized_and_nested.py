"""Quantized and nested tensors, and `ao`, beside PyTorch."""

import copy
import io

import nested_cases
import numpy as np
import pytest

import rushlight as rl

torch = pytest.importorskip("torch")
pytestmark = pytest.mark.filterwarnings("ignore")


def draw(t, *shape, seed=0):
    return t.from_numpy(np.random.default_rng(seed).standard_normal(shape, np.float32))


def plain(value):
    """Something to compare, for a result of either library."""
    if isinstance(value, dict):
        return [list(value), *map(plain, value.values())]
    if isinstance(value, tuple | list):
        return [plain(each) for each in value]
    if not hasattr(value, "is_nested"):
        return value if isinstance(value, int | float) else type(value).__name__
    if value.is_nested:
        return [str(value.layout), *plain(value.detach().unbind())]
    if value.is_quantized:
        return [str(value.dtype), str(value.qscheme()), value.dequantize().numpy()]
    return [str(value.dtype), value.detach().numpy()]


def assert_alike(ours, theirs, atol=1e-5):
    if isinstance(theirs, list):
        assert len(ours) == len(theirs)
        for pair in zip(ours, theirs):
            assert_alike(*pair, atol)
    elif isinstance(theirs, np.ndarray | float):
        assert np.shape(ours) == np.shape(theirs)
        np.testing.assert_allclose(ours, theirs, rtol=1e-4, atol=atol)
    else:
        assert ours == theirs


def compare(program, atol=1e-5):
    assert_alike(plain(program(rl)), plain(program(torch)), atol)


def passed_on(value, writer, reader, **options):
    file = io.BytesIO()
    writer.save(value, file)
    return reader.load(io.BytesIO(file.getvalue()), **options)


def quantized(t):
    x = draw(t, 2, 3, 4, 4)
    scales, zero_points = t.tensor([0.02, 0.05, 0.1]), t.tensor([3, 0, 70])
    return {
        "x": x,
        "q": t.quantize_per_tensor(x, 0.03, 100, t.quint8),
        "c": t.quantize_per_channel(x, scales, zero_points, 1, t.qint8),
        "f": t.quantize_per_channel(x, scales, zero_points + 0.3, 1, t.quint8),
        "w": t.quantize_per_tensor(x, 1e-4, -5, t.qint32),
    }


QUANTIZED = """q, c, f, w; q.int_repr(), c.int_repr(), w.int_repr()
q[1], c[1], c[:, 1], c[:, 1:], c[..., 1:3], c.unsqueeze(0), c.reshape(2, 3, 16), c.clone(), c.to('cpu')
q.transpose(1, 3).contiguous(), q.view(6, -1).t(), q.chunk(2), q.flatten(1), q.index_select(1, t.tensor([2, 0]))
q.relu(), q.clamp(-0.5, 0.5), F.relu6(q), q.sigmoid(), q.tanh(), F.hardsigmoid(q), F.leaky_relu(q, 0.13)
F.relu(q.clone(), inplace=True), q.clone().fill_(0.4), q.clone().copy_(x * 2), q.clone().copy_(q.tanh())
q.max(), q.min(), q.sort().values, q.max(1).values, q == q, q > 0.3, q[0, 0, 0, 0].item()
t.cat([q, q], 1)
F.max_pool2d(q, 2), F.avg_pool2d(q, 3), F.interpolate(q, scale_factor=2), F.dropout(q, training=False)
t.equal(q, q.clone()), t.equal(q, q.tanh()), copy.deepcopy(c), q.stride(), q[1].storage_offset()
[t.quantize_per_tensor_dynamic(x * k, d, r) for k in (1, 0, 1e-6) for d in (t.qint8, t.quint8) for r in (False, True)]
""".strip()


@pytest.mark.parametrize("text", QUANTIZED.replace("\n", ";").split(";"))
def test_ops_on_quantized_tensors(text):
    compare(lambda t: eval(text.strip(), {"t": t, "F": t.nn.functional, "copy": copy, **quantized(t)}))


def test_quantized_tensors_print_alike():
    assert repr(quantized(rl)) == repr(quantized(torch))


@pytest.mark.parametrize(("layout", "text"), nested_cases.CASES)
def test_ops_on_nested_tensors(layout, text):
    compare(lambda t: nested_cases.run(t, layout, text, *nested_cases.inputs(t)))


@pytest.mark.parametrize(("writer", "reader"), [(rl, torch), (torch, rl)])
def test_tensors_travel_both_ways(writer, reader):
    import torch._dynamo  # noqa: F401  PyTorch opens no jagged tensor without it.

    rows = nested_cases.inputs(writer)[1:]
    saved = {
        **quantized(writer),
        **{name: writer.nested.nested_tensor(rows, layout=getattr(writer, name)) for name in ("jagged", "strided")},
    }
    saved["view"] = saved["q"][1].transpose(0, 2)
    assert_alike(plain(passed_on(saved, writer, reader)), plain(saved), 0)


OBSERVERS = """MinMaxObserver(); MinMaxObserver(dtype=t.qint8, reduce_range=True); default_weight_observer()
default_observer(); MinMaxObserver(qscheme=t.per_tensor_symmetric); MovingAverageMinMaxObserver(0.3)
PerChannelMinMaxObserver(1)
MovingAveragePerChannelMinMaxObserver(0.2, 1); default_float_qparams_observer(); default_per_channel_weight_observer()
FakeQuantize(); default_fake_quant(); default_per_channel_weight_fake_quant(); default_fused_act_fake_quant()
default_fused_wt_fake_quant(); default_fused_per_channel_wt_fake_quant(); HistogramObserver(64)"""


@pytest.mark.parametrize("text", OBSERVERS.replace("\n", ";").split(";"))
def test_observers_and_fake_quantizers(text):
    def program(t):
        module, results = eval(text.strip(), {**vars(t.ao.quantization), "t": t}), []
        for seed in range(3):
            x = (draw(t, 4, 50, seed=seed) * (1 + seed) + seed).requires_grad_()
            results += [y := module(x), t.autograd.grad(y.sum(), x)]
        return results, module.calculate_qparams(), {k: v for k, v in module.state_dict().items() if k != "histogram"}

    compare(program)


@pytest.mark.parametrize("power", [1, 3])
def test_a_histogram_finds_as_good_a_range(power):
    def error(t):
        observer, batches = t.ao.quantization.HistogramObserver(), [draw(t, 100_003, seed=n) ** power for n in (0, 1)]
        x = t.cat([observer(batch) for batch in batches])
        return (t.fake_quantize_per_tensor_affine(x, *observer.calculate_qparams(), 0, 255) - x).norm().item()

    assert error(rl) < 1.02 * error(torch)


DYNAMIC = ["Linear(8, 5)", "LSTM(8, 5, 2, bidirectional=True, batch_first=True)", "GRU(8, 5)"]
DYNAMIC += ["LSTMCell(8, 5)", "GRUCell(8, 5)", "RNNCell(8, 5)"]


@pytest.mark.parametrize("dtype", ["qint8", "float16"])
@pytest.mark.parametrize("text", DYNAMIC)
def test_dynamic_layers_match_and_travel(text, dtype):
    def made(t, seed):
        t.manual_seed(seed)
        return t.ao.quantization.quantize_dynamic(t.nn.Sequential(eval(text, vars(t.nn))), dtype=getattr(t, dtype))

    def run(t, model):
        return plain(model(draw(t, *((3, 8) if "Cell" in text else (3, 4, 8)))))

    assert repr(made(rl, 0)) == repr(made(torch, 0))
    wanted = run(torch, made(torch, 0))
    assert_alike(run(rl, made(rl, 0)), wanted)
    for writer, reader in ((rl, torch), (torch, rl)):
        model = made(reader, 1)
        model.load_state_dict(passed_on(made(writer, 0).state_dict(), writer, reader, weights_only="Linear" in text))
        assert_alike(run(reader, model), wanted)
        assert_alike(run(reader, passed_on(made(writer, 0), writer, reader, weights_only=False)), wanted)


def test_a_quantized_table():
    def program(t):
        t.manual_seed(0)
        Q = t.ao.quantization
        model = Q.quantize_dynamic(
            t.nn.Sequential(t.nn.Embedding(9, 8)), {t.nn.Embedding: Q.float_qparams_weight_only_qconfig}
        )
        # What PyTorch unpacks lives only as long as the model.
        return plain([model(t.tensor([[3, 1], [8, 3]])), model.state_dict()])

    assert_alike(program(rl), program(torch))


def classifier(t, trained):
    nn, Q = t.nn, t.ao.quantization
    t.manual_seed(0)
    model = nn.Sequential(
        Q.QuantStub(), nn.Conv2d(3, 4, 3), nn.BatchNorm2d(4), nn.ReLU(), nn.MaxPool2d(2), nn.Conv2d(4, 4, 1),
        nn.Hardswish(), nn.Flatten(), nn.Linear(36, 8), nn.ReLU(), nn.LayerNorm(8), nn.Linear(8, 3), Q.DeQuantStub(),
    ).train(trained)  # fmt: skip
    model.qconfig = Q.get_default_qat_qconfig() if trained else Q.default_per_channel_qconfig
    model = (Q.fuse_modules_qat if trained else Q.fuse_modules)(model, [["1", "2", "3"], ["8", "9"]])
    model = (Q.prepare_qat if trained else Q.prepare)(model)
    for seed in range(2):
        output = model(draw(t, 16, 3, 8, 8, seed=seed))
    grads = t.autograd.grad(output.square().mean(), list(model.parameters()))
    return Q.convert(model.eval()), [*model.state_dict()], grads


@pytest.mark.parametrize("trained", [False, True])
def test_whole_models_are_converted_alike_and_travel(trained):
    (ours, our_keys, our_grads), (theirs, keys, grads) = classifier(rl, trained), classifier(torch, trained)
    assert our_keys == keys and [*ours.state_dict()] == [*theirs.state_dict()]
    assert_alike(plain(our_grads), plain(grads), 1e-3)
    wanted = plain(theirs(draw(torch, 4, 3, 8, 8)))
    # One code of the last layer.
    step = 1.01 * theirs[11].scale
    assert_alike(plain(ours(draw(rl, 4, 3, 8, 8))), wanted, step)
    ours.load_state_dict(passed_on(theirs.state_dict(), torch, rl))
    theirs.load_state_dict(passed_on(ours.state_dict(), rl, torch))
    assert_alike(plain(ours(draw(rl, 4, 3, 8, 8))), wanted, step)
    assert_alike(plain(theirs(draw(torch, 4, 3, 8, 8))), wanted, 0)

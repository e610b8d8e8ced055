"""Each kernel against the CPU's, at sizes that take several warps, blocks or launches, and on awkward values."""

import copy
import math
from functools import partial

import pytest
from both_devices import assert_same_on_both

import rushlight as rl
from rushlight import nn
from rushlight.testing import assert_close

F = nn.functional
NAN, INF = math.nan, math.inf


@pytest.mark.parametrize("shape, dim", [((3, 300), 1), ((2, 2100), 1), ((2, 40, 3), 1), ((2, 0), 1)])
@pytest.mark.parametrize("function", [rl.softmax, rl.log_softmax])
def test_softmax(function, shape, dim):
    assert_same_on_both(lambda x: function(x, dim), rl.randn(shape) * 5 + 1000, tolerance=1e-3)


@pytest.mark.parametrize("dtype", [rl.float32, rl.float16, rl.complex64])
@pytest.mark.parametrize("dims", [0, 1, 2, (0, 2), (1, 2), (0, 1, 2)])
def test_sums_that_are_shared_out(dims, dtype):
    x = rl.randn(3, 70, 100).to(dtype)
    tolerance = 1e-2 if dtype is rl.float16 else 1e-3
    assert_same_on_both(lambda x: (x.sum(dims), x.mT.mean(dims, True)), x, tolerance=tolerance, gradients=False)


def test_a_long_sum_keeps_its_precision():
    assert_close(rl.full((1, 2), 0.1).cuda().expand(1 << 20, 2).mean(0).cpu(), rl.full((2,), 0.1), rtol=1e-7, atol=0)


def test_softmax_of_values_that_are_not_finite():
    rows = rl.tensor([[-INF, 0, 1], [-INF] * 3, [INF, 0, 1], [NAN, 0, 1]])
    assert_same_on_both(lambda x: (x.softmax(1), x.log_softmax(1), x.logsumexp(1)), rows, gradients=False)


@pytest.mark.parametrize("reduction", ["none", "mean", "sum"])
@pytest.mark.parametrize("smoothing", [0.0, 0.2])
def test_cross_entropy(reduction, smoothing):
    weight, options = rl.rand(300), {"reduction": reduction, "label_smoothing": smoothing}
    for weighted in (lambda x: None, weight.to):
        assert_same_on_both(
            lambda x, labels, weighted=weighted: F.cross_entropy(x, labels, weighted(x), **options),
            rl.randn(4, 300) * 3,
            rl.tensor([299, -100, 0, 7]),
        )


@pytest.mark.parametrize(
    "function, shape, weights",
    [
        (lambda x, w, b: F.layer_norm(x, (300,), w, b), (2, 2, 300), 300),
        (lambda x, w, b: F.rms_norm(x, (300,), w) + b, (3, 300), 300),
        (lambda x, w, b: F.group_norm(x, 2, w, b), (2, 4, 150), 4),
        (lambda x, w, b: F.batch_norm(x, None, None, w, b, True), (5, 3, 500), 3),
    ],
)
def test_norms_far_from_zero(function, shape, weights):
    assert_same_on_both(function, rl.randn(shape) + 100, rl.randn(weights), rl.randn(weights), tolerance=5e-3)


def test_a_training_step_runs_the_fused_kernels(stand_in):
    layers = nn.Conv1d(2, 4, 3), nn.BatchNorm1d(4), nn.Flatten(), nn.LayerNorm(12), nn.Softmax(1), nn.Linear(12, 3)
    model, launches = nn.Sequential(*layers).cuda(), stand_in.kernels.launches
    optimizer, x, labels = rl.optim.Adam(model.parameters()), rl.randn(4, 2, 5).cuda(), rl.zeros(4).long().cuda()
    launches.clear()
    F.cross_entropy(model(x), labels).backward()
    optimizer.step()
    once = ("softmax", "softmax_backward", "class_loss", "class_loss_backward", "adam_step")
    assert [launches.count(name) for name in (*once, "normalize", "input_gradient", "channel_moments")] == [1] * 8
    launches.clear()
    F.gelu(x.half().mT)
    assert launches == ["elementwise"] * 2


@pytest.mark.parametrize(
    "name, options",
    [
        ("SGD", {}),
        ("SGD", {"momentum": 0.9, "nesterov": True, "weight_decay": 0.1, "maximize": True}),
        ("SGD", {"momentum": 0.9, "dampening": 0.3}),
        ("Adam", {"amsgrad": True, "weight_decay": 0.1, "betas": (0.3, 0.5)}),
        ("AdamW", {"maximize": True}),
        ("RMSprop", {}),
        ("RMSprop", {"centered": True, "momentum": 0.5, "weight_decay": 0.1}),
        *[(name, {}) for name in ("Adadelta", "Adafactor", "Adagrad", "Adamax", "ASGD", "NAdam", "RAdam", "Rprop")],
    ],
)
def test_optimizers(name, options):
    many = 50 if name in ("SGD", "Adam", "RMSprop") else 1
    start = [rl.randn(3000), rl.randn(3, 4).t(), rl.randn(0 if many > 1 else 1), *rl.randn(many, 2)]
    grads = [[rl.randn_like(each) for each in start] for _ in range(3)]

    def trained(device):
        params = [nn.Parameter(each.to(device, copy=True)) for each in start]
        optimizer = getattr(rl.optim, name)(params, lr=0.1, **options)
        for step, given in enumerate(grads):
            for param, grad in zip(params, given):
                # The first misses a step, and so has its own count.
                param.grad = None if param is params[0] and step == 1 else grad.to(device)
            optimizer.step()
        return params, optimizer.state_dict()["state"]

    assert_close(trained("cuda"), trained("cpu"), rtol=1e-4, atol=1e-5, check_device=False)


def test_a_gradient_in_another_layout_takes_the_unfused_step():
    param = nn.Parameter(rl.zeros(2, 3, device="cuda"))
    param.grad = rl.arange(6.0, device="cuda").view(3, 2).t()
    rl.optim.SGD([param], lr=1).step()
    assert_close(param.data, -param.grad)


def test_a_convolution_goes_through_in_parts(monkeypatch):
    monkeypatch.setattr("rushlight._backends.cuda.forwards.convolution._PATCH_ELEMENTS", 1000)
    tensors = rl.randn(5, 4, 6, 5), rl.randn(6, 2, 3, 3), rl.randn(6)
    assert_same_on_both(lambda *operands: F.conv2d(*operands, padding=1, groups=2), *tensors)
    assert_same_on_both(F.conv2d, rl.randn(2, 4, 3, 3), rl.randn(5, 4, 1, 1))


@pytest.mark.parametrize("dtype", [rl.float64, rl.complex128])
def test_elimination_in_blocks(dtype):
    square, sides = rl.randn(2, 70, 70, dtype=dtype), rl.randn(2, 70, 3, dtype=dtype)
    assert_same_on_both(rl.linalg.solve, square, sides, tolerance=1e-7)
    for matrices in (square[0, :40], square[0, :, :40]):
        assert_same_on_both(rl.linalg.lu_factor, matrices, tolerance=1e-7, gradients=False)


def test_matrices_that_cannot_be_factored_get_the_answers_of_the_cpu():
    singular = rl.tensor([[[1.0, 2], [2, 4]], [[2, 0], [0, 1]]])
    assert_same_on_both(lambda x: (rl.linalg.cholesky_ex(x).info, rl.linalg.inv_ex(x).info), singular, gradients=False)
    assert_same_on_both(rl.linalg.det, singular)
    for factor in (rl.linalg.cholesky, rl.linalg.inv):
        with pytest.raises(rl.linalg.LinAlgError, match="Batch element 0"):
            factor(singular.cuda())


def test_ctc_with_several_warps_of_states():
    frames, lengths = [50, 30, 3], [20, 0, 5]
    assert_same_on_both(
        lambda x, labels: F.ctc_loss(x.log_softmax(2), labels, frames, lengths, zero_infinity=True),
        rl.randn(50, 3, 5, dtype=rl.float64),
        rl.randint(1, 5, (3, 20)),
    )
    with pytest.raises(RuntimeError, match="target 9 is out of bounds"):
        F.ctc_loss(rl.zeros(4, 1, 3).cuda(), rl.tensor([[1, 9]]), [4], [2])


AWKWARD = rl.tensor([NAN, INF, -INF, 0.0, -0.0, 1, -1, 2.5, -2.5, 3, 1e30, -1e-30])
BINARY = "div floor_divide remainder fmod pow maximum fmin logaddexp copysign atan2 hypot xlogy heaviside isclose"
UNARY = "sigmoid relu sign sgn round frac log1p erfinv digamma lgamma logit sinc nan_to_num signbit angle i0"


@pytest.mark.parametrize("name", BINARY.split())
def test_binary_ops_on_awkward_values(name):
    assert_same_on_both(getattr(rl, name), AWKWARD[:, None], AWKWARD, gradients=False)


@pytest.mark.parametrize("name", UNARY.split())
def test_unary_ops_on_awkward_values(name):
    assert_same_on_both(getattr(rl, name), AWKWARD, gradients=False)


def test_integers_wrap_and_compare_as_on_the_cpu():
    def results(x):
        return x + 200, x * -3, x < 300, x == -129, x**2, x // -3, x % -3, x << 7, x >> 9, x.abs(), x.sum(), x / 2

    for dtype in (rl.int8, rl.int64):
        assert_same_on_both(results, rl.tensor([-128, -7, 0, 127], dtype=dtype), gradients=False)
    with pytest.raises(RuntimeError, match="ZeroDivisionError"):
        (rl.ones(2).long().cuda() // rl.zeros(2).long().cuda()).cpu()


@pytest.mark.parametrize("dtype", [rl.int64, rl.int8, rl.uint8])
def test_integers_are_divided_exactly(dtype):
    def results(x, y):
        return x.fmod(y), x.div(y, rounding_mode="trunc"), x % y, x // y, x.fmod(7), 100 // y

    limits = rl.iinfo(dtype)
    x, y = rl.tensor([limits.min, limits.max, limits.max - 2, -7, 0]), rl.tensor([-1, 1, 3, -10, limits.max - 1])
    assert_same_on_both(results, x.to(dtype)[:, None], y.to(dtype), tolerance=0, gradients=False)


@pytest.mark.parametrize("length", [1, 2, 7, 8])
def test_real_transforms_of_spectra_that_are_not_hermitian(length):
    assert_same_on_both(lambda x: rl.view_as_real(rl.fft.rfft(x, dim=0)), rl.randn(length, 3))
    assert_same_on_both(lambda z: rl.fft.irfft(z, length), rl.randn(2, 5, dtype=rl.complex64))


def test_nan_and_ties_are_ordered_as_on_the_cpu():
    def results(x):
        picks = x.sort(stable=True), x.sort(descending=True, stable=True), x.max(1), x.min(1), x.cummax(1), x.median(1)
        return [each for pair in (*picks, x.nanmedian(1)) for each in pair]

    rows = rl.tensor([[1, NAN, 0.0, -0.0, NAN, 1], [2, 2, 1, 1, 2, 2], [-INF, 3, 3, INF, 3, INF]])
    assert_same_on_both(results, rows, gradients=False)


def test_packed_sequences():
    lstm, x = nn.LSTM(3, 2, bidirectional=True), rl.randn(4, 3, 3)

    def run(x):
        packed = nn.utils.rnn.pack_padded_sequence(x, [2, 4, 1], enforce_sorted=False)
        return nn.utils.rnn.pad_packed_sequence(copy.deepcopy(lstm).to(x.device)(packed)[0])

    assert_same_on_both(run, x)


@pytest.mark.parametrize("bias", [False, True])
@pytest.mark.parametrize("make", [nn.LSTM, nn.GRU, nn.RNN, partial(nn.RNN, nonlinearity="relu")])
def test_recurrent_layers_with_their_states_and_weights(make, bias):
    layer = make(3, 5, 2, bias=bias, bidirectional=True)
    names = [name for name, _ in layer.named_parameters()]

    def run(x, hidden, *weights):
        packed = nn.utils.rnn.pack_padded_sequence(x, [4, 2, 1])
        states = (hidden, hidden * 2) if make is nn.LSTM else hidden
        output, last = rl.func.functional_call(layer, dict(zip(names, weights)), (packed, states))
        return rl.cat([each.flatten() for each in (output.data, *last)])

    assert_same_on_both(run, rl.randn(4, 3, 3), rl.randn(4, 3, 5), *layer.parameters())


@pytest.mark.parametrize("causal", [False, True])
def test_attention_with_masks_and_shared_keys(causal):
    allowed = rl.rand(2, 1, 40, 5).mT > 0.3
    allowed[0, 0, 1] = False
    for mask in (lambda x: None, lambda x: allowed.to(x.device), rl.randn(5, 1).to):
        assert_same_on_both(
            lambda q, k, v, mask=mask: F.scaled_dot_product_attention(q, k, v, mask(q), 0, causal, enable_gqa=True),
            rl.randn(2, 5, 4, 4).transpose(1, 2),
            rl.randn(2, 2, 40, 4),
            rl.randn(2, 2, 40, 2),
        )


@pytest.mark.parametrize(
    "queries, keys, depth, width", [(130, 70, 8, 8), (65, 135, 70, 3), (3, 66, 5, 130), (70, 5, 133, 70)]
)
@pytest.mark.parametrize("causal", [False, True])
def test_attention_over_several_tiles(queries, keys, depth, width, causal):
    tensors = rl.randn(1, 1, queries, depth), rl.randn(1, 1, depth, keys).mT, rl.randn(1, 1, keys, width)
    assert_same_on_both(partial(F.scaled_dot_product_attention, is_causal=causal), *tensors)


def test_the_result_of_attention_over_three_dimensions_can_be_overwritten():
    assert_same_on_both(lambda *operands: F.scaled_dot_product_attention(*operands).mul_(2), *rl.randn(3, 2, 5, 4))


def test_attention_passes_nan_on():
    query = rl.tensor([[NAN, 0], [1, 2]])
    assert_same_on_both(F.scaled_dot_product_attention, query, rl.randn(3, 2), rl.randn(3, 2), gradients=False)


@pytest.mark.parametrize("dtype", [rl.bool, rl.float32, rl.complex64, rl.complex128])
def test_cat_of_many_parts_in_any_layout(dtype):
    parts = [rl.randn(2, 3, length, 2, 2).relu().to(dtype) for length in (0, 1, 300, *[2] * 35)]

    def joined(*parts):
        mixed = (
            parts[3].permute(4, 1, 3, 2, 0),
            parts[4].transpose(0, 2),
            parts[2][:, :, ::7],
            parts[5][0].expand(2, -1, -1, -1, -1),
        )
        return rl.cat([*parts, *mixed], 2), rl.stack(parts[3:], -1)

    assert_same_on_both(joined, *parts, tolerance=0, gradients=False)


@pytest.mark.parametrize("dtype, tolerance", [(rl.float32, 1e-5), (rl.bfloat16, 2e-2)])
@pytest.mark.parametrize("most, last", [(1.0, 0.0), (1e4, 0.0), (1.0, NAN), (1.0, INF)])
def test_clipping(most, last, dtype, tolerance):
    def clipped(large, matrix, rows):
        grads = [large.clone(), matrix.clone()[:, ::2], matrix.clone().t(), large[:0].clone(), *rows.clone()]
        params = [nn.Parameter(rl.empty_like(each)) for each in grads]
        for param, grad in zip(params, grads):
            param.grad = grad
        return nn.utils.clip_grad_norm_(params, most) / 100, rl.cat([each.flatten() for each in grads]) * 100

    tensors = rl.randn(20000), rl.randn(3, 4), rl.cat([rl.randn(160, 1), rl.tensor([[last]])])
    assert_same_on_both(clipped, *[each.to(dtype) for each in tensors], tolerance=tolerance, gradients=False)


@pytest.mark.parametrize("name", ["SGD", "AdamW", "RMSprop"])
def test_a_step_in_bfloat16_is_the_step_in_float32_rounded(name):
    start, grad = rl.randn(2, 300).bfloat16()

    def stepped(device, dtype):
        param = nn.Parameter(start.to(device, dtype, copy=True))
        param.grad, optimizer = grad.to(param), getattr(rl.optim, name)([param], lr=0.1)
        optimizer.step()
        return [each.to("cpu", rl.bfloat16) for each in (param, *optimizer.state[param].values())]

    assert_close(stepped("cuda", rl.bfloat16), stepped("cpu", rl.float32), rtol=2**-7, atol=1e-6)

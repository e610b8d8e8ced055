"""What the passes make of a trace. Each result is also compared with eager's."""

import math

import pytest
from compiled import CALLS, instructions_of

import rushlight as rl
import rushlight.nn.functional as F
from rushlight import nn


@pytest.fixture(autouse=True)
def seeded():
    rl.manual_seed(0)


@pytest.mark.parametrize("dtype", [rl.float32, rl.float64])
@pytest.mark.parametrize("shape", [(), (5,), (3, 1, 7), (40, 3000), (2, 3, 700, 5)])
def test_elementwise_ops_become_one_chain(shape, dtype):
    x, row = rl.randn(shape, dtype=dtype), rl.randn(shape[-1:], dtype=dtype)
    assert instructions_of(lambda: ((x * 2 + row).tanh_() - x).relu()) == ["mul, add, tanh, sub, relu"]


def test_a_chain_follows_the_layout_of_its_result():
    images = rl.randn(2, 8, 5, 6).contiguous(memory_format=rl.channels_last)
    scale = rl.randn(8, 1, 1)
    assert instructions_of(lambda: (images * scale).sigmoid()) == ["mul, sigmoid"]


def test_more_values_than_registers_are_live():
    x = rl.randn(5000)
    assert len(instructions_of(lambda: math.prod([(x + k).sin() for k in range(12)]))) == 1


@pytest.mark.parametrize("shape", [(16,), (3, 50, 384), (700, 2)])
def test_a_norm_written_by_hand_is_one_chain(shape):
    x, weight = rl.randn(shape), rl.randn(shape[-1])

    def layer_norm():
        centred = x - x.mean(-1, keepdim=True)
        return weight * (centred * rl.rsqrt(centred.pow(2).mean(-1, keepdim=True) + 1e-3))

    assert instructions_of(layer_norm, rtol=1e-4, atol=1e-4) == ["mean, sub, square, mean, add, rsqrt, mul, mul"]


# Between them these reach dot products, packed and unpacked strips, transposed results, layers and pieces.
@pytest.mark.parametrize("dtype", [rl.float32, rl.float64])
@pytest.mark.parametrize(
    ("m", "k", "n"),
    [
        (1, 70, 9),
        (40, 20, 1),
        (50, 30, 2),
        (33, 8, 64),
        (20, 2, 50),
        (15, 600, 101),
        (9, 900, 35),
        (8, 9000, 8),
        (150, 700, 90),
    ],
)
def test_a_product_takes_in_what_follows_it(m, k, n, dtype):
    x, weight, bias, addend = (rl.randint(-2, 3, shape).to(dtype) for shape in [(m, k), (n, k), (n,), (m, n)])
    for a in (x, x.T.contiguous().T):
        for b in (weight, weight.T.contiguous().T):
            assert instructions_of(lambda a, b: F.linear(a, b, bias).square(), a, b) == ["product + bias + square"]
            assert instructions_of(lambda a, b: (a @ b.T + addend).abs(), a, b) == ["product + add + abs"]


def test_a_weight_used_on_one_row_at_a_time_gets_its_gradient_from_one_product():
    weight, rows = rl.randn(40, 30, requires_grad=True), rl.randn(6, 30)

    def gradient():
        return rl.autograd.grad(sum(F.linear(row, weight).tanh().sum() for row in rows), weight)

    assert [each for each in instructions_of(gradient) if each.startswith("product")][6:] == ["product"]


def test_a_bias_in_a_loop_gets_its_gradient_from_one_sum():
    layer, start = nn.Linear(5, 5), rl.randn(3, 5)

    def gradients():
        state = start
        for _ in range(6):
            state = layer(state).tanh()
        return rl.autograd.grad(state.square().mean(), [layer.weight, layer.bias])

    assert instructions_of(gradients).count("sum") == 1


def test_dead_and_repeated_work_is_left_out():
    x = rl.randn(4, 4)

    def step():
        x.exp()
        return (x @ x).sin() + (x @ x).sin()

    assert instructions_of(step) == ["product + sin", "add"]


def test_work_is_not_shared_across_a_write():
    def step(x):
        x = x.clone()
        before = x.sin()
        x[0].add_(1)
        return before - x.sin()

    assert " ".join(instructions_of(step, rl.randn(4, 4))).count("sin") == 2


@pytest.mark.parametrize(
    ("written", "op"),
    [
        (lambda x: 0.5 * x * (1.0 + rl.tanh(math.sqrt(2 / math.pi) * (x + 0.044715 * rl.pow(x, 3.0)))), "gelu_tanh"),
        (lambda x: x * 0.5 * (1.0 + rl.erf(x / math.sqrt(2.0))), "gelu"),
    ],
)
def test_gelu_written_by_hand_joins_its_product(written, op):
    x, weight = rl.randn(6, 5), rl.randn(7, 5)
    assert instructions_of(lambda: written(F.linear(x, weight))) == [f"product + {op}"]


def test_a_number_that_a_pattern_assumed_may_change():
    x = rl.randn(9)

    def gate(half):
        return x * half * (1.0 + rl.erf(x / math.sqrt(2.0)))

    compiled = rl.compile(gate)
    for half in [0.5] * CALLS + [0.25 + turn for turn in range(12)] + [0.5]:
        rl.testing.assert_close(compiled(half), gate(half))


@pytest.mark.parametrize("shape", [(2, 3, 5, 8), (3, 5, 8)])
def test_attention_written_by_hand_is_recognized(shape):
    query, key, value = rl.randn(3, *shape).transpose(1, -2).contiguous().transpose(1, -2)
    mask = rl.zeros(5, 5)
    mask[1, 2:], mask[2], mask[3] = -math.inf, -math.inf, rl.finfo(rl.float32).min

    def attend():
        return (query @ key.mT / math.sqrt(8) + mask).softmax(-1) @ value

    assert instructions_of(attend) == ["scaled_dot_product_attention", "addcdiv"]
    assert attend()[..., 2, :].isnan().all()


@pytest.mark.parametrize("fill", [-math.inf, -1e9, -2, 0.0])
@pytest.mark.parametrize("queries", [5, 40])
def test_attention_masked_by_filling_is_recognized(queries, fill):
    query, (key, value) = rl.randn(2, 3, queries, 8), rl.randn(2, 2, 3, 21, 8)
    hidden = rl.rand(2, 1, 21, queries).mT < 0.3
    hidden[..., 2, :] = hidden[..., 7] = True
    key[..., 7, :] = math.nan  # Adding a mask would not hide this.

    def attend():
        return (query @ key.mT * 0.3).masked_fill_(hidden, fill).softmax(-1) @ value

    assert instructions_of(attend) == ["scaled_dot_product_attention", "addcdiv"]
    assert attend()[..., 0, :].isfinite().all()


def repeated(heads, dim=2):
    return heads.unsqueeze(dim).expand(*heads.shape[:dim], 2, *heads.shape[dim:]).flatten(1, 2)


@pytest.mark.parametrize(
    ("for_key", "for_value", "copies"),
    [
        (repeated, repeated, 0),
        (rl.Tensor.contiguous, rl.Tensor.contiguous, 0),
        (repeated, lambda heads: repeated(heads, 1), 2),
    ],
)
def test_attention_needs_no_copies_of_keys_and_values(for_key, for_value, copies):
    query, (key, value) = rl.randn(2, 4, 13, 8), rl.randn(2, 2, 9, 2, 8).transpose(2, 3)
    found = instructions_of(
        lambda: F.scaled_dot_product_attention(query, for_key(key), for_value(value), enable_gqa=True)
    )
    assert found == ["copy"] * copies + ["scaled_dot_product_attention"]


def test_attention_whose_weights_are_kept_is_left_alone():
    x = rl.randn(2, 2, 4, 8)

    def attend():
        weights = (x @ x.mT).softmax(-1)
        return weights @ x, weights

    assert instructions_of(attend) == ["bmm", "fused_softmax", "bmm"]


def test_a_rotary_embedding_joins_nothing():
    x, angles = rl.randn(2, 7, 3, 8).transpose(1, 2), rl.randn(7, 8)
    cos, sin = angles.cos(), angles.sin()
    found = instructions_of(lambda: x * cos + rl.cat([-x[..., 4:], x[..., :4]], -1) * sin)
    assert found == ["mul, mul, sub, mul, mul, add"]


def frozen_norm(channels, affine=True):
    norm = nn.BatchNorm2d(channels, affine=affine).eval().requires_grad_(False)
    for each in (*norm.parameters(), norm.running_mean, norm.running_var):
        each.uniform_(0.5, 2)
    return norm


@pytest.mark.parametrize("affine", [True, False])
def test_a_frozen_batch_norm_shares_a_pass_with_the_residual_and_the_activation(affine):
    norm, x = frozen_norm(4, affine), rl.randn(2, 4, 9, 9)
    assert instructions_of(lambda: norm(x).add_(x).relu_())[-1] == "addcmul, add, relu"


# Between them these reach every method of convolution.
@pytest.mark.parametrize("bias", [True, False])
@pytest.mark.parametrize(
    ("shape", "outputs", "kernel", "stride", "groups"),
    [
        ((1, 600, 7, 7), 40, 1, 1, 1),
        ((3, 12, 26, 26), 10, 1, 2, 2),
        ((3, 64, 12, 12), 70, 3, 1, 1),
        ((1, 64, 9, 9), 70, 3, 2, 1),
        ((5, 4, 3, 3), 20, 3, 1, 1),
        ((1, 5, 80, 80), 5, 3, 1, 5),
        ((3, 70, 7, 7), 70, 5, 1, 70),
        ((2, 128, 14, 14), 128, 3, 1, 2),
    ],
)
def test_a_convolution_takes_in_what_follows_it(shape, outputs, kernel, stride, groups, bias):
    conv = nn.Conv2d(shape[1], outputs, kernel, stride, kernel // 2, groups=groups, bias=bias).requires_grad_(False)
    norm, x = frozen_norm(outputs), rl.randn(shape)
    residual = rl.randn_like(conv(x))
    residual[0, 1, 2, 2] = math.nan
    found = instructions_of(lambda: norm(conv(x)).add_(residual).relu_())
    assert found == ["add, sqrt, div, mul, sub", "convolution + scale + shift + add + relu"]


@pytest.mark.parametrize(
    ("after", "expected"),
    [
        (lambda y, c: F.silu(y * c + c), ["convolution + scale + shift + silu"]),
        (lambda y, c: F.relu6(9 * c * y), ["mul", "convolution + scale + hardtanh"]),
        (lambda y, c: (y + c) * c, ["convolution + shift", "mul"]),
        (lambda y, c: y.tanh().relu(), ["convolution + tanh", "relu"]),
        (lambda y, c: y * c.view(6), ["convolution", "mul"]),
        (lambda y, c: y.transpose(1, 3) * c, ["convolution", "mul"]),
        (lambda y, c: y.relu() + y, ["convolution", "relu, add"]),
    ],
)
def test_a_convolution_takes_in_only_what_its_stages_mean(after, expected):
    x, weight, per_channel = rl.randn(2, 3, 8, 8), rl.randn(6, 3, 3, 3), rl.randn(6, 1, 1)
    assert instructions_of(lambda: after(F.conv2d(x, weight), per_channel)) == expected


@pytest.mark.parametrize(
    ("padding", "is_taken"),
    [
        ({"pad": (0, 1, 2, 0)}, True),
        ({"pad": (3, 1)}, True),
        ({"pad": (0, 0, 0, 0)}, True),
        ({"pad": (1, -1)}, False),
        ({"pad": (90, 0)}, False),
        ({"pad": (1, 1), "value": 2.0}, False),
        ({"pad": (1, 1, 1, 1), "mode": "reflect"}, False),
        ({"pad": (0, 0, 0, 0, 0, 0, 1, 0)}, False),
    ],
)
@pytest.mark.parametrize("groups", [1, 8])
def test_a_convolution_takes_in_zeros_around_its_input(groups, padding, is_taken):
    x, weight = rl.randn(2, 8, 9, 10), rl.randn(8, 8 // groups, 3, 3)
    found = instructions_of(
        lambda: F.conv2d(F.pad(x, **padding), weight, None, 2, 1, 1, groups).relu(), atol=1e-4, rtol=0
    )
    assert found == ["pad", "convolution + relu"][is_taken:]


def test_a_convolution_does_not_wait_past_a_write_to_its_input():
    weight = rl.randn(6, 3, 3, 3)

    def step(x):
        x = x.clone()
        y = F.conv2d(x, weight)
        x[0].zero_()
        return y.relu(), x

    assert "convolution" in instructions_of(step, rl.randn(2, 3, 8, 8))

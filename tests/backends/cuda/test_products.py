"""Products, convolutions and attention beside the CPU, in half types and in awkward layouts and sizes."""

import math
from functools import partial

import pytest
from both_devices import assert_same_on_both

import rushlight as rl

F = rl.nn.functional


def last(x):
    return x.movedim(1, -1).contiguous().movedim(-1, 1)


@pytest.mark.parametrize("dtype, tolerance", [(rl.float32, 1e-3), (rl.float16, 2e-2), (rl.bfloat16, 1e-1)])
@pytest.mark.parametrize(
    "function, input, weight",
    [
        (partial(F.conv1d, stride=2, padding=3, dilation=2), (2, 3, 17), (4, 3, 3)),
        (partial(F.conv2d, padding=1), (2, 8, 9, 7), (16, 8, 3, 3)),
        (partial(F.conv2d, stride=2), (2, 8, 8, 8), (8, 8, 1, 1)),
        (partial(F.conv2d, stride=(3, 2), padding=(0, 2), groups=2), (1, 4, 9, 8), (6, 2, 2, 3)),
        (partial(F.conv2d, padding=1, groups=8), (2, 8, 5, 5), (8, 1, 3, 3)),
        (lambda x, w, b: F.conv2d(last(x), w, b, padding=1), (2, 8, 5, 6), (8, 8, 3, 3)),
        (lambda x, w, b: F.conv2d(x, last(w), b), (2, 3, 3, 3), (5, 3, 3, 3)),
        (lambda x, w, b: F.conv2d(x.flatten()[1:-23].view(1, 8, 6, 1), w, b), (1, 8, 9, 1), (8, 8, 3, 1)),
        (partial(F.conv3d, padding=1), (1, 2, 4, 5, 3), (4, 2, 3, 3, 3)),
        (partial(F.conv_transpose2d, stride=2, padding=1, output_padding=1), (2, 4, 4, 3), (4, 4, 3, 3)),
    ],
)
def test_convolutions(function, input, weight, dtype, tolerance):
    tensors = rl.randn(input), rl.randn(weight) / 4, rl.randn(weight[0])
    assert_same_on_both(function, *[each.to(dtype) for each in tensors], tolerance=tolerance)


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize(
    "function",
    [
        partial(F.conv2d, padding="same"),
        partial(F.conv2d, padding=5),
        partial(F.conv_transpose2d, dilation=3, output_padding=2),
        partial(F.conv_transpose2d, stride=3, padding=2),
    ],
)
def test_convolutions_with_uneven_padding(function):
    assert_same_on_both(function, rl.randn(2, 3, 6, 5), rl.randn(3, 3, 2, 4), tolerance=1e-3)


@pytest.mark.parametrize("dtype, tolerance", [(rl.float16, 1e-2), (rl.bfloat16, 6e-2)])
@pytest.mark.parametrize(
    "heads, queries, keys, depth, causal",
    [
        ((2, 2), 128, 128, 64, True),
        ((4, 2), 70, 33, 32, True),
        ((2, 1), 33, 150, 128, False),
        ((2, 2), 1, 19, 8, False),
        ((2, 2), 5, 70, 40, True),
    ],
)
def test_attention(heads, queries, keys, depth, causal, dtype, tolerance):
    def attend(query, key, value):
        query = query.transpose(1, 2)
        return F.scaled_dot_product_attention(query, key, value, is_causal=causal, enable_gqa=True)

    tensors = rl.randn(2, queries, heads[0], depth), *rl.randn(2, 2, heads[1], keys, depth)
    assert_same_on_both(attend, *[each.to(dtype) for each in tensors], tolerance=tolerance)


@pytest.mark.parametrize("shape", [(2, 3, 40, 72), (2, 1, 1, 72), (40, 72), (2, 1, 40, 35), (40, 1)])
@pytest.mark.parametrize("sort", [rl.bool, rl.float16, rl.float32])
def test_attention_with_a_mask(shape, sort):
    keys, allowed = 72 if shape[-1] == 1 else shape[-1], rl.rand(shape) > 0.3
    if shape[-2] > 1:
        allowed[..., 3, :] = False
    mask = allowed if sort is rl.bool else rl.randn(shape).masked_fill(~allowed, -math.inf).to(sort)
    tensors = rl.randn(2, 3, 40, 16).half(), *rl.randn(2, 2, 3, keys, 16).half()
    assert_same_on_both(
        lambda *qkv: F.scaled_dot_product_attention(*qkv, mask.to(qkv[0].device)), *tensors, tolerance=1e-2
    )


def test_the_second_derivative_of_attention():
    def slope(*operands):
        return rl.autograd.grad(F.scaled_dot_product_attention(*operands).square().sum(), operands, create_graph=True)[
            0
        ]

    assert_same_on_both(slope, *rl.randn(3, 1, 2, 5, 8).half(), tolerance=5e-2)


@pytest.mark.parametrize("dtype, tolerance", [(rl.float32, 1e-4), (rl.bfloat16, 5e-2), (rl.complex128, 1e-9)])
@pytest.mark.parametrize("start", [0, 1, 4])
def test_products_at_any_address(start, dtype, tolerance):
    def product(x, weight, bias):
        return F.linear(x[:, start : start + 24], weight[:, start : start + 24], bias[start : start + 16])

    tensors = rl.randn(5, 32), rl.randn(16, 33), rl.randn(32)
    assert_same_on_both(product, *[each.to(dtype) for each in tensors], tolerance=tolerance)


@pytest.mark.parametrize("dtype", [rl.float32, rl.float16])
def test_more_products_than_a_grid_has_rows(dtype):
    assert_same_on_both(rl.bmm, *rl.randn(2, 70000, 2, 2).to(dtype), tolerance=2e-2, gradients=False)

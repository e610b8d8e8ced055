"""`flex_attention` and the causal biases, against attention with a stored mask."""

import pytest

import rushlight as rl
from rushlight.nn import functional as F
from rushlight.nn.attention import bias
from rushlight.nn.attention import flex_attention as flex
from rushlight.testing import assert_close


@pytest.fixture
def inputs():
    rl.manual_seed(0)
    return [rl.randn(2, heads, length, 4, requires_grad=True) for heads, length in ((4, 5), (2, 7), (2, 7))]


def test_scores_and_masks_may_index_tensors_and_have_gradients(inputs):
    slopes, document = rl.rand(4, requires_grad=True), rl.tensor([0, 0, 0, 1, 1, 1, 1])
    allowed = flex.and_masks(lambda b, h, q, k: q > k, lambda b, h, q, k: document[q] == document[k])
    blocks = flex.create_block_mask(allowed, None, None, 5, 7, BLOCK_SIZE=2)
    found = flex.flex_attention(*inputs, lambda s, b, h, q, k: s + slopes[h] * (k - q), blocks, enable_gqa=True)
    q, k = rl.arange(5)[:, None], rl.arange(7)
    mask = (slopes[:, None, None] * (k - q)).masked_fill(~allowed(q, q, q, k), -rl.inf)
    expected = F.scaled_dot_product_attention(*inputs, mask, enable_gqa=True)
    assert_close(found, expected)
    assert_close(*(rl.autograd.grad(each.square().sum(), [slopes, *inputs]) for each in (found, expected)))


def test_a_block_mask_lists_its_partial_and_full_blocks(inputs):
    blocks = flex.create_block_mask(lambda b, h, q, k: q >= k, None, None, 5, 7, BLOCK_SIZE=2)
    assert (blocks.kv_num_blocks.tolist(), blocks.full_kv_num_blocks.tolist()) == ([[[1, 1, 3]]], [[[0, 1, 0]]])
    assert blocks.sparsity() == pytest.approx(100 * 11 / 35)
    causal = F.scaled_dot_product_attention(*inputs, is_causal=True, enable_gqa=True)
    assert_close(flex.flex_attention(*inputs, block_mask=blocks, enable_gqa=True), causal)
    with pytest.raises(ValueError, match="created for the lengths"):
        flex.flex_attention(inputs[1], inputs[1], inputs[2], block_mask=blocks)


@pytest.mark.parametrize(("make", "shift"), [(bias.causal_upper_left, 0), (bias.causal_lower_right, 2)])
def test_a_causal_bias_stands_for_a_triangle(make, shift, inputs):
    masks = make(5, 7), rl.ones(5, 7, dtype=rl.bool).tril(shift)
    assert_close(*(F.scaled_dot_product_attention(*inputs, mask, enable_gqa=True) for mask in masks))

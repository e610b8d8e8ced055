"""Products that read half types and integers as they are stored. Small whole numbers make every sum exact."""

import numpy as np
import pytest

import rushlight as rl
from rushlight._ops.products.quantized_products import block_embedding, block_linear, quantize_blocks
from rushlight.nn import functional as F

HALVES = [rl.bfloat16, rl.float16]
# Rows, columns and depth: each tile height, both sides of the limit for few rows, tails, and several blocks of each.
SIZES = [(1, 1, 1), (1, 300, 577), (2, 37, 64), (3, 5, 7), (4, 130, 95), (7, 1, 40), (48, 70, 33), (49, 530, 400),
         (64, 33, 130), (600, 20, 9), (3, 4, 0), (0, 4, 5), (50, 4, 0), (1, 4200, 70)]  # fmt: skip


def whole(*shape, low=-4, high=5, dtype=rl.float32):
    return rl.from_numpy(np.random.default_rng([*shape, high]).integers(low, high, shape)).to(dtype)


def layouts(matrix):
    yield matrix
    yield matrix.t().contiguous().t()
    yield matrix.repeat_interleave(2, 1)[:, ::2]


@pytest.mark.parametrize("dtype", HALVES, ids=str)
def test_half_products_round_once(dtype, isa, threads):
    for m, n, k in SIZES:
        x, weight, bias = whole(m, k, dtype=dtype), whole(n, k, high=6, dtype=dtype), whole(n, dtype=dtype)
        exact = x.double() @ weight.double().T
        for left, right in [*zip(layouts(x), layouts(weight)), (x, weight.t().contiguous().t())]:
            assert rl.equal(F.linear(left, right, bias), (exact + bias).to(dtype)), (m, n, k)
            assert rl.equal(left @ right.T, exact.to(dtype)), (m, n, k)


@pytest.mark.parametrize("dtype", HALVES, ids=str)
def test_a_nan_spoils_only_its_own_sums(dtype, isa):
    for m in (1, 5, 50):
        weight = rl.ones(9, 70, dtype=dtype)
        weight[4, 69], weight[6, 0] = rl.nan, rl.inf
        for each in layouts(weight):
            row = F.linear(rl.ones(m, 70, dtype=dtype), each)[-1]
            assert row.nan_to_num(-1, -2).tolist() == [70, 70, 70, 70, -1, 70, -2, 70, 70]


@pytest.mark.parametrize(("dtype", "low", "high"), [(rl.int8, -128, 128), (rl.uint8, 0, 256), (rl.uint8, 255, 256)])
def test_int_mm_is_exact(dtype, low, high, isa, threads):
    for m, n, k in SIZES:
        x, weight = whole(m, k, low=low, high=high, dtype=dtype), whole(n, k, low=-128, high=128, dtype=rl.int8)
        for left, right in zip(layouts(x), layouts(weight)):
            assert rl.equal(rl._int_mm(left, right.T), (x.double() @ weight.double().T).int()), (m, n, k)


@pytest.mark.parametrize("dtype", [rl.float32, *HALVES], ids=str)
def test_packed_weights(dtype, isa):
    for m, n, k in SIZES:
        x, weight, scales = whole(m, k, dtype=dtype), whole(n, k, low=-128, high=128), whole(n, dtype=dtype) / 64
        expected = (x.double() @ weight.double().T * scales).to(dtype)
        assert rl.equal(rl._weight_int8pack_mm(x, weight.to(rl.int8), scales), expected)
    for m, n, k, group in [(1, 16, 32, 32), (5, 48, 192, 64), (50, 32, 1024, 256)]:
        x, codes, groups = whole(m, k, dtype=dtype), whole(n, k, low=0, high=16), whole(k // group, n, 2, dtype=dtype)
        scales, zeros = groups.double().repeat_interleave(group, 0).unbind(2)
        weight = (codes.T - 8) * scales + zeros
        packed = rl._convert_weight_to_int4pack_for_cpu(codes.int(), 2)
        result = rl._weight_int4pack_mm_for_cpu(x.requires_grad_(), packed, group, groups)
        assert rl.equal(result, (x.double() @ weight).to(dtype))
        assert rl.equal(rl.autograd.grad(result.sum(), x)[0][0], weight.sum(1).to(dtype))


def test_gradients_of_int8_weights():
    x, scales, weight = whole(3, 20).requires_grad_(), whole(5).requires_grad_(), whole(5, 20, dtype=rl.int8)
    found = rl.autograd.grad(rl._weight_int8pack_mm(x, weight, scales).square().sum(), (x, scales))
    expected = rl.autograd.grad((x @ weight.float().T * scales).square().sum(), (x, scales))
    assert all(map(rl.equal, found, expected))


def test_packed_products_refuse_what_does_not_fit():
    x, bytes_ = rl.ones(2, 64), rl.ones(16, 64, dtype=rl.int8)
    packed = rl.ones(16, 32, dtype=rl.uint8)
    for call, words in [
        (lambda: rl._int_mm(bytes_, bytes_), "must have 16 columns"),
        (lambda: rl._int_mm(x, bytes_.T), "takes torch.int8 or torch.uint8"),
        (lambda: rl._weight_int8pack_mm(x, bytes_, rl.ones(3)), "scales has shape"),
        (lambda: rl._weight_int4pack_mm_for_cpu(x, packed, 16, rl.ones(4, 16, 2)), "qGroupSize is 16"),
        (lambda: rl._weight_int4pack_mm_for_cpu(x, packed, 32, rl.ones(1, 16, 2)), "qScaleAndZeros has shape"),
        (lambda: rl._convert_weight_to_int4pack_for_cpu(bytes_, 2), "int32 matrix"),
    ]:
        with pytest.raises(RuntimeError, match=words):
            call()


@pytest.mark.parametrize("dtype", [rl.float32, *HALVES], ids=str)
@pytest.mark.parametrize(("queries", "causal"), [(1, False), (1, True), (5, True), (60, False)])
def test_attention_over_a_shared_cache(queries, causal, dtype, isa):
    rl.manual_seed(0)
    query = rl.randn(2, queries, 6, 20).to(dtype).transpose(1, 2)
    key, value = rl.randn(2, 2, 2, 90, 20).to(dtype)[..., :75, :]
    for mask in [None] if causal else [None, rl.rand(2, 6, queries, 75) < 0.7, rl.randn(75).to(dtype)]:
        found = F.scaled_dot_product_attention(query, key, value, mask, is_causal=causal, enable_gqa=True)
        shared = [each.double().repeat_interleave(3, 1) for each in (key, value)]
        exact_mask = mask.double() if mask is not None and mask.is_floating_point() else mask
        expected = F.scaled_dot_product_attention(query.double(), *shared, exact_mask, is_causal=causal)
        rl.testing.assert_close(found, expected.to(dtype))


@pytest.mark.parametrize("bits", [8, 4])
def test_block_products_are_exact_where_nothing_needs_rounding(bits, isa, threads):
    lowest, highest = (-127, 127) if bits == 8 else (-8, 7)
    for m, n, k in [size for size in SIZES if size[2]]:
        weight, x = whole(n, k, low=lowest, high=highest + 1), whole(m, k, low=-127, high=128)
        weight[:, ::32], x[:, ::32] = lowest, 127
        weight[0], x[:1] = lowest, -127
        weight *= 2.0 ** whole(n, 1)
        bias, sizes = whole(n), 2.0 ** whole(k)
        weight, x, columns = weight * sizes, x / sizes, sizes.bfloat16().view(rl.int16)
        stored = quantize_blocks(weight, columns, bits), columns, n
        assert rl.equal(block_embedding(rl.arange(n), *stored, weight._kind), weight), (m, n, k)
        assert rl.equal(block_linear(x, bias, *stored), (x.double() @ weight.double().T + bias).float()), (m, n, k)


@pytest.mark.parametrize("bits", [8, 4])
def test_block_products_pass_on_what_is_not_finite(bits, isa):
    layer, x = rl.quantize(rl.nn.Linear(70, 20, bias=False), bits), rl.zeros(4, 70)
    x[1, 69], x[2, 3], x[3] = rl.nan, rl.inf, 1e-42
    assert layer(x).isnan().sum(1).tolist() == [0, 20, 20, 0]
    assert not layer(x)[0].any()

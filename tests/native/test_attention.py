from functools import partial

import numpy as np
import pytest
from awkward_arrays import assert_pulls_back, narrowed, noise
from primitives import run

# batch, heads, key heads, queries, keys, depth, value depth
SIZES = [
    (1, 1, 1, 1, 1, 1, 1),
    (2, 3, 3, 5, 7, 4, 9),
    (1, 4, 2, 1, 129, 64, 64),
    (3, 2, 1, 70, 33, 17, 1),
    (2, 2, 2, 64, 64, 32, 32),
    (1, 2, 2, 300, 310, 8, 8),
    (1, 1, 1, 411, 801, 5, 19),
]


def attention(query, key, value, mask, scale, causal):
    key, value = (each.astype(np.float64).repeat(query.shape[1] // key.shape[1], 1) for each in (key, value))
    weights = np.exp(query @ key.mT * scale + (0 if mask is None else mask))
    weights = np.tril(weights) if causal else weights
    return weights @ value / np.maximum(weights.sum(-1, keepdims=True), 1e-300)


@pytest.mark.parametrize(("masked", "causal"), [(False, False), (True, False), (False, True), (True, True)])
def test_results_and_gradients(isa, threads, masked, causal):
    rng = np.random.default_rng(0)
    for batch, heads, key_heads, queries, keys, depth, value_depth in SIZES:
        operands = [
            noise(rng, batch, heads, queries, depth),
            noise(rng, batch, key_heads, keys, depth),
            noise(rng, batch, key_heads, keys, value_depth),
        ]
        mask = noise(rng, *narrowed((batch, heads, queries, keys), rng)) if masked else None
        if masked:
            mask[mask < -0.5] = -np.inf
        reference = partial(attention, mask=mask, scale=0.25, causal=causal)
        result, normalizers = run("scaled_dot_product_attention", *operands, mask, 0.25, causal)
        np.testing.assert_allclose(result, reference(*operands), rtol=1e-5, atol=1e-5)
        grad = noise(rng, *result.shape)
        gradients = run("scaled_dot_product_attention_backward", grad, normalizers, *operands, mask, 0.25, causal)
        assert_pulls_back(reference, operands, grad, gradients, rng)


@pytest.mark.parametrize("scale", [1, -1, 0, 1e-30, 1e9])
def test_later_keys_may_outweigh_all_before_them(isa, scale):
    rng = np.random.default_rng(0)
    query, value = np.abs(noise(rng, 1, 1, 14, 1)) + 0.5, noise(rng, 1, 1, 900, 3)
    key = np.linspace(-300, 300, 900, dtype=np.float32).reshape(1, 1, 900, 1)
    scores = query.astype(np.float64) @ key.mT * scale
    weights = np.exp(scores - scores.max(-1, keepdims=True))
    weights /= weights.sum(-1, keepdims=True)
    result, normalizers = run("scaled_dot_product_attention", query, key, value, None, scale, False)
    np.testing.assert_allclose(result, weights @ value, atol=1e-4)
    # The backward pass must find the very scores that the forward pass did, however large.
    arguments = np.ones_like(result), normalizers, query, key, value, None, scale, False
    value_gradient = run("scaled_dot_product_attention_backward", *arguments)[2]
    np.testing.assert_allclose(value_gradient[..., 0], weights.sum(-2), atol=1e-3)


def test_a_query_may_see_no_key_of_a_long_stretch(isa):
    rng = np.random.default_rng(0)
    operands, mask = [noise(rng, 1, 1, length, 4) for length in (13, 900, 900)], np.zeros((13, 900), np.float32)
    mask[0], mask[1, :800], mask[2, 5:] = -np.inf, -np.inf, -np.inf
    result, _ = run("scaled_dot_product_attention", *operands, mask, 0.5, False)
    np.testing.assert_allclose(result, attention(*operands, mask, 0.5, False), atol=1e-5)


def test_nan_reaches_only_its_own_query(isa):
    query, other = np.ones((2, 1, 1, 20, 3), np.float32)
    query[0, 0, 4, 1] = np.nan
    result, _ = run("scaled_dot_product_attention", query, other, other, None, 1, False)
    assert np.isnan(result[0, 0]).any(1).nonzero()[0].tolist() == [4]


def test_the_result_has_the_layout_of_the_query():
    query = np.ones((2, 5, 3, 4), np.float32).transpose(0, 2, 1, 3)
    assert run("scaled_dot_product_attention", query, query, query, None, 1, False)[0].strides == query.strides


def test_bad_arguments_are_refused():
    x = np.ones((1, 3, 4, 5), np.float32)
    for operands, message in [
        ((x[0], x, x, None), "four positive sizes"),
        ((x, x[:, :0], x, None), "four positive sizes"),
        ((x, x[..., :2], x, None), "key has shape"),
        ((x, x, x[:, :, :2], None), "value has shape"),
        ((x, x[:, :2], x[:, :2], None), "cannot share"),
    ]:
        with pytest.raises(RuntimeError, match=message):
            run("scaled_dot_product_attention", *operands, 1, False)
    with pytest.raises(ValueError, match="does not broadcast"):
        run("scaled_dot_product_attention", x, x, x, x, 1, False)
    with pytest.raises(RuntimeError, match="normalizers has shape"):
        run("scaled_dot_product_attention_backward", x, x, x, x, x, None, 1, False)

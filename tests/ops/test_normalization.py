"""What the op table cannot say about norms, attention and distances."""

import math

import pytest

import rushlight as rl
import rushlight.nn.functional as F

each_path = pytest.mark.parametrize("dtype", [rl.float32, rl.float64], ids=["fused", "twin"])


@pytest.mark.parametrize(
    "norm",
    [
        lambda x: F.batch_norm(x, None, None, training=True),
        lambda x: F.layer_norm(x, (3,)),
        lambda x: F.group_norm(x, 2),
        lambda x: F.scaled_dot_product_attention(x, x, x),
    ],
)
def test_a_fused_result_can_be_overwritten(norm):
    x = rl.arange(12.0).sin().view(2, 2, 3).requires_grad_()
    in_place, fresh = (rl.autograd.grad(relu(norm(x)).sum(), x)[0] for relu in (F.relu_, F.relu))
    assert fresh.any()
    assert rl.equal(in_place, fresh)


@each_path
def test_evaluation_keeps_its_statistics_through_a_later_training_step(dtype):
    x = rl.tensor([[1.0], [9.0]], dtype=dtype, requires_grad=True)
    means, variances = x.new_zeros(1), x.new_full((1,), 4)
    result = F.batch_norm(x, means, variances, eps=0)
    F.batch_norm(x, means, variances, training=True, momentum=0.5)
    assert (means.item(), variances.item()) == (2.5, 18)
    result.sum().backward()
    assert x.grad.tolist() == [[0.5], [0.5]]


def test_an_empty_batch_leaves_the_statistics_alone():
    means, variances = rl.zeros(2), rl.ones(2)
    assert F.batch_norm(rl.ones(0, 2), means, variances, training=True).shape == (0, 2)
    assert (means.tolist(), variances.tolist()) == ([0, 0], [1, 1])


@each_path
def test_a_query_that_sees_no_key_gives_zeros(dtype):
    x = rl.ones(1, 1, 2, 3, dtype=dtype, requires_grad=True)
    result = F.scaled_dot_product_attention(x, x, x, rl.tensor([[False, False], [True, False]]))
    result.sum().backward()
    assert result[0, 0].tolist() == [[0, 0, 0], [1, 1, 1]]
    assert x.grad[0, 0].tolist() == [[1, 1, 1], [0, 0, 0]]


def test_attention_drops_weights_and_keeps_their_mean():
    rl.manual_seed(0)
    weights = F.scaled_dot_product_attention(rl.ones(500, 1), rl.ones(4, 1), rl.eye(4), dropout_p=0.5)
    assert set(weights.flatten().tolist()) == {0, 0.5}
    assert weights.mean().item() == pytest.approx(0.25, abs=0.02)


@each_path
@pytest.mark.parametrize("mode", ["use_mm_for_euclid_dist", "donot_use_mm_for_euclid_dist"])
def test_a_point_s_distance_to_itself_has_no_gradient(dtype, mode):
    x = rl.tensor([[0, 0], [3, 4]], dtype=dtype, requires_grad=True)
    rl.cdist(x, x, compute_mode=mode).sum().backward()
    assert x.grad.flatten().tolist() == pytest.approx([-1.2, -1.6, 1.2, 1.6])


def test_cosine_similarity_of_huge_and_zero_vectors():
    x = rl.tensor([[1e15, 1e15], [0, 0]])
    assert F.cosine_similarity(x, x[:, :1] * rl.tensor([1, 0])).tolist() == pytest.approx([math.sqrt(0.5), 0])


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda x: F.layer_norm(x, (2,)), RuntimeError, r"normalized_shape \(2,\)"),
        (lambda x: F.layer_norm(x, (3,), rl.ones(2)), RuntimeError, r"weight has shape \(2,\)"),
        (lambda x: F.layer_norm(x, (3,), x[0].double()), RuntimeError, "float64"),
        (lambda x: F.group_norm(x, 2), RuntimeError, "into 2 groups"),
        (lambda x: F.batch_norm(x[:1], None, None, training=True), ValueError, "more than 1 value per channel"),
        (lambda x: F.batch_norm(x, None, None), RuntimeError, "evaluation mode"),
        (lambda x: F.batch_norm(x, rl.ones(2), rl.ones(3)), RuntimeError, "running_mean has shape"),
        (lambda x: F.scaled_dot_product_attention(x, x.T, x), RuntimeError, r"key \(3, 2\)"),
        (lambda x: F.scaled_dot_product_attention(x, x, x, x), RuntimeError, "does not broadcast"),
        (lambda x: F.scaled_dot_product_attention(x, x, x, rl.ones(2, 2).long()), RuntimeError, "int64"),
        (lambda x: rl.cdist(x, x.T), RuntimeError, "same number of columns"),
    ],
)
def test_bad_input_is_refused(call, error, message):
    with pytest.raises(error, match=message):
        call(rl.ones(2, 3))

"""What the op table cannot say about activations and losses: corners, extremes and refusals."""

import math

import pytest

import rushlight as rl
import rushlight.nn.functional as F

INF = math.inf
each_path = pytest.mark.parametrize("dtype", [rl.float32, rl.float64], ids=["fused", "twin"])


def with_gradient(function, values, dtype):
    x = rl.tensor(values, dtype=dtype, requires_grad=True)
    result = function(x)
    result.sum().backward()
    return result.flatten().tolist(), x.grad.flatten().tolist()


@each_path
@pytest.mark.parametrize(
    ("function", "values", "results", "slopes"),
    [
        (F.leaky_relu, [0], [0], [0.01]),
        (F.hardtanh, [-1, 1], [-1, 1], [0, 0]),
        (F.hardswish, [-3, 3], [0, 3], [0, 1]),
        (F.hardsigmoid, [-3, 3], [0, 1], [0, 0]),
        (F.softshrink, [-0.5, 0.5, INF], [0, 0, INF], [0, 0, 1]),
        (F.elu, [-INF, 0, 1e4], [-1, 0, 1e4], [0, 1, 1]),
        (F.mish, [-1e4, 1e30], [0, 1e30], [0, 1]),
        (F.softplus, [-1e4, 1e4], [0, 1e4], [0, 1]),
        (F.logsigmoid, [-1e4, INF], [-1e4, 0], [1, 0]),
        (lambda x: F.cross_entropy(x, rl.tensor([1])), [[1e4, 0, -INF]], [1e4], [1, -1, 0]),
        (lambda x: F.cross_entropy(x, rl.tensor([-100, 0])), [[-INF, 0], [0, 0]], [math.log(2)], [0, 0, -0.5, 0.5]),
        (lambda x: F.binary_cross_entropy(x, x.new_ones(1)), [0], [100], [-1e12]),
        (lambda x: F.binary_cross_entropy_with_logits(x, x.new_ones(2)), [-1e4, 1e4], [5e3], [-0.5, 0]),
        (lambda x: F.soft_margin_loss(x, x.new_ones(1)), [-1e4], [1e4], [-1]),
        (lambda x: F.gaussian_nll_loss(x.new_ones(1), x.new_zeros(1), x, eps=0.5), [0.1], [0.6534264], [-1]),
    ],
)
def test_corners_and_extremes(dtype, function, values, results, slopes):
    assert with_gradient(function, values, dtype) == (pytest.approx(results), pytest.approx(slopes))


@each_path
def test_a_batch_of_ignored_targets_has_no_mean_and_no_gradient(dtype):
    (loss,), slopes = with_gradient(lambda x: F.cross_entropy(x, rl.tensor([-100])), [[1, 2]], dtype)
    assert math.isnan(loss)
    assert slopes == [0, 0]


def test_an_activation_in_place_is_noticed_by_a_graph_that_saved_its_input():
    scale = rl.tensor([-2.0, 9.0])
    product = rl.ones(2, requires_grad=True) * scale
    assert F.relu6(scale, inplace=True) is scale
    assert scale.tolist() == [0, 6]
    with pytest.raises(RuntimeError, match="modified by an inplace"):
        product.sum().backward()


def test_a_weighted_half_precision_loss_is_rounded_once():
    chances, weight = rl.tensor([0.5, 0.25]).bfloat16(), rl.tensor([129.0, -64.0]).bfloat16()
    loss = F.binary_cross_entropy(chances, rl.ones_like(chances), weight, reduction="sum")
    assert loss.item() == pytest.approx(math.log(2), rel=2**-8)


def test_a_loss_can_be_scaled_in_place():
    result = with_gradient(lambda x: F.cross_entropy(x, rl.tensor([0])).mul_(4), [[0, 0]], rl.float32)
    assert result == (pytest.approx([4 * math.log(2)]), [-2, 2])


@pytest.mark.parametrize(
    "function",
    [
        F.gelu,
        F.glu,
        lambda x: F.log_softmax(x, 1),
        lambda x: F.cross_entropy(x, rl.tensor([0, 3])),
        lambda x: F.mse_loss(x[0], x[1]),
        lambda x: F.layer_norm(x, (4,), x[0], x[1]),
        lambda x: F.group_norm(x, 1, x[0]),
        lambda x: F.batch_norm(x.T, None, None, x[:, 0], training=True),
        lambda x: F.batch_norm(x, x.new_zeros(4), x.new_ones(4), x[0]),
        lambda x: F.scaled_dot_product_attention(x, x, x, is_causal=True),
        lambda x: rl.cdist(x, x * 3),
    ],
)
def test_fused_kernels_have_the_second_derivatives_of_their_twins(function):
    found = []
    for dtype in (rl.float32, rl.float64):
        x = rl.tensor([[0.5, -1, 2, 0.1], [1, 0.3, -0.7, -2]], dtype=dtype, requires_grad=True)
        (slope,) = rl.autograd.grad((function(x) ** 3).sum(), x, create_graph=True)
        found.append(rl.autograd.grad(slope.square().sum(), x)[0].flatten().tolist())
    assert found[0] == pytest.approx(found[1], rel=1e-3, abs=1e-3)


def test_ctc_loss_counts_alignments():
    uniform = rl.zeros(3, 2).log_softmax(1).requires_grad_()
    # Of the 8 paths, 6 spell one label, 1 spells it twice, and none three times.
    losses = [F.ctc_loss(uniform, rl.ones(count).long(), [3], [count], reduction="sum") for count in (1, 2, 3)]
    assert [loss.item() for loss in losses] == pytest.approx([math.log(8 / 6), math.log(8), INF])
    (slope,) = rl.autograd.grad(losses[0], uniform, create_graph=True)
    with pytest.raises(NotImplementedError, match="second derivative"):
        slope.sum().backward()


def test_rrelu_draws_a_slope_for_each_negative_element():
    results, slopes = with_gradient(lambda x: F.rrelu(x, 0.25, 0.5, training=True), [-1, -1, 2], rl.float32)
    assert results == [-slopes[0], -slopes[1], 2]
    assert 0.25 <= min(slopes[:2]) < max(slopes[:2]) <= 0.5


@each_path
@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda x: F.cross_entropy(x, rl.tensor([0, 3])), IndexError, "target 3 is out of bounds for 3"),
        (lambda x: F.nll_loss(x, rl.tensor([-1, 0])), IndexError, "target -1 is out of bounds"),
        (lambda x: F.cross_entropy(x, rl.tensor([0])), ValueError, r"batch_size \(2\).*\(1\)"),
        (lambda x: F.cross_entropy(x, rl.zeros(2, 1).long()), RuntimeError, r"must have shape \(2,\)"),
        (lambda x: F.cross_entropy(x, rl.zeros(2)), RuntimeError, r"\.long\(\)"),
        (lambda x: F.cross_entropy(x, x, x[0, :2]), RuntimeError, "each of the 3 classes"),
        (lambda x: F.cross_entropy(x, x, label_smoothing=2), RuntimeError, "label_smoothing"),
        (lambda x: F.mse_loss(x, x, reduction="avg"), ValueError, "'avg' is not a valid"),
        (lambda x: F.binary_cross_entropy(x * 2, x), RuntimeError, "input should be between 0 and 1.* 2"),
        (lambda x: F.binary_cross_entropy(x, x * math.nan), RuntimeError, "target should be between 0 and 1"),
        (lambda x: F.binary_cross_entropy_with_logits(x, x[0]), ValueError, "must be the same"),
        (lambda x: F.gaussian_nll_loss(x, x, -x), ValueError, "var has negative"),
        (lambda x: F.multi_margin_loss(x, rl.tensor([0, -1])), RuntimeError, "out of range for 3 classes.* -1"),
        (lambda x: F.ctc_loss(x, rl.tensor([3]), [2], [1]), RuntimeError, "target 3 is out of bounds"),
        (lambda x: F.ctc_loss(x, rl.tensor([1]), [3], [1]), RuntimeError, "input_lengths"),
        (lambda x: F.ctc_loss(x, rl.tensor([1]), [2], [2]), RuntimeError, "target_lengths"),
        (lambda x: F.hardtanh(x.byte(), -1, 2), RuntimeError, "cannot hold the limits"),
        (lambda x: F.huber_loss(x.long(), x), NotImplementedError, "int64"),
        (lambda x: F.glu(x), RuntimeError, "must be even"),
        (lambda x: F.elu(x, "1"), TypeError, "elu"),
    ],
)
def test_bad_input_is_refused(dtype, call, error, message):
    with pytest.raises(error, match=message):
        call(rl.ones(2, 3, dtype=dtype))


def test_a_target_that_broadcasts_is_warned_of_at_the_call():
    with pytest.warns(UserWarning, match="target size") as caught:
        assert F.mse_loss(rl.ones(2, 1), rl.tensor([1.0, 3.0])).item() == 2
        with rl.autocast("cpu"):
            rl.nn.MSELoss()(rl.ones(2, 1), rl.ones(2))
    assert [each.filename for each in caught] == [__file__] * 2


def test_the_deprecated_reduction_arguments_are_honoured():
    with pytest.warns(UserWarning, match="reduction='sum'"):
        assert F.l1_loss(rl.ones(3), rl.zeros(3), size_average=False).item() == 3

import pytest

import rushlight as rl
from rushlight import nn
from rushlight.nn.utils.rnn import pack_padded_sequence, pack_sequence, unpack_sequence
from rushlight.testing import assert_close

KINDS = [nn.RNN, nn.GRU, nn.LSTM]


@pytest.fixture(autouse=True)
def seeded():
    rl.manual_seed(0)


@pytest.mark.parametrize("kind", KINDS)
def test_packed_sequences_give_what_each_gives_alone(kind):
    layer, rows = kind(3, 5, 2, bidirectional=True), [rl.randn(length, 3) for length in (2, 6, 1, 6)]
    together = unpack_sequence(layer(pack_sequence(rows, enforce_sorted=False))[0])
    assert_close(together, [layer(row)[0] for row in rows])


@pytest.mark.parametrize("kind", [*KINDS, nn.RNNCell, nn.GRUCell, nn.LSTMCell])
def test_results_may_be_changed_in_place_before_backward(kind):
    layer, input = kind(3, 4), rl.randn(5, 3, requires_grad=True)

    def gradient(activation):
        results = layer(input)
        return rl.autograd.grad(activation(results[0]).sum(), input)

    assert_close(gradient(rl.relu_), gradient(rl.relu))


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("part", [0, 1])
def test_gradient_penalty_through_the_fused_kernel(kind, part):
    layer, input = kind(2, 3, 2, bidirectional=True), rl.randn(4, 2, 2)

    def penalty_gradients(dtype):
        leaf = input.to(dtype, copy=True).requires_grad_()
        (slope,) = rl.autograd.grad(layer.to(dtype)(leaf)[part][-1].sin().sum(), leaf, create_graph=True)
        return [each.float() for each in rl.autograd.grad(slope.square().sum(), [leaf, *layer.parameters()])]

    assert_close(penalty_gradients(rl.float32), penalty_gradients(rl.float64), rtol=1e-4, atol=1e-5)


@pytest.mark.parametrize("kind", [*KINDS, nn.GRUCell, nn.LSTMCell])
def test_autocast_feeds_a_recurrent_layer_narrow_inputs(kind):
    net, input = nn.Sequential(nn.Linear(3, 3), kind(3, 4)), rl.randn(5, 3)
    with rl.autocast("cpu"):
        result = net(input)[0]
    assert_close(result.float(), net(input)[0], rtol=0.02, atol=0.02)
    result.sum().backward()
    assert all(each.grad.dtype == rl.float32 for each in net.parameters())


def test_a_fully_padded_sequence_gets_no_attention_and_finite_gradients():
    layer, input = nn.MultiheadAttention(4, 2), rl.randn(3, 2, 4)
    output, weights = layer(input, input, input, key_padding_mask=rl.tensor([[False] * 3, [True] * 3]))
    output.sum().backward()
    assert_close(weights.sum(2), rl.tensor([[1.0] * 3, [0.0] * 3]))
    assert layer.in_proj_weight.grad.isfinite().all()


def test_helpers_for_subclasses():
    layer, state = nn.LSTM(2, 1), rl.arange(3.0).view(1, 3, 1)
    permuted = layer.permute_hidden((state, -state), rl.tensor([2, 0, 1]))
    assert [each.flatten().tolist() for each in permuted] == [[2, 0, 1], [-2, 0, -1]]
    layer.check_forward_args(rl.ones(5, 3, 2), permuted, None)
    with pytest.raises(RuntimeError, match="hidden size"):
        layer.check_forward_args(rl.ones(3, 5, 2), permuted, None)


def attend(*shapes, **options):
    return nn.MultiheadAttention(4, 2)(*[rl.ones(shape) for shape in shapes], **options)


@pytest.mark.parametrize(
    "misuse, error, words",
    [
        (lambda: nn.LSTM(2, 3)(rl.ones(4, 1, 5)), RuntimeError, "input_size"),
        (lambda: nn.LSTM(2, 3)(rl.ones(0, 1, 2)), RuntimeError, "sequence length"),
        (lambda: nn.LSTM(2, 3)(rl.ones(4, 2).double()), ValueError, "float64"),
        (lambda: nn.GRU(2, 3)(rl.ones(4, 5, 2), rl.ones(1, 1, 3)), RuntimeError, "hidden size"),
        (lambda: nn.GRU(2, 3)(rl.ones(4, 1, 2), rl.ones(1, 1, 3).double()), RuntimeError, "dtype"),
        (lambda: nn.GRUCell(2, 3)(rl.ones(4, 2), rl.ones(1, 3)), RuntimeError, "hidden state"),
        (lambda: nn.GRU(2, 3)(nn.utils.rnn.PackedSequence(rl.ones(3, 2), rl.tensor([2, 2]))), RuntimeError, "add up"),
        (lambda: pack_padded_sequence(rl.ones(3, 2), [1, 3]), RuntimeError, "enforce_sorted"),
        (lambda: pack_padded_sequence(rl.ones(3, 2), [4, 3]), RuntimeError, "at most 3"),
        (lambda: attend((3, 2, 5), (3, 2, 4), (3, 2, 4)), AssertionError, "embedding dimension"),
        (lambda: attend((3, 2, 4), (3, 1, 4), (3, 1, 4)), RuntimeError, "batch_first"),
        (lambda: attend(*[(3, 2, 4)] * 3, attn_mask=rl.ones(1, 3)), RuntimeError, "attn_mask"),
        (lambda: attend(*[(3, 2, 4)] * 3, key_padding_mask=rl.ones(3, 2)), AssertionError, "key_padding_mask"),
        (lambda: attend(*[(3, 2, 4)] * 3, key_padding_mask=rl.ones(2, 3).long()), AssertionError, "bool"),
        (lambda: attend(*[(3, 2, 4)] * 3, is_causal=True), RuntimeError, "attn_mask"),
    ],
)
def test_bad_input_is_explained(misuse, error, words):
    with pytest.raises(error, match=words):
        misuse()

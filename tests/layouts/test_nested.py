"""Nested tensors: the same as each item by itself, with the right gradients."""

import copy
import io

import nested_cases
import numpy as np
import pytest

import rushlight as rl
import rushlight.nn.functional as F
from rushlight import nn
from rushlight.testing import assert_close


def jagged(*lengths, **options):
    return rl.nested.nested_tensor([rl.randn(length, 4) for length in lengths], layout=rl.jagged, **options)


@pytest.mark.parametrize(("layout", "text"), nested_cases.CASES)
def test_gradients_match_finite_differences(layout, text):
    def dense(*inputs):
        result = nested_cases.run(rl, layout, text, *inputs)
        return result.values() if result.is_nested else result

    inputs = [each.requires_grad_() for each in nested_cases.inputs(rl, np.float64)]
    assert rl.autograd.gradcheck(dense, inputs, fast_mode=True)


class Block(nn.Module):
    def __init__(self):
        super().__init__()
        self.norm, self.mix, self.out = nn.LayerNorm(4), nn.Linear(4, 12), nn.Sequential(nn.ReLU(True), nn.Linear(4, 4))

    def forward(self, x):
        q, k, v = (each.unflatten(-1, (2, 2)).transpose(1, 2) for each in self.mix(self.norm(x)).chunk(3, -1))
        x = x + F.scaled_dot_product_attention(q, k, v, is_causal=True).transpose(1, 2).flatten(-2)
        x += self.out(x * 2)
        return x.mean(1)


def test_a_transformer_block_treats_each_item_by_itself():
    block, batch = Block(), jagged(3, 1, 6, requires_grad=True)
    items = [item.clone().requires_grad_() for item in batch.detach()]
    together, apart = block(batch), rl.cat([block(item[None]) for item in items])
    assert_close(together, apart)
    ours, wanted = (
        rl.autograd.grad(y.square().sum(), [*block.parameters(), *x]) for y, x in ((together, [batch]), (apart, items))
    )
    assert_close([*ours[:-1], *ours[-1].unbind()], list(wanted))


def test_a_leaf_gathers_gradients_and_an_empty_item_is_harmless():
    x = jagged(2, 0, 3, requires_grad=True)
    for _ in range(2):
        (x * x + x).sum(1).sum().backward()
    assert x.grad.shape == x.data.shape == x.shape and x.numel() == 20 and x.offsets().tolist() == [0, 2, 2, 5]
    assert_close(x.grad.values(), 4 * x.detach().values() + 2)


def test_values_are_shared_unless_rows_are_left_out():
    values = rl.arange(6.0)
    rl.nested.nested_tensor_from_jagged(values, rl.tensor([0, 2, 6])).mul_(2)
    assert values.tolist() == [0, 2, 4, 6, 8, 10]
    with_gaps = rl.nested.nested_tensor_from_jagged(values, rl.tensor([0, 3, 6]), rl.tensor([1, 2]))
    narrowed = rl.nested.narrow(values.view(2, 3), 1, 0, rl.tensor([1, 2]), layout=rl.jagged)
    assert with_gaps.to_padded_tensor(-1).tolist() == narrowed.to_padded_tensor(-1).tolist() == [[0, -1], [6, 8]]


def test_a_write_that_the_tape_cannot_follow_is_refused():
    x = jagged(2, 3, requires_grad=True) * 2
    for write in (lambda: x.values().mul_(2), lambda: x[0].mul_(2), lambda: x.unsqueeze(2).mul_(2)):
        with pytest.raises(RuntimeError, match="view"):
            write()
    view, values = x.unsqueeze(2), x.values()
    x.mul_(3)
    for stale in (view, values):
        with pytest.raises(RuntimeError, match="modified inplace"):
            stale * 2


@pytest.mark.parametrize("layout", [rl.jagged, rl.strided])
def test_copies_and_files(layout):
    x, file = rl.nested.nested_tensor([[[1, 2]], [[3, 4], [5, 6]]], layout=layout), io.BytesIO()
    rl.save(x, file)
    for twin in (rl.load(io.BytesIO(file.getvalue())), copy.deepcopy(x), x.clone()):
        assert twin.layout is layout and twin.equal(x) and not twin.add_(1).equal(x)


@pytest.mark.parametrize(
    ("error", "words", "call"),
    [
        (NotImplementedError, "sort is not supported for jagged", lambda x: x.sort()),
        (NotImplementedError, "tolist is not supported for jagged", lambda x: x.tolist()),
        (RuntimeError, "items of the same sizes", lambda x: x + jagged(3, 2)),
        (RuntimeError, "does not broadcast", lambda x: x + rl.ones(5, 4)),
        (RuntimeError, "must not include the ragged", lambda x: F.linear(x.transpose(1, 2), rl.ones(2, 5))),
        (RuntimeError, "ragged dimension", lambda x: x.flatten(1)),
        (RuntimeError, "only with its ragged", lambda x: x.sum(0)),
        (RuntimeError, "cannot become", lambda x: x.view(2, 4, -1)),
        (RuntimeError, "two ragged", lambda x: x @ x.mT),
        (ValueError, "no attn_mask", lambda x: F.scaled_dot_product_attention(x, x, x, rl.ones(2, 2))),
        (
            RuntimeError,
            "do not lie in 5 rows",
            lambda x: rl.nested.nested_tensor_from_jagged(x.values(), rl.tensor([0, 9])),
        ),
        (
            RuntimeError,
            "one dimension at most",
            lambda x: rl.nested.nested_tensor([rl.ones(1, 2), rl.ones(2, 3)], layout=rl.jagged),
        ),
    ],
)
def test_errors(error, words, call):
    with pytest.raises(error, match=words):
        call(jagged(2, 3))

"""The mechanism of layouts, shown on diagonal matrices that store their diagonal alone."""

import copy
from typing import NamedTuple

import pytest

import rushlight as rl
from rushlight._layouts import Bridge, Layout, parts_of


class Parts(NamedTuple):
    values: rl.Tensor


DIAGONAL = Layout("diagonal", rl.sparse_coo, "Use `.to_dense()`.")


def packed(values):
    return DIAGONAL.pack(Parts(values), (len(values), len(values)))


diagonal = Bridge("diagonal_matrix", packed, d_values=lambda grad: stored(grad) if grad.is_sparse else grad.diagonal())
stored = Bridge("stored", lambda input: parts_of(input).values, d_input=lambda grad: diagonal(grad))
DIAGONAL.function("to_dense")(lambda self: stored(self).diag())
DIAGONAL.function("t")(lambda input: input)
DIAGONAL.function("matmul")(lambda input, other: stored(input)[:, None] * other)


@DIAGONAL.kernel("mul")
def _mul(input, other):
    return NotImplemented if isinstance(other, rl.Tensor) else packed(parts_of(input).values * other)


@DIAGONAL.kernel("add")
def _add(input, other):
    return packed(stored(input) + stored(other)) if input.is_sparse else input + other.to_dense()


def test_a_tensor_describes_itself_and_refuses_what_has_no_kernel():
    x = diagonal(rl.tensor([1.0, 2.0]))
    assert (type(x), x.shape, x.dtype, x.is_cpu, x.layout) == (rl.Tensor, (2, 2), rl.float32, True, rl.sparse_coo)
    assert repr(x) == "tensor(...,\n       size=(2, 2), layout=torch.sparse_coo)"
    for op in (rl.exp, rl.sum, rl.flatten, lambda x: x.fill_(1), lambda x: rl.ones(2, 2).copy_(x), rl.Tensor.tolist):
        with pytest.raises(NotImplementedError, match="not supported for diagonal tensors"):
            op(x)


def test_memory_follows_the_parts():
    assert (diagonal(rl.ones(2_000_000)) * 2).numel() == 4 * 10**12


def test_copies_casts_and_writes():
    x = diagonal(rl.tensor([1.0, 2.0]))
    alias, clone, deep, wide = x.detach(), x.clone(), copy.deepcopy(x), x.to(rl.float64)
    x.add_(clone, alpha=2)
    assert stored(alias).tolist() == [3, 6] and alias._version == 1
    assert stored(clone).tolist() == stored(deep).tolist() == stored(wide).tolist() == [1, 2]
    assert wide.dtype == stored(wide).dtype == rl.float64 and x.to("meta").is_meta
    assert rl.ones(2, 2).add_(x).tolist() == [[4, 1], [1, 7]]


def test_gradients_pass_through_functions_and_kernels():
    values, dense = rl.tensor([1.0, 2.0], requires_grad=True), rl.ones(2, 3, requires_grad=True)
    ((diagonal(values) * 5) @ dense).sum().backward()
    assert values.grad.tolist() == [15, 15] and dense.grad.tolist() == [[5] * 3, [10] * 3]


def test_a_parameter_gathers_gradients_of_its_layout():
    weight = rl.nn.Parameter(diagonal(rl.tensor([1.0, 2.0])))
    for _ in range(2):
        stored(weight * 3).sum().backward()
    assert weight.grad.is_sparse and stored(weight.grad).tolist() == [6, 6]


def test_a_dense_leaf_keeps_a_sparse_gradient_until_a_dense_one_comes():
    weight = rl.zeros(2, 2, requires_grad=True)
    Bridge("taken", lambda input: input.diagonal().clone(), d_input=lambda grad: diagonal(grad))(
        weight
    ).sum().backward()
    assert weight.grad.is_sparse
    weight.sum().backward()
    assert weight.grad.tolist() == [[2, 1], [1, 2]]

"""What the op table cannot say about the ops that move, pick, order and count elements."""

import itertools

import numpy as np
import pytest

import rushlight as rl

T, ones, zeros = rl.tensor, rl.ones, rl.zeros

WITH_INDEX = {
    "gather": lambda x, index: x.gather(0, index),
    "scatter": lambda x, index: x.scatter_(0, index, 5),
    "scatter_add": lambda x, index: x.scatter_add_(0, index, x.new_ones(2)),
    "scatter_reduce": lambda x, index: x.scatter_reduce_(0, index, x.new_ones(2), "mean", include_self=False),
    "index_select": lambda x, index: x.index_select(0, index),
    "index_add": lambda x, index: x.index_add_(0, index, x.new_ones(2)),
    "index_copy": lambda x, index: x.index_copy_(0, index, x.new_ones(2)),
    "index_fill": lambda x, index: x.index_fill_(0, index, 5),
    "index_put": lambda x, index: x.index_put_((index,), x.new_ones(2), accumulate=True),
    "take": lambda x, index: x.take(index),
    "put": lambda x, index: x.put_(index, x.new_ones(2)),
    "take_along_dim": lambda x, index: x.take_along_dim(index, 0),
}


@pytest.mark.parametrize("dtype", [rl.float32, rl.bfloat16, rl.complex64, rl.uint8])
@pytest.mark.parametrize("name", WITH_INDEX)
def test_an_index_out_of_bounds_is_named_and_changes_nothing(name, dtype):
    for wrong in (4, -5, 2**32):
        x = zeros(4, dtype=dtype)
        with pytest.raises(IndexError, match=f"index {wrong} is out of bounds"):
            WITH_INDEX[name](x, T([0, wrong]))
        assert not x.any()


MISTAKES = [
    (RuntimeError, "no larger except", lambda: ones(2, 2).gather(0, zeros(1, 3).long())),
    (RuntimeError, "int32 or int64", lambda: ones(2).gather(0, zeros(1))),
    (RuntimeError, "same dtype", lambda: ones(2).scatter(0, T([0]), T([1]))),
    (RuntimeError, "source of shape", lambda: ones(2, 3).index_add(0, T([0]), ones(1, 1))),
    (RuntimeError, "source of shape", lambda: ones(2).index_add(0, T([0]), T(1.0))),
    (RuntimeError, "only 1", lambda: ones(2).masked_scatter(T([True, True]), ones(1))),
    (RuntimeError, "negative", lambda: ones(2).repeat_interleave(T([1, -1]))),
    (RuntimeError, "overflow", lambda: ones(2).repeat_interleave(T([2**62, 2**62]))),
    (RuntimeError, "overflow", lambda: ones(4).repeat(2**62)),
    (RuntimeError, "overflow", lambda: T([2**62]).bincount()),
    (RuntimeError, "overflow", lambda: rl.combinations(ones(200), 100)),
    (RuntimeError, "out of range", lambda: ones(2).topk(3)),
    (RuntimeError, "smaller than num_classes", lambda: rl.nn.functional.one_hot(T([2]), 2)),
    (RuntimeError, "finite", lambda: T([rl.inf]).histc()),
    (RuntimeError, "integral", lambda: ones(3).narrow(0, T(True), 1)),
    (TypeError, "not NoneType", lambda: rl.cat([ones(2), None])),
    (ValueError, "becomes 0", lambda: rl.arange(0, 3, 0.5, dtype=rl.int64)),
    (RuntimeError, "single memory location", lambda: rl.cat([x := ones(0), ones(2)], out=x)),
    (RuntimeError, "single memory location", lambda: rl.gather(x := T([2, 1, 0]), 0, x[1:], out=x[:1])),
    (RuntimeError, "single memory location", lambda: (x := ones(2)).scatter_(0, T([1, 0]), x)),
    (NotImplementedError, "derivative", lambda: ones(2, requires_grad=True).unique().sum().backward()),
]


@pytest.mark.parametrize("error, words, call", MISTAKES)
def test_a_mistake_is_explained(error, words, call):
    with pytest.raises(error, match=words):
        call()


def test_half_precision_sums_do_not_stall():
    total = zeros(1, dtype=rl.float16).index_add_(0, zeros(4000).long(), ones(4000).half())
    assert total.item() == 4000


def test_as_strided_scatter_gives_no_gradient_to_what_it_overwrites():
    x, y = ones(5, requires_grad=True), ones(2, requires_grad=True)
    x.as_strided_scatter(y, (2,), (2,), 1).backward(rl.arange(1.0, 6))
    assert (x.grad.tolist(), y.grad.tolist()) == ([1, 0, 3, 0, 5], [2, 4])


@pytest.mark.parametrize("include_self, expected", [(True, ([2], [2, 2, 0])), (False, ([0], [3, 3, 0]))])
def test_ties_share_the_gradient_of_a_scattered_maximum(include_self, expected):
    x, src = T([5.0], requires_grad=True), T([5.0, 5.0, 1.0], requires_grad=True)
    x.scatter_reduce(0, T([0, 0, 0]), src, "amax", include_self=include_self).backward(T([6.0]))
    assert (x.grad.tolist(), src.grad.tolist()) == expected


def test_a_tensor_may_be_scattered_into_after_its_gradient_was_asked_for():
    x, src = T([2.0, 3.0], requires_grad=True), T([5.0], requires_grad=True)
    (x * 1).scatter_reduce_(0, T([1]), src, "prod").sum().backward()
    assert (x.grad.tolist(), src.grad.tolist()) == ([1, 5], [3])


def test_pieces_of_an_unsafe_split_may_each_be_written_in_place():
    x = zeros(4, requires_grad=True)
    first, second = (x * 1).unsafe_chunk(2)
    (first.sigmoid_() + second.tanh_()).sum().backward()
    assert x.grad.tolist() == [0.25, 0.25, 1, 1]


@pytest.mark.parametrize("dtype", [rl.bfloat16, rl.float16, rl.float32, rl.float64])
def test_nan_is_the_largest_and_equals_nothing(dtype):
    x = T([rl.nan, 1, -rl.inf, rl.nan, 1], dtype=dtype)
    assert x.argsort().tolist() == [2, 1, 4, 0, 3]
    assert x.topk(3).indices.tolist() == [0, 3, 1]
    assert x.unique(return_counts=True)[1].tolist() == [1, 2, 1, 1]
    assert rl.isin(x, x).tolist() == [False, True, True, False, True]


def test_the_largest_unsigned_numbers_sort_last():
    assert T(np.array([2**64 - 1, 1, 2**63], np.uint64)).argsort().tolist() == [1, 2, 0]


@pytest.mark.parametrize("size, count", list(itertools.product(range(5), range(1, 4))))
def test_combinations_are_those_of_itertools(size, count):
    for repeats, listed in ((False, itertools.combinations), (True, itertools.combinations_with_replacement)):
        assert rl.combinations(rl.arange(size), count, repeats).tolist() == [*map(list, listed(range(size), count))]


def test_nonzero_of_a_large_tensor():
    marks = np.random.default_rng(0).random((7, 31, 11)) < 0.3
    np.testing.assert_array_equal(T(marks).float().nonzero().numpy(), np.argwhere(marks))


def test_histc_over_the_whole_range_of_floats():
    assert T([-3e38, -1e38, 3e38]).histc(2).tolist() == [2, 1]
    assert T([1e20]).histc(3).tolist() == [0, 1, 0]


def test_a_diagonal_far_outside_the_matrix_is_empty():
    assert ones(2, 3).diag(10**18).shape == ones(2, 3).diag(-(10**18)).shape == (0,)


def test_histogram_warns_of_falling_edges():
    with pytest.warns(UserWarning, match="fall"):
        assert T([0.5]).histogram(T([1.0, 0.0])).hist.tolist() == [0]


def test_range_includes_its_end():
    with pytest.warns(UserWarning, match="deprecated"):
        assert rl.range(1, 2, 0.5).tolist() == [1, 1.5, 2]


def test_python_functions_are_applied_in_place():
    x = T([[1, 2], [3, 4]])
    x.t().apply_(lambda a: a * a).map_(T([10, 20]), lambda a, b: a + b).map2_(T(0), T(15), lambda *each: max(each))
    assert x.tolist() == [[15, 15], [29, 36]]


def test_dim_order():
    assert rl.empty(2, 3, 4).permute(2, 0, 1).dim_order(ambiguity_check=True) == (1, 2, 0)
    assert rl.empty(2, 1, 3, 4, memory_format=rl.channels_last).dim_order() == (0, 2, 3, 1)
    assert rl.empty(1, 3).dim_order(ambiguity_check=[rl.contiguous_format]) == (0, 1)
    with pytest.raises(RuntimeError, match="no unique dim order"):
        rl.empty(1, 3).dim_order(ambiguity_check=True)


def test_summing_a_number_to_its_own_size_copies_it():
    x = T(1.0)
    assert x.sum_to_size(()).data_ptr() != x.data_ptr()


def test_joining_parts_of_channels_last_images_keeps_the_layout():
    image = rl.zeros(2, 3, 5, 4).contiguous(memory_format=rl.channels_last)
    assert rl.cat([image[:, :, :3], image[:, :, 2:]], 3).stride() == (72, 1, 24, 3)
    assert rl.stack([image, image]).stride() == (120, 60, 1, 12, 3)


@pytest.mark.parametrize(
    "write, row",
    [
        (lambda x: x.masked_fill_(rl.tensor([[False, False], [False, True], [False, False]]), 2), [0, 2]),
        (lambda x: x.index_fill_(0, rl.tensor([1]), 2), [2, 2]),
        (lambda x: x.index_fill_(1, rl.tensor([1]), 2), [0, 2]),
        (lambda x: x.index_put_((rl.tensor([1, 2]),), rl.tensor([[1.0, 2], [3, 4]]), accumulate=True), [4, 6]),
        (lambda x: x.__setitem__((slice(None), [1]), 2), [0, 2]),
        (lambda x: x.__setitem__(rl.tensor([True, False, False]), 2), [2, 2]),
    ],
)
def test_a_picked_write_into_an_expanded_tensor_reaches_every_repeat(write, row):
    repeated = rl.zeros(2).expand(3, 2)
    with pytest.warns(UserWarning, match="expanded"):
        write(repeated)
    assert repeated.tolist() == [row] * 3


def test_an_array_of_bytes_is_a_mask_as_a_tensor_of_them_is():
    x, mask = T([5, 6, 7]), np.array([1, 0, 1], np.uint8)
    with pytest.warns(UserWarning, match="as a mask"):
        assert x[mask].tolist() == x[list(mask)].tolist() == [5, 7]
    assert x[mask.astype(np.int8)].tolist() == [6, 5, 6]

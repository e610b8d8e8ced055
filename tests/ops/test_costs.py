"""Ops whose memory follows the work that is asked for, and which still give the values of the plain formula."""

import itertools
import math
import tracemalloc

import pytest
from isolated import caps_memory, run_isolated

import rushlight as rl
from rushlight._ops.layers import distances, dot_product_attention
from rushlight.nn import functional as F
from rushlight.testing import assert_close

HALVES = [rl.bfloat16, rl.float16]


@pytest.fixture(autouse=True)
def seeded():
    rl.manual_seed(0)


def small_integers(*shape, dtype):
    """Sums and products of a few of these are exact in every dtype."""
    return rl.randint(-2, 3, shape).to(dtype)


def peak_bytes(work):
    """Counts what NumPy allocates, as casts and copies do, but not the results of native kernels."""
    tracemalloc.start()
    try:
        work()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def value_and_gradients(function, *operands):
    leaves = [each.detach().requires_grad_() for each in operands]
    rl.manual_seed(1)
    result = function(*leaves)
    return result, *rl.autograd.grad(result, leaves, rl.randn_like(result.contiguous()))


ROWS, ELEMENTS = rl.tensor([3, 200, 3]), rl.tensor([[3, 9, 0], [3, 200, 7], [5, 9, 0]])
UPDATES = {
    "index_add_": lambda table, source: table.index_add_(0, ROWS, source),
    "index_add_ along columns": lambda table, source: table.T.index_add_(1, ROWS, source.T),
    "index_put_": lambda table, source: table.index_put_((ROWS,), source, accumulate=True),
    "index_put_ transposed": lambda table, source: table.T.index_put_((ROWS, ROWS), source[:, 0], accumulate=True),
    "put_": lambda table, source: table.put_(ROWS, source[:, 0], accumulate=True),
    "put_ transposed": lambda table, source: table.T.put_(ROWS * 700 - 3000, source[:, 0], accumulate=True),
    "scatter_add_": lambda table, source: table.scatter_add_(0, ELEMENTS, source),
    "scatter_ of a number": lambda table, source: table.scatter_(1, ELEMENTS, 2, reduce="multiply"),
}
for reduce, include_self in itertools.product(["prod", "mean", "amax", "amin"], [True, False]):
    options = {"reduce": reduce, "include_self": include_self}
    UPDATES[f"scatter_reduce_ {options}"] = lambda t, source, o=options: t.scatter_reduce_(0, ELEMENTS, source, **o)
    UPDATES[f"index_reduce_ {options}"] = lambda t, source, o=options: t.index_reduce_(0, ROWS, source, **o)


@pytest.mark.parametrize("dtype", HALVES, ids=str)
@pytest.mark.parametrize("name", UPDATES)
def test_an_update_of_a_few_places_does_not_copy_the_table(name, dtype):
    update, table, source = UPDATES[name], small_integers(2000, 256, dtype=dtype), small_integers(3, 256, dtype=dtype)
    # An update that is recorded works on the whole table.
    expected = table.double().requires_grad_().clone()
    update(expected, source.double())
    update(table, source)
    assert rl.equal(table, expected.detach().to(dtype))
    assert peak_bytes(lambda: update(table, source)) < table.nbytes / 4


@pytest.mark.parametrize("position", [-512_001, -512_000, -1, 777, 511_999, 512_000])
def test_positions_in_a_large_transposed_table_are_those_of_its_flattened_form(position):
    table, index = rl.arange(512_000).view(256, 2000).T, rl.tensor([position])
    if -512_000 <= position < 512_000:
        assert table.take(index) == table.flatten()[position]
        assert table.put_(index, rl.tensor([-5])).flatten()[position] == -5
    else:
        for work in (lambda: table.take(index), lambda: table.put_(index, index)):
            with pytest.raises(IndexError, match="out of bounds"):
                work()


def test_a_bad_index_leaves_a_large_half_table_as_it_was():
    table = rl.zeros(2000, 256, dtype=rl.bfloat16)
    with pytest.raises(IndexError, match="index 2000 is out of bounds"):
        table.index_add_(0, rl.tensor([0, 2000]), table.new_ones(2, 256))
    assert not table.any()


READS = {
    "embedding": lambda table: F.embedding(ROWS, table, max_norm=100.0),
    "take": lambda table: table.T.take(ROWS * 700 - 3000),
    "bags": lambda table: F.embedding_bag(ROWS[None], table, mode="sum"),
    "empty bags": lambda table: F.embedding_bag(ROWS[:0], table, rl.tensor([0]), mode="max"),
    "rows of maxima": lambda table: rl.embedding_bag(table, ROWS, rl.tensor([0, 3]), mode=2)[3],
    "nll_loss": lambda table: F.nll_loss(table.view(4, -1), rl.tensor([1, -100, 7, 9]), reduction="sum"),
}


@pytest.mark.parametrize("name", READS)
def test_a_read_of_a_few_places_does_not_copy_the_table(name):
    table = small_integers(2000, 256, dtype=rl.bfloat16)
    assert rl.equal(READS[name](table).float(), READS[name](table.float()).float())
    assert peak_bytes(lambda: READS[name](table)) < table.nbytes / 4


PRODUCTS = [
    ((3, 200), (200, 300)), ((300, 200), (200, 3)), ((200, 3), (3, 300)), ((2, 500), (500, 2)), ((200,), (200, 150)),
    ((70, 80), (5, 80, 2)), ((5, 2, 80), (1, 80, 70)), ((40, 9, 8), (40, 8, 7)), ((3, 1, 70, 80), (4, 80, 2)),
    ((9, 8), (90, 8, 7)), ((80,), (3, 80, 70)), ((0, 200), (200, 300)), ((200, 0), (0, 300)), ((0, 2, 80), (1, 80, 70)),
]  # fmt: skip


@pytest.mark.parametrize("dtype", HALVES, ids=str)
@pytest.mark.parametrize("shapes", PRODUCTS, ids=str)
def test_half_products_round_once(shapes, dtype):
    left, right = (small_integers(*shape, dtype=dtype) for shape in shapes)
    for other in (right, right.mT.contiguous().mT):
        assert rl.equal(left @ other, (left.double() @ other.double()).to(dtype))
        if other.ndim == 2:
            bias = small_integers(other.shape[1], dtype=dtype)
            assert rl.equal(F.linear(left, other.T, bias), (left.double() @ other.double() + bias).to(dtype))


def test_half_products_make_no_float32_copy_of_a_large_operand():
    weight, x = rl.ones(2048, 4096, dtype=rl.bfloat16), rl.ones(4, 4096, dtype=rl.bfloat16)
    for work in (
        lambda: F.linear(x, weight),
        lambda: x[:, :2048] @ weight,
        lambda: weight @ x[0],
        lambda: rl.addmv(x[0, :2048], weight, x[0]),
        lambda: rl.bmm(weight.expand(4, -1, -1), x[..., None]),
    ):
        assert peak_bytes(work) < weight.nbytes / 2


@pytest.mark.parametrize("dtype", [rl.float64, rl.complex128], ids=str)
@pytest.mark.parametrize("shapes", [((7, 6), (5, 6, 1)), ((5, 2, 7), (1, 7, 6)), ((3, 1, 7, 6), (4, 6, 2)),
                                    ((1, 3, 1, 7, 6), (2, 3, 4, 6, 1)), ((7, 6), (0, 6, 1))], ids=str)  # fmt: skip
def test_the_gradient_of_a_broadcast_product_is_the_sum_over_samples(shapes, dtype):
    operands = [rl.randn(shape, dtype=dtype) for shape in shapes]
    expected = value_and_gradients(lambda a, b: (a[..., None] * b[..., None, :, :]).sum(-2), *operands)
    assert_close(value_and_gradients(rl.matmul, *operands), expected)


@pytest.mark.parametrize("block", [5, 40, 250])
@pytest.mark.parametrize(
    "options", [{}, {"is_causal": True}, {"dropout_p": 0.3, "is_causal": True}, {"dropout_p": 1.0}], ids=str
)
@pytest.mark.parametrize("mask_shape", [(), (9, 12), (2, 1, 1, 12), (9, 1)], ids=str)
def test_attention_in_blocks_is_attention(block, options, mask_shape, monkeypatch):
    def attend(*operands):
        return F.scaled_dot_product_attention(*operands, **options)

    shapes = [(2, 3, 9, 2), (3, 12, 2), (2, 1, 12, 3), *([mask_shape] if mask_shape else [])]
    operands = [rl.randn(shape, dtype=rl.float64) for shape in shapes]
    expected = value_and_gradients(attend, *operands)
    monkeypatch.setattr(dot_product_attention, "_BLOCK", block)
    assert_close(value_and_gradients(attend, *operands), expected)


def test_blocks_have_second_derivatives(monkeypatch):
    monkeypatch.setattr(dot_product_attention, "_BLOCK", 40)
    monkeypatch.setattr(distances, "_BLOCK", 70)
    x, seen = rl.randn(9, 2, dtype=rl.float64, requires_grad=True), rl.ones(9, 9, dtype=rl.bool).tril(-1)
    for function in (
        lambda x: F.scaled_dot_product_attention(x, x, x, seen),
        lambda x: rl.cdist(x, x + 1, 3),
        rl.pdist,
    ):
        assert rl.autograd.gradgradcheck(function, (x,))


@pytest.mark.parametrize("dtype", [rl.float32, rl.float64], ids=str)
@pytest.mark.parametrize("p", [1, 2, 3, math.inf])
@pytest.mark.parametrize("block", [1, 70, 10_000])
def test_distances_in_blocks_are_norms_of_differences(block, p, dtype, monkeypatch):
    monkeypatch.setattr(distances, "_BLOCK", block)
    x, y = rl.randn(11, 3, dtype=dtype), rl.randn(2, 5, 3, dtype=dtype)
    first, second = rl.triu_indices(11, 11, 1)
    expected = value_and_gradients(lambda x: (x[first] - x[second]).norm(p, -1), x)
    assert_close(value_and_gradients(lambda x: rl.pdist(x, p), x), expected)
    expected = value_and_gradients(lambda x, y: (x[:, None] - y[:, None]).norm(p, -1), x, y)
    assert_close(value_and_gradients(lambda x, y: rl.cdist(x, y, p), x, y), expected)


@caps_memory
@pytest.mark.parametrize(
    "work",
    [
        "leaf(512, 512) @ leaf(16, 16, 512, 1)",
        "leaf(256, 1, 512) @ leaf(1, 512, 512)",
        "F.scaled_dot_product_attention(*[leaf(2, 3000, 8)] * 3, is_causal=True)",
        "F.scaled_dot_product_attention(*[leaf(2, 3000, 8).float()] * 3, dropout_p=0.1)",
        "rl.cdist(leaf(600, 64), leaf(600, 64), 1)",
        "rl.pdist(leaf(600, 64))",
    ],
)
def test_forward_and_backward_fit_in_little_memory(work):
    (line,) = run_isolated(f"""
        rl.set_num_threads(1)
        leaf = lambda *shape: rl.randn(shape, dtype=rl.float64, requires_grad=True)
        (leaf(2, 2) @ leaf(2, 2)).sum().backward()
        with spare_memory(100 << 20):
            result = {work}
            result.sum().backward()
        print(result.isfinite().all().item())
    """)
    assert line == "True"

"""Sparse tensors against the dense ones that they stand for."""

import copy
import io
import pickle

import numpy as np
import pytest

import rushlight as rl
from rushlight import nn
from rushlight.autograd import gradcheck, gradgradcheck
from rushlight.testing import assert_close

F = nn.functional
LAYOUTS = {
    "coo": lambda x: x,
    "coalesced": lambda x: x.coalesce(),
    "csr": lambda x: x.to_sparse_csr(),
    "csc": lambda x: x.to_sparse_csc(),
    "bsr": lambda x: x.to_sparse_bsr((2, 3)),
    "bsc": lambda x: x.to_sparse_bsc((1, 2)),
}
each_layout = pytest.mark.parametrize("layout", LAYOUTS)
INDICES = rl.tensor([[3, 0, 1, 3, 0, 3], [5, 1, 0, 5, 4, 2]])  # Out of order, with a repeat and an empty row.


def numbers(*shape, seed=0):
    return rl.tensor(np.random.default_rng(seed).uniform(-1, 1, shape))


def matrix(values, layout="coo"):
    return LAYOUTS[layout](rl.sparse_coo_tensor(INDICES, values, (4, 6)))


def dense_matrix(values):
    return values.new_zeros(4, 6).index_put(tuple(INDICES), values, accumulate=True)


D, TALL = numbers(4, 6, seed=1), numbers(6, 3, seed=2)
OPS = """x + x; x + D; D - x; x - x * 3; -x; x * D; D[0] * x; x * x; x * x.t().t(); x / 4; x ** 2; x.abs(); x.relu()
    x.sin(); x.t(); x.mT; x.permute(1, 0); x.sum(); x.sum(0); x.sum(1, keepdim=True); x.sum((0, 1)); x.norm()
    x[3]; x[:, 5]; x[3, 5]; x[None]; x.unsqueeze(2); x.unbind(1)[2]; x.index_select(0, rl.tensor([3, 0, 3]))
    x.narrow_copy(1, 1, 3); rl.cat([x, x * 2]); rl.cat([x, x], 1); rl.stack([x, -x], 1); x.clone(); x.float().double()
    x @ TALL; D.T @ x; x @ x.t(); x @ D[0]; D[:, 0] @ x; x.mv(D[0]); x @ TALL.expand(2, 6, 3); D.T.expand(2, 6, 4) @ x
    rl.stack([x, x * 2]).bmm(rl.stack([TALL, -TALL])); rl.addmm(D[:, :3], x, TALL, beta=2, alpha=3)
    F.linear(D, x, D[:, 0]); F.linear(x, D); x.clone().mul_(2); x.clone().add_(x, alpha=2); D.clone().sub_(x)
    x.clone().tanh_(); x.clone().div_(2); x.to_sparse(); x.to_sparse_csc(); x * x.sum()
    rl.spmm(x, TALL); x + rl.zeros_like(x)"""


@each_layout
@pytest.mark.parametrize("op", [each.strip() for each in OPS.replace("\n", ";").split(";")])
def test_an_op_and_its_gradient_are_those_of_the_dense_tensor(op, layout):
    found = []
    for make in (lambda values: matrix(values, layout), dense_matrix):
        values = numbers(6).requires_grad_()
        result = eval(op, globals(), {"x": make(values)}).to_dense()
        untracked = eval(op, globals(), {"x": make(values.detach())}).to_dense()
        found.append([result, untracked, *rl.autograd.grad(result, values, numbers(*result.shape, seed=3))])
    assert_close(*found, rtol=1e-6, atol=1e-6)


@pytest.mark.parametrize("dtype", [rl.float16, rl.bfloat16, rl.float32, rl.int32, rl.int64, rl.complex64])
def test_products_and_sums_keep_other_dtypes(dtype):
    x, other = matrix(rl.arange(6).to(dtype)), (TALL * 5).long().to(dtype)
    assert_close([x @ other, (x @ x.t()).to_dense(), x.sum()], [(d := x.to_dense()) @ other, d @ d.t(), d.sum()])


@pytest.mark.parametrize("width", [0, 1, 3, 8, 37])
def test_the_product_kernels_take_entries_in_any_order(width):
    generator = rl.Generator().manual_seed(width)
    indices, values = rl.randint(300, (2, 9000), generator=generator), numbers(9000).requires_grad_()
    dense, seed, found = numbers(300, width).requires_grad_(), numbers(300, width, seed=1), []
    for convert in (lambda x: x, rl.Tensor.to_dense):
        product = convert(rl.sparse_coo_tensor(indices, values, (300, 300))) @ dense
        found.append([product, *rl.autograd.grad(product, (values, dense), seed)])
    assert_close(*found)


@pytest.mark.parametrize(
    "op",
    [
        lambda x, dense: rl.sparse.mm(x, dense),
        lambda x, dense: rl.sparse.mm(x.to_sparse_csr(), dense, "mean"),
        lambda x, dense: rl.sparse.mm(x.to_sparse_csr(), dense, "amax"),
        lambda x, dense: rl.sparse.softmax(x, 1) @ dense,
        lambda x, dense: rl.sparse.log_softmax(x, 0) @ dense,
        lambda x, dense: rl.sparse.sampled_addmm(x.to_sparse_csr(), dense[:4], dense.T, beta=2).values(),
        lambda x, dense: rl.smm(x * dense[:, 0], dense).to_dense(),
        lambda x, dense: (dense @ dense.T)[:4].sparse_mask(x).to_dense(),
    ],
)
def test_two_derivatives_match_finite_differences(op):
    inputs = numbers(6).requires_grad_(), numbers(6, 2).requires_grad_()
    for check in (gradcheck, gradgradcheck):
        assert check(lambda values, dense: op(matrix(values), dense), inputs, fast_mode=True)


@each_layout
def test_a_sparse_leaf_gets_a_masked_gradient_or_a_whole_one(layout):
    x, whole = matrix(numbers(6), layout).requires_grad_(), TALL.sum(1).expand(4, 6)
    (masked,) = rl.autograd.grad(rl.sparse.mm(x, TALL).sum(), x)
    assert_close(masked, whole.sparse_mask(x))
    assert_close(rl.autograd.grad(((x * 2).t().t() @ TALL).sum(), x)[0], whole * 2)
    assert gradcheck(lambda x: x.to_dense(), x, masked=True) and gradcheck(rl.sum, x)
    assert not gradcheck(lambda x: x.to_dense(), matrix(numbers(6)).requires_grad_(), raise_exception=False)


def test_what_is_not_stored_takes_no_part():
    x = rl.tensor([[0.0, -2, 0], [0, 0, 0], [3, 0, -4]]).to_sparse_csr()
    ones = rl.ones(3, 1)
    assert [rl.sparse.mm(x, ones, how).flatten().tolist() for how in ("mean", "amax", "amin")] == [
        [-2, 0, -0.5], [-2, 0, 3], [-2, 0, -4],
    ]  # fmt: skip
    assert_close(rl.sparse.softmax(x, 1).values(), rl.cat([rl.ones(1), rl.tensor([3.0, -4]).softmax(0)]))
    assert (x @ rl.tensor([1, rl.inf, 1])).tolist() == [-rl.inf, 0, -1]


def test_dense_dimensions_and_batches():
    dense = numbers(2, 4, 6) * rl.eye(4, 6)
    for x in (dense.to_sparse(1), dense.to_sparse(2), dense.to_sparse_csr(), dense.to_sparse_csc(dense_dim=1)):
        for op in (
            lambda x: x + dense.to_sparse(),
            lambda x: x * dense.to_sparse(),
            lambda x: x.sum(2),
            lambda x: x[1],
        ):
            assert_close(op(x).to_dense(), op(dense).to_dense())
        assert_close(dense.to_sparse().sparse_mask(x).to_dense(), dense)
        assert_close(rl.cat([x, x], 2).to_dense(), rl.cat([dense, dense], 2))
        assert_close(x @ TALL, dense @ TALL)
    assert dense.to_sparse_csr().crow_indices().tolist() == [[0, 1, 2, 3, 4]] * 2


def test_memory_follows_the_values():
    size, values = 10**8, rl.tensor([1.0, 2.0], requires_grad=True)
    x = rl.sparse_coo_tensor([[0, size - 1], [5, 5]], values, (size, size))
    result = rl.sparse.softmax(x, 0) + (x @ x.t()) * x.t().t().abs() + rl.zeros(size, size, layout=rl.sparse_coo) + x
    (rl.sparse.sum(result, 1).sum() + (x.t() @ x).sum()).backward()
    assert_close(values.grad, rl.tensor([3.0, 5.0]))


@each_layout
def test_copies_and_files_keep_the_parts(layout):
    x, file = matrix(numbers(6), layout), io.BytesIO()
    rl.save({"x": x, "weight": nn.Parameter(x)}, file)
    loaded = rl.load(io.BytesIO(file.getvalue()))
    for twin in (loaded["x"], loaded["weight"].detach(), pickle.loads(pickle.dumps(x)), copy.deepcopy(x)):
        assert repr(twin) == repr(x) and twin.to_dense().equal(x.to_dense())


def test_a_module_holds_a_sparse_buffer():
    model, mask = nn.Module(), rl.eye(2, dtype=rl.bool).to_sparse()
    model.register_buffer("graph", rl.zeros(4, 6).to_sparse())
    model.register_buffer("heads", mask, persistent=False)
    model.double().load_state_dict({"graph": matrix(numbers(6))})
    assert_close(model.graph.to_dense(), dense_matrix(numbers(6)))
    assert model.heads.indices().T.tolist() == [[0, 0], [1, 1]]


class Forged:
    def __init__(self, *arguments):
        self.arguments = arguments

    def __reduce__(self):
        return rl._utils._rebuild_sparse_tensor, self.arguments


@pytest.mark.parametrize(
    ("layout", "indices", "message"),
    [
        (rl.sparse_coo, [[[0, 2], [0, 1]]], "size is 2 but found index 2"),
        (rl.sparse_coo, [[[0, 1], [0, -1]]], "found index -1"),
        (rl.sparse_coo, [[[0], [0]]], "one value for each index"),
        (rl.sparse_csr, [[0, 1, 2], [0, 3]], "size is 3 but found index 3"),
        (rl.sparse_csr, [[0, 3, 2], [0, 1]], "is not satisfied"),
        (rl.sparse_csr, [[0, 1, 9], [0, 1]], "== nnz"),
        (rl.sparse_csc, [[0, 1, 2], [0, 1]], "do not make a tensor of size"),
    ],
)
def test_wrong_indices_raise_from_a_program_or_a_file(layout, indices, message):
    parts, file = (*map(rl.tensor, indices), rl.ones(2), (2, 3)), io.BytesIO()
    with pytest.raises(RuntimeError, match=message):
        getattr(rl, f"{str(layout)[6:]}_tensor")(*parts)
    rl.save(Forged(layout, parts), file)
    for weights_only in (True, False):
        with pytest.raises(RuntimeError, match=message):
            rl.load(io.BytesIO(file.getvalue()), weights_only=weights_only)


def test_a_small_file_cannot_claim_endless_indices():
    many, file = 1 << 40, io.BytesIO()
    rl.save(Forged(rl.sparse_coo, (rl.tensor([[0]]).expand(1, many), rl.ones(1).expand(many), (1,))), file)
    with pytest.raises(RuntimeError, match="limit"):
        rl.load(io.BytesIO(file.getvalue()))


def test_indices_changed_later_raise_in_a_product():
    x = matrix(numbers(6), "csr")
    x.col_indices()[0] = 6
    with pytest.raises(RuntimeError, match="index 6 in a dimension of size 6"):
        x @ TALL


def test_order_is_checked_on_request():
    with rl.sparse.check_sparse_tensor_invariants(), pytest.raises(RuntimeError, match="sorted and distinct"):
        rl.sparse_csr_tensor([0, 2], [1, 0], [1.0, 2.0])
    assert rl.sparse_csr_tensor([0, 2], [1, 0], [1.0, 2.0]).to_sparse().coalesce().values().tolist() == [2, 1]


@pytest.mark.parametrize(
    "op", [rl.exp, rl.max, rl.ones_like, F.dropout, lambda x: x + 1, lambda x: 1 / x, lambda x: x**0, lambda x: x[1:]]
)
def test_an_op_that_would_fill_the_tensor_is_refused(op):
    with pytest.raises(RuntimeError, match="sparse"):
        op(matrix(numbers(6)))


@pytest.mark.parametrize("name", ["numpy", "untyped_storage", "share_memory_", "data_ptr"])
def test_there_is_no_block_of_memory_to_ask_for(name):
    with pytest.raises(TypeError if name == "numpy" else RuntimeError, match=r"to_dense|values"):
        getattr(matrix(numbers(6)), name)()


def test_principal_components_need_no_dense_copy():
    x = matrix(numbers(6))
    for each in (x, x.t().to_sparse_csr()):
        dense = each.to_dense()
        assert_close(rl.pca_lowrank(each, 4)[1], rl.linalg.svdvals(dense - dense.mean(0)))


def test_rows_reduce_under_the_names_that_graph_libraries_use():
    x = rl.tensor([[1.0, 2.0], [0.0, 3.0]]).to_sparse_csr()
    assert rl._segment_reduce(x.values(), "amax", offsets=x.crow_indices()).tolist() == [2, 3]


def test_rounding_sees_the_sum_of_repeated_entries():
    x = rl.sparse_coo_tensor([[0, 0]], [3, 3])
    assert (x // 2).item() == x.clone().floor_divide_(2).item() == x.div_(2, rounding_mode="trunc").item() == 3


def test_the_older_constructors():
    x = rl.sparse.DoubleTensor(INDICES, numbers(6), rl.Size([4, 6]))
    assert isinstance(x, rl.sparse.DoubleTensor) and x.type() == "torch.sparse.DoubleTensor"
    assert_close(x.new(INDICES, numbers(6), x.shape).to_dense(), dense_matrix(numbers(6)))


@pytest.mark.parametrize(
    "look_up",
    [
        lambda table, sparse: F.embedding(INDICES, table, padding_idx=1, sparse=sparse),
        lambda table, sparse: F.embedding(INDICES, table * 2, sparse=sparse) + table.sum(),
        lambda table, sparse: F.embedding_bag(INDICES, table, padding_idx=5, sparse=sparse),
        lambda table, sparse: table.gather(0, INDICES[:, :3], sparse_grad=sparse),
    ],
)
def test_a_sparse_gradient_adds_up_to_the_dense_one(look_up):
    tables = [TALL.clone().requires_grad_() for _ in range(2)]
    for sparse, table in [*enumerate(tables)] * 2:
        look_up(table, bool(sparse)).square().sum().backward()
    assert_close(tables[1].grad.to_dense(), tables[0].grad)


@pytest.mark.parametrize(
    ("sparse", "dense", "options"),
    [("SGD", "SGD", {"momentum": 0.9}), ("Adagrad", "Adagrad", {"maximize": True}), ("SparseAdam", "Adam", {})],
)
def test_an_optimizer_steps_the_rows_that_were_read(sparse, dense, options):
    tables = [nn.Embedding.from_pretrained(TALL.clone(), freeze=False, sparse=each) for each in (True, False)]
    for table, name in zip(tables, (sparse, dense)):
        optimizer = getattr(rl.optim, name)(table.parameters(), lr=0.1, **options)
        for _ in range(3):
            optimizer.zero_grad(set_to_none=False)
            table(INDICES[0]).square().sum().backward()
            nn.utils.clip_grad_norm_(table.parameters(), 1.0)
            optimizer.step()
        optimizer.load_state_dict(optimizer.state_dict())
    assert tables[0].weight.grad.is_sparse
    assert_close(tables[0].weight, tables[1].weight, rtol=1e-5, atol=1e-5)


@pytest.mark.parametrize(("name", "sparse"), [("Adam", True), ("RMSprop", True), ("SparseAdam", False)])
def test_an_optimizer_refuses_the_wrong_sort_of_gradient(name, sparse):
    table = nn.Embedding(6, 2, sparse=sparse)
    table(INDICES).sum().backward()
    with pytest.raises(RuntimeError, match=f"{name} does not support"):
        getattr(rl.optim, name)(table.parameters()).step()


def test_a_matrix_norm_is_not_taken_for_that_of_the_elements():
    x = rl.tensor([[3.0, 0], [0, 4]]).to_sparse()
    assert rl.linalg.norm(x) == rl.linalg.norm(x, "fro") == 5 and rl.linalg.norm(x.sum(0), 1) == 7
    for order in (1, 2):
        with pytest.raises(NotImplementedError, match="norm of order"):
            rl.linalg.norm(x, order)


def test_scaling_in_place_reaches_the_values_and_no_other_tensor():
    x = rl.tensor([0.0, 4]).to_sparse()
    values = x.values()
    x.unsqueeze(0).mul_(3)
    assert x.div_(2).to_dense().tolist() == [0, 2] and values.tolist() == [2]
    with pytest.raises(RuntimeError, match="can't be cast"):
        x.long().div_(2)

"""The parts of sparse results, as they print, and files in both directions."""

import io

import pytest
import torch

import rushlight as rl

pytestmark = pytest.mark.filterwarnings("ignore:Sparse", "ignore:torch.sparse")
DENSE = [[0.0, 2.0, 0.0, 0.0], [3.0, 0.0, -4.0, 0.5]]
MAKERS = """D.to_sparse(); D.to_sparse(1); D.to_sparse_csr(); D.int().to_sparse_csc(); D.double().to_sparse_bsr((1, 2))
    D.to_sparse_bsc((2, 1)); (D * 0).to_sparse(); (D * 0).long().to_sparse_csr(); D[0, 1].to_sparse()
    (D > 0).to_sparse(); lib.stack([D, -D]).to_sparse_csr()
    lib.sparse_coo_tensor([[1, 0, 1]], [[1, 2], [3, 4], [5, 6]])"""
OTHERS = """x.t(); c.t(); x.t().coalesce(); x + x.t().t(); x * x; x @ x.t(); c @ c.t(); x[1]; c[:, 0]; x.unsqueeze(1)
    x.sum(0); c.sum(0, keepdim=True); lib.sparse.sum(x, 1); lib.sparse.softmax(x, 0); lib.cat([x, x], 1); x // 2
    x.double().requires_grad_(); lib.nn.Parameter(c); lib.zeros_like(c); lib.zeros(2, 3, layout=x.layout)
    lib.sparse.spdiags(D, lib.tensor([1, -1]), (3, 4)); lib.hspmm(x, D.T); lib.smm(x, D.T); D.sparse_mask(c); x.isnan()
    lib.sparse.sampled_addmm(c, D @ D.T, D, alpha=2); x.index_select(1, lib.tensor([2, 0])); c.to_sparse_csc()
    lib.sparse_csr_tensor([0, 1, 2], [2, 0], [1, 2]); lib._convert_indices_from_coo_to_csr(x.indices()[0], 3)
    lib.sparse_coo_tensor(lib.arange(2000)[None], lib.arange(2000.0)); x.clone().sparse_resize_((5, 5), 2, 0)"""


def listed(text):
    return [each.strip() for each in text.replace("\n", ";").split(";")]


def made(lib, text):
    dense = lib.tensor(DENSE)
    return eval(text, {"lib": lib, "D": dense, "x": dense.to_sparse(), "c": dense.to_sparse_csr()})


@pytest.mark.parametrize("text", listed(MAKERS) + listed(OTHERS))
def test_a_result_prints_alike(text):
    assert repr(made(rl, text)) == repr(made(torch, text))


@pytest.mark.parametrize("zipped", [True, False])
@pytest.mark.parametrize(("writer", "reader"), [(rl, torch), (torch, rl)])
@pytest.mark.parametrize("text", listed(MAKERS))
def test_either_library_reads_the_other(text, writer, reader, zipped):
    file = io.BytesIO()
    writer.save(made(writer, text), file, _use_new_zipfile_serialization=zipped)
    assert repr(reader.load(io.BytesIO(file.getvalue()))) == repr(made(reader, text))


@pytest.mark.parametrize("name", ["SGD", "Adagrad", "SparseAdam"])
def test_an_optimizer_takes_the_same_steps(name):
    found = []
    for lib in (rl, torch):
        table = lib.nn.EmbeddingBag.from_pretrained(lib.tensor(DENSE).T.clone() + 1, freeze=False, sparse=True)
        optimizer = getattr(lib.optim, name)(table.parameters(), lr=0.1)
        for bags in ([[0, 2, 2]], [[1], [0]], [[2, 3]]):
            optimizer.zero_grad()
            table(lib.tensor(bags)).square().sum().backward()
            optimizer.step()
        found.append(table.weight.flatten().tolist())
    assert found[0] == pytest.approx(found[1], rel=1e-6)

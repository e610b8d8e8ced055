"""Every row of the op table on a GPU, beside the CPU: values, dtypes, strides and gradients."""

import copy
import gc
import importlib
import pkgutil
import re
from pathlib import Path

import numpy as np
import pytest
from op_cases import all_cases

import rushlight as rl
from rushlight._backends.cuda import backend
from rushlight._backends.cuda.forwards import pointwise, table
from rushlight._dispatch import Fused, Pointwise, Primitive, View
from rushlight._dispatch.mutation import Update
from rushlight._dispatch.recomputed import Recomputed
from rushlight._ops.layers import distances, dot_product_attention
from rushlight._ops.objects import optimizer_steps

TOLERANCES = {"float32": 1e-4, "complex64": 1e-4, "float16": 1e-2, "bfloat16": 6e-2}
ROWS = [
    pytest.param(*row.values, dtype, id=f"{row.id}-{dtype}") for row in all_cases() for dtype in row.values[0].dtypes
]
# The lengths of the first two are read on the host, and the complex forms of the others run there.
IN_PART = {"ctc_loss", "ctc_loss_backward", "logcumsumexp", "scatter_prod"}
HALF_FAMILIES = ("convolution", "core", "embedding", "normalization", "pooling", "products", "selection", "shapes")


def is_made_complex(row):
    """Pairs of float16 are complex32, but there is no complex type for bfloat16."""
    op = row.values[0].op
    return any("view_as_complex" in name for name in (op.__code__.co_names if callable(op) else [op]))


HALF_ROWS = [
    pytest.param(*row.values, "bfloat16" if number % 2 and not is_made_complex(row) else "float16", id=row.id)
    for number, row in enumerate(all_cases(dtype="float32"))
    if row.id.startswith(HALF_FAMILIES) and "histogram" not in row.id  # That has no half types.
]


def scattered(tensor):
    """The same values, with the dimensions in reverse order in memory, gaps between them, and an offset."""
    room = tensor.new_zeros([2 * size + 1 for size in reversed(tensor.shape)])
    view = room[(*[slice(1, None, 2)] * tensor.ndim, ...)].permute(
        *reversed(range(tensor.ndim)), *[()] * (not tensor.ndim)
    )
    return view.copy_(tensor)


def outcome(case, dtype, device, layout=None):
    """The results, and the gradients of a weighted sum of them."""
    narrow = dtype in ("float16", "bfloat16")
    tensors = [rl.tensor(array) for array in case.arrays("float32" if narrow else dtype)]
    tensors = [x.to(device, getattr(rl, dtype) if narrow and x.dtype is rl.float32 else None) for x in tensors]
    tensors = list(map(layout, tensors)) if layout else tensors
    leaves = [x for spec, x in zip(case.specs, tensors) if spec.varies and (x.is_floating_point() or x.is_complex())]
    leaves = [] if "grad" in case.skipped else [x.requires_grad_() for x in leaves]
    with rl.device(device):
        results = case.run(rl, tensors)
    tracked = [x for x in results if rl.is_tensor(x) and x.requires_grad]
    rng = np.random.default_rng(1)
    weights = [rl.tensor(rng.uniform(0.5, 1.5, x.shape)).to(x) for x in tracked]
    return results, rl.autograd.grad(tracked, leaves, weights, materialize_grads=True) if tracked and leaves else []


def assert_same(found, expected, dtype, looseness, strides=False):
    assert len(found) == len(expected)
    for ours, wanted in zip(found, expected):
        if not rl.is_tensor(wanted):
            assert ours == wanted
            continue
        assert ours.is_cuda
        allowed = looseness * max(TOLERANCES.get(each, 1e-7) for each in (dtype, wanted.dtype.name))
        rl.testing.assert_close(ours.cpu(), wanted, rtol=allowed, atol=allowed, equal_nan=True)
        if strides and wanted.numel():
            assert [x for x, n in zip(ours.stride(), ours.shape) if n > 1] == [
                x for x, n in zip(wanted.stride(), wanted.shape) if n > 1
            ]


def assert_matches_the_cpu(case, dtype, layout=None):
    """The second time is a replay. The first's results are still alive, so its memory is elsewhere."""
    expected, strides = outcome(case, dtype, "cpu", layout), layout is None and "strides" not in case.skipped
    for found in [outcome(case, dtype, "cuda", layout) for _ in range(2)]:
        assert_same(found[0], expected[0], dtype, case.tolerance, strides)
        assert_same(found[1], expected[1], dtype, 3 * case.tolerance)


@pytest.mark.parametrize("case, dtype", ROWS)
def test_matches_the_cpu(case, dtype, no_hidden_trips):
    assert_matches_the_cpu(case, dtype)


@pytest.mark.parametrize("case", all_cases())
def test_any_layout_matches_the_cpu(case):
    try:
        outcome(case, case.dtypes[0], "cpu", scattered)
    except RuntimeError as refusal:
        with pytest.raises(RuntimeError, match=re.escape(str(refusal))):
            outcome(case, case.dtypes[0], "cuda", scattered)
    else:
        assert_matches_the_cpu(case, case.dtypes[0], scattered)


@pytest.mark.parametrize("case", [row for row in all_cases() if len(row.values[0].specs) > 1])
def test_mixed_devices_are_refused_or_give_the_right_values(case):
    tensors = [rl.tensor(array) for array in case.arrays(case.dtypes[0])]
    expected, count = case.run(rl, [each.clone() for each in tensors]), len(tensors)
    for moved in [
        *({place} for place in range(count)),
        *({*range(count)} - {place} for place in range(count) if count > 2),
    ]:
        try:
            found = case.run(
                rl, [x.to("cuda" if place in moved else "cpu", copy=True) for place, x in enumerate(tensors)]
            )
        except RuntimeError as refusal:
            assert "cuda:0" in str(refusal)
        else:
            rl.testing.assert_close(found, expected, rtol=1e-2, atol=1e-2, equal_nan=True, check_device=False)


@pytest.mark.parametrize("case, dtype", HALF_ROWS)
def test_half_types_match_the_cpu(case, dtype):
    assert_matches_the_cpu(case, dtype)


@pytest.mark.parametrize("case", [row for row in all_cases() if any(spec.shape for spec in row.values[0].specs)])
def test_empty_operands_match_the_cpu(case):
    """Each size that the first operand starts with becomes 0. Whatever the CPU then refuses, a GPU must too."""
    size = next(spec.shape[0] for spec in case.specs if spec.shape)
    emptied = copy.copy(case)
    emptied.skipped = {**case.skipped, "strides": "those of an empty tensor mean nothing"}
    emptied.arrays = lambda dtype: [
        x[(*[slice(0 if n == size else None) for n in x.shape], ...)] for x in case.arrays(dtype)
    ]
    try:
        outcome(emptied, case.dtypes[0], "cpu")
    except Exception as refusal:
        with pytest.raises(type(refusal)):
            outcome(emptied, case.dtypes[0], "cuda")
    else:
        assert_matches_the_cpu(emptied, case.dtypes[0])


@pytest.fixture
def no_hidden_trips(request, monkeypatch):
    """With the stand-in: an op that the docs do not list may fetch a flag or a count from the GPU, but no array."""
    if not request.config.pluginmanager.has_plugin("cupy_stand_in"):
        return
    downloads = request.getfixturevalue("stand_in").runtime.downloads

    def watched(function):
        def call(first, *args):
            before, result = len(downloads), function(first, *args)
            name = getattr(first, "primitive", first).name
            assert max(downloads[before:], default=0) <= 8 or name in table.ON_HOST | pointwise.ON_HOST | IN_PART, name
            return result

        return call

    for owner, name in ((backend, "_run"), (backend, "_mutate"), (pointwise.Kernel, "__call__")):
        monkeypatch.setattr(owner, name, watched(getattr(owner, name)))


def test_every_primitive_has_a_forward():
    for package in ("rushlight._ops", "rushlight._layouts"):
        for module in pkgutil.walk_packages(importlib.import_module(package).__path__, f"{package}."):
            importlib.import_module(module.name)
    # Copies and optimizer steps call the back end themselves, and a fused op that has no kernel here has its twin.
    elsewhere = {"clone", "to_copy", "copy_", *[name for name in vars(optimizer_steps) if name.endswith("_step")]}
    # Shortcuts that only the CPU takes.
    elsewhere |= {"mv", "expand_offsets", "sampled_dots", "sparse_matmul"}
    # Products with integer weights, which docs/cuda.md lists as refused.
    elsewhere |= {"int_linear", "weight_int8pack_mm", "weight_int4pack_mm"}
    elsewhere |= {"quantize_blocks", "block_embedding", "block_linear"}
    found = [each for each in gc.get_objects() if issubclass(type(each), Primitive)]
    # An update in place runs the forward of the update itself.
    elsewhere |= {f"{each.name}_" for each in found if isinstance(each, Update)}
    # A layout's own ops are made of ops on its dense parts.
    found = [each for each in found if not type(each).__module__.startswith("rushlight._layouts")]
    general = [x for x in found if not isinstance(x, Pointwise | View | Fused | Recomputed) and x.name not in elsewhere]
    assert len(general) > 100 and all(table.forward_of(each).function for each in general)


@pytest.mark.parametrize("convert", [rl.Tensor.to_sparse, rl.Tensor.to_sparse_csr])
def test_sparse_products_do_without_the_shortcuts_of_the_cpu(convert):
    def value_and_gradient(x):
        product = convert(x.requires_grad_()) @ x
        return product.cpu(), rl.autograd.grad(product.sum(), x)[0].cpu()

    x = rl.tensor([[1.0, 0, 2], [0, 0, 0], [0, 3, 4]])
    rl.testing.assert_close(value_and_gradient(x.cuda()), value_and_gradient(x))


def test_ops_that_are_computed_again_in_blocks_match_the_cpu(monkeypatch):
    monkeypatch.setattr(distances, "_GPU_BLOCK", 50)
    monkeypatch.setattr(dot_product_attention, "_GPU_BLOCK", 50)
    points = rl.randn(12, 2, dtype=rl.float64, generator=rl.Generator().manual_seed(0))

    def value_and_gradient(x):
        x = x.detach().requires_grad_()
        attended = rl.nn.functional.scaled_dot_product_attention(x, x, x, is_causal=True)
        total = rl.cdist(attended, x + 1, 3).sum() + rl.pdist(x).sum()
        return total.cpu(), rl.autograd.grad(total, x)[0].cpu()

    rl.testing.assert_close(value_and_gradient(points.cuda()), value_and_gradient(points))


def test_the_docs_list_what_goes_through_the_host():
    page = (Path(__file__).parents[3] / "docs/cuda.md").read_text()
    section = page.partition("## What goes through the host")[2].partition("\n## ")[0]
    public_names = {
        "beta_slope": "Beta",
        "gamma_slope": "Gamma",
        "triangle_indices": "tril_indices",
        "histogram_edges": "histogram",
    }
    for name in table.ON_HOST | pointwise.ON_HOST:
        word = "polynomial" if "polynomial" in name else name.replace("linalg_", "linalg.").removesuffix("_ex")
        assert public_names.get(name, word) in section

"""PyTorch reads the programs that we save, and we read its own."""

import io

import export_cases
import numpy as np
import pytest
import torch

import rushlight as rl


def carried(program, writer, reader):
    writer.export.save(program, file := io.BytesIO())
    file.seek(0)
    return reader.export.load(file)


def assert_same(lib, found, expected):
    for one, other in zip(*map(lib.utils._pytree.tree_leaves, (found, expected)), strict=True):
        assert (one is None) == (other is None)
        if one is not None:
            np.testing.assert_allclose(one.detach().numpy(), other.detach().numpy(), rtol=1e-4, atol=1e-5)


def mixed(lib, x):
    """PyTorch records these blocks as graphs of their own, and keeps the assumption as Python."""
    with lib.no_grad():
        scale = x.mean()
    with lib.autocast("cpu", enabled=False):
        return x * scale if x.shape[1] != 7 else x


@pytest.mark.parametrize("function", export_cases.FUNCTIONS)
def test_pytorch_runs_our_programs(function):
    module = carried(export_cases.exported(rl, function), rl, torch).module()
    for x in export_cases.inputs(torch):
        assert_same(torch, module(x), function(torch, x))


@pytest.mark.parametrize("name", ["writes_by_masks_and_indices", "sizes_from_data", "branches", "loops", "attends"])
def test_we_run_pytorchs_programs(name):
    function = getattr(export_cases, name)
    module = carried(export_cases.exported(torch, function), torch, rl).module()
    for x in export_cases.inputs(rl):
        assert_same(rl, module(x), function(rl, x))


def test_pytorchs_guards_are_checked():
    module, x = carried(export_cases.exported(torch, mixed), torch, rl).module(), export_cases.inputs(rl)[1]
    assert_same(rl, module(x), mixed(rl, x))
    with pytest.raises(RuntimeError, match="Guard failed"):
        module(rl.ones(3, 7, 4))


@pytest.mark.parametrize(("writer", "reader"), [(rl, torch), (torch, rl)])
@pytest.mark.parametrize("is_decomposed", [False, True])
def test_weights_and_state_travel(writer, reader, is_decomposed):
    def built(lib):
        lib.manual_seed(0)
        nn = lib.nn
        return nn.Sequential(nn.Conv1d(6, 2, 1), nn.BatchNorm1d(2), nn.GELU(), nn.Linear(4, 3), nn.LayerNorm(3))

    shapes = [{0: 2 * writer.export.Dim("half") + 1}]
    program = writer.export.export(built(writer), (writer.randn(7, 6, 4),), dynamic_shapes=shapes)
    module = carried(program.run_decompositions() if is_decomposed else program, writer, reader).module()
    model, x = built(reader), reader.randn(5, 6, 4)
    assert_same(reader, module(x), model(x))
    assert_same(reader, *[[each.state_dict()[name] for name in model.state_dict()] for each in (module, model)])

"""Files go between C++ and Python: weights, tensors and optimizers, and traced, scripted and exported models."""

import io
import shutil
import zipfile
from pathlib import Path

import pytest

import rushlight as rl
from rushlight import nn
from rushlight.testing import assert_close
from rushlight.utils._pytree import tree_leaves

DATA = Path(__file__).parents[1] / "data"
X = rl.arange(3.0).view(1, 3)


def network():
    return nn.Sequential(nn.Linear(3, 4), nn.BatchNorm1d(4), nn.ReLU(), nn.Linear(4, 2))


def trained():
    """What `write_files` in own_behaviour.cpp makes."""
    rl.manual_seed(0)
    model = network()
    optimizer = rl.optim.Adam(model.parameters(), 0.25)
    model(rl.randn(5, 3)).square().sum().backward()
    optimizer.step()
    return model.eval(), optimizer


def printed(done):
    return pytest.approx([float(word) for word in done.stdout.split()], rel=1e-4, abs=1e-5)


@pytest.fixture
def written(program, tmp_path):
    paths = [tmp_path / f"{name}.pt" for name in ("weights", "optimizer", "tensors")]
    program("own_behaviour", "write", *paths)
    return paths


def test_python_reads_weights_and_tensors(written):
    assert_close(dict(rl.jit.load(written[0]).state_dict()), dict(trained()[0].state_dict()))
    table, tensors = rl.arange(6, dtype=rl.int16).view(2, 3), list(rl.jit.load(written[2]).state_dict().values())
    assert_close(tensors, [table.t(), table[1], rl.ones(2, dtype=rl.bfloat16)], check_stride=True)
    assert tensors[0].untyped_storage().data_ptr() == tensors[1].untyped_storage().data_ptr()


def test_cpp_reads_a_state_dict(program, tmp_path):
    model, _ = trained()
    rl.save(model.state_dict(), tmp_path / "state.pt")
    assert model(X)[0].tolist() == printed(program("own_behaviour", "read", tmp_path / "state.pt"))


@pytest.mark.parametrize("is_old", [False, True])
def test_training_resumes(is_old, program, written):
    paths = [DATA / "saved_by_0.2" / f"cpp_{each.name}" if is_old else each for each in written[:2]]
    model, optimizer = trained()
    optimizer.zero_grad()
    model(X).sum().backward()
    optimizer.step()
    assert model(X)[0].tolist() == printed(program("own_behaviour", "read", *paths))


def test_damaged_files_are_refused(written, run_models, tmp_path):
    rl.jit.trace(trained()[0], X).save(tmp_path / "whole.pt")
    whole = (tmp_path / "whole.pt").read_bytes()
    cuts = [whole[:length] for length in (0, 3, 100, len(whole) // 2, len(whole) - 30)]
    flips = [whole[:k] + bytes([whole[k] ^ 0x55]) + whole[k + 1 :] for k in range(0, len(whole), 37)]
    for place, contents in enumerate(cuts + flips):
        (tmp_path / f"{place}.pt").write_bytes(contents)
    found = run_models(*[(tmp_path / f"{place}.pt", [X], None) for place in range(len(cuts + flips))])
    assert all(isinstance(each, str) and f"{place}.pt" in each for place, each in enumerate(found[: len(cuts)]))
    assert all(isinstance(each, str) or each.equal(trained()[0](X)) for each in found)


@pytest.mark.parametrize("source", sorted((DATA / "pytorch_2.13/torchscript").iterdir()), ids=lambda path: path.stem)
def test_pytorchs_archives_run(source, run_models, tmp_path):
    example, expected = rl.load(io.BytesIO(zipfile.ZipFile(source).read("archive/extra/pair")))
    (found,) = run_models((shutil.copy(source, tmp_path), [example], None))
    assert not isinstance(found, str), found
    assert_close(tree_leaves(found), expected)


@pytest.mark.parametrize("route", ["trace", "script", "export"])
def test_our_archives_run_on_another_batch(route, run_models, tmp_path):
    model = nn.Sequential(nn.Conv2d(1, 3, 3), nn.BatchNorm2d(3), nn.GELU(), nn.Flatten(), nn.Linear(12, 2)).eval()
    example, batch, path = rl.randn(2, 1, 4, 4), rl.randn(5, 1, 4, 4), tmp_path / "model.pt2"
    if route == "export":
        rl.export.save(rl.export.export(model, (example,), dynamic_shapes=[{0: rl.export.Dim("batch")}]), path)
    else:
        (rl.jit.trace(model, example) if route == "trace" else rl.jit.script(model)).save(path)
    assert_close(run_models((path, [batch], None))[0], model(batch))


def test_missing_ops_are_named_on_loading(program, tmp_path):
    rl.jit.trace(lambda x: rl.fft.rfft(x).abs().cummax(1)[0], X).save(tmp_path / "model.pt")
    message = program("own_behaviour", "change_model", tmp_path / "model.pt", tmp_path / "copy.pt", status=1).stderr
    assert "cummax" in message and "fft_rfft" in message


def test_python_runs_a_model_that_cpp_changed(program, tmp_path):
    model, _ = trained()
    rl.jit.trace(model, X).save(tmp_path / "model.pt")
    done = program("own_behaviour", "change_model", tmp_path / "model.pt", tmp_path / "copy.pt")
    assert done.stdout.split() == [name for name, _ in model.named_parameters()]
    for each in model.parameters():
        each.detach().mul_(0.5)
    assert_close(rl.jit.load(tmp_path / "copy.pt")(X), model(X))

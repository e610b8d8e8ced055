"""What each release saved still opens, and each format refuses a version from a later one.

The files are never to be written again: they stand for what users have saved. Every model in them is `blank()` with
the weight `[[1, 2], [3, 4]]` and the bias `[0, -10]`.
"""

import io
import pickle
import shutil
import zipfile
from pathlib import Path

import pytest

import rushlight as rl
from rushlight import nn
from rushlight.ao import quantization as Q
from rushlight.distributed import checkpoint
from rushlight.testing import assert_close

FIRST, SECOND = (Path(__file__).parents[1] / f"data/saved_by_{release}" for release in ("0.1", "0.2"))
INPUT, OUTPUT = rl.tensor([[1.0, 1], [2, 3]]), rl.tensor([[3.0, 0], [8, 8]])


def blank():
    return nn.Sequential(nn.Linear(2, 2), nn.ReLU()).eval()


def assert_is_the_model(model, is_quantized=False):
    assert_close(model(INPUT), OUTPUT, rtol=0, atol=0.2 if is_quantized else 0)


def quantized_blanks():
    static = Q.QuantWrapper(blank()).eval()
    static.qconfig = Q.default_qconfig
    return {"static": Q.quantize(static, lambda model: model(-INPUT), ()), "dynamic": Q.quantize_dynamic(blank())}


def test_the_first_release_s_records_and_runs_open():
    for record in (
        rl.load(FIRST / "record.pt"),
        rl.load(FIRST / "record_legacy.pt"),
        pickle.loads((FIRST / "record.pickle").read_bytes()),
    ):
        assert record["view"].tolist() == [[0, 3], [1, 4], [2, 5]] and record["view"].stride() == (1, 3)
        assert (record["half"].dtype, record["half"].tolist()) == (rl.float16, [1.5])
        assert (record["unsigned"].dtype, record["unsigned"].tolist()) == (rl.uint32, [7])
        assert type(record["parameter"]) is nn.Parameter and record["parameter"].note == "kept"
    model, optimizer, scheduler = rl.load(FIRST / "whole_run.pt", weights_only=False)
    model(rl.ones(2)).sum().backward()
    optimizer.step()
    scheduler.step()
    assert model[0].weight.tolist() == [[0.5, 0.5]] and scheduler.get_last_lr() == [0.25]


@pytest.mark.parametrize(("path", "count"), [(FIRST / "wrapped_models.pt", 4), (SECOND / "whole_models.pt", 7)])
def test_whole_models_run(path, count):
    models = rl.load(path, weights_only=False)
    assert len(models) == count
    for name, model in models.items():
        assert_is_the_model(model, name in ("static", "dynamic", "stored in 8 bits"))


def test_archives_with_code_run():
    assert_is_the_model(rl.jit.load(SECOND / "scripted.pt"))
    assert_is_the_model(rl.jit.load(SECOND / "traced.pt"))
    assert_is_the_model(rl.export.load(SECOND / "exported.pt2").module())


def test_tensors_keep_their_layouts():
    saved, dense = rl.load(SECOND / "layouts.pt"), [[0, 2], [3, 0]]
    layouts = [rl.sparse_coo, rl.sparse_csr, rl.sparse_csc, rl.sparse_bsr, rl.sparse_bsc]
    assert [(each.layout, each.to_dense().tolist()) for each in saved["sparse"]] == [(it, dense) for it in layouts]
    assert [each.dequantize().tolist() for each in saved["quantized"]] == [dense] * 2
    assert [each.int_repr().tolist() for each in saved["quantized"]] == [[[1, 5], [7, 1]], [[0, 4], [4, 1]]]
    assert [each.layout for each in saved["nested"]] == [rl.jagged, rl.strided]
    assert [[item.tolist() for item in each.unbind()] for each in saved["nested"]] == [[[0, 2], [3]]] * 2


def test_the_states_of_quantized_models_load():
    for name, model in quantized_blanks().items():
        model.load_state_dict(rl.load(SECOND / "quantized_states.pt")[name])
        assert_is_the_model(model, is_quantized=True)


def test_a_checkpoint_of_two_ranks_loads():
    checkpoint.load(state := {"model": blank(), "epoch": 0}, checkpoint_id=SECOND / "sharded")
    assert_is_the_model(state["model"])
    assert state["epoch"] == 3


@pytest.mark.parametrize(
    ("load", "name", "record"),
    [
        (rl.load, "layouts.pt", "version"),
        (rl.jit.load, "scripted.pt", "version"),
        (rl.jit.load, "traced.pt", ".data/version"),
        (rl.export.load, "exported.pt2", "archive_version"),
    ],
)
def test_a_later_archive_is_refused(load, name, record):
    with zipfile.ZipFile(SECOND / name) as old, zipfile.ZipFile(file := io.BytesIO(), "w") as new:
        path = f"{old.namelist()[0].partition('/')[0]}/{record}"
        for each, content in ({each: old.read(each) for each in old.namelist()} | {path: b"11"}).items():
            new.writestr(each, content)
    with pytest.raises(RuntimeError, match=r"version b?'11'\. Upgrade rushlight"):
        load(io.BytesIO(file.getvalue()))


def test_a_later_checkpoint_of_ranks_is_refused(tmp_path):
    index = shutil.copytree(SECOND / "sharded", tmp_path / "later") / ".metadata"
    index.write_bytes(index.read_bytes().replace(b"1.0.0", b"2.0.0"))
    with pytest.raises(checkpoint.CheckpointException, match=r"version '2\.0\.0'\. Upgrade rushlight"):
        checkpoint.load({"epoch": 0}, checkpoint_id=index.parent)


def test_a_later_state_or_graph_is_refused():
    state = rl.load(SECOND / "quantized_states.pt")["dynamic"]
    state._metadata["0._packed_params"]["version"] += 1
    with pytest.raises(RuntimeError, match=r"version 4\. Upgrade rushlight"):
        quantized_blanks()["dynamic"].load_state_dict(state)
    with pytest.raises(RuntimeError, match="later rushlight"):
        rl.fx.Graph().__setstate__(rl.fx.Graph().__getstate__() | {"version": 2})

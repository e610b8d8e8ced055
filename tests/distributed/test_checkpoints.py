"""Checkpoints in one process. PyTorch 2.13 saved the stored one from two ranks, after one step of a sharded layer."""

import os
import pickle
import shutil
from pathlib import Path

import pytest
from rushlight.distributed.checkpoint.format_utils import dcp_to_torch_save
from rushlight.distributed.checkpoint.state_dict import get_state_dict, set_state_dict

import rushlight as rl
from rushlight.distributed import checkpoint

STORED = Path(__file__).parents[1] / "data/pytorch_checkpoint"


def test_pytorch_s_checkpoint_loads_into_a_plain_model():
    model = rl.nn.Sequential(rl.nn.Linear(2, 3))
    optimizer = rl.optim.SGD(model.parameters(), lr=0.1, momentum=0.9)
    state = dict(zip(("model", "optimizer"), get_state_dict(model, optimizer)), epoch=0)
    checkpoint.load(state, checkpoint_id=STORED)
    set_state_dict(model, optimizer, model_state_dict=state["model"], optim_state_dict=state["optimizer"])
    assert model[0].weight.tolist() == [[-0.5, 0.5], [1.5, 2.5], [3.5, 4.5]] and state["epoch"] == 3
    assert optimizer.state[model[0].bias]["momentum_buffer"].tolist() == [1, 1, 1]
    assert optimizer.param_groups[0]["lr"] == 0.5


def test_a_checkpoint_becomes_one_file(tmp_path):
    dcp_to_torch_save(STORED, tmp_path / "whole.pt")
    whole = rl.load(tmp_path / "whole.pt")
    assert whole["model"]["0.bias"].tolist() == [-0.5, 0.5, 1.5] and whole["notes"] == ["a", 1]
    assert whole["list"][0].dtype is rl.bfloat16 and whole["list"][1] == {"x": 2}


@pytest.mark.parametrize(("extra", "text"), [({"other": 1}, "Missing key"), ({"epoch": rl.ones(2)}, "Size mismatch")])
def test_a_state_that_does_not_fit_is_left_as_it_was(extra, text):
    with pytest.raises(checkpoint.CheckpointException, match=text):
        checkpoint.load({"model": {"0.bias": (bias := rl.zeros(3))}, **extra}, checkpoint_id=STORED)
    assert not bias.any()


def test_a_save_that_stops_before_its_index_leaves_the_last_checkpoint(tmp_path, monkeypatch):
    def stop(*_):
        raise OSError("disk full")

    checkpoint.save({"layer": (saved := rl.nn.Linear(2, 2))}, checkpoint_id=tmp_path)
    monkeypatch.setattr("rushlight._sharding.checkpoint_format.write_index", stop)
    with pytest.raises(checkpoint.CheckpointException, match="disk full"):
        checkpoint.save({"layer": rl.nn.Linear(2, 2)}, checkpoint_id=tmp_path)
    with pytest.raises(checkpoint.CheckpointException, match="overwrite=True"):
        checkpoint.save({}, storage_writer=checkpoint.FileSystemWriter(tmp_path, overwrite=False))
    checkpoint.load({"layer": (loaded := rl.nn.Linear(2, 2))}, checkpoint_id=tmp_path)
    assert rl.equal(loaded.weight, saved.weight)


def test_damage_is_named_and_an_index_runs_no_code(tmp_path):
    folder = shutil.copytree(STORED, tmp_path / "copy")
    os.truncate(folder / "__1_0.distcp", 100)
    with pytest.raises(checkpoint.CheckpointException, match="cut short"):
        checkpoint.load({"epoch": 0}, checkpoint_id=folder)
    (folder / ".metadata").write_bytes(pickle.dumps(print))
    with pytest.raises(checkpoint.CheckpointException, match=r"builtins\.print"):
        checkpoint.load({}, checkpoint_id=folder)

"""Short runs of the examples that need no download. test_demo.py has the digits."""

import re
import subprocess
import sys
from pathlib import Path

import jobs
import pytest

import rushlight as rl

pytest.importorskip("matplotlib")

EXAMPLES = Path(__file__).parents[2] / "examples"


def run(folder, name, *arguments, status=0):
    command = [sys.executable, EXAMPLES / f"{name}.py", *arguments]
    result = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    assert result.returncode == status, result.stderr
    return result


def is_picture(path):
    return path.read_bytes().startswith(b"\x89PNG")


def test_the_compiled_regression_finds_the_exact_posterior(tmp_path):
    result = run(tmp_path, "variational_regression")
    assert 0 <= float(result.stdout.split()[-1]) < 0.02
    assert is_picture(tmp_path / "variational_regression.png")


def test_a_resumed_gpt_ends_where_an_unbroken_one_does(tmp_path):
    def train(checkpoint, steps, *more, status=0):
        arguments = "--sample", "20", "--checkpoint", checkpoint, "--steps", steps, *more
        return run(tmp_path, "character_gpt", *arguments, status=status)

    unbroken = train("unbroken.pt", "3")
    train("resumed.pt", "1")
    assert "pass --resume" in train("resumed.pt", "3", status=2).stderr
    assert train("resumed.pt", "3", "--resume").stdout == unbroken.stdout
    weights = [rl.load(tmp_path / name)["model"] for name in ("resumed.pt", "unbroken.pt")]
    rl.testing.assert_close(*weights, rtol=0, atol=0)


def test_the_autoencoder_learns(tmp_path):
    pytest.importorskip("mlxtend")
    loss = re.search(r"Test loss: (\S+)", run(tmp_path, "vae", "--epochs", "1").stdout)[1]
    assert 0 < float(loss) < 250  # Guessing one half for every pixel costs 784 log 2, or 543.
    assert is_picture(tmp_path / "vae.png")


def test_two_ranks_learn_the_digits(tmp_path):
    pytest.importorskip("mlxtend")
    pytest.importorskip("mpi4py")
    output = jobs.succeed([*jobs.RUN, "--nproc", "2", EXAMPLES / "data_parallel.py", "--epochs", "1"], tmp_path)
    assert float(re.fullmatch(r"Test accuracy with 2 ranks: (\S+)%\n", output)[1]) > 80


def test_the_actor_outlasts_random_play(tmp_path):
    pytest.importorskip("gymnasium")
    length = re.search(r"lasted (\d+)", run(tmp_path, "cartpole", "--episodes", "80").stdout)[1]
    assert int(length) > 35  # Random pushes last about 22 steps.
    assert is_picture(tmp_path / "cartpole.png")

"""No public name or signature in public_api.txt has been removed or broken. `make api` pins them again."""

import importlib
import subprocess
import sys
from pathlib import Path

import pytest

SCRIPTS = Path(__file__).parents[2] / "scripts"


@pytest.fixture
def pin_api(monkeypatch):
    monkeypatch.syspath_prepend(SCRIPTS)
    return importlib.import_module("pin_api")


def test_nothing_pinned_has_broken():
    result = subprocess.run([sys.executable, SCRIPTS / "pin_api.py", "--check"], capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr


@pytest.mark.parametrize(
    ("line", "count"),
    [
        ("rl: cos sin (input, *, out=None)", 0),
        ("rl: cos cosine sine (input, *, out=None)", 2),
        ("rl: cos (angle)", 1),
        ("rl: pi (input)", 1),
        ("rl.nowhere: a b", 2),
        ("rl.nn.Linear: forward (self, input)", 0),
        ("rl.nn.Linear: backward; forward(self, x)", 2),
        ("rl.nn.Linear: < rl.nn.Module", 0),
        ("rl.nn.Linear: < rl.Tensor", 1),
    ],
)
def test_a_break_is_noticed(pin_api, line, count):
    assert len(list(pin_api.breaks(line))) == count


@pytest.mark.parametrize(
    ("old", "new", "kept"),
    [
        ("(a, b=1)", "(a, b=1, c=2, *, d=None, **more)", True),
        ("(a, b)", "(a, b=1)", True),
        ("(a, *, b=1, c=2)", "(a, c=2, *, b=1)", True),
        ("(a, /)", "(b)", True),
        ("(a)", "(b)", False),
        ("(a)", "(a, /)", False),
        ("(a, b)", "(b, a)", False),
        ("(a, b=1)", "(a, b=2)", False),
        ("(a, b=1)", "(a, b)", False),
        ("(a, b=1)", "(a)", False),
        ("(a, b=1)", "(a, *, b=1)", False),
        ("(a, b=1)", "(a, c=0, b=1)", False),
        ("(a)", "(a, *, b)", False),
        ("(a, *rest)", "(a, b=1, *rest)", False),
        ("(a, **more)", "(a)", False),
    ],
)
def test_which_changes_keep_old_calls(pin_api, old, new, kept):
    assert pin_api.keeps_calls(old, new) is kept

"""Every entry of the reference has a description."""

import importlib
import subprocess
import sys
from pathlib import Path

SCRIPTS = Path(__file__).parents[2] / "scripts"


def test_no_entry_is_empty():
    result = subprocess.run([sys.executable, SCRIPTS / "write_reference.py", "--check"], capture_output=True, text=True)
    assert result.returncode == 0, f"These need docstrings:\n{result.stderr}"


def test_what_counts_as_empty(monkeypatch):
    monkeypatch.syspath_prepend(SCRIPTS)
    reference = importlib.import_module("write_reference")

    def described():
        """Do nothing."""

    def only_an_example():
        """>>> 1"""

    members = {"a": described, "b": lambda: None, "c": only_an_example, "d": property(lambda self: 0), "e": 3}
    assert list(reference.member_lines(members)) == [
        "- `a` Do nothing.",
        *(f"- `{name}` {reference.UNDESCRIBED}" for name in "bcd"),
        "- Attributes: `e`",
    ]

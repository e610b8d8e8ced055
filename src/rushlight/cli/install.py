"""`rushlight install`: `pip install`, with PyTorch counted as present, so that it is not downloaded."""

from __future__ import annotations

import os
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path

from rushlight.compat.alias import METADATA, TORCH_VERSION

# What PyTorch requires. Libraries use these without naming them, as transformers does jinja2 for chat templates.
_BROUGHT = (
    "filelock", "fsspec>=0.8.5", "jinja2", "networkx>=2.5.1", "setuptools>=77.0.3", "sympy>=1.13.3",
    "typing-extensions>=4.10.0",
)  # fmt: skip


def install(arguments: Sequence[str]) -> int:
    """Run pip with a record of PyTorch on its path. The record is gone afterwards, and the environment gets none."""
    with tempfile.TemporaryDirectory() as folder:
        record = Path(folder, f"torch-{TORCH_VERSION}.dist-info")
        record.mkdir()
        (record / "METADATA").write_text(METADATA + "".join(f"Requires-Dist: {each}\n" for each in _BROUGHT))
        # Makes pip choose releases that suit this version, instead of fetching another PyTorch for the newest.
        constraint = Path(folder, "constraints.txt")
        constraint.write_text(f"torch=={TORCH_VERSION}\n")
        search_path = os.pathsep.join(filter(None, [folder, os.environ.get("PYTHONPATH")]))
        command = [sys.executable, "-m", "pip", "install", "--constraint", str(constraint), *arguments]
        return subprocess.run(command, env={**os.environ, "PYTHONPATH": search_path}, check=False).returncode

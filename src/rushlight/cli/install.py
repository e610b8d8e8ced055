"""`rushlight install`: `pip install`, with PyTorch counted as present, so that it is not downloaded."""

from __future__ import annotations

import os
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path

from rushlight.compat.alias import TORCH_VERSION


def install(arguments: Sequence[str]) -> int:
    """Run pip with a record of PyTorch on its path. The record is gone afterwards, and the environment gets none."""
    with tempfile.TemporaryDirectory() as folder:
        record = Path(folder, f"torch-{TORCH_VERSION}.dist-info")
        record.mkdir()
        (record / "METADATA").write_text(f"Metadata-Version: 2.1\nName: torch\nVersion: {TORCH_VERSION}\n")
        # Makes pip choose releases that suit this version, instead of fetching another PyTorch for the newest.
        constraint = Path(folder, "constraints.txt")
        constraint.write_text(f"torch=={TORCH_VERSION}\n")
        search_path = os.pathsep.join(filter(None, [folder, os.environ.get("PYTHONPATH")]))
        command = [sys.executable, "-m", "pip", "install", "--constraint", str(constraint), *arguments]
        return subprocess.run(command, env={**os.environ, "PYTHONPATH": search_path}, check=False).returncode

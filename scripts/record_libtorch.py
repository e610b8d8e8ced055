"""Build tests/cpp/like_libtorch.cpp against the LibTorch inside PyTorch, and store what it prints."""

import subprocess
import sys
import tempfile
from pathlib import Path

import torch

ROOT = Path(__file__).parent.parent
sys.path.insert(0, str(ROOT / "benchmarks"))

from libtorch import build  # noqa: E402

with tempfile.TemporaryDirectory() as folder:
    program = build(torch, ROOT / "tests/cpp/like_libtorch.cpp", Path(folder), "-O0")
    (ROOT / "tests/data/pytorch_2.13/like_libtorch.txt").write_bytes(subprocess.check_output(program))

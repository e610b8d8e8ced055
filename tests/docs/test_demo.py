"""The demo on IDX files. `make demo` runs it on the real digits."""

import gzip
import struct
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

pytest.importorskip("matplotlib")


def write_digits(folder, part, count, opener, suffix=""):
    """Digit d is a bar in row 2d + 4."""
    labels = (np.arange(count) % 10).astype(np.uint8)
    images = np.zeros((count, 28, 28), np.uint8)
    images[np.arange(count), 2 * labels + 4] = 255
    for name, array in ((f"{part}-images-idx3", images), (f"{part}-labels-idx1", labels)):
        with opener(folder / f"{name}-ubyte{suffix}", "wb") as file:
            file.write(struct.pack(f">{1 + array.ndim}I", 0x800 + array.ndim, *array.shape) + array.tobytes())


def demo(folder):
    script = Path(__file__).parents[2] / "examples" / "mnist.py"
    return subprocess.run([sys.executable, script, "--data", folder], cwd=folder, capture_output=True, text=True)


def test_it_learns_from_plain_and_gzipped_files(tmp_path):
    write_digits(tmp_path, "train", 512, gzip.open, ".gz")
    write_digits(tmp_path, "t10k", 20, open)
    assert "Test accuracy: 100.0% on 20 digits" in demo(tmp_path).stdout
    assert (tmp_path / "mnist.png").read_bytes().startswith(b"\x89PNG")


def test_it_names_a_damaged_file(tmp_path):
    (tmp_path / "train-images-idx3-ubyte").write_bytes(b"<html>Not found</html>")
    result = demo(tmp_path)
    assert result.returncode == 1 and "train-images-idx3-ubyte is not a complete IDX file" in result.stderr

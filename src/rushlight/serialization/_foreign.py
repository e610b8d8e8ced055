"""Saying what a file is, when it is no checkpoint."""

from __future__ import annotations

import pickle

SAMPLE_SIZE = 512

_BY_PREFIX = {
    b"version https://git-lfs": "a Git LFS pointer. Fetch the real file with `git lfs pull`",
    b"/annex/objects/": "a git-annex pointer. Fetch the real file with `git annex get`",
    b"\x93NUMPY": "a NumPy .npy file. Read it with `torch.from_numpy(numpy.load(path))`",
    b"\x89HDF": "an HDF5 file. Read it with h5py",
    b"GGUF": "a GGUF file. Read it with the gguf package",
    b"\x1f\x8b": "compressed with gzip. Unpack it first",
    b"BZh": "compressed with bzip2. Unpack it first",
    b"\xfd7zXZ": "compressed with xz. Unpack it first",
    b"\x28\xb5\x2f\xfd": "compressed with zstd. Unpack it first",
}


def not_a_checkpoint(name: str, start: bytes) -> Exception:
    """Return the error for a file that begins with `start`."""
    if not start:
        return EOFError(f"load: {name} is empty, or was read to its end already (then call seek(0) first).")
    if start[257:262] == b"ustar":
        return RuntimeError(
            f"load: {name} is a tar archive. Unpack it; or, if it is in the tar format of the first PyTorch releases, "
            "load and save it once in PyTorch."
        )
    error = RuntimeError if start[:1] == b"\x80" and start[8:10] != b'{"' else pickle.UnpicklingError
    return error(f"load: {name} is not a checkpoint: it is {_describe(start)}.")


def _describe(start: bytes) -> str:
    for prefix, description in _BY_PREFIX.items():
        if start.startswith(prefix):
            return description
    if start[4:10] == b'\0\0\0\0{"':
        return "a safetensors file. Load it by a path that ends in .safetensors"
    text = start.removeprefix(b"\xef\xbb\xbf").lstrip()
    if text.startswith(b"<"):
        return "an HTML or XML page, as a failed download leaves. Download the file again"
    if text.startswith((b"{", b"[")):
        return "JSON text"
    if start.startswith(b"\x80"):
        return "a plain pickle (read it with `pickle.load`, if you trust it), or was cut off within its first bytes"
    return f"truncated, or of an unknown kind, beginning {start[:24]!r}"


def describe_zip(names: list[str]) -> str:
    """Say what a zip archive with these members is."""
    if names and all(name.endswith(".npy") for name in names):
        return "a NumPy .npz file. Read it with `numpy.load`"
    if any(name.partition("/")[2] == "constants.pkl" for name in names):
        return "a TorchScript archive. Read it with `torch.jit.load`"
    return f"a zip archive with no data.pkl in a top folder (it begins with {names[:3]}). Unpack it first"

"""Fuzz `jit.load` with atheris: `make fuzz`. Any input must load or be refused, quickly and in little memory.

An input's first byte picks a record of an archive of PyTorch's, and the rest replaces it, under a right checksum.
The arguments go to libFuzzer, and the first is a folder for the corpus.
"""

import contextlib
import io
import sys
import zipfile
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["pickle", "rushlight.jit", "rushlight.serialization"]):
    from rushlight.jit import load

ORIGINAL = zipfile.ZipFile(Path(__file__).parent.parent / "data/pytorch_2.13/torchscript/script_branches.pt")
RECORDS = {name: ORIGINAL.read(name) for name in ORIGINAL.namelist()}
NAMES = [name for name in RECORDS if name.endswith((".py", ".pkl", "version"))]


def try_input(data):
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        for name, contents in (RECORDS | {NAMES[sum(data[:1]) % len(NAMES)]: data[1:]}).items():
            archive.writestr(name, contents)
    with contextlib.suppress(RuntimeError):
        load(io.BytesIO(file.getvalue()))


if __name__ == "__main__":
    (corpus := Path(sys.argv[1])).mkdir(parents=True, exist_ok=True)
    for place, name in enumerate(NAMES):
        (corpus / f"seed-{place}").write_bytes(bytes([place]) + RECORDS[name])
    atheris.Setup([*sys.argv, "-timeout=10", f"-artifact_prefix={corpus}/"], try_input)
    atheris.Fuzz()

"""`rushlight alias`: a distribution named `torch` in this environment, whose one file hands over to rushlight.

Its files are written directly, since an environment made by uv has no pip. Installers know it by its RECORD.
"""

from __future__ import annotations

import ast
import base64
import csv
import hashlib
import os
import shlex
import shutil
import subprocess
import sys
import sysconfig
from importlib import metadata
from importlib.machinery import PathFinder
from pathlib import Path

from rushlight._base import system
from rushlight.compat.alias import MARKER, METADATA, TORCH_VERSION, pytorch_location

_RECORDS = f"torch-{TORCH_VERSION}.dist-info"
_PACKAGE = '''\
"""Written by `rushlight alias`: `import torch` gives rushlight. `rushlight alias --remove` undoes that."""

try:
    from rushlight.compat.alias import take_place_of_stand_in
except ModuleNotFoundError as error:
    error.add_note("This `torch` is an alias of rushlight. Install that again, or run `pip uninstall torch`.")
    raise

# A thread that began to import torch in the meantime is left holding this module.
__getattr__ = take_place_of_stand_in()
'''
_TORCHRUN = "from rushlight.distributed.run import main  # Written by `rushlight alias`.\n\nmain()\n"
_FILES = {
    "torch/__init__.py": _PACKAGE,
    "functorch.py": "import torch  # Written by `rushlight alias`.\nfrom rushlight.compat.functorch import *\n",
    f"torch/{MARKER}": "",
    f"{_RECORDS}/METADATA": METADATA,
    f"{_RECORDS}/WHEEL": "Wheel-Version: 1.0\nGenerator: rushlight\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
    f"{_RECORDS}/INSTALLER": "rushlight\n",
    f"{_RECORDS}/REQUESTED": "",
    f"{_RECORDS}/top_level.txt": "torch\n",
}
_SETTING = "install.constraint"


def add() -> int:
    """Install the alias, unless PyTorch is there. Doing it again changes nothing."""
    site = Path(sysconfig.get_path("purelib"))
    others = [each.locate_file("torch") for each in metadata.distributions(name="torch") if not _is_ours(each)]
    if place := pytorch_location() or next(iter(others), None):
        return _refuse(
            f"PyTorch is installed, in {place}. Run `pip uninstall torch` first, or use another environment. "
            "`rushlight run` works beside PyTorch."
        )
    if sys.prefix == sys.base_prefix and Path(sysconfig.get_path("stdlib"), "EXTERNALLY-MANAGED").exists():
        return _refuse("this Python belongs to the system's package manager. Use a virtual environment.")
    try:
        _delete(site)
        _write(site)
        _hold_pip_to_our_version(True)
    except (OSError, subprocess.CalledProcessError) as error:
        return _refuse(f"cannot write to this environment: {error}. Use a virtual environment of your own.")
    print(f"`import torch` now gives rushlight in {sys.prefix}. To undo that: rushlight alias --remove")
    return 0


def remove() -> int:
    """Take the alias out. PyTorch itself is never touched."""
    try:
        removed = _delete(Path(sysconfig.get_path("purelib")))
        _hold_pip_to_our_version(False)
    except (OSError, subprocess.CalledProcessError) as error:
        return _refuse(f"cannot write to this environment: {error}.")
    print(f"The alias is gone from {sys.prefix}." if removed else f"There is no alias in {sys.prefix}.")
    return 0


def _is_ours(distribution: metadata.Distribution) -> bool:
    return distribution.metadata.get("Summary") == "rushlight, as PyTorch"  # type: ignore[attr-defined]


def _write(site: Path) -> None:
    rows: list[tuple[object, ...]] = [(f"{_RECORDS}/RECORD", "", "")]
    for name, text in _FILES.items():
        (site / name).parent.mkdir(exist_ok=True)
        size = (site / name).write_bytes(text.encode())
        digest = base64.urlsafe_b64encode(hashlib.sha256(text.encode()).digest()).rstrip(b"=")
        rows.append((name, f"sha256={digest.decode()}", size))
    if not system.IS_WINDOWS:  # which has no `torch.distributed`
        rows.append((os.path.relpath(_write_torchrun(), site), "", ""))
    with open(site / _RECORDS / "RECORD", "w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows(rows)


def _write_torchrun() -> Path:
    command = Path(sysconfig.get_path("scripts"), "torchrun")
    # The shell reads the second line as a command, and Python as a string. A `#!` line allows no spaces in a path.
    command.write_text(f"#!/bin/sh\n'''exec' {shlex.quote(sys.executable)} \"$0\" \"$@\" #'''\n{_TORCHRUN}")
    command.chmod(0o755)
    return command


def _delete(site: Path) -> bool:
    """Remove the alias of any release, and say whether there was one."""
    ours = [folder for folder in site.glob("torch-*.dist-info") if _is_ours(metadata.Distribution.at(folder))]
    for folder in ours:
        for file in metadata.Distribution.at(folder).files or ():
            (site / file).unlink(missing_ok=True)
        shutil.rmtree(folder)
        for cached in site.glob("__pycache__/functorch.*"):
            cached.unlink()
        shutil.rmtree(site / "torch/__pycache__", ignore_errors=True)
        if (site / "torch").is_dir() and not os.listdir(site / "torch"):
            (site / "torch").rmdir()
    return bool(ours)


def _hold_pip_to_our_version(hold: bool) -> None:
    """Without a constraint, pip replaces the alias for the sake of a release that pins a newer PyTorch."""
    file = Path(sys.prefix, "rushlight-constraints.txt")
    if PathFinder.find_spec("pip") is None or file.exists() == hold:
        return
    # A setting here hides those of the user and the system, so it has to repeat them.
    settings = dict(line.split("=", 1) for line in _pip_config("list").splitlines() if "=" in line)
    general = ast.literal_eval(settings.get("global.constraint", "''")).split()
    earlier = ast.literal_eval(settings[_SETTING]).split() if _SETTING in settings else general
    if hold:
        file.write_text(f"# Written by `rushlight alias`, and removed by its --remove.\ntorch=={TORCH_VERSION}\n")
        _pip_config("--site", "set", _SETTING, " ".join([*earlier, file.as_uri()]))
        return
    if file.as_uri() in earlier:
        earlier.remove(file.as_uri())
        _pip_config("--site", *(("unset", _SETTING) if earlier == general else ("set", _SETTING, " ".join(earlier))))
    file.unlink()


def _pip_config(*arguments: str) -> str:
    command = [sys.executable, "-m", "pip", "config", *arguments]
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout


def _refuse(reason: str) -> int:
    print(f"rushlight alias: {reason}", file=sys.stderr)
    return 1

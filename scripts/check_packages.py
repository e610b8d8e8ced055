"""Build the packages into dist/, check their sizes, test the wheel, and train with each way of installing them.

Run it on Linux with `make packages`. What is checked is the last commit. The C++ is built three times, so install
ccache first, which then compiles it once.
"""

from __future__ import annotations

import os
import re
import shutil
import subprocess
import sys
import tempfile
import tomllib
from pathlib import Path

import nanobind
import numpy

ROOT = Path(__file__).resolve().parent.parent
LARGEST_WHEEL, LARGEST_INSTALL = 8e6, 15e6
LEAST_ACCURACY = 95

# Reported at the end, so that a long run still shows whether the packages work.
oversized: list[str] = []


def run(*command: str | Path, folder: Path) -> str:
    """Run a command where nothing of the checkout can be imported, and return what it prints."""
    settings = {name: value for name, value in os.environ.items() if not name.startswith("PYTHON")}
    settings["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{settings['PATH']}"
    if shutil.which("ccache"):
        # Builds share their objects once sources have relative paths, and headers lie in no throwaway environment.
        headers = f"-Dnanobind_DIR={nanobind.cmake_dir()} -DPython_NumPy_INCLUDE_DIR={numpy.get_include()}"
        settings |= {"CMAKE_CXX_COMPILER_LAUNCHER": "ccache", "CCACHE_BASEDIR": tempfile.gettempdir()}
        settings["CMAKE_ARGS"] = f"{settings.get('CMAKE_ARGS', '')} {headers}"
    result = subprocess.run(command, cwd=folder, env=settings, capture_output=True, text=True)
    if result.returncode:
        sys.exit(f"{' '.join(map(str, command))} failed:\n{result.stdout}{result.stderr}")
    return result.stdout


def check_size(what: str, size: int, limit: float) -> None:
    print(f"{what}: {size / 1e6:.1f} MB", flush=True)
    if size > limit:
        oversized.append(f"{what}: more than {limit / 1e6:.0f} MB.")


def build(folder: Path) -> tuple[Path, Path]:
    """Return the source archive, and the wheel that is built from it and has passed auditwheel."""
    run("git", "clone", ROOT, "checkout", folder=folder)
    run(sys.executable, "-m", "build", "--outdir", "built", "checkout", folder=folder)
    run("auditwheel", "repair", "--wheel-dir", "audited", *folder.glob("built/*.whl"), folder=folder)
    (ROOT / "dist").mkdir(exist_ok=True)
    archive, wheel = (Path(shutil.copy(next(folder.glob(each)), ROOT / "dist")) for each in ("built/*.gz", "audited/*"))
    check_size(wheel.name, wheel.stat().st_size, LARGEST_WHEEL)
    return archive, wheel


def sizes_in(environment: Path) -> dict[Path, int]:
    files = (path for path in environment.glob("lib/*/site-packages/**/*") if path.is_file())
    return {path: path.stat().st_size for path in files}


def install_and_train(source: str, folder: Path) -> None:
    folder.mkdir()
    run(sys.executable, "-m", "venv", "--without-pip", "env", folder=folder)
    python = folder / "env/bin/python"
    install = (sys.executable, "-m", "pip", "--python", python, "install")
    run(*install, "--no-compile", "numpy", folder=folder)
    before = sizes_in(folder / "env")
    run(*install, source, folder=folder)
    added = sum(size for path, size in sizes_in(folder / "env").items() if path not in before)
    check_size(f"From the {folder.name}, installed besides NumPy", added, LARGEST_INSTALL)

    run(folder / "env/bin/rushlight", "info", folder=folder)
    run(*install, "--no-compile", "tqdm", "matplotlib", folder=folder)
    run(*install, "--no-compile", "--no-deps", "mlxtend", folder=folder)
    printed = run(python, shutil.copy(ROOT / "examples/mnist.py", folder), folder=folder)
    print(printed.splitlines()[0], flush=True)
    if float(re.findall(r"accuracy: ([\d.]+)%", printed)[0]) < LEAST_ACCURACY:
        sys.exit(f"That is less than {LEAST_ACCURACY}%.")


def check_oldest_and_newest(wheel: Path, folder: Path) -> None:
    """Run the release workflow's tests of a wheel at both ends of the declared dependencies. NumPy's private ufuncs
    are called for Fourier transforms and linear algebra, and may change without notice."""
    settings = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))
    declared, testing = settings["project"]["dependencies"], settings["tool"]["cibuildwheel"]
    run(sys.executable, "-m", "venv", "--without-pip", "tested", folder=folder)
    python = folder / "tested/bin/python"
    install = (sys.executable, "-m", "pip", "--python", python, "install", "--no-compile", "--upgrade")
    # The oldest releases have no wheels for later Pythons.
    is_oldest_python = settings["project"]["requires-python"] == ">={}.{}".format(*sys.version_info)
    for versions in [[each.replace(">=", "==") for each in declared]] * is_oldest_python + [declared]:
        run(*install, wheel, *versions, *testing["test-requires"], folder=folder)
        report = run(python, *testing["test-command"].split()[1:], folder=folder / "checkout")
        numpy_version = run(python, "-c", "import numpy; print(numpy.__version__)", folder=folder).strip()
        print(f"With NumPy {numpy_version}: {report.splitlines()[-1]}", flush=True)


def main() -> None:
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        archive, wheel = build(folder)
        check_oldest_and_newest(wheel, folder)
        url = f"git+{(folder / 'checkout').as_uri()}"
        for name, source in {"wheel": wheel, "source archive": archive, "git URL": url}.items():
            install_and_train(str(source), folder / name)
    if oversized:
        sys.exit("\n".join(oversized))


if __name__ == "__main__":
    main()

"""Builds the C++ programs once, as a user would, and runs them."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import rushlight as rl

HERE = Path(__file__).parent


def _build(folder):
    import fcntl

    cmake = shutil.which("cmake", path=os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]]))
    folder.mkdir(parents=True, exist_ok=True)
    # Each of xdist's workers comes here.
    with open(folder / "lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        for arguments in (
            ["-S", HERE, "-B", folder, f"-DCMAKE_PREFIX_PATH={rl.utils.cmake_prefix_path}"],
            ["--build", folder, "-j2"],
        ):
            done = subprocess.run([cmake, *arguments], capture_output=True, text=True)
            assert done.returncode == 0, done.stdout + done.stderr


@pytest.fixture(scope="session")
def program(pytestconfig):
    """`program(name, *arguments)` runs one, with no environment, and gives the finished process."""
    if not Path(rl.utils.cmake_prefix_path).is_dir():
        pytest.skip("rushlight was built without the C++ API")
    folder = pytestconfig.rootpath / "build" / f"cpp-tests-{Path(sys.prefix).name.lstrip('.')}"
    _build(folder)

    def run(name, *arguments, input=None, status=0):
        done = subprocess.run(
            [folder / name, *arguments], input=input, capture_output=True, text=True, env={}, errors="replace"
        )
        assert done.returncode == status, done.stderr
        return done

    return run


@pytest.fixture
def run_models(program):
    """For `(path, inputs, seeds)` triples, what run_models.cpp makes of each."""

    def run(*jobs):
        for path, inputs, seeds in jobs:
            rl.save([list(inputs), seeds], f"{path}.in")
        program("run_models", input="".join(f"{path}\n" for path, _, _ in jobs))
        return [rl.load(f"{path}.out") for path, _, _ in jobs]

    return run

"""Shared objects from C++ text, by g++."""

import atexit
import hashlib
import os
import shutil
import subprocess
import tempfile
from functools import cache
from pathlib import Path


@cache
def folder():
    """Compiled kernels are kept between runs only if CUPY_STAND_IN_CACHE names a place for them."""
    if kept := os.environ.get("CUPY_STAND_IN_CACHE"):
        os.makedirs(kept, exist_ok=True)
        return Path(kept)
    made, owner = tempfile.mkdtemp(), os.getpid()
    atexit.register(lambda: os.getpid() == owner and shutil.rmtree(made))
    return Path(made)


def built(source, *flags):
    path = folder() / f"{hashlib.sha1(source.encode()).hexdigest()}.so"
    if not path.exists():
        partial = f"{path}.{os.getpid()}"
        command = ["g++", "-std=c++20", "-shared", "-fPIC", "-pipe", "-xc++", "-", "-o", partial, *flags]
        result = subprocess.run(command, input=source, text=True, capture_output=True)
        assert result.returncode == 0, result.stderr
        os.replace(partial, path)
    return str(path)

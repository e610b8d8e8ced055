"""`RawKernel`: the source is compiled for the CPU over `shim.h`, and its grid is run by `scheduler.cpp`."""

import atexit
import ctypes
import hashlib
import os
import re
import shutil
import subprocess
import tempfile
from functools import cache
from pathlib import Path
from types import SimpleNamespace

import numpy as np

from . import nvrtc, runtime

HERE = Path(__file__).parent
options = SimpleNamespace(nvrtc=False)
# The names of the kernels that have been launched, for tests to look at.
launches = []


@cache
def _folder():
    """Compiled kernels are kept between runs only if CUPY_STAND_IN_CACHE names a place for them."""
    if kept := os.environ.get("CUPY_STAND_IN_CACHE"):
        os.makedirs(kept, exist_ok=True)
        return Path(kept)
    made, owner = tempfile.mkdtemp(), os.getpid()
    atexit.register(lambda: os.getpid() == owner and shutil.rmtree(made))
    return Path(made)


def _built(source, *flags):
    path = _folder() / f"{hashlib.sha1(source.encode()).hexdigest()}.so"
    if not path.exists():
        partial = f"{path}.{os.getpid()}"
        command = ["g++", "-std=c++20", "-shared", "-fPIC", "-pipe", "-xc++", "-", "-o", partial, *flags]
        result = subprocess.run(command, input=source, text=True, capture_output=True)
        assert result.returncode == 0, result.stderr
        os.replace(partial, path)
    return str(path)


@cache
def _scheduler():
    # As a PyDLL it keeps the GIL, so that no two launches overlap.
    library = ctypes.PyDLL(_built((HERE / "scheduler.cpp").read_text(), "-O1"), ctypes.RTLD_GLOBAL)
    library.launch.restype = ctypes.c_bool
    return library


@cache
def _library(code, nvrtc_options):
    passed = _folder() / f"{hashlib.sha1(code.encode()).hexdigest()}.nvrtc"
    if options.nvrtc and not passed.exists():
        # As far as PTX. `test_stand_in.py` takes each file on to machine code.
        nvrtc.compile(code, nvrtc_options, "compute_90")
        passed.touch()
    _scheduler()
    exposed = "".join(f"EXPOSE({name})\n" for name in re.findall(r"^KERNEL (\w+)", code, re.MULTILINE))
    flags = ["-nostdlib", "-fwrapv", "-fno-strict-aliasing", "-fno-exceptions", "-fno-gnu-unique", "-Wl,-Bsymbolic"]
    return ctypes.CDLL(_built((HERE / "shim.h").read_text() + code + exposed, *flags, "-lgcc"))


def _packed(argument):
    """Its bytes, and its size as `shim.h` gives a parameter's."""
    if type(argument) is int:
        if argument and argument in runtime.on_devices:
            assert runtime.on_devices[argument].device_id == runtime.current.device, "memory of another GPU"
        return np.int64(argument).tobytes(), 8
    if type(argument) is float:
        return np.float64(argument).tobytes(), -8
    if type(argument) is np.ndarray and argument.size == 1:
        return argument.tobytes(), argument.nbytes
    raise TypeError(f"Unsupported type {type(argument)}")


class RawKernel:
    def __init__(self, code, name, options=()):
        self.code, self.name, self.options, self._sizes = code, name, options, None

    def __call__(self, grid, block, args):
        assert type(grid) is type(block) is type(args) is tuple
        (blocks,), (threads,) = grid, block
        assert 0 < blocks < 2**31 and 0 < threads <= 1024
        runtime.counts["launches"] += 1
        if runtime.options.idle:
            return
        if self._sizes is None:
            library, sizes = _library(self.code, self.options), (ctypes.c_long * 64)()
            self._sizes, self._call = sizes[: library[f"describe_{self.name}"](sizes)], library[f"call_{self.name}"]
        values, sizes = zip(*map(_packed, args))
        assert list(sizes) == self._sizes and sum(map(abs, sizes)) <= 4096, (
            f"{self.name} takes {self._sizes}, not {sizes}"
        )
        runtime.catch_up()
        launches.append(self.name)
        del launches[:-10000]
        assert _scheduler().launch(self._call, (ctypes.c_char_p * len(values))(*values), blocks, threads), "a deadlock"

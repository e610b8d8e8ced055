"""`RawKernel`: the source is compiled for the CPU over `shim.h`, and its grid is run by `scheduler.cpp`."""

import ctypes
import hashlib
import re
from functools import cache
from pathlib import Path
from types import SimpleNamespace

import numpy as np

from . import nvrtc, runtime
from .building import built, folder
from .driver import enqueue
from .foreign import at, exported

HERE = Path(__file__).parent
options = SimpleNamespace(nvrtc=False)
# The names of the kernels that have been launched, for tests to look at.
launches = []


@cache
def _scheduler():
    # As a PyDLL it keeps the GIL, so that no two launches overlap.
    library = ctypes.PyDLL(built((HERE / "scheduler.cpp").read_text(), "-O1"), ctypes.RTLD_GLOBAL)
    library.launch.restype = ctypes.c_bool
    return library


@cache
def _library(code, nvrtc_options):
    passed = folder() / f"{hashlib.sha1(code.encode()).hexdigest()}.nvrtc"
    if options.nvrtc and not passed.exists():
        # As far as PTX. `test_stand_in.py` takes each file on to machine code.
        nvrtc.compile(code, nvrtc_options, "compute_90")
        passed.touch()
    _scheduler()
    exposed = "".join(f"EXPOSE({name})\n" for name in re.findall(r"^KERNEL (\w+)", code, re.MULTILINE))
    flags = [
        "-nostdlib",
        "-fwrapv",
        "-fno-strict-aliasing",
        "-fno-exceptions",
        "-fno-gnu-unique",
        "-fsanitize=alignment",
        "-fsanitize-undefined-trap-on-error",
        "-Wl,-Bsymbolic",
    ]
    return ctypes.CDLL(built((HERE / "shim.h").read_text() + code + exposed, *flags, "-lgcc"))


_functions = {}


class RawKernel:
    def __init__(self, code, name, options=()):
        self.code, self.name, self.options, self._sizes = code, name, options, None

    @property
    def kernel(self):
        """Each GPU has a function of its own."""
        _functions[number := id(self) + runtime.current.device] = self, runtime.current.device
        return SimpleNamespace(ptr=number)

    def _work(self, blocks, threads, parameters):
        if self._sizes is None:
            library, sizes = _library(self.code, self.options), (ctypes.c_long * 64)()
            self._sizes, self._call = sizes[: library[f"describe_{self.name}"](sizes)], library[f"call_{self.name}"]
        places = at(parameters, np.int64, len(self._sizes)).tolist()
        # rushlight lays each argument right after the one before, and those after the list of their places.
        sizes = np.diff([parameters, *places]).tolist()
        assert sizes == [8 * len(places), *map(abs, self._sizes[:-1])], f"{self.name} takes {self._sizes}, not {sizes}"
        assert sum(map(abs, self._sizes)) <= 4096
        values = [ctypes.string_at(place, abs(size)) for place, size in zip(places, self._sizes)]
        for value, size in zip(values, self._sizes):
            word = int.from_bytes(value[:8], "little", signed=True)
            assert size != -8 or not 0 < abs(word) < 2**20, f"{self.name} got an int for a double"
            if size == 8 and word and word in runtime.on_devices:
                assert runtime.on_devices[word].device_id == runtime.current.device, "memory of another GPU"

        def work():
            launches.append(self.name)
            del launches[:-10000]
            arguments = (ctypes.c_char_p * len(values))(*values)
            assert _scheduler().launch(self._call, arguments, blocks, threads), "a deadlock"

        return work


@exported
def cuLaunchKernel(function, blocks, rows, planes, threads, height, depth, shared, stream, parameters, extra):
    kernel, device = _functions[function]
    assert 0 < blocks < 2**31 and 0 < threads <= 512 and rows == planes == height == depth == 1
    assert device == runtime.current.device and not shared and not extra
    enqueue(stream, None if runtime.options.idle else kernel._work(blocks, threads, parameters))

"""A pytest plugin that puts a strict imitation of CuPy, with two GPUs, in CuPy's place: `pytest -p cupy_stand_in`.

It has only what rushlight uses, and `test_stand_in.py` checks that much against the real CuPy. It refuses
what CuPy refuses and wraps indices as CuPy does. Kernel sources are compiled for the CPU by g++, and really run.
The driver and cuBLASLt are imitated behind their C interfaces.
"""

import sys
from types import ModuleType

import pytest

from . import arrays, blas, driver, foreign, functions, kernels, runtime

__all__ = ["blas", "driver"]


def _module(name, members, **more):
    module = ModuleType(name)
    vars(module).update(members, **more)
    return module


def _exports(source):
    return {name: getattr(source, name) for name in source.EXPORTS.split()}


MODULES = {
    "cupy": _module("cupy", functions.TOP, __version__="14.2.0", ndarray=arrays.ndarray, RawKernel=kernels.RawKernel,
                    get_default_memory_pool=runtime.get_default_memory_pool),
    "cupy.cuda": _module("cupy.cuda", _exports(runtime)),
    "cupy.cuda.driver": _module("cupy.cuda.driver", runtime.DRIVER_CALLS),
    "cupy.cuda.memory": _module("cupy.cuda.memory", {}, OutOfMemoryError=runtime.OutOfMemoryError),
    "cupy.cuda.runtime": _module("cupy.cuda.runtime", runtime.CALLS),
    "cupy.fft": _module("cupy.fft", functions.FFT),
    "cupy.linalg": _module("cupy.linalg", functions.LINALG),
    "cupyx": _module("cupyx", {}, errstate=functions.errstate),
    "cupyx.scipy": _module("cupyx.scipy", {}),
    "cupyx.scipy.special": _module("cupyx.scipy.special", functions.SPECIAL),
}  # fmt: skip
for _name, _each in MODULES.items():
    _parent, _, _child = _name.rpartition(".")
    if _parent:
        setattr(MODULES[_parent], _child, _each)
sys.modules.update(MODULES)


def pytest_addoption(parser):
    parser.addoption("--nvrtc", action="store_true", help="also compile each kernel that runs with NVIDIA's compiler")


def pytest_configure(config):
    kernels.options.nvrtc = config.getoption("--nvrtc")


@pytest.fixture(autouse=True)
def no_misuse():
    yield
    failed, foreign.failures[:] = list(foreign.failures), []
    assert not failed, failed[0]
    found, runtime.stray_writes[:] = list(runtime.stray_writes), []
    assert not found, f"a kernel wrote outside allocations of {found} bytes"

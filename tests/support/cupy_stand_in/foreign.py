"""NVIDIA's C libraries, as one shared object whose functions call Python's. Each takes words and returns a status."""

import ctypes
import traceback
from functools import cache
from types import SimpleNamespace

import numpy as np
from cuda import pathfinder

from .building import built

FUNCTIONS = {}
# What went wrong inside one, for `__init__.py` to report.
failures = []
_WORDS = 16
_real_load = pathfinder.load_nvidia_dynamic_lib


def exported(function, name=None):
    FUNCTIONS[name or function.__name__] = function
    return function


def at(address, dtype, count=1):
    """An array over the memory at an address."""
    return np.frombuffer((ctypes.c_char * (np.dtype(dtype).itemsize * count)).from_address(address), dtype)


class Handles(dict):
    """Objects, by the numbers that C has for them."""

    def add(self, place, made):
        self[id(made)] = made
        at(place, np.int64)[0] = id(made)


def _callback(function):
    def call(*words):
        try:
            return function(*words) or 0
        except Exception:
            failures.append(traceback.format_exc())
            return 1

    return ctypes.CFUNCTYPE(ctypes.c_long, *[ctypes.c_int64] * function.__code__.co_argcount)(call)


@cache
def _library():
    parameters, words = (", ".join(f"{kind}a{k}" for k in range(_WORDS)) for kind in ("long ", ""))
    source = "".join(
        f'long (*to_{name})({parameters});\nextern "C" long {name}({parameters}) {{ return to_{name}({words}); }}\n'
        for name in FUNCTIONS
    )
    path, callbacks = built(source), {name: _callback(each) for name, each in FUNCTIONS.items()}
    for name, callback in callbacks.items():
        ctypes.c_void_p.in_dll(ctypes.CDLL(path), f"to_{name}").value = ctypes.cast(callback, ctypes.c_void_p).value
    # Handles are still being destroyed while Python ends.
    ctypes.pythonapi.Py_IncRef(ctypes.py_object(callbacks))
    return SimpleNamespace(abs_path=path)


def _load(name):
    return _library() if name in ("cuda", "cublasLt") else _real_load(name)


pathfinder.load_nvidia_dynamic_lib = _load

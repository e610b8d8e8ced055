"""NVIDIA's C libraries, whose functions `native/python/gpu.h` calls by their addresses."""

from __future__ import annotations

import ctypes
from functools import cached_property
from typing import Any, NoReturn

import numpy as np
from cuda import pathfinder

_names: dict[int, str] = {}


class Library:
    """An attribute is the address of the function of that name, less the prefix. All parameters must be words."""

    def __init__(self, name: str, prefix: str) -> None:
        self._name, self._prefix = name, prefix

    @cached_property
    def loaded(self) -> ctypes.CDLL:
        return ctypes.CDLL(pathfinder.load_nvidia_dynamic_lib(self._name).abs_path)

    def __getattr__(self, name: str) -> int:
        if not name[0].isupper():
            raise AttributeError(name)
        address: Any = ctypes.cast(getattr(self.loaded, self._prefix + name), ctypes.c_void_p).value
        vars(self)[name], _names[address] = address, self._prefix + name
        return address

    def attempt(self, name: str, *args: Any) -> int:
        """Call a function now, and return its status. A NumPy array is passed by its address."""
        words = [ctypes.c_int64(each.ctypes.data if type(each) is np.ndarray else each) for each in args]
        return getattr(self.loaded, self._prefix + name)(*words)

    def call(self, name: str, *args: Any) -> None:
        if status := self.attempt(name, *args):
            refuse(self._prefix + name, status)

    def create(self, name: str, *args: Any) -> int:
        """The handle that a function leaves in its first argument."""
        self.call(name, made := np.zeros(1, np.int64), *args)
        return made.item()


cuda, cublas = Library("cuda", "cu"), Library("cublasLt", "cublasLt")


def refuse(function: int | str, status: int) -> NoReturn:
    name = _names[function] if isinstance(function, int) else function
    raise RuntimeError(
        f"CUDA error: {name} failed with status {status}. An earlier kernel may be the cause: run with "
        "CUDA_LAUNCH_BLOCKING=1 to find it, and with CUBLASLT_LOG_LEVEL=1 for cuBLAS's reasons."
    )

"""Compiling the files in `kernels`, and launching their kernels."""

from __future__ import annotations

import math
import struct
from collections.abc import Sequence
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

import cupy
import numpy as np

from rushlight._backends.cuda.descriptors import Descriptor
from rushlight._memory.layout import Array, Shape

THREADS = 256
# Kernels loop, so a grid need only be large enough to fill any GPU.
_MOST_BLOCKS = 1 << 16
_WALKED_DIMS = 16

_C_TYPES = {
    "bool": "bool",
    "int8": "signed char",
    "int16": "short",
    "int32": "int",
    "int64": "Long",
    "uint8": "unsigned char",
    "uint16": "unsigned short",
    "uint32": "unsigned",
    "uint64": "Word",
    "float16": "Half",
    "bfloat16": "BFloat16",
    "float32": "float",
    "float64": "double",
    "complex64": "Complex<float>",
    "complex128": "Complex<double>",
}


def c_type(dtype: np.dtype[Any]) -> str:
    if dtype.name not in _C_TYPES:
        name = "complex32" if dtype.names else dtype.name
        raise NotImplementedError(f"On a GPU, {name} can only be stored and moved. Convert the tensor on the CPU.")
    return _C_TYPES[dtype.name]


@cache
def source_of(file: str) -> str:
    return (Path(__file__).parent / "kernels" / file).read_text()


@cache
def compiled(source: str, name: str) -> Any:
    """NVRTC compiles it at its first launch on each GPU, and CuPy keeps the result on disk."""
    return cupy.RawKernel(source_of("common.cuh") + source, name, ("--std=c++17",))


def blocks_for(count: int) -> int:
    return min(-(-count // THREADS), _MOST_BLOCKS)


class Kernel:
    """A kernel of a file. Each way to launch it takes the dtype of the file's `Item`, and then its arguments."""

    def __init__(self, file: str, name: str) -> None:
        self.file, self.name = file, name
        self.by_dtype: dict[np.dtype[Any], Any] = {}

    def launch(self, blocks: int, threads: int, dtype: np.dtype[Any], *args: Any) -> None:
        kernel = self.by_dtype.get(dtype)
        if kernel is None:
            kernel = self.by_dtype[dtype] = compiled(
                f"typedef {c_type(dtype)} Item;\n{source_of(self.file)}", self.name
            )
        if blocks:
            kernel((blocks,), (threads,), tuple(map(_argument, args)))

    def each(self, count: int, dtype: np.dtype[Any], *args: Any) -> None:
        """With threads for `count` independent pieces of work."""
        self.launch(blocks_for(count), THREADS, dtype, *args)

    def in_blocks(self, count: int, length: int, dtype: np.dtype[Any], *args: Any) -> None:
        """With blocks for `count` pieces of work, whose threads share `length` elements."""
        threads = 32 if length <= 256 else 128 if length <= 2048 else 512
        self.launch(min(count, _MOST_BLOCKS), threads, dtype, *args)


def _argument(value: Any) -> Any:
    """CuPy passes an int as 64 bits, which also serve as a pointer, and a bool as 8."""
    if type(value) is Descriptor:
        return value.pointer
    return 0 if value is None else int(value) if type(value) is bool else value


@cache
def _record(words: int) -> np.dtype[Any]:
    return np.dtype([("words", np.int64, (words,))])


def by_value(fields: Sequence[Any], words: int = 0) -> Array:
    """A struct of ints, floats and pointers, with zeros up to `words`. CuPy passes an array of one record by value."""
    words = max(words, len(fields))
    layout = "".join(["d" if type(field) is float else "q" for field in fields])
    packed = struct.pack(layout, *map(_argument, fields)).ljust(8 * words, b"\0")
    return np.frombuffer(packed, _record(words))


def merged_dims(shape: Shape, *byte_strides: Shape) -> list[list[int]]:
    """As few dimensions as can be, in the memory order of the first array: the size and strides of each."""
    dims: list[list[int]] = []
    for size, *steps in sorted(reversed(list(zip(shape, *byte_strides))), key=lambda dim: abs(dim[1]) or math.inf):
        if dims and steps == [dims[-1][0] * step for step in dims[-1][1:]]:
            dims[-1][0] *= size
        elif size != 1:
            dims.append([size, *steps])
    return dims


@lru_cache(maxsize=1024)
def walk(shape: Shape, *byte_strides: Shape) -> Array:
    """The `Walk` of `common.cuh`."""
    dims = merged_dims(shape, *byte_strides)
    if len(dims) > _WALKED_DIMS:
        raise RuntimeError(
            f"A GPU kernel can step along {_WALKED_DIMS} dimensions, but tensors of shape {shape} need {len(dims)}. "
            "Merge some with `reshape`."
        )
    fields = [math.prod(shape), len(dims), *[number for dim in dims for number in dim]]
    return by_value(fields, 2 + _WALKED_DIMS * (1 + len(byte_strides)))


def broadcast_strides(array: Array, shape: Shape) -> Shape:
    own = [0 if size == 1 else stride for size, stride in zip(array.shape, array.strides)]
    return tuple(([0] * len(shape) + own)[len(own) :])


def lines_along(array: Array, dim: int) -> tuple[int, int, int]:
    """For a contiguous array: how many lines run along `dim`, their length, and the distance between two elements."""
    inner = math.prod(array.shape[dim + 1 :])
    return math.prod(array.shape[:dim]) * inner, array.shape[dim], inner

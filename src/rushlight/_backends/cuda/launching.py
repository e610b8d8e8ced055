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

from rushlight import _native
from rushlight._backends.cuda.libraries import cuda
from rushlight._memory.layout import Array, Shape

THREADS = 256
# Kernels loop, so a grid need only be large enough to fill any GPU.
_MOST_BLOCKS = 1 << 16
WALKED_DIMS = 16
# Loading several elements at once pays for compiling another kernel from this many on.
_FEWEST_PACKED = 1 << 12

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


def launch(kernel: Any, blocks: int, threads: int, args: Sequence[Any]) -> None:
    """A tuple among `args` is a struct. `launch` in `_native.pyi` tells what else they may be."""
    if blocks:
        grid = blocks, 1, 1, threads, 1, 1, 0, _native.STREAM
        _native.launch(kernel, (cuda.LaunchKernel, kernel.kernel.ptr, *grid, [[each] for each in args], None))


def blocks_for(count: int) -> int:
    return min(-(-count // THREADS), _MOST_BLOCKS)


def alignment_of(array: Any) -> int:
    """Up to 16 bytes, which is all that a replay tells apart."""
    return math.gcd(array.pointer, 16)


def lanes_for(arrays: Sequence[Any], *lengths: int) -> int:
    """How many elements of these arrays a thread can take at once, if no pack may cross a multiple of `lengths`."""
    if max([each.size for each in arrays]) < _FEWEST_PACKED:
        return 1
    return math.gcd(8, *lengths, *[alignment_of(each) // each.itemsize or 1 for each in arrays])


def source_for(file: str, item: str, lanes: int) -> str:
    return f"typedef {item} Item;\nconstexpr int kLanes = {lanes};\n{source_of('items.cuh')}{source_of(file)}"


class Kernel:
    """A kernel of a file. Each way to launch it takes the dtype of the file's `Item`, and then its arguments."""

    def __init__(self, file: str, name: str) -> None:
        self.file, self.name = file, name
        self.forms: dict[tuple[np.dtype[Any], int], Any] = {}

    def launch(self, blocks: int, threads: int, dtype: np.dtype[Any], *args: Any, lanes: int = 1) -> None:
        kernel = self.forms.get((dtype, lanes))
        if kernel is None:
            kernel = self.forms[dtype, lanes] = compiled(source_for(self.file, c_type(dtype), lanes), self.name)
        launch(kernel, blocks, threads, args)

    def each(self, count: int, dtype: np.dtype[Any], *args: Any) -> None:
        """With threads for `count` independent pieces of work."""
        self.launch(blocks_for(count), THREADS, dtype, *args)

    def in_blocks(self, count: int, length: int, dtype: np.dtype[Any], *args: Any, lanes: int = 1) -> None:
        """With blocks for `count` pieces of work, whose threads share `length` elements."""
        threads = 32 if length <= 256 else 64 if length <= 256 * lanes else 128 if length <= 1024 * lanes else 512
        self.launch(min(count, _MOST_BLOCKS), threads, dtype, *args, lanes=lanes)


def by_value(fields: Sequence[Any], words: int = 0) -> tuple[Any, ...]:
    """A struct of ints, floats and pointers, with zeros up to `words`."""
    return *fields, bytes(8 * max(words - len(fields), 0))


def merged_dims(shape: Shape, *byte_strides: Shape) -> list[list[int]]:
    """As few dimensions as can be, in the memory order of the first array: the size and strides of each."""
    dims: list[list[int]] = []
    for size, *steps in sorted(reversed(list(zip(shape, *byte_strides))), key=lambda dim: abs(dim[1]) or math.inf):
        if dims and steps == [dims[-1][0] * step for step in dims[-1][1:]]:
            dims[-1][0] *= size
        elif size != 1:
            dims.append([size, *steps])
    return dims


def in_packs(dims: list[list[int]], lanes: int) -> list[list[int]]:
    return [[dims[0][0] // lanes, *[step * lanes for step in dims[0][1:]]], *dims[1:]] if lanes > 1 else dims


def walk_along(dims: list[list[int]], arrays: int, room: int = WALKED_DIMS) -> bytes:
    """The `Walk` of `common.cuh`."""
    if len(dims) > WALKED_DIMS:
        raise RuntimeError(
            f"A GPU kernel can step along {WALKED_DIMS} dimensions, but these tensors need {len(dims)}. "
            "Merge some with `reshape`."
        )
    fields = [math.prod([dim[0] for dim in dims]), len(dims), *[number for dim in dims for number in dim]]
    return struct.pack(f"{len(fields)}q", *fields).ljust(8 * (2 + room * (1 + arrays)), b"\0")


@lru_cache(maxsize=1024)
def walk(shape: Shape, *byte_strides: Shape) -> bytes:
    return walk_along(merged_dims(shape, *byte_strides), len(byte_strides))


def broadcast_strides(array: Array, shape: Shape) -> Shape:
    own = [0 if size == 1 else stride for size, stride in zip(array.shape, array.strides)]
    return tuple(([0] * len(shape) + own)[len(own) :])


def lines_along(array: Array, dim: int) -> tuple[int, int, int]:
    """For a contiguous array: how many lines run along `dim`, their length, and the distance between two elements."""
    inner = math.prod(array.shape[dim + 1 :])
    return math.prod(array.shape[:dim]) * inner, array.shape[dim], inner

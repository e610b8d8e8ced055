"""Elementwise kernels, written out from NumPy functions. Each takes operands of any strides in one launch."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from rushlight import _native
from rushlight._backends.cuda.descriptors import Descriptor
from rushlight._backends.cuda.expressions import Symbol, Untraceable, c_value
from rushlight._backends.cuda.launching import THREADS, blocks_for, broadcast_strides, c_type, compiled, source_of, walk
from rushlight._backends.cuda.memory import OnGpu, empty
from rushlight._memory.layout import Array, Shape, memory_order, root_of, strides_in_order

_FLOAT32, _NUMBERS = np.dtype(np.float32), {int: np.dtype(np.int64), float: np.dtype(np.float64)}
_MOST_PLANS = 256

_KERNEL = """
KERNEL elementwise(Walk<{arrays}> walk, char* result{parameters}) {{
  FOR_EACH(i, walk.count) {{
    Long at[{arrays}];
    walk.locate(i, at);
    {lines}
    store(({stored}*)(result + at[0]), {value});
  }}
}}
"""


@cache
def computed_in(dtype: np.dtype[Any]) -> np.dtype[Any]:
    return _FLOAT32 if dtype.name.startswith(("float16", "bfloat16", "float8")) else dtype


def strides_of_result(shape: Shape, operands: Sequence[OnGpu]) -> Shape | None:
    """The layout that an elementwise result has on the CPU too, or None if that is contiguous."""
    if all(each.flags.c_contiguous for each in operands):
        return None
    corners = [each[(*[slice(2)] * each.ndim, ...)] for each in operands]
    model = _native.empty_like_result(bool, *corners)
    return strides_in_order(shape, memory_order(model)) if 0 not in shape else None


class _Plan(NamedTuple):
    kernel: Any
    grid: tuple[int]
    walk: Array
    shape: Shape
    dtype: np.dtype[Any]
    strides: Shape | None
    # The places of the operands that the kernel takes.
    passed: list[int]


class Elementwise:
    """`function` as a kernel. Call it with descriptors and numbers; any other operand is compiled in as a constant.

    Half types are computed in float32. The result has `dtype`, or is written to `out`, or else has NumPy's dtype.
    `file` has the C functions that it calls.
    """

    def __init__(
        self, function: Callable[..., Any], dtype: np.dtype[Any] | None = None, file: str = "elementwise.cu"
    ) -> None:
        self.function, self.dtype, self.file = function, dtype, file
        self.plans: dict[tuple[Any, ...], _Plan] = {}
        self.kernels: dict[tuple[Any, ...], tuple[Any, np.dtype[Any]] | None] = {}

    def __call__(self, *operands: Any, out: OnGpu = None) -> OnGpu:
        key = tuple(map(_layout_of, (*operands, out)))
        plan = self.plans.get(key)
        if plan is None:
            if len(self.plans) >= _MOST_PLANS:
                self.plans.clear()
            plan = self.plans[key] = self._plan(operands, out)
        if out is None:
            out = empty(plan.shape, plan.dtype, plan.strides)
        else:
            operands = tuple([_safe_from(out, each) if type(each) is Descriptor else each for each in operands])
        if plan.grid[0]:
            passed = [operands[place] for place in plan.passed]
            values = [each.pointer if type(each) is Descriptor else each for each in passed]
            plan.kernel(plan.grid, (THREADS,), (plan.walk, out.pointer, *values))
        return out

    def _plan(self, operands: Sequence[Any], out: OnGpu) -> _Plan:
        arrays = [each for each in operands if type(each) is Descriptor]
        shape = np.broadcast_shapes(*[each.shape for each in arrays]) if out is None else out.shape
        stored = self.dtype if out is None else out.dtype
        key = (stored, *[(each.dtype,) if type(each) is Descriptor else _layout_of(each) for each in operands])
        if key not in self.kernels:
            try:
                self.kernels[key] = self._write_kernel(operands, stored)
            except Untraceable:
                self.kernels[key] = None
        if (written := self.kernels[key]) is None:
            raise Untraceable
        kernel, dtype = written
        strides = strides_of_result(shape, arrays) if out is None else None
        if out is None:
            steps = tuple([step * dtype.itemsize for step in strides or strides_in_order(shape, range(len(shape)))])
        else:
            steps = out.strides
        route = walk(shape, steps, *[broadcast_strides(each, shape) for each in arrays])
        passed = [place for place, each in enumerate(operands) if type(each) is Descriptor or type(each) in _NUMBERS]
        return _Plan(kernel, (blocks_for(math.prod(shape)),), route, shape, dtype, strides, passed)

    def _write_kernel(self, operands: Sequence[Any], stored: np.dtype[Any] | None) -> tuple[Any, np.dtype[Any]]:
        lines: list[str] = []
        symbols, parameters, arrays = list(operands), "", 1
        for place, each in enumerate(operands):
            if type(each) is Descriptor:
                load = f"widened(*(const {c_type(each.dtype)}*)(in{place} + at[{arrays}]))"
                symbols[place] = Symbol(lines, load, computed_in(each.dtype))
                parameters, arrays = f"{parameters}, const char* in{place}", arrays + 1
            elif type(each) in _NUMBERS:
                symbols[place] = Symbol(lines, f"in{place}", _NUMBERS[type(each)], weak=True)
                parameters += f", {c_type(_NUMBERS[type(each)])} in{place}"
        result = self.function(*symbols)
        if not isinstance(result, Symbol) or (stored is not None and stored.kind == "c"):
            raise Untraceable
        stored = result.dtype if stored is None else stored
        value, body = c_value(result, result.dtype), "\n    ".join(lines)
        source = _KERNEL.format(arrays=arrays, parameters=parameters, lines=body, stored=c_type(stored), value=value)
        return compiled(source_of(self.file) + source, "elementwise"), stored


def _layout_of(operand: Any) -> Any:
    if type(operand) is Descriptor:
        return operand.shape, operand.strides, operand.dtype
    return type(operand) if type(operand) in _NUMBERS or type(operand) is complex else operand


def _safe_from(out: OnGpu, operand: OnGpu) -> OnGpu:
    """`operand`, or a copy if one thread could overwrite what another has yet to read."""
    if operand is out or (root_of(operand) is not root_of(out) and not (out.memory.shared or operand.memory.shared)):
        return operand
    in_step = operand.pointer == out.pointer and (operand.shape, operand.strides) == (out.shape, out.strides)
    if (in_step and operand.itemsize == out.itemsize) or not np.may_share_memory(operand, out):
        return operand
    # The plan has the operand's strides, so the copy must have them too.
    reach = [(size - 1) * stride for size, stride in zip(operand.shape, operand.strides)]
    before, nbytes = -sum(each for each in reach if each < 0), sum(map(abs, reach)) + operand.itemsize
    twin = Descriptor(operand.shape, operand.dtype, empty((nbytes,), np.dtype(np.uint8)), before, operand.strides)
    for source, target in zip(as_bits(operand), as_bits(twin)):
        identity(source, out=target)
    return twin


def as_bits(array: OnGpu) -> list[OnGpu]:
    """The elements as unsigned integers, which can be moved whatever they mean. The widest take two arrays."""
    parts = [array.real, array.imag] if array.itemsize == 16 else [array]
    return [part.view(f"u{part.itemsize}") for part in parts]


identity = Elementwise(lambda value: value)

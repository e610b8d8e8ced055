"""Elementwise kernels, written out from NumPy functions. Each takes operands of any strides in one launch."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from rushlight import _native
from rushlight._backends.cuda import launching
from rushlight._backends.cuda.descriptors import Descriptor, outline
from rushlight._backends.cuda.expressions import Symbol, Untraceable, c_value
from rushlight._backends.cuda.launching import THREADS, WALKED_DIMS, alignment_of, broadcast_strides, c_type
from rushlight._backends.cuda.memory import OnGpu, empty
from rushlight._memory.layout import Shape, memory_order, root_of, strides_in_order

_FLOAT32 = np.dtype(np.float32)
_MOST_PLANS = 256

_KERNEL = """
KERNEL elementwise(Walk<{arrays}, {dims}> walk, char* result{parameters}) {{
  FOR_EACH(i, walk.count) {{
    Long at[{arrays}];
    walk.locate(i, at);
    {loads}
    Pack<{stored}, {lanes}> made;
    UNROLL for (int lane = 0; lane < {lanes}; ++lane) {{
      {lines}
      store(&made[lane], {value});
    }}
    *(decltype(made)*)(result + at[0]) = made;
  }}
}}
"""


class Address(NamedTuple):
    """An operand that is passed as the number of its address."""

    array: OnGpu


_NUMBERS = {int: np.dtype(np.int64), Address: np.dtype(np.int64), float: np.dtype(np.float64)}


class _Form(NamedTuple):
    """The lanes of the result and of each operand that is an array, and the number of dimensions if it is fixed."""

    lanes: tuple[int, ...]
    dims: int = WALKED_DIMS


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


class _Trace(NamedTuple):
    parameters: str
    lines: str
    value: str
    dtype: np.dtype[Any]
    # The place and the C type of each operand that is an array.
    arrays: tuple[tuple[int, str], ...]


@cache
def _kernel(file: str, trace: _Trace, form: _Form) -> Any:
    loads = [
        f"const auto pack{place} = *(const Pack<{item}, {lanes}>*)(in{place} + at[{number}]);"
        f" constexpr int step{place} = {int(lanes > 1)};"
        for number, ((place, item), lanes) in enumerate(zip(trace.arrays, form.lanes[1:]), 1)
    ]
    sizes = {"arrays": len(form.lanes), "dims": form.dims, "lanes": form.lanes[0]}
    source = _KERNEL.format(**trace._asdict() | sizes, loads="\n    ".join(loads), stored=c_type(trace.dtype))
    return launching.compiled(launching.source_of(file) + source, "elementwise")


def _form_for(dims: list[list[int]], arrays: Sequence[OnGpu]) -> _Form:
    """The first of `arrays` is the result. Packs need each to be unbroken or constant along the fastest dimension."""
    single = _Form((1,) * len(arrays))
    if not dims or dims[0][1] != arrays[0].itemsize:
        return single
    (length, *steps), stepped = dims[0], []
    for place, (array, step) in enumerate(zip(arrays, steps), 1):
        if step not in (0, array.itemsize):
            return single
        if step:
            stepped.append(array)
            length = math.gcd(length, *[dim[place] // step for dim in dims[1:]])
    lanes = launching.lanes_for(stepped, length)
    return _Form(tuple([lanes if step else 1 for step in steps]), len(dims)) if lanes > 1 else single


class _Plan(NamedTuple):
    kernel: Any
    blocks: int
    walk: bytes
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
        self.traces: dict[tuple[Any, ...], _Trace | None] = {}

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
        launching.launch(plan.kernel, plan.blocks, THREADS, (plan.walk, out, *[operands[k] for k in plan.passed]))
        return out

    def _plan(self, operands: Sequence[Any], out: OnGpu) -> _Plan:
        arrays = [each for each in operands if type(each) is Descriptor]
        shape = np.broadcast_shapes(*[each.shape for each in arrays]) if out is None else out.shape
        stored = self.dtype if out is None else out.dtype
        key = (stored, *[(each.dtype,) if type(each) is Descriptor else _layout_of(each) for each in operands])
        if key not in self.traces:
            try:
                self.traces[key] = self._trace(operands, stored)
            except Untraceable:
                self.traces[key] = None
        if (trace := self.traces[key]) is None:
            raise Untraceable
        strides = strides_of_result(shape, arrays) if out is None else None
        out = outline(shape, trace.dtype, strides) if out is None else out
        dims = launching.merged_dims(shape, out.strides, *[broadcast_strides(each, shape) for each in arrays])
        form = _form_for(dims, [out, *arrays])
        route = launching.walk_along(launching.in_packs(dims, form.lanes[0]), len(form.lanes), form.dims)
        passed = [place for place, each in enumerate(operands) if type(each) is Descriptor or type(each) in _NUMBERS]
        blocks = launching.blocks_for(out.size // form.lanes[0])
        return _Plan(_kernel(self.file, trace, form), blocks, route, shape, trace.dtype, strides, passed)

    def _trace(self, operands: Sequence[Any], stored: np.dtype[Any] | None) -> _Trace:
        lines: list[str] = []
        symbols, parameters, arrays = list(operands), "", []
        for place, each in enumerate(operands):
            if type(each) is Descriptor:
                symbols[place] = Symbol(lines, f"widened(pack{place}[lane * step{place}])", computed_in(each.dtype))
                parameters += f", const char* in{place}"
                arrays.append((place, c_type(each.dtype)))
            elif type(each) in _NUMBERS:
                symbols[place] = Symbol(lines, f"in{place}", _NUMBERS[type(each)], weak=True)
                parameters += f", {c_type(_NUMBERS[type(each)])} in{place}"
        result = self.function(*symbols)
        if not isinstance(result, Symbol) or (stored is not None and stored.kind == "c"):
            raise Untraceable
        stored = result.dtype if stored is None else stored
        return _Trace(parameters, "\n      ".join(lines), c_value(result, result.dtype), stored, tuple(arrays))


def _layout_of(operand: Any) -> Any:
    if type(operand) is Descriptor:
        return operand.shape, operand.strides, operand.dtype, alignment_of(operand)
    return type(operand) if type(operand) in _NUMBERS or type(operand) is complex else operand


def _safe_from(out: OnGpu, operand: OnGpu) -> OnGpu:
    """`operand`, or a copy if one thread could overwrite what another has yet to read."""
    if operand is out or (root_of(operand) is not root_of(out) and not (out.memory.shared or operand.memory.shared)):
        return operand
    in_step = operand.pointer == out.pointer and (operand.shape, operand.strides) == (out.shape, out.strides)
    if (in_step and operand.itemsize == out.itemsize) or not np.may_share_memory(operand, out):
        return operand
    # The plan has the operand's strides, so the copy must have them too. With packs, `before` keeps them aligned.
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

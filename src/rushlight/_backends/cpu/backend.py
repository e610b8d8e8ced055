"""Running primitives on the CPU, where a primitive's own forward serves."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from rushlight import _native
from rushlight._backends.cpu.arrays import cast, empty
from rushlight._backends.cpu.pointwise import run_in_numpy
from rushlight._base.quiet import QUIET
from rushlight._core.kinds import Kind
from rushlight._core.tensor import Tensor, arrays_of
from rushlight._memory.copying import assign
from rushlight._memory.layout import Array, root_of


class Backend:
    empty, assign = staticmethod(empty), staticmethod(assign)

    def __init__(self, index: None) -> None:
        pass

    def fill(self, array: Array, value: complex) -> None:
        QUIET.copy().run(assign, array, np.array(value))

    def has_kernel(self, primitive: Any) -> bool:
        return True

    def run(self, primitive: Any, kind: Kind, args: Sequence[Any]) -> Any:
        if primitive.exact:
            return QUIET.copy().run(_run_forward, primitive, arrays_of(args))
        return QUIET.copy().run(_run_widened, primitive, kind, args)

    def mutate(self, primitive: Any, forward: Callable[..., None], arrays: Sequence[Any]) -> None:
        QUIET.copy().run(forward, np, *arrays)

    def pointwise_kernel(self, primitive: Any, kind: Kind, result_kind: Kind) -> Callable[..., Array]:
        def in_numpy(*arrays: Any) -> Array:
            return QUIET.copy().run(run_in_numpy, primitive, kind, result_kind, arrays[:-1], arrays[-1])

        return _native.pointwise_kernel(primitive.name, kind.dtype.name) or in_numpy


def _run_forward(primitive: Any, arrays: list[Any]) -> Any:
    made = primitive.forward(np, *arrays)
    if primitive.finished:
        return made
    if isinstance(made, tuple | list):
        results: list[Array] = []
        for each in made:
            results.append(_own_array(each, (*arrays, *results)))
        return tuple(results)
    return _own_array(made, arrays)


def _run_widened(primitive: Any, kind: Kind, args: Sequence[Any]) -> Any:
    """Half types are computed in float32."""
    arrays, has_operands = list(args), False
    for place, arg in enumerate(args):
        if isinstance(arg, Tensor):
            own, has_operands = arg._kind, True
            arrays[place] = arg._array if own.wide is own else cast(arg._array, own.wide.numpy)
    made = _run_forward(primitive, arrays)
    if kind.wide is kind or not has_operands:
        return made
    narrow = {kind.wide.numpy: kind.numpy, kind.wide.dtype.to_real().numpy: kind.dtype.to_real().numpy}
    if type(made) is tuple:
        return tuple([cast(each, narrow[each.dtype]) if each.dtype in narrow else each for each in made])
    return cast(made, narrow[made.dtype]) if made.dtype in narrow else made


def _own_array(made: Any, others: Sequence[Any]) -> Array:
    """`made` as a contiguous, writable array that fills its memory and shares it with none of `others`."""
    if type(made) is not np.ndarray:
        return np.array(made)
    root, flags = root_of(made), made.flags
    if not flags.c_contiguous or not flags.writeable or root.nbytes != made.nbytes:
        return made.copy()
    for other in others:
        if other is root or (type(other) is np.ndarray and other.base is root):
            return made.copy()
    return made

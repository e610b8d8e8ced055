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
from rushlight._core.tensor import Tensor
from rushlight._memory.copying import assign
from rushlight._memory.layout import Array


class Backend:
    empty, assign = staticmethod(empty), staticmethod(assign)

    def __init__(self, index: None) -> None:
        pass

    def fill(self, array: Array, value: complex) -> None:
        QUIET.copy().run(assign, array, np.array(value))

    def has_kernel(self, primitive: Any) -> bool:
        return True

    def run(self, primitive: Any, kind: Kind, args: Sequence[Any]) -> Any:
        return QUIET.copy().run(_run_widened, primitive, kind, args)

    def mutate(self, primitive: Any, forward: Callable[..., None], arrays: Sequence[Any]) -> None:
        QUIET.copy().run(forward, np, *arrays)

    def pointwise_kernel(self, primitive: Any, kind: Kind, result_kind: Kind) -> Callable[..., Array]:
        def in_numpy(*arrays: Any) -> Array:
            return run_in_numpy(primitive, kind, result_kind, arrays[:-1], arrays[-1])

        return _native.pointwise_kernel(primitive.name, kind.dtype.name) or in_numpy


def _run_widened(primitive: Any, kind: Kind, args: Sequence[Any]) -> Any:
    """Half types are computed in float32. The core runs every other forward itself."""
    arrays, has_operands = list(args), False
    for place, arg in enumerate(args):
        if isinstance(arg, Tensor):
            own, has_operands = arg._kind, True
            arrays[place] = arg._array if own.wide is own else cast(arg._array, own.wide.numpy)
    made = primitive.forward(np, *arrays)
    if kind.wide is kind or not has_operands:
        return made
    narrow = {kind.wide.numpy: kind.numpy, kind.wide.dtype.to_real().numpy: kind.dtype.to_real().numpy}
    parts = [np.asarray(each) for each in (made if isinstance(made, tuple | list) else (made,))]
    parts = [cast(each, narrow[each.dtype]) if each.dtype in narrow else each for each in parts]
    return parts if isinstance(made, tuple | list) else parts[0]

"""Elementwise ops that have no native kernel for their dtype."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from rushlight import _native
from rushlight._backends.cpu.arrays import cast
from rushlight._backends.cpu.special import native
from rushlight._base import dtypes
from rushlight._core.kinds import Kind
from rushlight._core.promotion import checked_width
from rushlight._core.vocabulary import Vocabulary
from rushlight._memory.copying import assign
from rushlight._memory.layout import Array

_ON_ARRAYS = Vocabulary(np, native)


def float32_kernel(name: str) -> Callable[..., Array]:
    """The native elementwise kernel `(*operands, out)` with this name."""
    kernel = _native.pointwise_kernel(name, "float32")
    if kernel is None:
        raise ImportError(f"The compiled module has no kernel '{name}'. Build rushlight again.")
    return kernel


def run_in_numpy(primitive: Any, kind: Kind, result_kind: Kind, operands: Sequence[Any], out: Array | None) -> Array:
    inputs = operands
    if kind.wide is not kind or not kind.differentiable:
        inputs = list(operands)
        for place in primitive.promoted:
            operand = operands[place]
            if type(operand) is np.ndarray:
                if kind.wide is not kind:
                    inputs[place] = cast(operand, kind.wide.numpy)
            elif not kind.differentiable and primitive.returns is None:
                # An int outside the dtype's range wraps around. A comparison sees its true value.
                inputs[place] = np.array(checked_width(primitive.name, operand)).astype(kind.numpy)
    made = primitive.forward(_ON_ARRAYS, *inputs)
    if type(made) is not np.ndarray:
        made = np.array(made)
    if out is None:
        ready = made.dtype == result_kind.numpy and made.base is None and made.flags.c_contiguous
        for operand in operands:
            if type(operand) is np.ndarray and (operand is made or (made.ndim > 1 and not operand.flags.c_contiguous)):
                ready = False
        if ready:
            return made
        arrays = [each for each in operands if type(each) is np.ndarray]
        if result_kind.dtype is dtypes.complex32:
            # NumPy holds it as a record, and the native code allocates only numbers.
            out = _native.empty_like_result(np.float32, *arrays).view(result_kind.numpy)
        else:
            out = _native.empty_like_result(result_kind.numpy, *arrays)
    assign(out, made)
    return out

"""The family of ops that reduce some dimensions to one element each."""

from __future__ import annotations

from typing import Any

from rushlight._base.dtypes import DType
from rushlight._core.tensor import Tensor
from rushlight._dispatch.primitive import Primitive, along_dims
from rushlight._memory.layout import Shape


def reduced_shape(shape: Shape, dims: Shape, keepdim: bool) -> Shape:
    if keepdim:
        return tuple([1 if dim in dims else size for dim, size in enumerate(shape)])
    return tuple([size for dim, size in enumerate(shape) if dim not in dims])


class Reduction(Primitive):
    """Its forward takes `(xp, input, dims, keepdim, ...)`, with `dims` from `reduced_dims`: none for a 0-d tensor.

    Args:
        returns: The result's dtype, if it is not the input's.
    """

    def __init__(self, name: str, *, returns: DType | None = None, **options: Any) -> None:
        def describe(input: Tensor, dims: Shape, keepdim: bool, *rest: Any) -> tuple[Shape, DType]:
            return reduced_shape(input._shape, dims, keepdim), returns or input.dtype

        super().__init__(name, shape=describe, batch=along_dims, **options)

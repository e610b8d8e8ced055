"""`unfold` and `fold`: from images to the patches under a sliding kernel, and back."""

from __future__ import annotations

import math

from rushlight._backends.cpu import patches as kernels
from rushlight._base.dtypes import BOOLS, FLOATS
from rushlight._core.arguments import check_dtype
from rushlight._core.tensor import Tensor
from rushlight._core.types import Dims
from rushlight._dispatch import Primitive, over_leading_dims
from rushlight._dispatch.public import FUNCTIONAL, public
from rushlight._memory.layout import Shape
from rushlight._memory.windows import Sliding
from rushlight._native import per_dim
from rushlight._ops.base.reshaping import reshaped
from rushlight._ops.base.spatial import check_size

_extract: Primitive = Primitive(
    "im2col",
    shown_as="unfold",
    forward=kernels.extract,
    exact=True,
    d_image=lambda grad, image_shape, sliding: _accumulate(grad, image_shape[-2:], sliding),
    shape=lambda image, kernel, positions, _: ((*image.shape[:-2], *kernel, *positions), image.dtype),
    batch=over_leading_dims,
    linear=True,
)

_accumulate: Primitive = Primitive(
    "fold",
    forward=kernels.accumulate,
    d_patches=lambda grad, patches_shape, sliding: _extract(grad, patches_shape[-4:-2], patches_shape[-2:], sliding),
    shape=lambda patches, size, _: ((*patches.shape[:-4], *size), patches.dtype),
    batch=over_leading_dims,
    linear=True,
)


def _pair(op: str, name: str, value: Dims, least: int) -> Shape:
    if isinstance(value, (tuple, list)) and len(value) != 2:
        raise RuntimeError(f"{op}: {name} must be one int or 2 of them, but got {value}.")
    return per_dim(op, name, value, 2, least)


def _placement(
    op: str, size: Shape, kernel: Shape, dilation: Dims, padding: Dims, stride: Dims
) -> tuple[Shape, Sliding]:
    sliding = Sliding(
        _pair(op, "stride", stride, 1), _pair(op, "padding", padding, 0), _pair(op, "dilation", dilation, 1)
    )
    positions = sliding.positions(size, kernel)
    if min(positions) < 1:
        raise RuntimeError(
            f"{op}: kernel_size {kernel} with dilation {sliding.dilation} does not fit into an image of size {size} "
            f"with padding {sliding.padding}. Use a smaller kernel or more padding."
        )
    return positions, sliding


def _check_input(op: str, input: Tensor, names: tuple[str, ...]) -> None:
    if input.ndim - len(names) not in (0, 1) or 0 in input.shape[-len(names) :]:
        raise (IndexError if op == "unfold" and input.ndim < 3 else RuntimeError)(
            f"{op}: expected an input of shape ([batch,] {', '.join(names)}), in which only the batch may be empty, "
            f"but got shape {tuple(input.shape)}."
        )
    check_dtype(op, input.dtype, FLOATS | BOOLS)


@public(into=FUNCTIONAL)
def unfold(input: Tensor, kernel_size: Dims, dilation: Dims = 1, padding: Dims = 0, stride: Dims = 1) -> Tensor:
    """Copy each patch of images `([batch,] channels, height, width)` into a column.

    >>> F.unfold(rl.arange(3.0).view(1, 1, 3), (1, 2))
    tensor([[0., 1.],
            [1., 2.]])
    """
    _check_input("unfold", input, ("channels", "height", "width"))
    kernel = _pair("unfold", "kernel_size", kernel_size, 1)
    positions, sliding = _placement("unfold", input._shape[-2:], kernel, dilation, padding, stride)
    check_size("unfold", input._shape[:-2] + kernel, positions)
    *batch, channels, _, _ = input._shape
    columns = (*batch, channels * math.prod(kernel), math.prod(positions))
    return reshaped(_extract(input, kernel, positions, sliding), columns)


@public(into=FUNCTIONAL)
def fold(
    input: Tensor, output_size: Dims, kernel_size: Dims, dilation: Dims = 1, padding: Dims = 0, stride: Dims = 1
) -> Tensor:
    """Put columns, as `unfold` makes them, back into images of `output_size`, and sum where patches overlap."""
    _check_input("fold", input, ("channels * taps", "patches"))
    size, kernel = _pair("fold", "output_size", output_size, 0), _pair("fold", "kernel_size", kernel_size, 1)
    positions, sliding = _placement("fold", size, kernel, dilation, padding, stride)
    *batch, rows, columns = input.shape
    if rows % math.prod(kernel) or columns != math.prod(positions):
        raise RuntimeError(
            f"fold: output_size {size} has {math.prod(positions)} patches with {math.prod(kernel)} elements for each "
            f"channel, which input of shape {tuple(input.shape)} does not match. Pass the options given to `unfold`."
        )
    check_size("fold", (*batch, rows // math.prod(kernel)), size)
    return _accumulate(input.reshape(*batch, rows // math.prod(kernel), *kernel, *positions), size, sliding)

"""torchvision's deformable convolution: each tap reads the input at a place that an offset has moved."""

from __future__ import annotations

import rushlight as rl
from rushlight import Tensor
from rushlight.nn import functional as F

__all__ = ["_deform_conv2d_backward", "deform_conv2d"]


# fmt: off
def deform_conv2d(input: Tensor, weight: Tensor, offset: Tensor, mask: Tensor, bias: Tensor, stride_h: int,
                  stride_w: int, pad_h: int, pad_w: int, dilation_h: int, dilation_w: int, groups: int,
                  offset_groups: int, use_mask: bool) -> Tensor:
    (batch, channels, height, width), (filters, _, taps_h, taps_w) = input.shape, weight.shape
    rows = _taps(input, height, taps_h, stride_h, pad_h, dilation_h)
    columns = _taps(input, width, taps_w, stride_w, pad_w, dilation_w)
    taps, size = offset_groups * taps_h * taps_w, (rows.shape[1], columns.shape[1])
    needed = {"offset": (offset, (batch, 2 * taps, *size)), "weight": (weight[0], (channels / groups, taps_h, taps_w))}
    for name, (given, shape) in {**needed, **({"mask": (mask, (batch, taps, *size))} if use_mask else {})}.items():
        if tuple(given.shape) != shape or channels % offset_groups or filters % groups:
            raise RuntimeError(
                f"deform_conv2d: for an input of shape {tuple(input.shape)}, with {groups} and {offset_groups} groups "
                f"of weights and offsets that divide the channels, {name} needs {shape}, not {tuple(given.shape)}."
            )
    offset = offset.reshape(batch, offset_groups, taps_h, taps_w, 2, *size)
    y, x = offset[:, :, :, :, 0] + rows[:, None, :, None], offset[:, :, :, :, 1] + columns[:, None]

    # A row for each cell, in a frame of zeros to which every place outside is clamped.
    cells = F.pad(input, (1, 1, 1, 1)).unflatten(1, (offset_groups, -1)).movedim(2, -1).flatten(0, 3)
    starts = rl.arange(batch * offset_groups, device=input.device).view(batch, offset_groups, 1, 1, 1, 1) * (height + 2)
    top, left = y.detach().floor(), x.detach().floor()
    scale = mask.reshape(y.shape) if use_mask else 1
    samples = sum(
        cells[(starts + row.long().clamp(0, height + 1)) * (width + 2) + column.long().clamp(0, width + 1)]
        * (row_share * column_share * scale)[..., None]
        for row, row_share in ((top + 1, 1 - (y - top)), (top + 2, y - top))
        for column, column_share in ((left + 1, 1 - (x - left)), (left + 2, x - left))
    )
    patches = rl.movedim(samples, -1, 2).reshape(batch, groups, weight[0].numel(), size[0] * size[1])  # type: ignore[arg-type]
    return (weight.reshape(groups, filters // groups, -1) @ patches).view(batch, filters, *size) + bias[:, None, None]


def _deform_conv2d_backward(grad: Tensor, input: Tensor, weight: Tensor, offset: Tensor, mask: Tensor, bias: Tensor,
                            stride_h: int, stride_w: int, pad_h: int, pad_w: int, dilation_h: int, dilation_w: int,
                            groups: int, offset_groups: int,
                            use_mask: bool) -> tuple[Tensor, Tensor, Tensor, Tensor, Tensor]:
    leaves = [each.detach().requires_grad_() for each in (input, weight, offset, mask, bias)]
    options = stride_h, stride_w, pad_h, pad_w, dilation_h, dilation_w, groups, offset_groups, use_mask
    with rl.enable_grad():
        result = deform_conv2d(*leaves, *options)  # type: ignore[call-arg, arg-type]
    return rl.autograd.grad(result, leaves, grad, materialize_grads=True)
# fmt: on


def _taps(like: Tensor, length: int, taps: int, stride: int, pad: int, dilation: int) -> Tensor:
    """Along one axis, where each tap of each output would read with no offset."""
    room = length + 2 * pad - dilation * (taps - 1)
    if min(stride, dilation, room, pad + 1) < 1:
        raise RuntimeError(
            f"deform_conv2d: {taps} taps of stride {stride}, padding {pad} and dilation {dilation} exceed {length}."
        )
    return (rl.arange(taps)[:, None] * dilation + rl.arange(0, room, stride) - pad).to(like)

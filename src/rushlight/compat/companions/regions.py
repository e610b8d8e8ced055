"""torchvision's pooling over regions of interest, each given as an image's index and two corners.

Every kind but the maximum is linear and separable: a region's result is `down @ crop @ across.T`, for two small
matrices of weights. They are made on the host, in the regions' own precision, on which rounding to cells depends.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np

import rushlight as rl
from rushlight import Tensor

__all__ = [
    "_ps_roi_align_backward", "_ps_roi_pool_backward", "_roi_align_backward", "_roi_pool_backward", "ps_roi_align",
    "ps_roi_pool", "qroi_align", "roi_align", "roi_pool",
]  # fmt: skip

Array = np.ndarray[Any, Any]
# From the regions' starts and ends along one axis, the bins and the axis's length, to weights by region, bin and cell.
Weigher = Callable[[Array, Array, int, int], Array]
_MOST_SAMPLES = 2**14


def _coordinates(op: str, rois: Tensor, scale: float, like: Tensor, shape: Sequence[int]) -> tuple[list[int], Array]:
    """Each region's image, and the rows left, top, right and bottom."""
    if len(shape) != 4 or rois.ndim != 2 or rois.shape[1] != 5 or rois.dtype != like.dtype:
        raise RuntimeError(
            f"{op}: needs an input of shape (N, C, H, W) and regions of shape (K, 5) and of the same dtype, but got "
            f"{tuple(shape)} of {like.dtype} and {tuple(rois.shape)} of {rois.dtype}."
        )
    values = rois.to(rl.promote_types(rois.dtype, rl.float32)).numpy(force=True)
    wrong = ~np.isfinite(values).all(1) | (values[:, 0] < 0) | (values[:, 0] >= shape[0])
    if wrong.any():
        raise RuntimeError(
            f"{op}: the region {values[wrong][0].tolist()} needs finite corners, after an index below {shape[0]}."
        )
    return values[:, 0].astype(int).tolist(), values[:, 1:].T * scale


def _sampled(start: Array, end: Array, bins: int, length: int, samples: int, aligned: bool) -> Array:
    """Each bin is the mean of evenly spaced, linearly interpolated samples."""
    start, end = (start - 0.5, end - 0.5) if aligned else (start, end)
    step = (end - start if aligned else np.maximum(end - start, 1)) / bins
    counts = np.full_like(step, samples) if samples > 0 else np.ceil(step)
    if (most := int(counts.max(initial=0))) > _MOST_SAMPLES:
        raise RuntimeError(f"roi_align: a bin would take {most} samples a side. Clip the boxes to the image.")
    weights = np.zeros((len(start), bins, length + 1), start.dtype)
    for sample in range(most):
        (live,) = np.nonzero(counts > sample)
        count, size, each_bin = counts[live, None], step[live, None], np.arange(bins)
        place = start[live, None] + each_bin.astype(start.dtype) * size + (sample + 0.5) * size / count
        share = ((place >= -1) & (place <= length)) / count
        fraction, low = np.modf(place.clip(0, length - 1))
        weights[live[:, None], each_bin, low.astype(int)] += share * (1 - fraction)
        weights[live[:, None], each_bin, low.astype(int) + 1] += share * fraction
    return weights[..., :length]


def _cells(start: Array, end: Array, bins: int, limit: int, inclusive: bool) -> tuple[Array, Array]:
    """Where each bin begins and ends, in whole cells."""
    start, end = (np.trunc(each.astype(float) + np.copysign(0.5, each)).astype(each.dtype) for each in (start, end))
    edges = np.arange(bins + 1, dtype=start.dtype) * (np.maximum(end - start + inclusive, 1) / bins)[:, None]
    first, last = np.floor(edges[:, :-1]) + start[:, None], np.ceil(edges[:, 1:]) + start[:, None]
    return first.clip(0, limit).astype(int), last.clip(0, limit).astype(int)


def _averaged(start: Array, end: Array, bins: int, length: int) -> Array:
    first, last = (each[..., None] for each in _cells(start, end, bins, length - 1, inclusive=False))
    return ((first <= np.arange(length)) & (np.arange(length) < last)) / np.maximum(last - first, 1)


def _crops(
    op: str, rois: Tensor, scale: float, like: Tensor, shape: Sequence[int], bins: Sequence[int], weigh: Weigher
) -> Iterator[tuple[tuple[int, slice, slice], Tensor, Tensor]]:
    """For each region: the index of the cells that count, in a channels-last input, and the two matrices."""
    images, (left, top, right, bottom) = _coordinates(op, rois, scale, like, shape)
    axes = []
    for weights in (weigh(top, bottom, bins[0], shape[2]), weigh(left, right, bins[1], shape[3])):
        used = np.asarray(weights.any(1))
        firsts, lasts = used.argmax(1), used.shape[1] - used[:, ::-1].argmax(1)
        spans = map(slice, firsts.tolist(), np.where(used.any(1), lasts, 1).tolist())
        axes.append(zip(spans, rl.from_numpy(weights).to(like)))
    for image, (rows, down), (columns, across) in zip(images, *axes):
        yield (image, rows, columns), down[:, rows], across[:, columns]


def _pool(op: str, input: Tensor, rois: Tensor, scale: float, bins: tuple[int, int], weigh: Weigher) -> Tensor:
    by_position = op.startswith("ps_")
    groups = bins[0] * bins[1] if by_position else 1
    if min(bins) < 1 or (input.ndim == 4 and input.shape[1] % groups):
        raise RuntimeError(f"{op}: cannot pool to {bins}. Sizes must be positive, and channels a multiple of {groups}.")
    crops = list(_crops(op, rois, scale, input, input.shape, bins, weigh))
    cells, result = input.movedim(1, -1).contiguous(), input.new_empty(len(rois), *bins, input.shape[1] // groups)
    for region, (index, down, across) in enumerate(crops):
        if by_position:
            result[region] = rl.einsum("py,qx,yxcpq->pqc", down, across, cells[index].unflatten(2, (-1, *bins)))
        else:
            result[region] = across @ (down @ cells[index].flatten(1)).view(bins[0], across.shape[1], -1)
    return result.movedim(-1, 1).contiguous()


def _spread(op: str, grad: Tensor, rois: Tensor, scale: float, shape: Sequence[int], weigh: Weigher) -> Tensor:
    """The transpose of `_pool`."""
    cells = grad.new_zeros(shape[0], *shape[2:], shape[1])
    crops = _crops(op, rois, scale, grad, shape, grad.shape[2:], weigh)
    for each, (index, down, across) in zip(grad.movedim(1, -1).contiguous(), crops):
        if op.startswith("ps_"):
            cells[index].add_(rl.einsum("py,qx,pqc->yxcpq", down, across, each).flatten(2))
        else:
            cells[index].add_((down.T @ (across.T @ each).flatten(1)).view(down.shape[1], across.shape[1], -1))
    return cells.movedim(-1, 1).contiguous()


def _with_source_channels(result: Tensor) -> tuple[Tensor, Tensor]:
    channels = rl.arange(result.shape[1:].numel(), dtype=rl.int32, device=result.device)
    return result, channels.view(result.shape[1:]).expand_as(result).contiguous()


# fmt: off
def roi_align(input: Tensor, rois: Tensor, spatial_scale: float, pooled_height: int, pooled_width: int,
              sampling_ratio: int, aligned: bool) -> Tensor:
    weigh = partial(_sampled, samples=sampling_ratio, aligned=aligned)
    return _pool("roi_align", input, rois, spatial_scale, (pooled_height, pooled_width), weigh)


def qroi_align(input: Tensor, rois: Tensor, input_scale: float, input_zero_point: int, rois_scale: float,
               rois_zero_point: int, spatial_scale: float, pooled_height: int, pooled_width: int, sampling_ratio: int,
               aligned: bool) -> Tensor:
    """The result has the input's scale, which therefore cancels."""
    steps, boxes = input.float() - input_zero_point, (rois.float() - rois_zero_point) * rois_scale
    boxes[:, 0] = boxes[:, 0].round()
    pooled = roi_align(steps, boxes, spatial_scale, pooled_height, pooled_width, sampling_ratio, aligned)
    return (pooled.round() + input_zero_point).to(input.dtype)


def _roi_align_backward(grad: Tensor, rois: Tensor, spatial_scale: float, pooled_height: int, pooled_width: int,
                        batch_size: int, channels: int, height: int, width: int, sampling_ratio: int,
                        aligned: bool) -> Tensor:
    weigh = partial(_sampled, samples=sampling_ratio, aligned=aligned)
    return _spread("roi_align", grad, rois, spatial_scale, (batch_size, channels, height, width), weigh)


def ps_roi_align(input: Tensor, rois: Tensor, spatial_scale: float, pooled_height: int, pooled_width: int,
                 sampling_ratio: int) -> tuple[Tensor, Tensor]:
    weigh, bins = partial(_sampled, samples=sampling_ratio, aligned=True), (pooled_height, pooled_width)
    return _with_source_channels(_pool("ps_roi_align", input, rois, spatial_scale, bins, weigh))


def _ps_roi_align_backward(grad: Tensor, rois: Tensor, channel_mapping: Tensor, spatial_scale: float,
                           pooled_height: int, pooled_width: int, sampling_ratio: int, batch_size: int, channels: int,
                           height: int, width: int) -> Tensor:
    weigh = partial(_sampled, samples=sampling_ratio, aligned=True)
    return _spread("ps_roi_align", grad, rois, spatial_scale, (batch_size, channels, height, width), weigh)


def ps_roi_pool(input: Tensor, rois: Tensor, spatial_scale: float, pooled_height: int,
                pooled_width: int) -> tuple[Tensor, Tensor]:
    bins = pooled_height, pooled_width
    return _with_source_channels(_pool("ps_roi_pool", input, rois, spatial_scale, bins, _averaged))


def _ps_roi_pool_backward(grad: Tensor, rois: Tensor, channel_mapping: Tensor, spatial_scale: float,
                          pooled_height: int, pooled_width: int, batch_size: int, channels: int, height: int,
                          width: int) -> Tensor:
    return _spread("ps_roi_pool", grad, rois, spatial_scale, (batch_size, channels, height, width), _averaged)


def _roi_pool_backward(grad: Tensor, rois: Tensor, argmax: Tensor, spatial_scale: float, pooled_height: int,
                       pooled_width: int, batch_size: int, channels: int, height: int, width: int) -> Tensor:
    planes = rois[:, :1].long() * channels + rl.arange(channels, device=grad.device)
    places = planes[..., None, None] * (height * width) + argmax.clamp(min=0)
    total = grad.new_zeros(batch_size, channels, height, width)
    total.view(-1).index_add_(0, places.flatten(), grad.masked_fill(argmax < 0, 0).flatten())
    return total


def roi_pool(input: Tensor, rois: Tensor, spatial_scale: float, pooled_height: int,
             pooled_width: int) -> tuple[Tensor, Tensor]:
    """The maximum of each bin, and its place in the plane. An empty bin gives 0 and -1."""
    images, (left, top, right, bottom) = _coordinates("roi_pool", rois, spatial_scale, input, input.shape)
    result = input.new_empty(len(rois), input.shape[1], pooled_height, pooled_width)
    argmax, (height, width) = rl.empty_like(result, dtype=rl.int32), input.shape[2:]
    bounds = *_cells(top, bottom, pooled_height, height, True), *_cells(left, right, pooled_width, width, True)
    for region, (image, *edges) in enumerate(zip(images, *bounds)):
        # Smaller bins repeat their last cell, so that all are of one size.
        rows, columns = (
            np.minimum(first[:, None] + np.arange((last - first).max(initial=1)), last[:, None] - 1).clip(0)
            for first, last in (edges[:2], edges[2:])
        )
        places = rl.as_tensor(rows[:, None, :, None] * width + columns[:, None], device=input.device).flatten(2)
        empty = rl.as_tensor((edges[1] <= edges[0])[:, None] | (edges[3] <= edges[2]), device=input.device)
        largest, where = input[image].flatten(1)[:, places].max(-1)
        result[region] = largest.masked_fill(empty, 0)
        argmax[region] = places[None].take_along_dim(where[..., None], -1)[..., 0].masked_fill(empty, -1)
    return result, argmax
# fmt: on

"""torchvision's operators on boxes."""

from __future__ import annotations

import numpy as np

import rushlight as rl
from rushlight import Tensor

__all__ = ["_cuda_version", "box_iou_rotated", "nms", "qnms"]


def _cuda_version() -> int:
    return -1


def nms(dets: Tensor, scores: Tensor, iou_threshold: float) -> Tensor:
    """The indices of the boxes, best first, that no better box kept overlaps by more than the threshold."""
    if dets.ndim != 2 or dets.shape[1] != 4 or scores.shape != dets.shape[:1] or dets.dtype != scores.dtype:
        raise RuntimeError(
            f"nms: needs boxes of shape (N, 4) and scores of shape (N,) and of the same dtype, but got "
            f"{tuple(dets.shape)} of {dets.dtype} and {tuple(scores.shape)} of {scores.dtype}."
        )
    order = scores.argsort(descending=True, stable=True)
    left, top, right, bottom = dets[order].to(rl.promote_types(dets.dtype, rl.float32)).T.contiguous().numpy(force=True)
    alive = np.ones(len(order), bool)
    with np.errstate(all="ignore"):
        areas = (right - left) * (bottom - top)
        for best in range(len(alive)):
            if alive[best]:
                rest = slice(best + 1, None)
                width = np.minimum(right[best], right[rest]) - np.maximum(left[best], left[rest])
                height = np.minimum(bottom[best], bottom[rest]) - np.maximum(top[best], top[rest])
                shared = np.maximum(width, 0) * np.maximum(height, 0)
                alive[rest] &= ~(shared / (areas[best] + areas[rest] - shared) > np.float64(iou_threshold))
    return order[rl.from_numpy(alive).to(order.device)]


def qnms(dets: Tensor, scores: Tensor, iou_threshold: float) -> Tensor:
    """Quantizing changes neither the order of the scores nor the share by which boxes overlap."""
    return nms(dets.float(), scores.float(), iou_threshold)


def box_iou_rotated(boxes1: Tensor, boxes2: Tensor) -> Tensor:
    """Intersection over union for each pair of boxes, given as centre, size and angle in degrees."""
    if any(each.ndim != 2 or each.shape[1] != 5 for each in (boxes1, boxes2)):
        raise RuntimeError(
            f"box_iou_rotated: needs shapes (N, 5) and (M, 5), but got {tuple(boxes1.shape)} and {tuple(boxes2.shape)}."
        )
    rows = max(2**16 // max(len(boxes2), 1), 1)
    return rl.cat([_rotated_iou(part.double()[:, None], boxes2.double()) for part in boxes1.split(rows)]).float()


def _rotated_iou(first: Tensor, second: Tensor) -> Tensor:
    """In the second box's frame, the first's outline, clamped to the second, encloses just what they share."""

    def turned(points: Tensor, degrees: Tensor) -> Tensor:
        cos, sin, (x, y) = degrees.deg2rad().cos(), degrees.deg2rad().sin(), points.unbind(-1)
        return rl.stack([x * cos + y * sin, y * cos - x * sin], -1)

    square = first.new_tensor([[-0.5, -0.5], [0.5, -0.5], [0.5, 0.5], [-0.5, 0.5]])
    corners = turned(square * first[..., None, 2:4], first[..., 4:]) + (first - second)[..., None, :2]
    corners, half = turned(corners, -second[:, 4:]), second[:, None, 2:4] / 2
    edges = corners.roll(-1, -2) - corners
    # A clamped edge bends only where it crosses the line of a side.
    bends = rl.cat([(half - corners) / edges, (-half - corners) / edges, 0 * edges[..., :1]], -1)
    bends = bends.nan_to_num(0).clamp(0, 1).sort().values
    x, y = (
        (corners[..., None, :] + bends[..., None] * edges[..., None, :]).flatten(-3, -2).clamp(-half, half).unbind(-1)
    )
    shared = (x * y.roll(-1, -1) - y * x.roll(-1, -1)).sum(-1).abs() / 2
    return (shared / (first[..., 2] * first[..., 3] + second[:, 2] * second[:, 3] - shared)).nan_to_num(0)

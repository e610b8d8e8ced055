"""Attention: cuBLAS's products around one kernel, on a part of the scores at a time. Backward computes them again.

The heads that share keys have their queries in one matrix, so nothing is copied for them.
"""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import Any

from rushlight._backends.cuda.copying import contiguous, full
from rushlight._backends.cuda.forwards.pieces import assign_all
from rushlight._backends.cuda.forwards.products import multiply_into
from rushlight._backends.cuda.forwards.table import forward
from rushlight._backends.cuda.launching import Kernel, broadcast_strides, by_value, walk
from rushlight._backends.cuda.memory import OnGpu, empty
from rushlight._base.settings import settings
from rushlight._memory.layout import contiguous_strides

_weights = Kernel("attention.cu", "attention_weights")
_weights_backward = Kernel("attention.cu", "attention_weights_backward")
_MOST_SCORES = 1 << 25

Index = tuple[slice, slice]


def _multiply(out: OnGpu, left: OnGpu, right: OnGpu, adds: bool = False) -> None:
    multiply_into(out, left, right, 1, int(adds), settings.tf32_products)


class _Parts:
    """A part is several whole matrices of scores or, if one is too large, some of its rows."""

    def __init__(self, query: OnGpu, key: OnGpu, mask: OnGpu, scale: float, causal: bool) -> None:
        lines, self.keys, self.dtype = query.shape[:3], key.shape[2], query.dtype
        self.count = math.prod(key.shape[:2])
        self.rows = math.prod(lines) // self.count
        self.rows_each = min(max(_MOST_SCORES // self.keys, 1), self.rows)
        self.count_each = min(max(_MOST_SCORES // (self.rows * self.keys), 1), self.count)
        self.splits_rows, self.causal = self.rows_each < self.rows, causal
        strides = (0,) * 4 if mask is None else broadcast_strides(mask, (*lines, self.keys))
        self.options = lines[2], causal, strides[3], scale
        self.masks = walk(lines, contiguous_strides(lines), strides[:3]), mask

    def stacked(self, *arrays: OnGpu) -> list[OnGpu]:
        """Each as a stack of matrices. Those whose strides rule that out are copied, all in one launch."""
        stacks, copies = [], []
        for each in arrays:
            try:
                stacks.append(each.reshape(self.count, -1, each.shape[-1], copy=False))
            except ValueError:
                copies.append((empty(each.shape, each.dtype), each))
                stacks.append(copies[-1][0].reshape(self.count, -1, each.shape[-1]))
        assign_all(copies)
        return stacks

    def room(self) -> OnGpu:
        return empty((self.count_each * self.rows_each * self.keys,), self.dtype)

    def __iter__(self) -> Iterator[tuple[Index, Index, tuple[int, int, int]]]:
        """For each part: the index of its queries, that of its keys, and the shape of its scores."""
        for first in range(0, self.count, self.count_each):
            matrices = slice(first, min(first + self.count_each, self.count))
            for row in range(0, self.rows, self.rows_each):
                end = min(row + self.rows_each, self.rows)
                seen = min(end, self.keys) if self.causal and self.splits_rows else self.keys
                yield (matrices, slice(row, end)), (matrices, slice(seen)), (matrices.stop - first, end - row, seen)

    def launch(self, kernel: Kernel, rows: Index, scores: OnGpu, *arrays: OnGpu) -> None:
        lines, keys = math.prod(scores.shape[:2]), scores.shape[2]
        described = by_value([rows[0].start * self.rows + rows[1].start, lines, keys, *self.options])
        kernel.in_blocks(lines, keys, self.dtype, described, *self.masks, scores, *arrays)


def _products(room: OnGpu, shape: tuple[int, ...], left: OnGpu, right: OnGpu) -> OnGpu:
    products = room[: math.prod(shape)].reshape(shape)
    _multiply(products, left, right.swapaxes(1, 2))
    return products


@forward("scaled_dot_product_attention")
def attend(query: OnGpu, key: OnGpu, value: OnGpu, *options: Any) -> tuple[OnGpu, OnGpu]:
    parts = _Parts(query, key, *options)
    result, statistics = (empty((*query.shape[:3], width), query.dtype) for width in (value.shape[3], 2))
    (query, key, value, mixed), room = parts.stacked(query, key, value, result), parts.room()
    for rows, seen, shape in parts:
        weights = _products(room, shape, query[rows], key[seen])
        parts.launch(_weights, rows, weights, statistics)
        _multiply(mixed[rows], weights, value[seen])
    return result, statistics


@forward("scaled_dot_product_attention_backward")
def attend_backward(
    grad: OnGpu, statistics: OnGpu, query: OnGpu, key: OnGpu, value: OnGpu, *options: Any
) -> tuple[OnGpu, ...]:
    parts = _Parts(query, key, *options)
    adds, statistics, rooms = parts.splits_rows, contiguous(statistics), (parts.room(), parts.room())
    shared = [full(each.shape, each.dtype, 0) if adds else empty(each.shape, each.dtype) for each in (key, value)]
    results = empty(query.shape, query.dtype), *shared
    grad, query, key, value, d_query, d_key, d_value = parts.stacked(grad, query, key, value, *results)
    for rows, seen, shape in parts:
        weights = _products(rooms[0], shape, query[rows], key[seen])
        slopes = _products(rooms[1], shape, grad[rows], value[seen])
        parts.launch(_weights_backward, rows, weights, statistics, slopes)
        _multiply(d_query[rows], slopes, key[seen])
        _multiply(d_key[seen], slopes.swapaxes(1, 2), query[rows], adds)
        _multiply(d_value[seen], weights.swapaxes(1, 2), grad[rows], adds)
    return results

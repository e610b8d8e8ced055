"""Attention, by the kernels of `attention.cu`. Half types are computed in float32."""

from __future__ import annotations

from typing import Any

import numpy as np

from rushlight._backends.cuda.copying import contiguous, copy
from rushlight._backends.cuda.forwards.table import forward
from rushlight._backends.cuda.launching import Kernel, broadcast_strides, lanes_for
from rushlight._backends.cuda.memory import OnGpu, empty
from rushlight._memory.layout import strides_of

_TILE, _THREADS = 64, 256
_KERNELS = {
    name: [Kernel("attention.cu", f"{name}_{form}") for form in ("narrow", "wide")]
    for name in ("attend", "pull_queries", "pull_keys")
}
_FLOAT32 = np.dtype(np.float32)


def _like(array: OnGpu, width: int) -> OnGpu:
    """With the heads inside the sequence if `array` has them so, as the projections around attention want them."""
    batch, heads, length, _ = array.shape
    if 0 < array.strides[1] < array.strides[2]:
        return empty((batch, length, heads, width), array.dtype).swapaxes(1, 2)
    return empty((batch, heads, length, width), array.dtype)


def _with_unbroken_rows(*arrays: OnGpu) -> list[OnGpu]:
    return [each if each.strides[3] == each.itemsize else copy(each) for each in arrays]


def _heads(array: OnGpu) -> tuple[Any, ...]:
    batch_stride, head_stride, stride, _ = strides_of(array)
    return array, stride, *array.shape[2:], batch_stride, head_stride


def _described(arrays: list[OnGpu], statistics: OnGpu, mask: OnGpu, scale: float, causal: bool) -> tuple[Any, ...]:
    """The `Attention` of the query, the key, the value and the result."""
    (batch, heads, rows, _), (_, groups, columns, _) = arrays[0].shape, arrays[1].shape
    strides = (0,) * 4 if mask is None else broadcast_strides(mask, (batch, heads, rows, columns))
    options = batch, heads, heads // groups, causal, scale
    return *map(_heads, arrays), statistics, *options, mask, mask is not None and mask.itemsize == 4, *strides


def _launch(name: str, results: list[OnGpu], read: list[OnGpu], *args: Any) -> None:
    (batch, heads, rows, _), width = results[0].shape, max([each.shape[3] for each in results])
    is_wide = width > _TILE
    tiles = batch * heads * -(-rows // _TILE) * -(-width // (_TILE << is_wide))
    lanes = lanes_for(read, 4, *[number for each in read for number in (each.shape[3], *strides_of(each)[:3])])
    _KERNELS[name][is_wide].launch(min(tiles, 1 << 20), _THREADS, read[0].dtype, *args, lanes=lanes)


@forward("scaled_dot_product_attention", as_stored=True)
def attend(query: OnGpu, key: OnGpu, value: OnGpu, *options: Any) -> tuple[OnGpu, OnGpu]:
    result, statistics = _like(query, value.shape[3]), empty((*query.shape[:3], 2), _FLOAT32)
    read = _with_unbroken_rows(query, key, value)
    _launch("attend", [result], read, _described([*read, result], statistics, *options))
    return result, statistics


@forward("attention_backward_from_result", as_stored=True)
def attend_backward(grad: OnGpu, result: OnGpu, statistics: OnGpu, *args: Any) -> tuple[OnGpu, ...]:
    grads, statistics = [_like(each, each.shape[3]) for each in args[:3]], contiguous(statistics)
    *read, result = _with_unbroken_rows(grad, *args[:3], result)
    attention = _described([*read[1:], result], statistics, *args[3:])
    gradients = *map(_heads, (read[0], *grads)), empty(result.shape[:3], _FLOAT32)
    _launch("pull_queries", grads[:1], read, attention, gradients)
    _launch("pull_keys", grads[1:], read, attention, gradients)
    return tuple(grads)

"""Recurrent layers: one product and one kernel for each step, in either direction of differentiation."""

from __future__ import annotations

import itertools
from typing import Any

from rushlight._backends.cuda.copying import contiguous, copy, full
from rushlight._backends.cuda.forwards.products import linear, multiply_into
from rushlight._backends.cuda.forwards.table import forward
from rushlight._backends.cuda.launching import Kernel, by_value
from rushlight._backends.cuda.memory import OnGpu, empty
from rushlight._base.settings import settings
from rushlight._memory.layout import Shape

_step, _step_backward = Kernel("cells.cu", "cell_step"), Kernel("cells.cu", "cell_step_backward")
# The `Mode` of `cells.cu`, and how many vectors its memo has.
_MODES = {"lstm": (0, 7), "gru": (1, 5), "rnn_tanh": (2, 2), "rnn_relu": (3, 2)}


def _layer(mode: str, weight: OnGpu) -> tuple[Any, ...]:
    (number, memos), (gates, width) = _MODES[mode], weight.shape
    return by_value([number, width, gates // width, memos])


def _steps(batch_sizes: Shape, last_first: bool) -> list[tuple[int, int]]:
    """The first row of each step, and its number of rows."""
    return list(zip(itertools.accumulate(batch_sizes, initial=0), batch_sizes))[:: -1 if last_first else 1]


def _writable(states: tuple[OnGpu, OnGpu], batch: int, weight: OnGpu) -> list[OnGpu]:
    return [full((batch, weight.shape[1]), weight.dtype, 0) if each is None else copy(each) for each in states]


@forward("recurrence")
def recur(
    rows: OnGpu, w_ih: OnGpu, b_ih: OnGpu, hidden: OnGpu, cell: OnGpu, w_hh: OnGpu, b_hh: OnGpu, *options: Any
) -> tuple[OnGpu, ...]:
    (mode, batch_sizes, reverse, remember), dtype, width = options, rows.dtype, w_hh.shape[1]
    layer, w_hh, b_hh = _layer(mode, w_hh), contiguous(w_hh), contiguous(b_hh)
    hidden, cell = _writable((hidden, cell), batch_sizes[0], w_hh)
    output, memo = empty((len(rows), width), dtype), empty((len(rows) * remember, _MODES[mode][1] * width), dtype)
    from_input, from_state = linear(rows, w_ih, b_ih), empty((len(hidden), len(w_hh)), dtype)
    arrays = output, memo if remember else None, hidden, cell, from_input, from_state, b_hh
    for first, count in _steps(batch_sizes, reverse):
        multiply_into(from_state[:count], hidden[:count], w_hh.T, tf32=settings.tf32_products)
        _step.each(count * width, dtype, layer, first, count, *arrays)
    return output, hidden, cell, memo


@forward("recurrence_backward")
def recur_backward(
    mode: str, d_output: OnGpu, d_hidden: OnGpu, d_cell: OnGpu, memo: OnGpu, weight: OnGpu, *options: Any
) -> tuple[OnGpu, ...]:
    (batch_sizes, reverse), layer, weight = options, _layer(mode, weight), contiguous(weight)
    d_hidden, d_cell = _writable((d_hidden, d_cell), batch_sizes[0], weight)
    d_from_input, d_from_state = (empty((len(memo), len(weight)), memo.dtype) for _ in range(2))
    arrays = d_from_input, d_from_state, d_hidden, d_cell, contiguous(d_output), contiguous(memo)
    for first, count in _steps(batch_sizes, not reverse):
        _step_backward.each(count * weight.shape[1], memo.dtype, layer, first, count, *arrays)
        multiply_into(d_hidden[:count], d_from_state[first : first + count], weight, 1, 1, settings.tf32_products)
    return d_from_input, d_hidden, d_cell, d_from_state

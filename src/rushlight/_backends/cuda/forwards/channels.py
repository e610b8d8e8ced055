"""Launching the sums of `channels.cu`."""

from __future__ import annotations

from typing import Any

import numpy as np

from rushlight._backends.cuda.launching import THREADS, Kernel, lanes_for
from rushlight._backends.cuda.memory import OnGpu, empty
from rushlight._memory.layout import Shape

# With fewer blocks than this, the terms are shared out. There are then up to so many, with so many packs for a thread.
_FEWEST_BLOCKS, _BUSY_BLOCKS, _PACKS_EACH = 48, 1024, 4


def sum_channels(kernel: Kernel, division: Shape, terms: list[OnGpu], *args: Any, row: int = 0) -> None:
    """`terms` are the arrays among `args` that `division` describes. No pack may cross the end of a `row`."""
    (outer, count, inner), dtype = division, terms[0].dtype
    lanes = lanes_for(terms, count if inner == 1 else inner, row)
    if inner == 1:
        # Two threads abreast still read whole sectors, and make more blocks.
        abreast = next((each for each in (8, 4) if count >= 2 * _FEWEST_BLOCKS * each * lanes), 2)
        groups, packs = -(-count // (abreast * lanes)), abreast * outer
    else:
        abreast, groups, packs = 1, count, outer * inner // lanes
    # A second launch is worth it only for many terms.
    is_quick = groups >= _FEWEST_BLOCKS and packs <= 16 * 1024
    shares = 1 if is_quick else max(min(_BUSY_BLOCKS // groups, packs // (THREADS * _PACKS_EACH)), 1)
    described = *division, abreast, shares, empty((count, shares, 2), np.dtype(float)) if shares > 1 else None
    threads = 64 if packs <= THREADS else THREADS if packs <= 8 * THREADS * shares else 512
    kernel.launch(min(groups * shares, 1 << 16), threads, dtype, (*described, False), *args, lanes=lanes)
    if shares > 1:
        kernel.in_blocks(count, shares, dtype, (*described, True), *args, lanes=lanes)

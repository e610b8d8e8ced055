"""The arithmetic of `HistogramObserver`. Values are taken to be spread evenly within a bin."""

from __future__ import annotations

import math

import numpy as np

from rushlight import Tensor

# The share of all values that one step of the search clips.
_CLIPPED_AT_ONCE = 1e-5


def rebinned(histogram: Tensor, old: tuple[float, float], new: tuple[float, float]) -> Tensor:
    """The counts over the range `old`, moved into as many bins over the wider range `new`."""
    if old == new or old[0] > old[1]:
        return histogram
    if old[0] == old[1]:
        return histogram.new_full((1,), old[0]).histc(len(histogram), *new) * histogram.sum()
    below = np.cumsum([0.0, *histogram.tolist()])
    edges, new_edges = (np.linspace(low, high, len(below)) for low, high in (old, new))
    return histogram.new_tensor(np.diff(np.interp(new_edges, edges, below)))


def best_bins(histogram: Tensor, codes: int) -> tuple[int, int]:
    """The first and last bin to keep. The sparser tail is clipped, step by step, until the error grows."""
    counts = np.array(histogram.tolist())
    shares, edges = counts.cumsum() / counts.sum(), np.arange(len(counts) + 1)

    def error(first: int, last: int) -> float:
        # A bin's share is the difference, between its edges, of the integral of the squared distance to a code.
        step, places = (last + 1 - first) / codes, edges - first
        code = np.clip(places // step, 0, codes - 1)
        return float(counts @ np.diff(code * step**3 / 12 + (places - (code + 0.5) * step) ** 3 / 3))

    kept, low, high, least = (0, len(counts) - 1), 0.0, 1.0, math.inf
    while low < high:
        first = min(max(int(shares.searchsorted(low + _CLIPPED_AT_ONCE)), kept[0]), kept[1])
        last = min(max(int(shares.searchsorted(high - _CLIPPED_AT_ONCE, "right")) - 1, kept[0]), kept[1])
        if first - kept[0] > kept[1] - last:
            tried, low = (first, kept[1]), low + _CLIPPED_AT_ONCE
        else:
            tried, high = (kept[0], last), high - _CLIPPED_AT_ONCE
        if tried != kept:
            if (found := error(*tried)) > least:
                break
            kept, least = tried, found
    return kept

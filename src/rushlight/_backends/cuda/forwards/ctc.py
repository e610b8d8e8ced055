"""Connectionist temporal classification. As in PyTorch, the lengths are read on the host."""

from __future__ import annotations

import numpy as np

from rushlight._backends.cuda.copying import contiguous, downloaded, full, uploaded
from rushlight._backends.cuda.elementwise import Elementwise
from rushlight._backends.cuda.forwards.table import Rejected, forward
from rushlight._backends.cuda.launching import Kernel, by_value
from rushlight._backends.cuda.memory import OnGpu, empty

_arrivals, _pull_back = Kernel("ctc.cu", "arrivals"), Kernel("ctc.cu", "pull_back")
_zero_if_impossible = Elementwise(lambda loss: np.where(loss == np.inf, 0, loss))


class _Problem:
    def __init__(self, log_probs: OnGpu, targets: OnGpu, frames: OnGpu, lengths: OnGpu, blank: int) -> None:
        (steps, batch, classes), frames, lengths = log_probs.shape, downloaded(frames), downloaded(lengths)
        if targets.ndim == 1:
            starts, fits = lengths.cumsum() - lengths, lengths.sum() == len(targets)
        else:
            fits = targets.ndim == 2 and len(targets) == batch and (lengths <= targets.shape[1]).all()
            starts = np.arange(batch) * (targets.shape[1] if fits else 0)
        if not (fits and log_probs.size and 0 <= blank < classes) or min(*frames, *lengths) < 0 or max(frames) > steps:
            raise Rejected
        self.dtype, self.shape = log_probs.dtype, (batch, steps + 1, 2 * int(lengths.max()) + 1)
        self.arrays = contiguous(log_probs), contiguous(targets), uploaded(np.stack([frames, lengths, starts], 1))
        self.struct = by_value([*self.arrays, steps, batch, classes, blank, self.shape[2]])

    def arrivals(self, reverse: bool) -> tuple[OnGpu, OnGpu]:
        """The table, and each sample's loss."""
        table, losses, invalid = empty(self.shape, self.dtype), empty(self.shape[:1], self.dtype), full((), np.int64, 0)
        _arrivals.in_blocks(self.shape[0], 8 * self.shape[2], self.dtype, self.struct, table, losses, invalid, reverse)
        if downloaded(invalid):
            raise Rejected
        return table, losses


@forward("ctc_loss")
def losses(log_probs: OnGpu, targets: OnGpu, frames: OnGpu, lengths: OnGpu, blank: int, zero_infinity: bool) -> OnGpu:
    found = _Problem(log_probs, targets, frames, lengths, blank).arrivals(False)[1]
    return _zero_if_impossible(found) if zero_infinity else found


@forward("ctc_loss_backward")
def gradient(grad: OnGpu, log_probs: OnGpu, *options: OnGpu) -> OnGpu:
    problem, slopes = _Problem(log_probs, *options[:4]), empty(log_probs.shape, log_probs.dtype)
    (ahead, found), (behind, _) = problem.arrivals(False), problem.arrivals(True)
    arrays = slopes, contiguous(grad), ahead, behind, found
    _pull_back.each(slopes.size // slopes.shape[2], slopes.dtype, problem.struct, *arrays, options[4])
    return slopes

"""Noticing in-place writes.

Graph nodes and writes take their times from one clock. A tensor that a node saved is intact as long as its last write
is older than the node, so the forward pass has no versions to note down.
"""

from __future__ import annotations

import itertools

tick = itertools.count(1).__next__


class WriteCounter:
    """Counts the in-place writes to a tensor, its views and its detached aliases."""

    __slots__ = ("inference", "stand_in", "version", "written_at")

    # The counter of the tensor last read from or assigned to `.data`, if any, whose writes autograd must not notice.
    stand_in: WriteCounter

    def __init__(self, inference: bool = False) -> None:
        self.version = self.written_at = 0
        self.inference = inference


# Most tensors are never viewed or written. They share these, and get a counter of their own when that changes.
UNSHARED = WriteCounter()
UNSHARED_INFERENCE = WriteCounter(inference=True)

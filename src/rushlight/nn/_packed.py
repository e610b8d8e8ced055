"""`PackedSequence`, which `nn.utils.rnn` makes and the recurrent layers take."""

from __future__ import annotations

from typing import Any, NamedTuple, Self

import rushlight as rl
from rushlight import Tensor
from rushlight._base.lazy import known_as_in
from rushlight.nn.common_types import DeviceLike


@known_as_in("nn.utils.rnn")
class PackedSequence_(NamedTuple):
    """The four fields of a `PackedSequence`, without its methods."""

    data: Tensor
    batch_sizes: Tensor
    sorted_indices: Tensor | None
    unsorted_indices: Tensor | None


@known_as_in("nn.utils.rnn")
class PackedSequence(PackedSequence_):
    """Sequences stored step by step, longest first. Make one with `pack_padded_sequence` or `pack_sequence`.

    Attributes:
        data: Step 0 of every sequence, then step 1 of those that have one, and so on.
        batch_sizes: How many sequences have each step; always on the CPU.
        sorted_indices, unsorted_indices: The permutation that put the longest first and its inverse, or None.
    """

    def __new__(
        cls,
        data: Any,
        batch_sizes: Any = None,
        sorted_indices: Tensor | None = None,
        unsorted_indices: Tensor | None = None,
    ) -> Self:
        if batch_sizes is None:  # the fields in one sequence, as collation and pytrees pass them
            return cls(*data)
        if batch_sizes.device.type != "cpu":
            raise ValueError(f"PackedSequence: batch_sizes should always be on CPU, not on {batch_sizes.device}.")
        inverse = invert_permutation(sorted_indices) if unsorted_indices is None else unsorted_indices
        return tuple.__new__(cls, (data, batch_sizes, sorted_indices, inverse))

    def to(self, *args: Any, **kwargs: Any) -> Self:
        """Move or cast the data, as `Tensor.to` does."""
        data = self.data.to(*args, **kwargs)
        orders = (None if order is None else order.to(data.device) for order in self[2:])
        return self if data is self.data else type(self)(data, self.batch_sizes, *orders)

    def pin_memory(self) -> Self:
        """Return the sequences with `data` in pinned memory."""
        return self._replace(data=self.data.pin_memory())

    def is_pinned(self) -> bool:
        """Return whether `data` is in pinned memory."""
        return self.data.is_pinned()

    @property
    def is_cuda(self) -> bool:
        """Whether `data` is on a GPU."""
        return self.data.is_cuda

    def cuda(self, device: DeviceLike = None, non_blocking: bool = False) -> Self:
        """Return the sequences on a GPU. `batch_sizes` stays on the CPU."""
        return self.to("cuda" if device is None else device, non_blocking=non_blocking)

    def cpu(self) -> Self:
        """Return the sequences on the CPU."""
        return self.to("cpu")

    def double(self) -> Self:
        """Return the sequences in float64."""
        return self.to(rl.float64)

    def float(self) -> Self:
        """Return the sequences in float32."""
        return self.to(rl.float32)

    def half(self) -> Self:
        """Return the sequences in float16."""
        return self.to(rl.float16)

    def long(self) -> Self:
        """Return the sequences in int64."""
        return self.to(rl.int64)

    def int(self) -> Self:
        """Return the sequences in int32."""
        return self.to(rl.int32)

    def short(self) -> Self:
        """Return the sequences in int16."""
        return self.to(rl.int16)

    def char(self) -> Self:
        """Return the sequences in int8."""
        return self.to(rl.int8)

    def byte(self) -> Self:
        """Return the sequences in uint8."""
        return self.to(rl.uint8)


@known_as_in("nn.utils.rnn")
def invert_permutation(permutation: Tensor | None) -> Tensor | None:
    """Return the permutation that undoes this one."""
    return None if permutation is None else permutation.argsort()

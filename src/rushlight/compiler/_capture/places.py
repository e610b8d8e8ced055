"""The values of a recorded program. A view is no op there, only another place in the same storage."""

from __future__ import annotations

from dataclasses import dataclass

from rushlight._backends.meta import arrays as meta
from rushlight._core.kinds import Kind
from rushlight._memory.layout import Array, address_of, is_dense


class Storage:
    """A block of memory: an argument of the step, an array from outside it, or something that it computes."""

    __slots__ = ("fixed", "is_input", "merged_into", "model")

    def __init__(self, model: Array, fixed: Array | None = None, is_input: bool = False) -> None:
        self.model, self.fixed, self.is_input = model, fixed, is_input
        # Set when a pass finds that this can take over the memory of a storage that is finished with.
        self.merged_into: Storage | None = None

    @property
    def is_temporary(self) -> bool:
        return self.fixed is None and not self.is_input


@dataclass(eq=False, repr=False, slots=True)
class Place:
    """`model` has the dtype, shape and strides, and no elements. `offset` counts bytes."""

    origin: Storage
    offset: int
    model: Array
    kind: Kind

    @property
    def storage(self) -> Storage:
        storage = self.origin
        while storage.merged_into is not None:
            storage = storage.merged_into
        return storage

    def viewed(self, model: Array) -> Place:
        """The place of `model`, a view of this place's model."""
        return Place(self.origin, self.offset + address_of(model) - address_of(self.model), model, self.kind)

    def fills_storage(self) -> bool:
        return not self.offset and self.model.nbytes == self.storage.model.nbytes and is_dense(self.model)

    def __repr__(self) -> str:
        return f"{self.kind.dtype.name}{list(self.model.shape)}"


def whole(array: Array, kind: Kind, fixed: bool = False, is_input: bool = False) -> Place:
    """A new storage with the layout of `array`, as a place."""
    model = meta.like(array)
    return Place(Storage(model, array if fixed else None, is_input), 0, model, kind)

"""Whether two recordings of a step did the same.

No survey can find all that Python may vary from call to call: an iterator, the clock, another thread. So a step is not
replayed until two recordings have agreed.
"""

from __future__ import annotations

from itertools import zip_longest
from typing import Any

import numpy as np

from rushlight._base.trees import leaves
from rushlight._core.generators import Generator
from rushlight._core.kinds import Kind
from rushlight._core.tensor import Tensor
from rushlight._dispatch.primitive import Primitive
from rushlight._memory.layout import address_of
from rushlight.compiler._capture.guards import PLAIN
from rushlight.compiler._capture.places import Place, Storage
from rushlight.compiler._capture.record import Record
from rushlight.compiler._capture.recording import Handover, Step


class _Comparison:
    def __init__(self, first: Record, second: Record) -> None:
        self.partners = {a.origin: b.origin for a, b in zip(first.inputs, second.inputs)}
        self.exposed = first.exposed

    def same_storage(self, a: Storage, b: Storage) -> bool:
        if a.fixed is None or b.fixed is None:
            return a.fixed is b.fixed and a.is_input == b.is_input and self.partners.setdefault(a, b) is b
        if address_of(a.fixed) == address_of(b.fixed):
            return True
        # A constant is made anew by each call, and one serves for all as long as nothing can write to it.
        return a not in self.exposed and a.fixed.tobytes() == b.fixed.tobytes()

    def same(self, a: Any, b: Any) -> bool:
        if type(a) is not type(b):
            return False
        if type(a) is Place:
            layouts = [(each.kind, each.offset, each.model.shape, each.model.strides) for each in (a, b)]
            return layouts[0] == layouts[1] and self.same_storage(a.origin, b.origin)
        if isinstance(a, tuple | list):
            return len(a) == len(b) and all(map(self.same, a, b))
        if isinstance(a, Tensor | Primitive | Generator | Kind):
            return a is b
        if isinstance(a, np.ndarray | np.generic):
            return bool(a.shape == b.shape and a.tobytes() == b.tobytes())
        # Anything else, such as the distribution that a check would name, has no bearing on the numbers.
        return not isinstance(a, (*PLAIN, slice)) or repr(a) == repr(b)


def _parts(step: Step | Handover | None) -> Any:
    return (step.grads, id(step.owner), step.results) if isinstance(step, Handover) else step


def first_difference(first: Record, second: Record) -> str | None:
    """The name of the first op at which the records part, if they do."""
    comparison = _Comparison(first, second)
    for a, b in zip_longest(first.steps, second.steps):
        if not comparison.same(_parts(a), _parts(b)):
            return b.primitive.name if isinstance(b, Step) else "what it hands back"
    return None if comparison.same(leaves(first.skeleton), leaves(second.skeleton)) else "what it hands back"

"""Primitives whose results share their operand's memory."""

from __future__ import annotations

from typing import Any

import numpy as np

from rushlight._core.tensor import Tensor
from rushlight._dispatch.primitive import VIEW, Primitive


class View(Primitive):
    """Its forward turns the first argument into a view, or a tuple of views, without reading an element.

    So it serves the meta device unchanged, and is linear. A view without a reverse rule is cut off from its base.
    """

    family, makes_views = VIEW, True

    def __init__(self, name: str, **options: Any) -> None:
        super().__init__(name, linear=True, shape=self._describe, **options)

    def _describe(self, input: Tensor, *options: Any) -> Any:
        made = self.forward(np, input._elements.mirror, *options)
        if type(made) is tuple:
            return [(each.shape, input.dtype) for each in made]
        return made.shape, input._kind.siblings[made.dtype].dtype

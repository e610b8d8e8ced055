"""Primitives whose results share their operand's memory."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from rushlight._base.state import current
from rushlight._core.tensor import Tensor, new_tensor, own_counter
from rushlight._dispatch.primitive import Primitive
from rushlight._dispatch.rules import PrimitiveNode
from rushlight._tape.history import MADE_WITHOUT_GRAD, ONE_OF_SEVERAL, ViewOrigin, node_of


class View(Primitive):
    """Its forward turns the first argument into a view, or a tuple of views, without reading an element.

    So it serves the meta device unchanged, and is linear. A view without a reverse rule is cut off from its base.
    """

    makes_views = True

    def __init__(self, name: str, **options: Any) -> None:
        super().__init__(name, linear=True, shape=self._describe, **options)

    def _describe(self, input: Tensor, *options: Any) -> Any:
        made = self.forward(np, input._array, *options)
        if type(made) is tuple:
            return [(each.shape, input.dtype) for each in made]
        return made.shape, input._kind.siblings[made.dtype].dtype

    def apply(self, input: Tensor, *options: Any) -> Any:
        state = current.state
        if state.level is not None:
            return state.level.intercept(self, (input, *options))
        kind, counter = input._kind, own_counter(input)
        made = self.forward(np, input._array, *options)
        if type(made) is tuple:
            result: Any = tuple([new_tensor(each, kind, counter) for each in made])
        else:
            result = new_tensor(made, kind if made.dtype is kind.numpy else kind.siblings[made.dtype], counter)
        if self.differentiable:
            self.relate(input, options, result, state.grad_enabled)
        return result

    __call__ = apply

    def relate(self, input: Tensor, options: Sequence[Any], result: Any, grad_enabled: bool) -> None:
        """Make `result` a view of `input` in the eyes of autograd."""
        if type(result) is tuple:
            for index, each in enumerate(result):
                origin = each._view = ViewOrigin(input, self._piece, (index, *options))
                origin.restriction = ONE_OF_SEVERAL if grad_enabled else MADE_WITHOUT_GRAD
        else:
            origin = result._view = ViewOrigin(input, self, options)
            if not grad_enabled:
                origin.restriction = MADE_WITHOUT_GRAD
        if grad_enabled:
            edge = input._node if input._view is None else node_of(input)
            if edge is not None and (type(result) is not tuple or result):
                self.link((input, *options), (edge,), 1, result)

    def record(self, args: Sequence[Any], result: Any) -> PrimitiveNode | None:
        self.relate(args[0], args[1:], result, current.state.grad_enabled)
        return None

    def _piece(self, input: Tensor, index: int, *options: Any) -> Tensor:
        return self(input, *options)[index]

"""Composites whose intermediate values are too large to keep: one block of an op that is computed in blocks."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from rushlight._base.state import current, switched
from rushlight._core.tensor import Tensor
from rushlight._dispatch.fused import pull_back
from rushlight._dispatch.primitive import Primitive, is_recording


class Recomputed(Primitive):
    """Calls a composite and saves only its arguments, so that backward calls it again. A transform sees the composite.

    The composite must draw no random numbers, and must return a fresh tensor.
    """

    def __init__(self, name: str, composite: Callable[..., Tensor]) -> None:
        def backward(grad: Tensor, needs: Sequence[bool], arguments: Sequence[Any]) -> Sequence[Tensor | None]:
            return pull_back(composite, grad, needs, *arguments)

        super().__init__(
            name, forward=lambda xp, *arguments: composite(*arguments), backward=backward, registered=False
        )

    def __call__(self, *args: Any) -> Tensor:  # type: ignore[override]
        if current.state.level is not None or not is_recording(current.state, args):
            return self.forward(None, *args)
        with switched(grad_enabled=False):
            result = self.forward(None, *args)
        self.record(args, result)
        return result

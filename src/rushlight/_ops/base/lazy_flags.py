"""Conjugation and negation that are only noted in a view, and are carried out when its values are read."""

from __future__ import annotations

from rushlight import _native
from rushlight._base.state import switched
from rushlight._core.tensor import Tensor, new_tensor
from rushlight._dispatch.public import member
from rushlight._dispatch.registry import primitive_named
from rushlight._dispatch.view import View
from rushlight._memory.layout import Array


def _flag(name: str) -> View:
    """The native kernel sets the flag. The layout, which is all that a forward tells, stays."""
    view: View = View(
        name,
        forward=lambda xp, input: input.view(),
        d_input=lambda grad: view(grad),
        batch=lambda self, size, batched, input: self(input),
    )
    return view


conjugated_view, negated_view = _flag("conj"), _flag("neg_view")


@member
def _flagged(self: Tensor, conjugates: bool, negates: bool) -> Tensor:
    view = conjugated_view(self) if conjugates else self
    return negated_view(view) if negates else view


@member
def _stored_like(self: Tensor, target: Tensor) -> Tensor:
    """The values that the memory of `target` must hold for it to show these."""
    return self.detach()._flagged(target._elements.conjugated and self.is_complex(), target._elements.negated)


def resolved_values(elements: _native.Array) -> Array:
    with switched(level=None, grad_enabled=False):
        stored = new_tensor(elements, elements.kind)._flagged(elements.conjugated, elements.negated)
        values = primitive_named("conj_physical")(stored) if elements.conjugated else stored
        array = (primitive_named("neg")(values) if elements.negated else values)._array
    # A write to this copy would be lost.
    array.flags.writeable = False
    return array


_native.hooks.resolved_values = resolved_values

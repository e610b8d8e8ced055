"""Conjugation and negation that are only noted in a view, and are carried out when its values are read."""

from __future__ import annotations

from collections.abc import Callable

from rushlight import _native
from rushlight._base.state import switched
from rushlight._core.tensor import Tensor, new_tensor
from rushlight._dispatch.public import member, public
from rushlight._dispatch.registry import primitive_named
from rushlight._dispatch.view import View
from rushlight._memory.layout import Array, Shape


def _flag(name: str, rule: Callable[[Tensor], Tensor]) -> View:
    """The native kernel sets the flag. The layout, which is all that a forward tells, stays."""
    return View(
        name, forward=lambda xp, input: input.view(), d_input=rule, batch=lambda self, size, batched, input: self(input)
    )


# The rules compute, so that optimizers and NumPy get gradients without flags.
conjugated_view = _flag("conj", lambda grad: grad.conj_physical())
negated_view = _flag("neg_view", lambda grad: -grad)


@public(method=True)
def conj(input: Tensor) -> Tensor:
    """Return a view that shows the complex conjugates of the elements. A real tensor is returned itself."""
    return conjugated_view(input) if input._kind.dtype.is_complex else input


@public(method=True)
def _neg_view(input: Tensor) -> Tensor:
    """Return a view that shows the elements negated."""
    return negated_view(input)


@public(method=True)
def is_conj(input: Tensor) -> bool:
    """Return whether the tensor shows the conjugates of what its memory holds."""
    return input._elements.conjugated


@public(method=True)
def is_neg(input: Tensor) -> bool:
    """Return whether the tensor shows the negatives of what its memory holds, as `z.conj().imag` does."""
    return input._elements.negated


@public(method=True)
def resolve_conj(input: Tensor) -> Tensor:
    """Return a copy with the conjugation carried out if `is_conj`, and otherwise `input` itself."""
    return input.clone() if input._elements.conjugated else input


@public(method=True)
def resolve_neg(input: Tensor) -> Tensor:
    """Return a copy with the negation carried out if `is_neg`, and otherwise `input` itself."""
    return input.clone() if input._elements.negated else input


def check_resolved(op: str, tensor: Tensor, error: type[Exception] = RuntimeError) -> None:
    """Refuse to hand out memory that does not hold the values that `tensor` shows."""
    if tensor._is_lazy:
        bit, fix = ("conjugate", "resolve_conj") if tensor._elements.conjugated else ("negative", "resolve_neg")
        raise error(f"{op}: the tensor has its {bit} bit set, so its memory holds other values. Call `.{fix}()` first.")


@member
def _flagged(self: Tensor, conjugates: bool, negates: bool) -> Tensor:
    view = conjugated_view(self) if conjugates else self
    return negated_view(view) if negates else view


@member
def _copy_laid_out(self: Tensor, strides: Shape, flags: tuple[bool, bool]) -> Tensor:
    """A copy of these values with another tensor's strides and flags, so that the views of that one apply to it."""
    return self._flagged(*flags)._copy_with_strides(strides)._flagged(*flags)


@member
def _stored_like(self: Tensor, target: Tensor) -> Tensor:
    """The values that the memory of `target` must hold for it to show these."""
    # The cast comes first, as the source's dtype may not hold the negatives.
    return self.detach().to(target.dtype)._flagged(target._elements.conjugated, target._elements.negated)


def resolved_values(elements: _native.Array) -> Array:
    with switched(level=None, grad_enabled=False):
        stored = new_tensor(elements, elements.kind)._flagged(elements.conjugated, elements.negated)
        values = primitive_named("conj_physical")(stored) if elements.conjugated else stored
        array = (primitive_named("neg")(values) if elements.negated else values)._array
    # A write to this copy would be lost.
    array.flags.writeable = False
    return array


_native.hooks.resolved_values = resolved_values

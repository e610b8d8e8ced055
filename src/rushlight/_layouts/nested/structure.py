"""How the items of a nested tensor lie in its values, and the differentiable steps between the two."""

from __future__ import annotations

import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import rushlight as rl
from rushlight._base import formats
from rushlight._base.lazy import load
from rushlight._core.arguments import normalize_dim
from rushlight._core.tensor import Size, Tensor, alias_of, disabled_torch_function
from rushlight._dispatch.guards import Form
from rushlight._layouts.calls import Bridge
from rushlight._layouts.husks import parts_of
from rushlight._layouts.lifting import Lifting, Op
from rushlight._memory.layout import Shape
from rushlight._tape.history import FROM_CUSTOM_FUNCTION

_numbers = itertools.count(1)
# These look at no size and no element, so their definitions will do.
_AS_DEFINED = {
    "backward", "detach_", "get_device", "is_complex", "is_conj", "is_floating_point", "is_inference", "is_neg",
    "is_signed", "new_empty", "new_full", "new_ones", "new_tensor", "new_zeros", "register_hook", "requires_grad_",
    "result_type", "retain_grad",
}  # fmt: skip


class Ragged:
    """The size of a ragged dimension, as it appears in a shape: a length for each item."""

    def __init__(self, lengths: Sequence[int]) -> None:
        self.lengths, self.number = tuple(lengths), next(_numbers)

    @cached_property
    def offsets(self) -> Tensor:
        with rl.inference_mode(False):
            return rl.tensor([0, *itertools.accumulate(self.lengths)], device="cpu")

    @cached_property
    def owners(self) -> Tensor:
        """The item to which each row belongs."""
        with rl.inference_mode(False):
            return self.offsets.diff().repeat_interleave()

    def __eq__(self, other: object) -> bool:
        return self is other or (isinstance(other, Ragged) and self.lengths == other.lengths)

    def __hash__(self) -> int:
        return hash(self.lengths)

    def __repr__(self) -> str:
        return f"j{self.number}"


@dataclass(frozen=True)
class Jagged:
    """The items are joined along their dimension `axis`, the only one in which they differ."""

    rows: Ragged
    axis: int

    def sizes(self, values: Tensor) -> tuple[Any, ...]:
        return len(self.rows.lengths), *values._shape[: self.axis], self.rows, *values._shape[self.axis + 1 :]

    def items(self, values: Tensor) -> Sequence[Tensor]:
        return values.split(self.rows.lengths, self.axis) if self.rows.lengths else ()


@dataclass(frozen=True)
class Listed:
    """The items, which may differ in any dimension, are flattened and joined."""

    shapes: tuple[Shape, ...]

    def sizes(self, values: Tensor) -> tuple[Any, ...]:
        return len(self.shapes), *[each[0] if len(set(each)) == 1 else None for each in zip(*self.shapes)]

    def items(self, values: Tensor) -> Sequence[Tensor]:
        pieces = values.split([math.prod(shape) for shape in self.shapes]) if self.shapes else ()
        return [piece.view(shape) for piece, shape in zip(pieces, self.shapes)]


class Parts(NamedTuple):
    values: Tensor
    structure: Any


class _Nested(Tensor):
    __torch_function__ = disabled_torch_function
    # The version at which a tensor that shares its memory with another was made.
    _shared_at: int | None = None

    @property
    def shape(self) -> Size:
        return self.size()

    @property
    def data(self) -> Tensor:  # type: ignore[override]
        return self.detach()

    def size(self, dim: int | None = None) -> Any:
        sizes = structure_of(self).sizes(parts_of(self).values)
        found = tuple.__new__(Size, sizes) if dim is None else sizes[normalize_dim("size", dim, len(sizes))]
        if found is None or (dim is None and None in sizes):
            raise RuntimeError(
                "size: the items differ in size, so the dimension is irregular. Use layout=torch.jagged."
            )
        return found

    def stride(self, dim: int | None = None) -> Any:
        self._kind.layout.refuse("stride")

    def numel(self) -> int:
        return parts_of(self).values.numel()

    nelement = numel

    def is_contiguous(self, memory_format: formats.memory_format = formats.contiguous_format) -> bool:
        return not getattr(structure_of(self), "axis", 0) and parts_of(self).values.is_contiguous(memory_format)

    def data_ptr(self) -> int:
        return parts_of(self).values.data_ptr()

    def __iter__(self) -> Any:
        return iter(self.unbind())

    def __setstate__(self, state: Any) -> None:
        """PyTorch saves the parts a second time, as attributes."""

    def __repr__(self) -> str:  # type: ignore[override]
        items = ",\n".join("  " + repr(item).replace("\n", "\n  ") for item in self.detach().unbind())
        return f"nested_tensor([\n{items}\n]{self._history()})"

    def _history(self) -> str:
        return f", grad_fn={self.grad_fn}" if self.grad_fn else ", requires_grad=True" * self.requires_grad


class NestedTensor(_Nested):
    """A batch of tensors that differ in the size of one dimension. Its layout is `jagged`."""

    __module__ = "rushlight.nested._internal.nested_tensor"

    def offsets(self) -> Tensor:
        """Return where each item begins along the ragged dimension of `values()`, and where the last ends."""
        return structure_of(self).rows.offsets.to(self.device, copy=True)

    def lengths(self) -> None:
        """Return None: the items have no gaps between them."""

    def _get_max_seqlen(self) -> int:
        return max(structure_of(self).rows.lengths, default=0)

    def _get_min_seqlen(self) -> int:
        return min(structure_of(self).rows.lengths, default=0)

    def __repr__(self) -> str:  # type: ignore[override]
        notes = f"offsets={self.offsets()}{self._history()}, contiguous={self.is_contiguous()}"
        return f"NestedTensor(size={tuple(self.shape)}, {notes})"


class _NestedLayout(Lifting):
    is_nested, rank = True, 1

    def other_rule(self, form: Form) -> Op | None:
        # The core sees a shape that only stands in for the real one, so no other definition may run.
        if form.name in _AS_DEFINED:
            return None
        family = "operator" if form.is_operator else form.definition.__module__.removeprefix("rushlight._ops.")
        rule = self.rules.get(f"<{family}>") or self.rules.get(f"<{family.partition('.')[0]}>")
        return rule or self.refuse(form.name)

    def reduced(self, tensor: Tensor) -> tuple[Any, ...]:
        return load("rushlight._layouts.nested.building").reduced(tensor)


_ADVICE = "Use `.unbind()`, `.values()` or `.to_padded_tensor(0)`."
JAGGED, LISTED = _NestedLayout("jagged", formats.jagged, _ADVICE), _NestedLayout("nested", formats.strided, _ADVICE)
JAGGED.tensor_class, LISTED.tensor_class = NestedTensor, _Nested


def structure_of(tensor: Tensor) -> Any:
    return parts_of(tensor).structure


def _packed(values: Tensor, structure: Any) -> Tensor:
    sizes = [size if type(size) is int else 2 for size in structure.sizes(values)]
    made = (JAGGED if type(structure) is Jagged else LISTED).pack(Parts(values, structure), sizes)
    made._counter = values._counter
    return made


def _gradient_values(grad: Tensor, structure: Any) -> Tensor:
    if not grad.is_nested or structure_of(grad) != structure:
        raise RuntimeError(
            "backward: the gradient of a nested tensor must be nested too, with items of the same sizes."
        )
    return values_of(grad)


wrap = Bridge("nested_from_values", _packed, d_values=_gradient_values)
_unwrap = Bridge(
    "nested_get_values",
    lambda input, structure: alias_of(parts_of(input).values),
    d_input=lambda grad, structure: wrap(grad, structure),
)


def values_of(tensor: Any) -> Tensor:
    if not tensor.requires_grad or not rl.is_grad_enabled():
        return alias_of(parts_of(tensor).values)
    if getattr(tensor, "_shared_at", None) not in (None, tensor._version) and not tensor.is_leaf:
        raise RuntimeError("This nested tensor is a view whose memory has been modified inplace. Make it again.")
    return _unwrap(tensor, structure_of(tensor))


def wrap_shared(values: Tensor, structure: Any) -> Tensor:
    """`wrap`, for values that another tensor shows too. The tape cannot follow a write from one to the other."""
    made = wrap(values, structure)
    made._shared_at = made._version
    return made


def like(source: Tensor, values: Tensor, structure: Any = None) -> Tensor:
    """The nested result of an op on `source`."""
    is_view = values._storage_block is parts_of(source).values._storage_block
    return (wrap_shared if is_view else wrap)(values, structure or structure_of(source))


def shown(dense: Tensor) -> Tensor:
    """A view of a nested tensor's values for the user, who may not write to it while that would be recorded."""
    if dense.requires_grad:
        dense = dense.view(dense.shape)
        dense._restriction = FROM_CUSTOM_FUNCTION
    return dense


def items_of(tensor: Tensor) -> Sequence[Tensor]:
    return structure_of(tensor).items(values_of(tensor))


def inner_dim(op: str, tensor: Tensor, dim: int, ndim: int | None = None) -> int:
    """The dimension of the items that `dim` names."""
    inner = normalize_dim(op, dim, ndim or tensor.ndim) - 1
    if inner < 0:
        raise RuntimeError(f"{op} is not supported along dimension 0 of a nested tensor, its batch. Use `.unbind()`.")
    return inner


def regular_dim(op: str, tensor: Tensor, dim: int) -> int:
    if (inner := inner_dim(op, tensor, dim)) == structure_of(tensor).axis:
        raise RuntimeError(f"{op} is not supported along the ragged dimension of {tuple(tensor.shape)}. {_ADVICE}")
    return inner

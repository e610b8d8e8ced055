"""What a layout declares.

Its tensors are ordinary `Tensor`s whose `Kind` names it, and hold *parts*: a named tuple of dense tensors and plain
data, whose field `values` has the elements. Ops reach it through two tables:

    public function --> `functions`, by its name     above the tape: a composite, differentiated as any other
          | missing
      primitive -----> `kernels`, by its name        below the tape: the primitive's own rules differentiate it
          | missing
    decomposition ---> other primitives, or an error that names the op and the layout
"""

from __future__ import annotations

import copy
from collections.abc import Callable, Sequence
from typing import Any, NoReturn, TypeVar

import rushlight._backends.meta.arrays  # noqa: F401  It provides the address space of husks.
from rushlight._base import formats
from rushlight._base.devices import Device
from rushlight._base.dtypes import DType
from rushlight._core.kinds import Kind
from rushlight._core.tensor import Tensor, alias_of, new_tensor
from rushlight._dispatch.guards import Form
from rushlight._dispatch.primitive import Primitive
from rushlight._layouts.husks import new_husk, parts_of, replace_parts

Function = TypeVar("Function", bound=Callable[..., Any])
Table = dict[str, Callable[..., Any]]


def _entered_in(table: Table, names: Sequence[str]) -> Callable[[Function], Function]:
    def enter(function: Function) -> Function:
        table.update(dict.fromkeys(names, function))
        return function

    return enter


def _map_tensors(parts: Any, change: Callable[[str, Tensor], Tensor]) -> Any:
    fields = zip(parts._fields, parts)
    return parts._make([change(name, part) if isinstance(part, Tensor) else part for name, part in fields])


class _NoElements:
    """Stands in for the back end, for code that would look at a tensor's elements without calling a primitive."""

    def __init__(self, layout: Layout) -> None:
        self._layout = layout

    def has_kernel(self, primitive: Primitive) -> bool:
        return False

    def __getattr__(self, name: str) -> Any:
        self._layout.refuse("Reading or writing elements directly")


class Layout:
    """One way of storing tensors.

    Args:
        name: For errors, as in "sparse_coo".
        shown: What `Tensor.layout` gives.
        advice: Ends the error for an op that has no kernel.
    """

    is_quantized = is_nested = is_wrapper = False
    # Where operands have different layouts, the one with the highest rank is asked first.
    rank = 0
    tensor_class = Tensor

    def __init__(self, name: str, shown: formats.layout, advice: str) -> None:
        self.name, self.shown, self.advice, self.backend = name, shown, advice, _NoElements(self)
        self._kinds: dict[tuple[DType, Device], Kind] = {}
        self.functions: Table = {"detach": self._detach}
        self.kernels: Table = {"clone": self._copy, "to_copy": self._copy, "copy_": self._overwrite}
        self.kernels |= {"detach": self._alias, "alias": self._alias}

    def function(self, *names: str) -> Callable[[Function], Function]:
        """Register what these public functions, methods and their operators do. It gets the caller's arguments.

        A name may have its namespace, as in "nn.functional.softmax". NotImplemented leaves a call to the definition.
        """
        return _entered_in(self.functions, names)

    def kernel(self, *names: str) -> Callable[[Function], Function]:
        """Register what these primitives do. It gets their arguments, unpromoted, and nothing in it is recorded.

        "add_" is "add" in place, which otherwise is "add" and then "copy_". NotImplemented counts as having no kernel.
        """
        return _entered_in(self.kernels, names)

    def kind(self, dtype: DType, device: Device) -> Kind:
        if (dtype, device) not in self._kinds:
            self._kinds.setdefault((dtype, device), Kind(dtype, device, self))
        return self._kinds[dtype, device]

    def pack(
        self, parts: Any, shape: Sequence[int], dtype: DType | None = None, strides: Sequence[int] | None = None
    ) -> Tensor:
        """A tensor without history that shares the memory of `parts`. It has the device and dtype of `parts.values`."""
        parts = _map_tensors(parts, lambda name, part: alias_of(part))
        kind = self.kind(dtype or parts.values.dtype, parts.values.device)
        return new_tensor(new_husk(kind, parts, shape, strides), kind, self.tensor_class)

    def owns(self, value: Any) -> bool:
        return isinstance(value, Tensor) and value._kind.layout is self

    def refuse(self, op: str) -> NoReturn:
        raise NotImplementedError(f"{op} is not supported for {self.name} tensors. {self.advice}")

    # What a subclass may change.

    def call_function(self, form: Form, names: Sequence[str], args: Sequence[Any], kwargs: dict[str, Any]) -> Any:
        function = next((self.functions[name] for name in names if name in self.functions), None)
        return NotImplemented if function is None else function(*args, **kwargs)

    def call_kernel(self, primitive: Primitive, args: Sequence[Any], in_place: bool = False) -> Any:
        kernel = self.kernels.get(f"{primitive.name}_" if in_place else primitive.name)
        return NotImplemented if kernel is None else kernel(*args)

    def pieces_to_step(self, args: Sequence[Any]) -> Sequence[Any] | None:
        """The arguments of a fused optimizer step as dense tensors, if it can run on those."""
        return None

    def printed(self, tensor: Tensor, indent: int, notes: list[str]) -> tuple[str, list[str]]:
        """The text after `tensor(`, and the notes that follow it. `notes` are those of a dense tensor."""
        return "...", [f"size={tuple(tensor.shape)}", *notes, f"layout={self.shown}"]

    def reduced(self, tensor: Tensor) -> tuple[Any, ...]:
        """The tensor's `__reduce_ex__`."""
        self.refuse("Saving")

    def deep_copied(self, tensor: Tensor, memo: dict[int, Any]) -> Tensor:
        return alias_of(self._like(tensor, copy.deepcopy(parts_of(tensor), memo), tensor.dtype), type(tensor))

    def alias(self, tensor: Tensor) -> Tensor:
        """The same parts without history."""
        return alias_of(tensor, self.tensor_class)

    # The entries that every table begins with.

    def _like(self, tensor: Tensor, parts: Any, dtype: DType) -> Tensor:
        return self.pack(parts, tensor._shape, dtype, tensor.stride() if any(tensor._elements.strides) else None)

    def _detach(self, input: Tensor) -> Any:
        return self.alias(input) if input._wrap is None else NotImplemented

    def _alias(self, input: Tensor) -> Tensor:
        return self.alias(input)

    def _copied_parts(self, input: Tensor, kind: Kind) -> Any:
        cast = None if kind.dtype is input.dtype else kind.dtype
        return _map_tensors(
            parts_of(input), lambda name, part: part.to(kind.device, cast if name == "values" else None, copy=True)
        )

    def _copy(self, input: Tensor, kind: Kind, strides: Any) -> Tensor:
        return self._like(input, self._copied_parts(input, kind), kind.dtype)

    def _overwrite(self, target: Tensor, source: Tensor) -> Any:
        if not (self.owns(target) and self.owns(source) and target._shape == source._shape):
            return NotImplemented
        replace_parts(target, self._copied_parts(source, target._kind))
        return None

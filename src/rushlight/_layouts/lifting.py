"""Layouts whose ops are the dense ones, applied to a part."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from rushlight._base import formats
from rushlight._core.tensor import Tensor
from rushlight._dispatch.guards import Form
from rushlight._dispatch.public import EXPORTS
from rushlight._layouts.calls import _REFLECTED
from rushlight._layouts.layout import Function, Layout, Table, _entered_in

Op = Callable[..., Any]


class Lifting(Layout):
    """A layout with *rules*. Each serves many public functions, and gets the one called before the arguments."""

    def __init__(self, name: str, shown: formats.layout, advice: str) -> None:
        super().__init__(name, shown, advice)
        self.rules: Table = {}

    def rule(self, names: str) -> Callable[[Function], Function]:
        return _entered_in(self.rules, names.split())

    def other_rule(self, form: Form) -> Op | None:
        """The rule of a function that is in no table. None leaves it to its definition."""
        return None

    def call_function(self, form: Form, names: Sequence[str], args: Sequence[Any], kwargs: dict[str, Any]) -> Any:
        if any(name in self.functions for name in names):
            return super().call_function(form, names, args, kwargs)
        rule = next((self.rules[name] for name in names if name in self.rules), None) or self.other_rule(form)
        if rule is None:
            return NotImplemented
        if kwargs.get("out") is not None:
            self.refuse(f"{form.name} with out=")
        return rule(EXPORTS[form.namespace][form.name], *(args[::-1] if form.name in _REFLECTED else args), **kwargs)


def each_tensor(change: Callable[[Tensor], Any], value: Any) -> Any:
    """`value` with its tensors changed, if it is one, or a tuple or list."""
    if isinstance(value, Tensor):
        return change(value)
    if isinstance(value, tuple | list) and any(isinstance(each, Tensor) for each in value):
        return type(value)([each_tensor(change, each) for each in value])
    return value


def call_changed(op: Op, change: Callable[[Tensor], Any], args: Sequence[Any], kwargs: dict[str, Any]) -> Any:
    changed = {name: each_tensor(change, value) for name, value in kwargs.items()}
    return op(*[each_tensor(change, arg) for arg in args], **changed)

"""Schemas such as `add.Tensor(Tensor self, Tensor other, *, Scalar alpha=1) -> Tensor`, and calls that suit them."""

from __future__ import annotations

import ast
import math
import re
from collections.abc import Sequence
from numbers import Complex, Integral, Real
from typing import Any, NamedTuple

from rushlight._base import dtypes, formats
from rushlight._base.devices import Device
from rushlight._base.dtypes import DType
from rushlight._core.tensor import Tensor

_REQUIRED: Any = object()
_SCHEMA = re.compile(r"\s*((?:\w+::)?\w+)(?:\.(\w+))?\s*\((.*)\)\s*->(?![^(]*\*)\s*(.+?)\s*", re.DOTALL)
_ARGUMENT = re.compile(r"([\w.]+)(?:\(([^)]*)\))?([\[\]\d?]*)(?:\(([^)]*)\))?\s*(\w*)\s*(?:=\s*(.+))?", re.DOTALL)
# A comma outside brackets and quotes ends an item.
_ITEM = re.compile(r"""(?:[^,(\["']|\([^)]*\)|\[[^]]*\]|"[^"]*"|'[^']*')+""")

_SCALAR_TYPES = """uint8 int8 int16 int32 int64 float16 float32 float64 complex32 complex64 complex128 bool qint8 quint8
    qint32 bfloat16"""
# Schemas and TorchScript give these by number.
ENUMS: dict[str, Sequence[Any]] = {
    "ScalarType": [dtypes.BY_NAME.get(name) for name in _SCALAR_TYPES.split()],
    "Layout": [formats.strided, formats.sparse_coo, formats.sparse_csr, None, formats.sparse_csc],
    "MemoryFormat": [getattr(formats, f"{name}_format") for name in ("contiguous", "preserve")],
}
ENUMS["MemoryFormat"] = [*ENUMS["MemoryFormat"], formats.channels_last, formats.channels_last_3d]
_CLASSES: dict[str, Any] = {
    **{"Tensor": Tensor, "Scalar": Complex, "int": Integral, "SymInt": Integral, "float": Real, "SymFloat": Real},
    **{"bool": bool, "SymBool": bool, "str": str, "Device": Device | str, "ScalarType": DType},
    **{"Layout": formats.layout, "MemoryFormat": formats.memory_format, "complex": Complex},
}
_NAMED_DEFAULTS: dict[str, Any] = {
    "contiguous_format": 0,
    "long": 4,
    "float": 6,
    "Mean": 1,
    "inf": math.inf,
    "-inf": -math.inf,
}
_NAMED_DEFAULTS |= dtypes.BY_NAME


class AliasInfo(NamedTuple):
    is_write: bool
    before_set: set[str]
    after_set: set[str]


class Argument:
    """A parameter or a result. `type` is its text without the mark of aliasing, as in `Tensor?[]`."""

    def __init__(self, text: str, kwarg_only: bool = False) -> None:
        # `Tensor!` is short for a written tensor whose memory has no name.
        if (match := _ARGUMENT.fullmatch(text.strip().replace("Tensor!", "Tensor(!)"))) is None:
            raise RuntimeError(f"Cannot read {text.strip()!r} in a schema. Write a type and a name, as in `Tensor x`.")
        self.element, alias, suffix, list_alias, self.name, default = match.groups()
        alias = alias or list_alias
        self.type, self.kwarg_only, self.is_list = self.element + suffix, kwarg_only, "[" in suffix
        self.N = int(length[0]) if (length := re.search(r"\d+", suffix)) else None
        before, _, after = (alias or "").replace("!", "").partition(" -> ")
        self.alias_info = None if alias is None else AliasInfo("!" in alias, {before}, {after or before})
        self.is_write = "!" in (alias or "")
        self.is_out = kwarg_only and self.is_write
        self._default = _REQUIRED if default is None else self._read_default(default)

    def _read_default(self, text: str) -> Any:
        try:
            value = _NAMED_DEFAULTS[text] if text in _NAMED_DEFAULTS else ast.literal_eval(text)
        except (ValueError, SyntaxError):
            raise RuntimeError(f"Cannot read the default {text!r} of '{self.name}' in a schema.") from None
        return self.canonical(value)

    @property
    def default_value(self) -> Any:
        return None if self._default is _REQUIRED else self._default

    def has_default_value(self) -> bool:
        return self._default is not _REQUIRED

    def is_default(self, value: Any) -> bool:
        return value is self._default or (isinstance(value, int | float | str | list) and value == self._default)

    def canonical(self, value: Any) -> Any:
        """`value` as a kernel gets it: a list for any sequence, and an object for a name or a number of one."""
        if self.is_list:
            return (
                list(value)
                if isinstance(value, tuple)
                else [value] * self.N
                if self.N and type(value) is int
                else value
            )
        if self.element in ENUMS and type(value) is int:
            if not 0 <= value < len(ENUMS[self.element]) or ENUMS[self.element][value] is None:
                raise RuntimeError(f"{self.name}: no {self.element} has the number {value}. Pass the object itself.")
            return ENUMS[self.element][value]
        return Device(value) if self.element == "Device" and type(value) is str else value

    def accepts(self, value: Any, loosely: bool) -> bool:
        """`loosely`, an int may be a bool or a dtype's number, and a bool or a tensor of one element a number."""
        if value is None:
            return self.type.endswith("?") or (loosely and self.type == "Tensor")
        if not self.is_list or (self.N and type(value) is int):
            return self._accepts_one(value, loosely)
        return isinstance(value, list | tuple) and all(
            "?[" in self.type if each is None else self._accepts_one(each, loosely) for each in value
        )

    def _accepts_one(self, value: Any, loosely: bool) -> bool:
        wanted = _CLASSES.get(self.element, object)
        if loosely and self.element in ENUMS:
            return isinstance(value, wanted | int)
        if loosely and wanted in (Complex, Integral, Real, bool):
            return isinstance(value, wanted | int) or (isinstance(value, Tensor) and value._numel == 1)
        return isinstance(value, wanted) and not (type(value) is bool and wanted in (Integral, Real))


class FunctionSchema:
    def __init__(self, text: str) -> None:
        if (match := _SCHEMA.fullmatch(text)) is None:
            raise RuntimeError(f"Cannot read the schema {text!r}. Write it as in `name(Tensor x, int n=1) -> Tensor`.")
        self._text, self.name, self.overload_name = text.strip(), match[1], match[2] or ""
        items = [each.strip() for each in _ITEM.findall(match[3]) if each.strip()]
        self.count = items.index("*") if "*" in items else len(items)  # Of the positional arguments.
        self.arguments = [Argument(each, place > self.count) for place, each in enumerate(items) if each != "*"]
        results = match[4][1:-1] if match[4][0] == "(" else match[4]
        self.returns = [Argument(each) for each in _ITEM.findall(results) if each.strip()]
        self.is_mutable = any(each.is_write for each in self.arguments)

    def bind(self, args: Sequence[Any], kwargs: dict[str, Any]) -> list[Any] | None:
        """A value for each argument, or None if there are too many or too few."""
        if len(args) > self.count:
            return None
        rest = self.arguments[len(args) :]
        values = [*args, *[kwargs.get(each.name, each._default) for each in rest]]
        if any(each is _REQUIRED for each in values) or (kwargs and not kwargs.keys() <= {each.name for each in rest}):
            return None
        return values

    def split(self, values: Sequence[Any]) -> tuple[tuple[Any, ...], dict[str, Any]]:
        """`bind` undone, without the defaults that can be left out. That is how kernels are called."""
        count = self.count
        while count and self.arguments[count - 1].is_default(values[count - 1]):
            count -= 1
        keywords = zip(self.arguments[self.count :], values[self.count :])
        return tuple(values[:count]), {each.name: value for each, value in keywords if not each.is_default(value)}

    def _is_view_op(self) -> bool:
        return any(each.alias_info is not None and not each.is_write for each in self.arguments)

    def __str__(self) -> str:
        return self._text

    __repr__ = __str__

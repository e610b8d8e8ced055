"""C++'s declarations of the operators, with LibTorch's types and defaults."""

from __future__ import annotations

import json
import re
from collections.abc import Sequence
from typing import NamedTuple

from cpp_api.operators import FIXED, Operator
from rushlight import Tensor
from rushlight._aten.schemas import ENUMS, Argument
from rushlight._dispatch.namespaces import is_exported
from rushlight._dispatch.public import FUNCTIONAL, METHODS, TORCH

_ELEMENTS = {"SymInt": "int64_t", "int": "int64_t", "float": "double", "str": "std::string_view"}
_LISTS = {"int64_t": "IntArrayRef", "Tensor": "TensorList"}
_FORMATS = "Contiguous", "Preserve", "ChannelsLast", "ChannelsLast3d"
# Functions that LibTorch has, and whose schemas begin with a tensor, but that are no methods there.
_NO_METHODS = {"normal"}


class Parameter(NamedTuple):
    type: str
    name: str
    default: str | None


def _type_of(each: Argument) -> str:
    element = _ELEMENTS.get(each.element, each.element)
    if "?[" in each.type:
        return "TensorList"
    if each.is_list:
        element = _LISTS.get(element, f"ArrayRef<{element}>")
    if each.type.endswith("?"):
        element = "OptionalIntArrayRef" if element == "IntArrayRef" else f"std::optional<{element}>"
    return f"const {element}&" if each.element in ("Tensor", "Scalar") and not each.is_list else element


def _default_of(each: Argument) -> str | None:
    if not each.has_default_value():
        return None
    value = each.default_value
    if value is None:
        return "std::nullopt"
    if each.element == "MemoryFormat":
        return f"MemoryFormat::{_FORMATS[ENUMS['MemoryFormat'].index(value)]}"
    if isinstance(value, list):
        return str(value[0]) if len(set(value)) == 1 else "{" + ", ".join(map(str, value)) + "}"
    return json.dumps(value)


def _is_only_method(name: str) -> bool:
    """A function that LibTorch lacks could be mistaken for one of a program's own."""
    return is_exported(METHODS, name) and not is_exported(TORCH, name) and not is_exported(FUNCTIONAL, name)


def _has_options(op: Operator) -> bool:
    return {"dtype", "layout", "device"} <= {each.name for each in op.schema.arguments}


def _parameters(op: Operator) -> list[Parameter]:
    return [
        Parameter("TensorOptions", "options", "{}")
        if each.name == "dtype" and _has_options(op)
        else Parameter(_type_of(each), each.name, _default_of(each))
        for each in op.schema.arguments
        if each.name not in FIXED
    ]


def _unambiguous(parameters: list[Parameter], earlier: Sequence[list[Parameter]]) -> list[Parameter] | None:
    """Without the defaults that C++ forbids, or with which a call would suit an earlier overload as well."""

    def required(each: list[Parameter]) -> int:
        return max([place + 1 for place, one in enumerate(each) if one.default is None], default=0)

    count, types = required(parameters), [each.type for each in parameters]
    for other in earlier:
        for length in range(max(count, required(other)), min(len(types), len(other)) + 1):
            count = length + 1 if types[:length] == [each.type for each in other[:length]] else count
    if count > len(parameters):
        return None
    return [each._replace(default=None) if place < count else each for place, each in enumerate(parameters)]


def _result_type(op: Operator) -> str:
    types = [
        "std::vector<Tensor>" if each.is_list else _ELEMENTS.get(each.element, each.element)
        for each in op.schema.returns
    ]
    return f"std::tuple<{', '.join(types)}>" if types[1:] else types[0] if types else "void"


def _listed(parameters: Sequence[Parameter], has_defaults: bool = True) -> str:
    return ", ".join(
        f"{type} {name}" + f" = {default}" * bool(default and has_defaults) for type, name, default in parameters
    )


def declarations(operators: Sequence[Operator]) -> tuple[list[str], list[str], list[str]]:
    """The public functions with the definitions of the methods, the hidden functions, and the methods' declarations."""
    functions, hidden, methods = list[str](), list[str](), list[str]()
    overloads: dict[tuple[str, bool], list[list[Parameter]]] = {}
    for number, op in enumerate(operators):
        parameters = _unambiguous(_parameters(op), earlier := overloads.setdefault((op.name, False), []))
        if parameters is None:
            continue
        earlier.append(parameters)
        passed = [
            "{}" if each.name in FIXED else "options" if each.name == "dtype" and _has_options(op) else each.name
            for each in op.schema.arguments
        ]
        result, arguments = _result_type(op), f"{number}, {{{', '.join(passed)}}}"
        if writes := bool(op.schema.returns and op.schema.returns[0].is_write):
            result, body = "Tensor&", f"rushlight::update({passed[0]}, {arguments})"
        else:
            body = (
                f"rushlight::make(options, {arguments})"
                if _has_options(op) and result == "Tensor"
                else f"rushlight::run<{result}>({arguments})"
            )
        if op.is_hidden or not _is_only_method(op.name):
            (hidden if op.is_hidden else functions).append(
                f"inline {result} {op.name}({_listed(parameters)}) {{ return {body}; }}"
            )

        names = [each.name for each in parameters]
        if (
            op.is_hidden
            or op.name in _NO_METHODS
            or not (writes or hasattr(Tensor, op.name) or op.name in ("slice", "alias"))
        ):
            continue
        if (own := "self" if "self" in names else "input") not in names or "Tensor&" not in parameters[
            names.index(own)
        ].type:
            continue
        rest = _unambiguous(
            [each for each in parameters if each.name != own], earlier := overloads.setdefault((op.name, True), [])
        )
        if rest is not None:
            earlier.append(rest)
            methods.append(f"{result} {op.name}({_listed(rest)}) const;")
            body = re.sub(rf"\b{own}\b", "*this", body)
            functions.append(f"inline {result} Tensor::{op.name}({_listed(rest, False)}) const {{ return {body}; }}")
    return functions, hidden, methods


def for_scripts(op: Operator) -> str:
    """The parameters as native/api/jit/operators.cpp reads them: for each a type, a name and perhaps a default."""

    def literal(each: Argument) -> str:
        value = each.default_value
        return repr(ENUMS[each.element].index(value) if each.element in ENUMS and value is not None else value)

    def brackets(each: Argument) -> str:
        return f"[{each.N or ''}]" * each.is_list

    return ";".join(
        f"{each.element.removeprefix('Sym').lower()}{brackets(each)}{'?' * each.type.endswith('?')} "
        + f"{'*' * each.kwarg_only}{each.name}"
        + (f"={literal(each)}" if each.has_default_value() else "")
        for each in op.schema.arguments
    )

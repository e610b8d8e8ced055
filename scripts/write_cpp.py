"""Write the generated files of the C++ API, from the ops' definitions in Python. `cpp_api` explains how.

Run it after changing an op that the API has, then build. `--check` writes nothing, and fails if a file is stale.
"""

from __future__ import annotations

import json
import re
import sys
import zlib
from collections.abc import Iterable
from typing import Any

from cpp_api import facts, signatures
from cpp_api.operators import operators, write_entry
from cpp_api.program import Program
from cpp_api.terms import Code, Known

from rushlight import Tensor
from rushlight._base import dtypes
from rushlight._base.limits import finfo, iinfo
from rushlight._core import arguments, promotion
from rushlight._dispatch import out_forms
from rushlight._dispatch.registry import primitive_named
from rushlight._ops.base import restriding
from rushlight._tape import history

HEADER = "// Written by scripts/write_cpp.py from the definitions in src/rushlight. Do not edit.\n// clang-format off\n"
_BINARY = ["add", "sub", "mul", "truediv", "floordiv", "mod", "pow", "matmul", "bit_and", "bit_or", "bit_xor"]

# What the host calls by name, and the number of arguments of each.
FOR_THE_HOST: dict[str, tuple[Any, int]] = {
    **{
        f"tensor_{side}{name}": (getattr(Tensor, f"__{side}{name.removeprefix('bit_')}__"), 2)
        for name in _BINARY
        for side in ("", "r")
    },
    **{
        f"tensor_{name}": (getattr(Tensor, f"__{name}__"), 2)
        for name in ("eq", "ne", "lt", "le", "gt", "ge", "getitem")
    },
    **{f"tensor_{name}": (getattr(Tensor, f"__{name}__"), 1) for name in ("neg", "invert", "abs")},
    "tensor_setitem": (Tensor.__setitem__, 3),
    "is_contiguous": (Tensor.is_contiguous, 2),
    "tensor_unbind": (Tensor.unbind, 1),
    "common_dtype": (promotion.common_dtype, 1),
    "check_dtype": (arguments.check_dtype, 3),
    "check_history_writable": (history.check_history_writable, 2),
    "check_memory_writable": (history.check_memory_writable, 2),
    "write_in_place": (out_forms.write_in_place, 3),
    "strided_from": (restriding._strided_from, 4),
}
# The core calls these by name.
PRIMITIVES = "add clone to_copy full sum view slice diagonal"


def _dtype_rows() -> Iterable[str]:
    every = sorted(dtypes.ALL, key=lambda dtype: dtype.number)

    def promoted(first: dtypes.DType, second: dtypes.DType) -> int:
        try:
            return promotion.promote_types(first, second).number
        except (RuntimeError, KeyError):
            return -1

    for dtype in every:
        is_float = dtype.is_floating_point and dtype.itemsize > 1
        limits: Any = finfo(dtype) if is_float else iinfo(dtype) if dtype in dtypes.INTEGERS else None
        numbers = [float(getattr(limits, name, 0)) for name in ("min", "max", "eps")]
        fields = dtype.name, dtype.category, dtype.itemsize, dtype.is_signed, dtypes.computed_in(dtype).number, *numbers
        promotions = ", ".join(str(promoted(dtype, other)) for other in every)
        yield f"  {{{', '.join(map(json.dumps, fields))}, {{{promotions}}}}},"


def _reachable(functions: dict[str, str], roots: str) -> set[str]:
    """Translating a branch that is then dropped leaves functions behind."""
    found, texts = set[str](), [roots]
    while texts:
        for name in set(re.findall(r"\w+", texts.pop())) & functions.keys() - found:
            found.add(name)
            texts.append(functions[name])
    return found


def files() -> tuple[dict[str, str], Program]:
    program, offered = Program(), [*operators()]
    rows = [
        f'  {{"{op.name}", {json.dumps(signatures.for_scripts(op))}, {write_entry(program, op)}}},' for op in offered
    ]
    for_host = []
    for name, (function, count) in FOR_THE_HOST.items():
        places = [Code(f"a[{place}]") for place in range(count)]
        entry = program.entry(f"host_{name}", lambda frame, f=function, given=places: frame.call(Known(f), given, {}))
        for_host.append(f"const Entry {name} = {entry};")
    for name in PRIMITIVES.split():
        program.primitive(primitive_named(name))
    program.declare_primitives()

    used = _reachable(program.functions, "\n".join([*rows, *for_host, *program.declarations]))
    kinds = [f"dtype_{dtype.name}" for dtype in sorted(dtypes.ALL, key=lambda dtype: dtype.number)]
    # Programs call ops by number, so one must not start beside a library that numbers them otherwise.
    witness = f"rebuild_unless_this_is_defined_{zlib.crc32(str([str(op.schema) for op in offered]).encode()):x}"
    definitions = [
        '#include "api/generated/definitions.h"\n#include "rushlight/errors.h"\n\nnamespace rushlight::api {\n',
        *[f"static Value {name};" for name in (*kinds, *[f"p_{name}" for name in program.primitives])],
        *[each for name, each in zip(program.functions, program.prototypes) if name in used],
        *[f"\n{text}" for name, text in program.functions.items() if name in used],
        "\nnamespace translated {",
        *for_host,
        "}\n\nconst Facts dtype_facts[] = {",
        *_dtype_rows(),
        "};\n\nstatic const Operator rows[] = {",
        *rows,
        "};\nconst std::span<const Operator> operators = rows;\n\nvoid declare_primitives() {",
        *[f"  {name} = &kind_on_cpu(DType({number}));" for number, name in enumerate(kinds)],
        *[f"  {each}" for each in program.declarations],
        "}\n\n}\n",
        f"namespace rushlight {{ RUSHLIGHT_API bool {witness}() {{ return true; }} }}",
    ]
    names = ", ".join(FOR_THE_HOST)
    functions, hidden, methods = signatures.declarations(offered)
    texts = {
        "generated/definitions.cpp": definitions,
        "generated/definitions.h": [
            '#pragma once\n\n#include "api/host/builtins.h"\n#include "api/host/primitives.h"\n',
            f"namespace rushlight::api::translated {{\nextern const Entry {names};\n}}",
        ],
        "include/rushlight/generated/methods.h": methods,
        "include/rushlight/generated/functions.h": [
            f"#pragma once\n\nnamespace rushlight {{\nRUSHLIGHT_API bool {witness}();",
            f"inline const bool is_linked = {witness}();\n}}\n\nnamespace at {{",
            *functions,
            "}\n\nnamespace rushlight::hidden {\nusing namespace at;",
            *hidden,
            "}",
        ],
    }
    return {path: HEADER + "\n".join(lines) + "\n" for path, lines in texts.items()}, program


def main() -> None:
    texts, program = files()
    if new := sorted(program.refusals.keys() - facts.ABSENCES):
        sys.exit("\n".join(["These have no translation. Give each a place in scripts/cpp_api/facts.py:", *new]))
    for name, text in texts.items():
        if not (path := facts.API / name).exists() or path.read_text() != text:
            if "--check" in sys.argv:
                sys.exit(f"Out of date: native/api/{name}. Run scripts/write_cpp.py, then build.")
            path.write_text(text)


if __name__ == "__main__":
    main()

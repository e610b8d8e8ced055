"""What the format calls dtypes, functions and the parts of a signature."""

from __future__ import annotations

import math
import operator
from typing import Any

import rushlight as rl
from rushlight._base import dtypes, symbols
from rushlight.export import _control
from rushlight.export.graph_signature import InputKind, OutputKind

SCHEMA_VERSION = {"major": 8, "minor": 20}
_FIRST_DTYPES = "uint8 int8 int16 int32 int64 float16 float32 float64 complex32 complex64 complex128 bool bfloat16"
_LATER_DTYPES = "uint16 float8_e4m3fn float8_e5m2 float8_e4m3fnuz float8_e5m2fnuz float8_e8m0fnu uint32 uint64"
_DTYPES = [*enumerate(_FIRST_DTYPES.split(), 1), *enumerate(_LATER_DTYPES.split(), 28)]
_LAYOUTS = [*enumerate((rl.sparse_coo, rl.sparse_csr, rl.sparse_csc, rl.sparse_bsr, rl.sparse_bsc), 1), (7, rl.strided)]
ENUMS: dict[str, dict[int, Any]] = {
    "as_scalar_type": {number: dtypes.BY_NAME[name] for number, name in _DTYPES if name in dtypes.BY_NAME},
    "as_layout": dict(_LAYOUTS),
    "as_memory_format": dict(
        enumerate((rl.contiguous_format, rl.channels_last, rl.channels_last_3d, rl.preserve_format), 1)
    ),
}
NUMBERS = {value: (key, number) for key, table in ENUMS.items() for number, value in table.items()}

_ON_NUMBERS = (*symbols.FUNCTIONS, operator.neg, operator.pos, operator.lshift, operator.rshift, abs, round, math.sqrt)
# All that a file can have a graph call, but for registered operators.
FUNCTIONS: dict[str, Any] = {
    **{f"{each.__module__.replace('rushlight', 'torch')}.{each.__name__}": each for each in _ON_NUMBERS},
    **{f"torch.ops.higher_order.{each.__name__}": each for each in _control.OPERATORS},
}
FUNCTION_NAMES = {function: name for name, function in FUNCTIONS.items()}
FUNCTIONS |= {"torch._sym_sqrt": math.sqrt, "_operator.abs": abs}

# The key of each kind of input and output, and that of its target.
SPECS: dict[Any, tuple[str, str]] = {
    InputKind.PARAMETER: ("parameter", "parameter_name"),
    InputKind.BUFFER: ("buffer", "buffer_name"),
    InputKind.CONSTANT_TENSOR: ("tensor_constant", "tensor_constant_name"),
    OutputKind.BUFFER_MUTATION: ("buffer_mutation", "buffer_name"),
    OutputKind.PARAMETER_MUTATION: ("parameter_mutation", "parameter_name"),
    OutputKind.USER_INPUT_MUTATION: ("user_input_mutation", "user_input_name"),
}

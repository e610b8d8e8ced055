"""What holds in C++ that does not in Python: every tensor is real, strided and on the CPU, and no transform runs."""

from __future__ import annotations

import operator
import re
from collections.abc import Callable
from pathlib import Path
from types import EllipsisType, NoneType, SimpleNamespace
from typing import Any

from rushlight import Tensor, _native
from rushlight._base import callers, dtypes, errors, formats, limits, state
from rushlight._base.devices import CPU, Device
from rushlight._core import generators, kinds, promotion
from rushlight._core import tensor as tensors
from rushlight._dispatch import fused, levels, mutation, recomputed
from rushlight._memory import layout
from rushlight._memory.windows import Sliding
from rushlight._ops.base import checks, lazy_flags
from rushlight._ops.layers import dot_product_attention
from rushlight._ops.random import fills
from rushlight._tape import history
from rushlight._tape.nodes import AccumulateGrad

API = Path(__file__).resolve().parents[2] / "native/api"
# What the host has written by hand, and the number of arguments of each, or None for any. `get_x` reads an attribute,
# `set_x` writes it, `on_x` is a method, `own_x` replaces a function of ours, and any other is a built-in or native one.
BUILTINS = {
    name: None if parameters.startswith("List") else parameters.count(",") + bool(parameters)
    for name, parameters in re.findall(r"^Value (\w+)\((.*)\);", (API / "host/builtins.h").read_text(), re.MULTILINE)
}

# These have the same value on every object. One that is called gives that value.
ATTRIBUTES: dict[str, Any] = {
    **dict.fromkeys(("is_meta", "is_cuda", "is_accelerator", "is_complex", "_is_lazy", "conjugated", "negated"), False),
    **dict.fromkeys(("is_sparse", "is_nested", "is_quantized", "is_conj", "is_neg"), False),
    **{"is_cpu": True, "device": CPU, "_wrap": None, "imag": 0},
}
# These give the object itself. A dtype is its own kind.
IDENTITIES = {"conj", "resolve_conj", "resolve_neg", "real", "to_real", "_elements", "mirror"}
# Parameters for which a function is translated anew with each constant that it is given.
FIXED = {
    "out",
    "layout",
    "device",
    "pin_memory",
    "generator",
    "size_average",
    "reduce",
    "sparse",
    "as_tuple",
    "requires_grad",
}
# Tuples with named fields.
RECORDS = [Sliding]
FIELDS = {"values": 0, "indices": 1, **{name: place for each in RECORDS for place, name in enumerate(each._fields)}}

STATE = SimpleNamespace(level=None, autocast=None, default_device=None)
# Attributes that change while a program runs, by their owner.
VARIABLES = {
    (id(STATE), "grad_enabled"): "py::grad_enabled()",
    (id(STATE), "inference"): "py::inference()",
    (id(dtypes.default), "dtype"): "py::default_dtype()",
}
REPLACED = {(id(state.current), "state"): STATE}

# `Type` in native/api/host/values.h. Tuples and lists are one type there.
TYPES: dict[Any, str] = {
    NoneType: "kNone", bool: "kBool", int: "kInt", float: "kFloat", str: "kText", slice: "kSlice", Tensor: "kTensor",
    EllipsisType: "kEllipsis", tuple: "kTuple", list: "kTuple", dict: "kDict", dtypes.DType: "kKind",
    kinds.Kind: "kKind", formats.memory_format: "kInt", AccumulateGrad: "kLeaf",
}  # fmt: skip
MEMORY_FORMATS = [formats.contiguous_format, formats.preserve_format, formats.channels_last, formats.channels_last_3d]


def _overwrite(law: Any, op: str, target: Tensor, generator: Any, *parameters: Any) -> Tensor:
    return target.copy_(law.like(op, target, generator, *parameters))


def _update_in_place(update: Any, input: Tensor, *others: Any) -> Tensor:
    writer = update._in_place
    writer(input, *others)
    return input


def _on_fresh(update: Any, input: Tensor, *others: Any) -> Tensor:
    return update(input, *others) if state.current.state.grad_enabled else _update_in_place(update, input, *others)


def _check_range(
    values: Tensor, low: Any, high: Any, open_low: bool, open_high: bool, whole: bool, complaint: Any
) -> None:
    inside = (values > low if open_low else values >= low) & (values < high if open_high else values <= high)
    _check_true(inside & (values % 1 == 0) if whole else inside, values, complaint)


def _check_true(holds: Tensor, values: Tensor, complaint: Any) -> None:
    if not holds.all():
        raise RuntimeError(complaint[1].format(*complaint[2:], f"the value {values[~holds].flatten()[0].item()}"))


# Translated in place of a function that asks what cannot vary here, or that works on NumPy's arrays.
STAND_INS: dict[Any, Callable[..., Any]] = {
    **dict.fromkeys((levels.intercepted, levels.transforming), lambda: False),
    **dict.fromkeys((fills.float_limits, limits.finfo, limits.iinfo), lambda dtype: dtype),
    **dict.fromkeys((promotion.as_number, promotion.checked_width, dtypes.as_dtype), lambda op, value: value),
    **dict.fromkeys((Device, promotion.common_device), lambda *args: CPU),
    callers.warn: lambda *args, **kwargs: None,
    tensors.is_batched: lambda tensor: False,
    lazy_flags.conj: lambda input: input,
    history.base_of: lambda view: view._base,
    generators.generator_or_default: lambda op, generator: None,
    kinds.kind_of: lambda dtype, device=None: dtype,
    kinds.Kind.with_dtype: lambda kind, dtype: dtype,
    fused.serves: lambda primitive, *tensors: fused.fusable(*tensors),
    fills.Law.overwrite: _overwrite,
    mutation.Update.inplace: _update_in_place,
    mutation.Update.on_fresh: _on_fresh,
    recomputed.Recomputed.__call__: lambda self, *args: self.forward(None, *args),
    checks.check_range: _check_range,
    checks.check_true: _check_true,
    layout.dense_strides_like: lambda array: _native.dense_strides(array),
    dot_product_attention._is_one_block: lambda scores, query: True,
    **dict.fromkeys(
        (set.issuperset, frozenset.issuperset), lambda whole, items: all([each in whole for each in items])
    ),
    errors.out_of_memory: lambda op, detail: f"{op}: not enough memory. Use smaller tensors, or free some.",
    id: lambda value: value,
    hasattr: lambda value, name: name == "__index__" and isinstance(value, int),
    operator.mul: lambda first, second: first * second,
    operator.gt: lambda first, second: first > second,
    tuple.__ne__: lambda first, second: first != second,
    Tensor.dim: lambda self: self._ndim,
    Tensor.numel: lambda self: self._numel,
    _native.plain_item: lambda tensor: tensor.item(),
    fused.serves_halves: lambda *args: False,
    _native.read_cache: lambda tensor: tensor,
}

# What has no translation and may stay so: a program that reaches it gets an error.
ABSENCES = {
    "embedding: there are no sparse, quantized or nested tensors",
    "fills: the host has no array_",
    "fills: the host has no get_numpy",
    "fills: the host has no nextafter_",
    "fills: there is no method astype",
    "from_data: the host has no from_numbers_",
    "from_data: the host has no new_tensor_",
    "gathering: there are no sparse, quantized or nested tensors",
    "promotion: there is no method to_complex",
    "quiet: the host has no run_",
    "ranges: there is no method to_complex",
    "svd: there is no SVD without LAPACK",
}

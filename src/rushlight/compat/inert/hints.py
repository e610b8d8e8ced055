"""Hints to PyTorch's compiler, tracer and exporter. Code runs eagerly, so none of them changes anything."""

import contextlib
from collections.abc import Callable
from types import SimpleNamespace
from typing import Any

config = SimpleNamespace(suppress_errors=False, verbose=False, cache_size_limit=8, capture_scalar_outputs=False)


def mark_dynamic(t: object, index: object = None, **bounds: object) -> None:
    """Every size may vary."""


def mark_static_address(t: object, guard: bool = True) -> None:
    """No address is relied on."""


mark_static = maybe_mark_dynamic = mark_dynamic


def is_compile_supported(device_type: str) -> bool:
    return False


class TransformGetItemToIndex(contextlib.nullcontext):
    """Changes nothing: `vmap` batches indexing with 0-d tensors by itself."""


def is_in_onnx_export() -> bool:
    return False


def register_custom_op_symbolic(symbolic_name: str, symbolic_fn: Any, opset_version: int) -> None:
    """Accept a way to export an op. Nothing is ever exported."""


def parse_args(*descriptors: str) -> Callable[[Any], Any]:
    """Decorate a function that only an export would call."""
    return lambda function: function

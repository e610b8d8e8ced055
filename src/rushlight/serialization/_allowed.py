"""The classes and functions that a file may name under `weights_only`."""

from __future__ import annotations

import pickle
from _compat_pickle import IMPORT_MAPPING, NAME_MAPPING
from collections import Counter, OrderedDict
from collections.abc import Iterable
from typing import Any

import rushlight as rl
from rushlight._base import formats
from rushlight._core.storages import StorageType
from rushlight._ops.objects.tensor_types import TensorType
from rushlight.serialization._names import find_ours, is_within


def _latin1_bytes(text: str, encoding: str) -> bytes:
    """Protocol 2 spells bytes with `_codecs.encode`, which would import any codec that it was asked for."""
    if encoding != "latin1":
        raise pickle.UnpicklingError(f"load: weights_only=True does not allow the codec {encoding!r}.")
    return text.encode("latin1")


_PYTHON_GLOBALS = {
    "collections.OrderedDict": OrderedDict,
    "collections.Counter": Counter,
    "_codecs.encode": _latin1_bytes,
    **{f"builtins.{each.__name__}": each for each in (set, frozenset, bytes, bytearray, complex)},
}
_TORCH_GLOBALS = {
    "torch": ("Tensor", "Size", "device"),
    "torch.nn.parameter": ("Parameter",),
    "torch.storage": ("TypedStorage", "UntypedStorage"),
    "torch.serialization": ("_get_layout",),
    "torch.nested._internal.nested_tensor": ("NestedTensor", "_rebuild_njt"),
    "torch._dynamo.decorators": ("_DimRange",),
    "torch._tensor": ("_rebuild_from_type_v2",),
    "torch._utils": (
        "_rebuild_tensor", "_rebuild_tensor_v2", "_rebuild_tensor_v3", "_rebuild_meta_tensor_no_storage",
        "_rebuild_parameter", "_rebuild_parameter_with_state", "_rebuild_sparse_tensor", "_rebuild_qtensor",
        "_rebuild_nested_tensor",
        "_rebuild_wrapper_subclass",
    ),
}  # fmt: skip
_CONSTANT_TYPES = (rl.dtype, formats.layout, formats.memory_format, formats.qscheme, StorageType, TensorType)

# No checkpoint needs these, and with any of them a file could do as it likes.
_NEVER_ALLOWED = ("os", "posix", "nt", "sys", "subprocess")

_trusted: list[Any] = []


def add_safe_globals(safe_globals: Iterable[Any]) -> None:
    """Let `load(weights_only=True)` call these classes and functions. An item may be `(object, "name.in.file")`."""
    _trusted.extend(item for item in list(safe_globals) if item not in _trusted)


def get_safe_globals() -> list[Any]:
    """Return what `add_safe_globals` was given."""
    return list(_trusted)


def clear_safe_globals() -> None:
    """Forget what `add_safe_globals` was given."""
    _trusted.clear()


class safe_globals:
    """Like `add_safe_globals`, for the length of a `with` block."""

    def __init__(self, safe_globals: Iterable[Any]) -> None:
        self.safe_globals = list(safe_globals)

    def __enter__(self) -> None:
        self._added = [item for item in self.safe_globals if item not in _trusted]
        add_safe_globals(self._added)

    def __exit__(self, *exception: object) -> None:
        _trusted[:] = [item for item in _trusted if item not in self._added]


def is_trusted(value: Any) -> bool:
    """Whether the user has allowed this class or function."""
    return any(value is (item[0] if isinstance(item, tuple) else item) for item in _trusted)


def modern_name(module: str, name: str) -> tuple[str, str]:
    """Protocol 2 keeps the names of Python 2, such as `__builtin__`."""
    return NAME_MAPPING.get((module, name)) or (IMPORT_MAPPING.get(module, module), name)


def can_be_allowed(module: str) -> bool:
    return module not in _NEVER_ALLOWED


def find_allowed(module: str, name: str) -> Any:
    """The object that a restricted pickle gets for this name, or None. Nothing is imported at a file's request."""
    if not can_be_allowed(module):
        return None
    for item in _trusted:
        value, path = item if isinstance(item, tuple) else (item, f"{item.__module__}.{item.__qualname__}")
        ours = is_within("rushlight", path) and is_within("torch", module) and path.endswith(f".{name}")
        if ours or path == f"{module}.{name}":
            return value
    if name in _TORCH_GLOBALS.get(module, ()):
        return find_ours(module, name)
    if module == "torch":
        # The legacy types load on first use. Asking for any other name could import a submodule.
        found = (
            getattr(rl, name, None) if name.isalnum() and name.endswith(("Storage", "Tensor")) else vars(rl).get(name)
        )
        if isinstance(found, _CONSTANT_TYPES):
            return found
    return _PYTHON_GLOBALS.get(f"{module}.{name}")

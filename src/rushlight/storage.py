"""The blocks of memory behind tensors."""

from rushlight._core.storages import StorageBase as _StorageBase
from rushlight._core.storages import TypedStorage, UntypedStorage, _rebuild_storage

__all__ = ["TypedStorage", "UntypedStorage", "_StorageBase", "_load_from_bytes", "_rebuild_storage"]


def _load_from_bytes(b: bytes) -> TypedStorage:
    """What a plain pickle from PyTorch calls for each storage."""
    from io import BytesIO

    from rushlight.serialization import load

    return load(BytesIO(b), weights_only=True)

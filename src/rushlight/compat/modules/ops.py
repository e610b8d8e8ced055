"""`ops.namespace.name`: the operators that were defined through `library`."""

from types import SimpleNamespace
from typing import Any

from . import _aten as aten  # noqa: F401
from .library import OPERATORS


def load_library(path: str) -> None:
    """Refuse, with the error that libraries expect when their compiled part is missing."""
    raise OSError(f"Could not load {path}: extensions compiled against PyTorch do not work with rushlight.")


class _Namespace(SimpleNamespace):
    def __getattr__(self, name: str) -> Any:
        operator = OPERATORS.get(f"{self.name}::{name}")
        if operator is None:
            raise AttributeError(f"torch.ops.{self.name} has no operator '{name}': only those defined in Python exist.")
        return operator


def __getattr__(name: str) -> _Namespace:
    if name.startswith("__"):
        raise AttributeError(name)
    return _Namespace(name=name)

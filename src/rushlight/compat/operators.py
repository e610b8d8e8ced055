"""What the module `ops` holds: a namespace of operators under any name."""

from __future__ import annotations

from functools import cache

from rushlight._aten.operators import Namespace, aten
from rushlight.compat.companions import stand_in_for

aten_operator, aten_names = aten.__getattr__, aten.__dir__


def load_library(path: str) -> None:
    """Stand in for a compiled library that is known, and refuse others with the error that their users expect."""
    if not stand_in_for(path):
        raise OSError(f"Could not load {path}: extensions compiled against PyTorch do not work with rushlight.")


@cache
def namespace(name: str) -> Namespace:
    if name.startswith("__"):
        raise AttributeError(name)
    return Namespace(name)

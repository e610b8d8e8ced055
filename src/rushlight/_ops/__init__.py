"""The operators, one family to a file.

Importing a family registers its public names and its `Tensor` methods. That happens when one of them is first used:
`homes.py`, which `scripts/write_stubs.py` writes, says where each is, and `namespaces.py` goes there.
"""

from typing import Any

from rushlight._base.lazy import load


def __getattr__(name: str) -> Any:
    """Libraries find the classes of ATen's operators in PyTorch's module of this name."""
    if name not in ("OpOverload", "OpOverloadPacket", "OperatorBase", "HigherOrderOperator"):
        raise AttributeError(f"module '{__name__}' has no attribute '{name}'")
    return getattr(load("rushlight._aten.operators"), name)

"""Export to ONNX is absent. These names let libraries that offer it as an option be imported."""

from typing import Any

from rushlight._base.absent import absent
from rushlight._base.lazy import lazy_attributes

REASON = "there is no ONNX exporter. Load the state_dict in PyTorch, and export there"

export = absent("onnx", "export", REASON)
__getattr__ = lazy_attributes(__name__, {})


def is_in_onnx_export() -> bool:
    return False


def register_custom_op_symbolic(symbolic_name: str, symbolic_fn: Any, opset_version: int) -> None:
    """Accept a way to export an op. Nothing is ever exported."""

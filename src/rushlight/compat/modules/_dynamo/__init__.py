"""Hints to PyTorch's compiler. Code runs eagerly, so none of them changes anything."""

from types import SimpleNamespace

from rushlight._base.lazy import lazy_attributes
from rushlight.compiler import OptimizedModule, allow_in_graph, assume_constant_result, disable, is_compiling, reset

__all__ = ["OptimizedModule", "allow_in_graph", "assume_constant_result", "config", "disable", "is_compiling", "reset"]
__getattr__ = lazy_attributes(__name__, {})

config = SimpleNamespace(suppress_errors=False, verbose=False, cache_size_limit=8, capture_scalar_outputs=False)


def graph_break(msg: str = "") -> None:
    """There is no graph to break."""


def mark_dynamic(t: object, index: object = None, **bounds: object) -> None:
    """Every size may vary."""


def mark_static_address(t: object, guard: bool = True) -> None:
    """No address is relied on."""


mark_static = maybe_mark_dynamic = mark_dynamic

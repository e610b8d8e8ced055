"""TorchScript: snapshots of models, and archives that hold a model's code beside its weights."""

from __future__ import annotations

import contextlib
import inspect
from typing import TYPE_CHECKING, Any, Final

from rushlight import nn
from rushlight._base.errors import TracerWarning
from rushlight._base.lazy import lazy_attributes
from rushlight.jit._marks import (
    Attribute,
    annotate,
    export,
    fork,
    ignore,
    is_scripting,
    is_tracing,
    unchanged,
    unused,
    wait,
)
from rushlight.jit._modules import LoadedModule, RecursiveScriptModule, ScriptFunction, ScriptModule, scripted_copy
from rushlight.jit._objects import Error

if TYPE_CHECKING:
    from rushlight.jit._freezing import freeze, optimize_for_inference
    from rushlight.jit._reading import load
    from rushlight.jit._saving import save
    from rushlight.jit._tracing import trace, trace_module

__all__ = [
    "Attribute",
    "Error",
    "Final",
    "RecursiveScriptModule",
    "ScriptFunction",
    "ScriptModule",
    "TracerWarning",
    "annotate",
    "export",
    "fork",
    "freeze",
    "ignore",
    "is_scripting",
    "is_tracing",
    "load",
    "optimize_for_inference",
    "save",
    "script",
    "trace",
    "trace_module",
    "unused",
    "wait",
]
# Libraries import this package for its decorators, and should not wait for the rest.
_HOMES = {
    "_trace_graph": "_get_trace_graph",
    "_refinement": "isinstance",
    "_reading": "load",
    "_saving": "save",
    "_freezing": "freeze optimize_for_inference",
    "_tracing": "trace trace_module",
}
__getattr__ = lazy_attributes(__name__, {name: home for home, names in _HOMES.items() for name in names.split()})

TracedModule = TopLevelTracedModule = LoadedModule
script_method = export
script_if_tracing = _script_if_tracing = interface = _overload = _overload_method = unchanged


def script(obj: Any, optimize: Any = None, _frames_up: int = 0, _rcb: Any = None, example_inputs: Any = None) -> Any:
    """Return a snapshot of a module or function, which `save` can write with its control flow.

    A module's snapshot shares its parameters and buffers, and has attributes and modes of its own. It runs as the
    Python that it is, so the other arguments change nothing. A class, list or dict comes back as it is.
    """
    if isinstance(obj, nn.Module):
        return scripted_copy(obj, {})
    if inspect.isclass(obj) and issubclass(obj, nn.Module):
        raise RuntimeError(f"jit.script: {obj.__name__} is a class of modules. Pass an instance of it instead.")
    return ScriptFunction(obj) if inspect.isroutine(obj) and not isinstance(obj, ScriptFunction) else obj


def optimized_execution(should_optimize: bool) -> contextlib.nullcontext:
    """Changes nothing: optimized code gives the results of plain code."""
    return contextlib.nullcontext()

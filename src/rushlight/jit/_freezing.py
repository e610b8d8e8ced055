"""`freeze`: a copy of a script module whose weights and mode are fixed."""

from __future__ import annotations

import copy
import re
from collections.abc import Sequence
from typing import Any

from rushlight.jit._modules import LoadedModule, ScriptModule
from rushlight.jit._program import Program


def _without_parameters(root: LoadedModule) -> None:
    """Give a loaded module classes in which its tensors are plain attributes."""
    old = root._program
    lists = re.compile(r"(?m)^(  __(?:parameters|buffers)__ = )\[.*\]$")
    program = Program(
        {path: lists.sub(r"\1[]", text) for path, text in old.sources.items()}, old.constants, old.version
    )
    program.place_attributes()
    program.finish_loading()
    program.build()
    for module in root.modules():
        vars(module).update(
            _program=program, _compiled={}, _for_gradients={}, _script_class=program.find(module._script_class.name)
        )


def freeze(mod: Any, preserved_attrs: Sequence[str] | None = None, optimize_numerics: bool = True) -> Any:
    """Return a copy of a script module in evaluation mode, whose weights and mode no longer change.

    All attributes and methods are kept, and results are the same, whatever the other arguments are.
    """
    if not isinstance(mod, ScriptModule):
        raise RuntimeError(f"jit.freeze: expects a ScriptModule, not a {type(mod).__name__}. Script or trace it first.")
    if mod.training:
        raise RuntimeError("jit.freeze: the module is in training mode. Call .eval() on it first.")
    frozen = copy.deepcopy(mod)
    for module in frozen.modules():
        tensors = {**module._parameters, **module._buffers}
        for tensor in tensors.values():
            if tensor is not None:
                tensor.requires_grad_(False).grad = None
        module._parameters.clear()
        module._buffers.clear()
        (module._attributes if isinstance(module, LoadedModule) else vars(module)).update(tensors)
        vars(module)["_is_frozen"] = True
    roots = {
        id(module._program): module for module in reversed([*frozen.modules()]) if isinstance(module, LoadedModule)
    }
    for root in roots.values():
        _without_parameters(root)
    return frozen


def optimize_for_inference(mod: Any, other_methods: Sequence[str] | None = None) -> Any:
    """Return the module frozen. Its ops are fused whenever it runs compiled."""
    if not isinstance(mod, ScriptModule):
        raise RuntimeError(f"jit.optimize_for_inference: expects a ScriptModule, not a {type(mod).__name__}.")
    return mod if mod._is_frozen else freeze(mod.eval())

"""Models as graphs over ATen's operators, which run and can be saved without the model's code. See docs/shipping.md."""

from __future__ import annotations

import dataclasses
from typing import Any

from rushlight import nn
from rushlight.export._capture import capture
from rushlight.export._pt2.archive import load, save
from rushlight.export.decomp_utils import CustomDecompTable, default_decompositions
from rushlight.export.dynamic_shapes import Dim, ShapesCollection, dims
from rushlight.export.exported_program import ExportedProgram
from rushlight.export.graph_signature import ExportGraphSignature
from rushlight.utils._pytree import register_pytree_node

__all__ = [
    "CustomDecompTable",
    "Dim",
    "ExportGraphSignature",
    "ExportedProgram",
    "ShapesCollection",
    "default_decompositions",
    "dims",
    "export",
    "load",
    "register_dataclass",
    "save",
]


def export(
    mod: nn.Module,
    args: tuple[Any, ...],
    kwargs: dict[str, Any] | None = None,
    *,
    dynamic_shapes: Any = None,
    strict: bool = False,
    preserve_module_call_signature: tuple[str, ...] = (),
    prefer_deferred_runtime_asserts_over_guards: bool = False,
) -> ExportedProgram:
    """Run `mod` on an example, and return what it did as a program. A branch on a tensor's values is refused.

    Args:
        dynamic_shapes: For each argument, by name or by position and nested as it is, a dict or a tuple with a `Dim`
            for each dimension that may vary. Other sizes are those of the example, and the program checks that.
        strict, prefer_deferred_runtime_asserts_over_guards: Change nothing. There is one tracer, and what it assumes
            about sizes is always checked when the program runs.

    >>> program = rl.export.export(nn.ReLU(), (rl.ones(2, 3),), dynamic_shapes=[{0: rl.export.Dim("batch")}])
    >>> program.module()(-rl.ones(1, 3))
    tensor([[0., 0., 0.]])
    """
    if not isinstance(mod, nn.Module):
        raise ValueError(f"export: expected a Module, but got {type(mod).__name__}. Call it from a module's forward.")
    if not isinstance(args, tuple):
        raise RuntimeError(
            f"export: args must be a tuple of example inputs, not a {type(args).__name__}. Write `(x,)`."
        )
    if preserve_module_call_signature:
        raise NotImplementedError("export: programs are flat, so preserve_module_call_signature must be empty.")
    return capture(mod, args, kwargs, dynamic_shapes)


def register_dataclass(cls: Any, *, serialized_type_name: str | None = None) -> None:
    """Let instances of a dataclass be inputs and outputs. `save` needs its `serialized_type_name`."""
    names = [field.name for field in dataclasses.fields(cls) if field.init]

    def flatten(instance: Any) -> tuple[list[Any], Any]:
        given = [name for name in names if getattr(instance, name) is not None]
        return [getattr(instance, name) for name in given], [given, [name for name in names if name not in given]]

    def unflatten(values: Any, context: Any) -> Any:
        return cls(**dict(zip(context[0], values)), **dict.fromkeys(context[1]))

    register_pytree_node(cls, flatten, unflatten, serialized_type_name=serialized_type_name)

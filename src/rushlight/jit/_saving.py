"""`save`: a loaded or traced module is written as it is, and a scripted one is translated first."""

from __future__ import annotations

import os
from collections.abc import Mapping
from typing import Any

from rushlight import nn
from rushlight.jit._assembly import Assembly
from rushlight.jit._modules import LoadedModule, ScriptFunction, ScriptModule
from rushlight.jit._spelling import Untranslatable
from rushlight.jit._translation import Translator
from rushlight.jit._writing import write_archive


def _translated(scripted: Any) -> LoadedModule:
    assembly = Assembly()
    if isinstance(scripted, nn.Module):
        assembly.script(scripted)
        return assembly.finish(scripted)
    header, *body = Translator(assembly, scripted, None).translate("forward")
    holder = type("PlaceholderModule", (nn.Module,), {})()
    assembly.add_lines(holder, [header.replace("(", "(self, ", 1).replace("(self, )", "(self)"), *body])
    return assembly.finish(holder)


def save(m: Any, f: Any, _extra_files: Mapping[str, str | bytes] | None = None) -> None:
    """Write a scripted, traced or loaded module as an archive that PyTorch reads too.

    Args:
        f: A path, which keeps its previous contents until the new ones are complete, or a binary file.
        _extra_files: More files to store, by name.
    """
    if not isinstance(m, ScriptModule | ScriptFunction):
        raise AttributeError(f"jit.save: a {type(m).__name__} has no code to save. Pass it to jit.script or jit.trace.")
    if not isinstance(f, str | os.PathLike) and not hasattr(f, "write"):
        raise AttributeError(
            f"jit.save: needs a path or a binary file, not a {type(f).__name__}. Use save(model, path)."
        )
    source = m._function if isinstance(m, ScriptFunction) else m
    try:
        write_archive(source if isinstance(source, LoadedModule) else _translated(source), f, _extra_files or {})
    except Untranslatable as error:
        raise RuntimeError(f"jit.save: the model cannot be written as TorchScript, since {error}.") from None

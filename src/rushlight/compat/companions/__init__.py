"""The compiled parts of torchvision and torchaudio, written again in Python.

Each is built against PyTorch's C++ API, so it cannot be loaded. `ops.load_library` defines its operators from here.
"""

from __future__ import annotations

import inspect
import os
from collections.abc import Callable
from functools import cache
from importlib import import_module
from pathlib import PurePath
from typing import Any

import rushlight as rl

# For a package and a library in it: the namespace of its operators, and the modules here that have them.
_LIBRARIES = {
    ("torchvision", "_C"): ("torchvision", "boxes regions deformable"),
    ("torchvision", "image"): ("image", "image_files"),
    ("torchaudio", "_torchaudio"): ("_torchaudio", "audio_build"),
    ("torchaudio", "libtorchaudio"): ("torchaudio", "audio"),
}
_SCHEMA_TYPES = {"Written": "Tensor(a!)", "None": "()", "int | None": "int?"}


def is_known(path: str | os.PathLike[str]) -> tuple[str, str] | None:
    """The row for the compiled library at `path`, if it has one."""
    *folders, file = PurePath(path).parts or ("",)
    return next(filter(None, (_LIBRARIES.get((folder, file.partition(".")[0])) for folder in folders[-2:])), None)


def stand_in_for(path: str | os.PathLike[str]) -> bool:
    """Define the operators of the compiled library at `path`, and say whether it is one of those known."""
    return (row := is_known(path)) is not None and _define(*row) is not None


@cache
def _define(namespace: str, modules: str) -> Any:
    library = rl.library.Library(namespace, "FRAGMENT")
    for name in modules.split():
        module = import_module(f"{__name__}.{name}")
        for operator in module.__all__:
            library.define(_schema(operator, getattr(module, operator)))
            library.impl(operator, getattr(module, operator), "CompositeExplicitAutograd")
    return library


def _schema(name: str, function: Callable[..., Any]) -> str:
    def spelled(annotation: str) -> str:
        return _SCHEMA_TYPES.get(annotation) or annotation.replace("tuple[", "(").replace("]", ")")

    signature = inspect.signature(function)
    parameters = [
        f"{spelled(each.annotation)} {each.name}" + ("" if each.default is each.empty else f"={each.default}")
        for each in signature.parameters.values()
    ]
    return f"{name}({', '.join(parameters)}) -> {spelled(signature.return_annotation)}"

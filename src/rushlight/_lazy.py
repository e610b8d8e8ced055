"""Attributes of a package that are imported on first use."""

from __future__ import annotations

import sys
from collections.abc import Callable, Mapping
from importlib import import_module
from typing import Any


def lazy_attributes(package: str, homes: Mapping[str, str]) -> Callable[[str], Any]:
    """A module `__getattr__` that finds the package's submodules, and each name of `homes` in the module given."""

    def find(name: str) -> Any:
        module = f"{package}.{homes.get(name, name)}"
        try:
            found = import_module(module)
        except ModuleNotFoundError as error:
            if error.name != module:
                raise
            raise AttributeError(f"module '{package}' has no attribute '{name}'") from None
        value = getattr(found, name) if name in homes else found
        setattr(sys.modules[package], name, value)
        return value

    return find

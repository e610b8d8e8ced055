"""Building a module without paying for its initialization."""

from __future__ import annotations

from typing import Any

from rushlight.nn.modules.module import Module


def skip_init(module_cls: type[Module], *args: Any, **kwargs: Any) -> Any:
    """Return `module_cls(*args, **kwargs)` with unset values. The class must take a `device` argument."""
    import inspect

    accepted = inspect.signature(module_cls).parameters.values() if issubclass(module_cls, Module) else ()
    if not any(argument.name == "device" or argument.kind is argument.VAR_KEYWORD for argument in accepted):
        raise RuntimeError(f"skip_init: {module_cls.__name__} must be a Module that takes a 'device' argument.")
    return module_cls(*args, **{**kwargs, "device": "meta"}).to_empty(device=kwargs.get("device", "cpu"))

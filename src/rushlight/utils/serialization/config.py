"""Process-wide settings, such as `config.load.mmap = True`. docs/checkpoints.md lists them."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator, Mapping
from typing import Any

from rushlight.serialization._settings import loading as load
from rushlight.serialization._settings import saving as save

__all__ = ["load", "patch", "save"]


@contextlib.contextmanager
def patch(arg1: str | Mapping[str, Any] | None = None, arg2: Any = None, **kwargs: Any) -> Iterator[None]:
    """Change settings for a block or a function: `patch("load.mmap", True)`, or `patch({"load.mmap": True})`."""
    changes = {arg1: arg2} if isinstance(arg1, str) else dict(arg1 or {})
    with contextlib.ExitStack() as undo:
        for path, value in (changes | kwargs).items():
            group, _, name = path.partition(".")
            settings = {"load": load, "save": save}.get(group)
            if not hasattr(settings, name):
                raise AttributeError(f"patch: there is no setting {path!r}. Name one such as 'load.mmap'.")
            undo.callback(setattr, settings, name, getattr(settings, name))
            setattr(settings, name, value)
        yield

"""The handle that registering a hook returns."""

from __future__ import annotations

import itertools
from typing import Any

_ids = itertools.count()


class RemovableHandle:
    """Removes a hook on `remove()`, or at the end of a `with` block.

    Args:
        hooks_dict: The dict in which the hook is stored under the key `handle.id`.
        extra_dict: Another dict, or a list of them, with entries under the same key.
    """

    def __init__(self, hooks_dict: dict[int, Any], *, extra_dict: Any = None) -> None:
        extras = [] if extra_dict is None else [extra_dict] if isinstance(extra_dict, dict) else extra_dict
        self._dicts = [hooks_dict, *extras]
        self.id = next(_ids)
        # Hooks that came out of a pickle took their ids in another process.
        while self.id in hooks_dict:
            self.id = next(_ids)

    def remove(self) -> None:
        """Stop the hook from being called. Removing it again does nothing."""
        for hooks in self._dicts:
            hooks.pop(self.id, None)

    def __enter__(self) -> RemovableHandle:
        return self

    def __exit__(self, *exception: object) -> None:
        self.remove()


def add_hook(hooks: dict[int, Any], hook: Any) -> RemovableHandle:
    if not callable(hook):
        raise TypeError(f"A hook must be callable, but got {type(hook).__name__}.")
    handle = RemovableHandle(hooks)
    hooks[handle.id] = hook
    return handle

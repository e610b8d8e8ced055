"""Backward passes that start inside one another, further than one thread's stack goes."""

from __future__ import annotations

import contextvars
import sys
import threading
from collections.abc import Callable, Sequence
from typing import Any

from rushlight._base.state import current, switched

_INHERITED = ("inference", "subclasses_enabled", "level", "saved_tensor_hooks", "function_modes", "default_device")
# However high the recursion limit is set, native frames must fit too.
_MOST_FRAMES = 1000
_MOST_THREADS = 500
_waiting_threads = contextvars.ContextVar("waiting_threads", default=0)


def is_stack_deep() -> bool:
    try:
        sys._getframe(min(sys.getrecursionlimit() // 3, _MOST_FRAMES))
    except ValueError:
        return False
    return True


def on_fresh_stack(function: Callable[..., Any], arguments: Sequence[Any]) -> Any:
    """Call `function` in a new thread that has this one's switches, and wait for it."""
    if _waiting_threads.get() >= _MOST_THREADS:
        raise RecursionError("backward: passes are nested without end. Look for a hook that calls backward on itself.")
    switches = switched(**{name: getattr(current.state, name) for name in _INHERITED})
    results: list[Any] = []
    errors: list[BaseException] = []

    def run() -> None:
        _waiting_threads.set(_waiting_threads.get() + 1)
        try:
            with switches:
                results.append(function(*arguments))
        except BaseException as error:
            errors.append(error)

    thread = threading.Thread(target=contextvars.copy_context().run, args=(run,), daemon=True)
    thread.start()
    thread.join()
    if errors:
        raise errors.pop()
    return results[0]

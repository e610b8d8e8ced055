"""The context in which our own calls to NumPy run."""

from __future__ import annotations

import contextvars
from collections.abc import Callable
from typing import Any

import numpy as np

from rushlight import _native

# NumPy keeps its warning settings and its allocator in context variables, so ours apply only inside this context and
# the user's own NumPy is left alone. Call `QUIET.copy().run(function, ...)`: a context cannot be entered twice, as
# other threads and signal handlers would.
QUIET = contextvars.Context()
QUIET.run(np.seterr, all="ignore")
QUIET.run(_native.use_buffer_cache)
# A primitive's forward always runs in it.
_native.hooks.quiet = QUIET


def quietly(function: Callable[..., Any], *args: Any) -> Any:
    return QUIET.copy().run(function, *args)

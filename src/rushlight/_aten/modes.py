"""`TorchDispatchMode`: a handler for the operators on all tensors, in the backward pass too."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, Self

from rushlight._aten.operators import local
from rushlight._aten.wrappers import MODES
from rushlight._base.state import current


def _set_modes(modes: tuple[Any, ...]) -> None:
    """Make `modes` this thread's. `MODES` lies below the running levels while there are any."""
    state, local.modes = current.state, modes
    others = tuple([mode for mode in state.function_modes if mode is not MODES])
    state.function_modes = (MODES, *others) if modes else others
    lowest, link = state, "level"
    while getattr(lowest, link) not in (None, MODES):
        lowest, link = getattr(lowest, link), "below"
    setattr(lowest, link, MODES if modes else None)


class TorchDispatchMode:
    """Subclass it with `__torch_dispatch__(self, func, types, args, kwargs)`, and use an instance in a `with` block.

    The mode is off while that method runs, so `func(*args, **kwargs)` there does what the op would have done.
    """

    __module__ = "rushlight.utils._python_dispatch"

    def __init__(self) -> None:
        pass

    def __torch_dispatch__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        raise NotImplementedError(f"{type(self).__name__} must define `__torch_dispatch__`.")

    def __enter__(self) -> Self:
        _set_modes((*local.modes, self))
        return self

    def __exit__(self, *exception: object) -> None:
        _set_modes(local.modes[:-1])


@contextmanager
def without_modes() -> Iterator[list[Any]]:
    modes = local.modes
    _set_modes(())
    try:
        yield list(modes)
    finally:
        _set_modes(modes)

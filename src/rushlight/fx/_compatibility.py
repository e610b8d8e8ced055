"""The mark with which PyTorch says whether a part of `fx` is stable."""

from collections.abc import Callable
from typing import Any


def compatibility(is_backward_compatible: bool) -> Callable[[Any], Any]:
    """Return a decorator that changes nothing."""
    return lambda marked: marked

"""Placeholders: see the package."""

from collections.abc import Callable
from typing import Any


def parse_args(*descriptors: str) -> Callable[[Any], Any]:
    """Decorate a function that only an export would call."""
    return lambda function: function

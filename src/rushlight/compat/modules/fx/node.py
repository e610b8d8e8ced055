"""Placeholders: see the package."""

from collections.abc import Callable
from typing import Any

from rushlight._base.absent import absent

from .graph_module import REASON

Node, map_arg = absent("fx.node", "Node map_arg", REASON)
Argument = Any
Target = Callable[..., Any] | str

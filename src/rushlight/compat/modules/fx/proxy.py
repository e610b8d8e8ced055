"""Placeholders: see the package."""

from rushlight._base.absent import absent

from .graph_module import REASON

Proxy = absent("fx.proxy", "Proxy", REASON)

"""Placeholders: see the package."""

from rushlight._base.absent import absent

REASON = "there are no FX graphs. Use forward hooks to reach a model's inner values"

GraphModule, _CodeOnlyModule, _copy_attr = absent("fx.graph_module", "GraphModule _CodeOnlyModule _copy_attr", REASON)
_USER_PRESERVED_ATTRIBUTES_KEY = "_user_preserved_attributes"

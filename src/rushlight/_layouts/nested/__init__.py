"""Nested tensors: batches whose items differ in size, stored end to end.

Every op is a composite: it takes the dense values out, runs dense ops on them, and wraps the result again.
"""

from rushlight._layouts.nested import elementwise, listed, products, reductions, shapes  # noqa: F401
from rushlight._layouts.nested.building import _DimRange, _rebuild_njt, from_jagged, nest, rebuild_listed
from rushlight._layouts.nested.structure import NestedTensor

__all__ = ["NestedTensor", "_DimRange", "_rebuild_njt", "from_jagged", "nest", "rebuild_listed"]

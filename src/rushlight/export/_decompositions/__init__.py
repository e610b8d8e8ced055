"""ATen's operators in terms of simpler ones: first those of Core ATen, and then those that ONNX has.

A decomposition gets every argument of the schema, in order, and may give NotImplemented. Its key is a name, or a name
and an overload. An operator needs none if its own definition is made of operators that have one.
"""

from __future__ import annotations

from typing import Any

from rushlight.export._decompositions import indexing, layers, pointwise, reductions, shapes
from rushlight.export._decompositions.common import Function
from rushlight.export._operators import name_of

_TABLE = shapes.TABLE | indexing.TABLE | reductions.TABLE | layers.TABLE | pointwise.TABLE
_BY_KEY = {key: function for keys, function in _TABLE.items() for key in keys.split()}


def decomposition_of(op: Any) -> Function | None:
    return _BY_KEY.get(op.__name__) or _BY_KEY.get(name_of(op))

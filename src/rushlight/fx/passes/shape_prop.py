"""Noting the shape and dtype of each node's result."""

from __future__ import annotations

from typing import Any, NamedTuple

import rushlight
from rushlight import Tensor
from rushlight._base.trees import leaves
from rushlight.fx.interpreter import Interpreter
from rushlight.fx.node import Node, map_aggregate

__all__ = ["ShapeProp", "TensorMetadata"]


class TensorMetadata(NamedTuple):
    """All that a tensor has but its values."""

    shape: rushlight.Size
    dtype: rushlight.dtype
    requires_grad: bool
    stride: tuple[int, ...]
    memory_format: rushlight.memory_format | None
    is_quantized: bool
    qparams: dict[str, Any]


def _extract_tensor_metadata(result: Tensor, include_contiguity: bool = True) -> TensorMetadata:
    formats = (rushlight.contiguous_format, rushlight.channels_last, rushlight.channels_last_3d) * include_contiguity
    fitting = next((each for each in formats if result.is_contiguous(memory_format=each)), None)
    return TensorMetadata(result.shape, result.dtype, result.requires_grad, result.stride(), fitting, False, {})


class ShapeProp(Interpreter):
    """Runs a graph, and leaves `meta["type"]` on each node, and `meta["tensor_meta"]` where there are tensors."""

    def run_node(self, n: Node) -> Any:
        try:
            result = super().run_node(n)
        except Exception as error:
            raise RuntimeError(f"ShapeProp: {n.format_node()} failed: {error}") from error
        n.meta["type"] = type(result)
        if any(isinstance(leaf, Tensor) for leaf in leaves(result)):
            n.meta["tensor_meta"] = map_aggregate(
                result, lambda leaf: _extract_tensor_metadata(leaf) if isinstance(leaf, Tensor) else leaf
            )
        return result

    def propagate(self, *args: Any) -> Any:
        """Run on example inputs, and return the result."""
        return self.run(*args)

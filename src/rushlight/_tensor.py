"""Names that saved files and other libraries look for in `torch._tensor`."""

from rushlight._core.tensor import Tensor
from rushlight._ops.objects.pickling import _rebuild_from_type, _rebuild_from_type_v2

__all__ = ["Tensor", "_rebuild_from_type", "_rebuild_from_type_v2"]

"""The printing options, and the text of a tensor's elements alone."""

from rushlight import Tensor
from rushlight._ops.objects.printing import OPTIONS as PRINT_OPTS
from rushlight._ops.objects.printing import contents

__all__ = ["PRINT_OPTS", "_tensor_str"]


def _tensor_str(self: Tensor, indent: int) -> str:
    return contents(self, indent)

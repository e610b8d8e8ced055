"""Native loops over the fields of many tensors, for optimizer steps and replay."""

from rushlight import _native
from rushlight._core.tensor import Tensor, own_counter
from rushlight._core.writes import UNSHARED, tick

TENSORS = _native.Tensors(Tensor, UNSHARED, own_counter, tick)

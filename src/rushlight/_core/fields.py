"""Native loops over the fields of many tensors, for optimizer steps and replay."""

from rushlight import _native
from rushlight._base.writes import UNSHARED, tick
from rushlight._core.tensor import Tensor, own_counter

TENSORS = _native.Tensors(Tensor, UNSHARED, own_counter, tick)

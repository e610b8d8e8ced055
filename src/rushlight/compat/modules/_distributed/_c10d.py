"""`_C._distributed_c10d`: the classes that PyTorch compiles, and that libraries name in annotations and casts."""

from rushlight.distributed import ProcessGroup, ReduceOp, Work
from rushlight.nn.parallel._reducer import Reducer

__all__ = ["ProcessGroup", "ReduceOp", "Reducer", "Work"]

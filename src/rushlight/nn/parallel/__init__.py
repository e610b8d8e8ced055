"""Wrappers that spread a module's batches over devices and processes."""

from typing import TYPE_CHECKING

from rushlight._base.lazy import lazy_attributes
from rushlight.nn.parallel.data_parallel import DataParallel, data_parallel

if TYPE_CHECKING:
    from rushlight.nn.parallel.distributed import DistributedDataParallel

__all__ = ["DataParallel", "DistributedDataParallel", "data_parallel"]
__getattr__ = lazy_attributes(__name__, {"DistributedDataParallel": "distributed"})

"""Models whose parameters are spread over ranks. No model is one."""

from rushlight._base.absent import absent
from rushlight._base.lazy import lazy_attributes

(
    CPUOffload,
    CPUOffloadPolicy,
    FSDPModule,
    FullyShardedDataParallel,
    MixedPrecisionPolicy,
    ShardingStrategy,
    fully_shard,
) = absent(
    "distributed.fsdp",
    "CPUOffload CPUOffloadPolicy FSDPModule FullyShardedDataParallel MixedPrecisionPolicy ShardingStrategy fully_shard",
    "each rank holds a whole model. Use DistributedDataParallel",
)
__getattr__ = lazy_attributes(__name__, {})

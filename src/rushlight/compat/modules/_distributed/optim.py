"""Optimizers that are spread over ranks. No optimizer is one."""

from rushlight._base.absent import absent

DistributedOptimizer, PostLocalSGDOptimizer, ZeroRedundancyOptimizer = absent(
    "distributed.optim",
    "DistributedOptimizer PostLocalSGDOptimizer ZeroRedundancyOptimizer",
    "each rank holds a whole optimizer. Use one from `optim`",
)

"""Choosing the layers to shard."""

from rushlight._base.absent import absent

transformer_auto_wrap_policy = absent(
    "distributed.fsdp.wrap",
    "transformer_auto_wrap_policy",
    "each rank holds a whole model. Use DistributedDataParallel",
)

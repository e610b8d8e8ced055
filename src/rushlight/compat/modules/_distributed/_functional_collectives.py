"""Collectives for compiled graphs."""

from rushlight._base.absent import absent

AsyncCollectiveTensor, all_to_all_single_autograd, wait_tensor = absent(
    "distributed._functional_collectives",
    "AsyncCollectiveTensor all_to_all_single_autograd wait_tensor",
    "use the collectives of `distributed` itself",
)

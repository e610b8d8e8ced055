"""What trainers call to make replicas equal when they evaluate a model without wrapping it."""

from collections.abc import Container

from rushlight import nn
from rushlight.distributed import ProcessGroup
from rushlight.nn.parallel.distributed import broadcast_together


def _sync_module_states(
    module: nn.Module,
    process_group: ProcessGroup,
    broadcast_bucket_size: int,
    src: int,
    params_and_buffers_to_ignore: Container[str],
    broadcast_buffers: bool = True,
) -> None:
    """`broadcast_bucket_size` has no effect."""
    named = [*module.named_parameters(), *(module.named_buffers() if broadcast_buffers else ())]
    broadcast_together([each for name, each in named if name not in params_and_buffers_to_ignore], process_group, src)

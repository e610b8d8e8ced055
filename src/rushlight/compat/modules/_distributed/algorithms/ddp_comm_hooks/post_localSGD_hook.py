"""Averaging parameters now and then, in place of gradients."""

from rushlight._base.absent import absent

PostLocalSGDState, post_localSGD_hook = absent(
    "distributed.algorithms.ddp_comm_hooks.post_localSGD_hook",
    "PostLocalSGDState post_localSGD_hook",
    "gradients are averaged in every step outside `no_sync`",
)

"""Gradients of low rank."""

from rushlight._base.absent import absent

PowerSGDState, batched_powerSGD_hook, powerSGD_hook = absent(
    "distributed.algorithms.ddp_comm_hooks.powerSGD_hook",
    "PowerSGDState batched_powerSGD_hook powerSGD_hook",
    "gradients always travel whole",
)

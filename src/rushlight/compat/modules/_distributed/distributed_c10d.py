"""The module in which PyTorch defines the calls of `distributed`, and from which some libraries import them."""

from rushlight.distributed import *  # noqa: F403
from rushlight.distributed import ProcessGroup
from rushlight.distributed._groups import resolve


def _get_default_group() -> ProcessGroup:
    return resolve("_get_default_group", None)

"""The layer that mixes the groups of a grouped convolution."""

from __future__ import annotations

from rushlight import Tensor
from rushlight.nn import functional as F
from rushlight.nn.modules._layer import settings
from rushlight.nn.modules.module import Module


class ChannelShuffle(Module):
    """Splits the channels into `groups` blocks and interleaves them."""

    def __init__(self, groups: int) -> None:
        super().__init__()
        self.groups = groups

    def forward(self, input: Tensor) -> Tensor:
        return F.channel_shuffle(input, self.groups)

    def extra_repr(self) -> str:
        return settings(self, "groups")

"""Layers that drop elements at random in training, and do nothing in evaluation."""

from __future__ import annotations

from rushlight import Tensor
from rushlight.nn import functional as F
from rushlight.nn.modules._layer import settings
from rushlight.nn.modules.module import Module


class _DropoutNd(Module):
    _function: str  # Its name, since other libraries replace the members of `F`.

    def __init__(self, p: float = 0.5, inplace: bool = False) -> None:
        super().__init__()
        if not 0 <= p <= 1:
            raise ValueError(f"{self._get_name()}: the probability p must lie between 0 and 1, but got {p}.")
        self.p, self.inplace = p, inplace

    def forward(self, input: Tensor) -> Tensor:
        return getattr(F, self._function)(input, self.p, self.training, self.inplace)

    def extra_repr(self) -> str:
        return settings(self, "p", "inplace")


class Dropout(_DropoutNd):
    """Zeroes each element with probability `p`, and divides the others by `1 - p`."""

    _function = "dropout"


class Dropout1d(_DropoutNd):
    """Dropout of whole channels of a sequence."""

    _function = "dropout1d"


class Dropout2d(_DropoutNd):
    """Dropout of whole channels of an image."""

    _function = "dropout2d"


class Dropout3d(_DropoutNd):
    """Dropout of whole channels of a volume."""

    _function = "dropout3d"


class AlphaDropout(_DropoutNd):
    """Dropout that keeps the mean and variance of SELU's outputs. As in PyTorch, it never overwrites its input."""

    def forward(self, input: Tensor) -> Tensor:
        return F.alpha_dropout(input, self.p, self.training)


class FeatureAlphaDropout(_DropoutNd):
    """`AlphaDropout` of whole channels."""

    def forward(self, input: Tensor) -> Tensor:
        return F.feature_alpha_dropout(input, self.p, self.training)

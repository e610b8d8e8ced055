"""Layers that resize their input."""

from __future__ import annotations

from rushlight import Tensor
from rushlight.nn import functional as F
from rushlight.nn.common_types import Ratios, Sizes
from rushlight.nn.modules._layer import settings
from rushlight.nn.modules.module import Module


class Upsample(Module):
    """Resizes to `size` or by `scale_factor`. The arguments are those of `nn.functional.interpolate`."""

    recompute_scale_factor: bool | None = True  # absent from old pickles, which were made when it always was

    def __init__(
        self,
        size: Sizes | None = None,
        scale_factor: Ratios | None = None,
        mode: str = "nearest",
        align_corners: bool | None = None,
        recompute_scale_factor: bool | None = None,
    ) -> None:
        super().__init__()
        self.name, self.size, self.mode = type(self).__name__, size, mode
        self.scale_factor: Ratios | None = None
        if scale_factor:
            self.scale_factor = (
                tuple(map(float, scale_factor)) if isinstance(scale_factor, tuple | list) else float(scale_factor)
            )
        self.align_corners, self.recompute_scale_factor = align_corners, recompute_scale_factor

    def forward(self, input: Tensor) -> Tensor:
        return F.interpolate(
            input, self.size, self.scale_factor, self.mode, self.align_corners, self.recompute_scale_factor
        )

    def extra_repr(self) -> str:
        return f"{settings(self, 'size' if self.scale_factor is None else 'scale_factor')}, mode={self.mode!r}"


class UpsamplingNearest2d(Upsample):
    """Resizes an image by repeating pixels."""

    def __init__(self, size: Sizes | None = None, scale_factor: Ratios | None = None) -> None:
        super().__init__(size, scale_factor, "nearest")


class UpsamplingBilinear2d(Upsample):
    """Resizes an image bilinearly, with its corner pixels aligned."""

    def __init__(self, size: Sizes | None = None, scale_factor: Ratios | None = None) -> None:
        super().__init__(size, scale_factor, "bilinear", align_corners=True)

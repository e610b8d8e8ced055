"""Pooling layers. A family's base holds its settings, and each member names the function that it calls."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from rushlight import Tensor
from rushlight.nn import functional as F
from rushlight.nn.common_types import OptionalSizes, Ratios, Sizes
from rushlight.nn.modules._layer import settings
from rushlight.nn.modules.module import Module
from rushlight.nn.modules.utils import expand


class _Pool(Module):
    _function: str
    _shown: tuple[str, ...] = ()

    def _pool(self, *args: Any, **kwargs: Any) -> Any:
        return getattr(F, self._function)(*args, **kwargs)

    def extra_repr(self) -> str:
        return settings(self, *self._shown)


class _MaxPoolNd(_Pool):
    _shown = ("kernel_size", "stride", "padding", "dilation", "ceil_mode")

    def __init__(
        self,
        kernel_size: Sizes,
        stride: Sizes | None = None,
        padding: Sizes = 0,
        dilation: Sizes = 1,
        return_indices: bool = False,
        ceil_mode: bool = False,
    ) -> None:
        super().__init__()
        self.kernel_size, self.stride = kernel_size, kernel_size if stride is None else stride
        self.padding, self.dilation = padding, dilation
        self.return_indices, self.ceil_mode = return_indices, ceil_mode

    def forward(self, input: Tensor) -> Any:
        pool = getattr(F, self._function)
        return pool(
            input, self.kernel_size, self.stride, self.padding, self.dilation, self.ceil_mode, self.return_indices
        )


class MaxPool1d(_MaxPoolNd):
    """Takes the largest element of each window of a sequence. See `MaxPool2d`."""

    _function = "max_pool1d"


class MaxPool2d(_MaxPoolNd):
    """Takes the largest element of each window of an image.

    Args:
        stride: The step between windows; by default the kernel's size.
        return_indices: Also return where each maximum lies in its plane, as `MaxUnpool2d` takes them.
        ceil_mode: Keep a last window that overhangs the edge.
    """

    _function = "max_pool2d"


class MaxPool3d(_MaxPoolNd):
    """Takes the largest element of each window of a volume. See `MaxPool2d`."""

    _function = "max_pool3d"


class _MaxUnpoolNd(_Pool):
    _dims: int
    _shown = ("kernel_size", "stride", "padding")

    def __init__(self, kernel_size: Sizes, stride: Sizes | None = None, padding: Sizes = 0) -> None:
        super().__init__()
        sizes = (kernel_size, kernel_size if stride is None else stride, padding)
        self.kernel_size, self.stride, self.padding = (expand(size, self._dims) for size in sizes)

    def forward(self, input: Tensor, indices: Tensor, output_size: Sequence[int] | None = None) -> Tensor:
        return self._pool(input, indices, self.kernel_size, self.stride, self.padding, output_size)


class MaxUnpool1d(_MaxUnpoolNd):
    """Puts the maxima of `MaxPool1d` back in their places, among zeros."""

    _function, _dims = "max_unpool1d", 1


class MaxUnpool2d(_MaxUnpoolNd):
    """Puts the maxima of `MaxPool2d` back in their places, among zeros."""

    _function, _dims = "max_unpool2d", 2


class MaxUnpool3d(_MaxUnpoolNd):
    """Puts the maxima of `MaxPool3d` back in their places, among zeros."""

    _function, _dims = "max_unpool3d", 3


class _AvgPoolNd(_Pool):
    _shown = ("kernel_size", "stride", "padding")
    # Absent from old pickles.
    padding: Sizes = 0
    ceil_mode, count_include_pad = False, True
    divisor_override: int | None = None

    def __init__(
        self,
        kernel_size: Sizes,
        stride: Sizes | None = None,
        padding: Sizes = 0,
        ceil_mode: bool = False,
        count_include_pad: bool = True,
        divisor_override: int | None = None,
    ) -> None:
        super().__init__()
        self.kernel_size, self.stride, self.padding = kernel_size, kernel_size if stride is None else stride, padding
        self.ceil_mode, self.count_include_pad, self.divisor_override = ceil_mode, count_include_pad, divisor_override

    def forward(self, input: Tensor) -> Tensor:
        window = (self.kernel_size, self.stride, self.padding, self.ceil_mode)
        return self._pool(input, *window, self.count_include_pad, self.divisor_override)


class AvgPool1d(_AvgPoolNd):
    """Averages each window of a sequence. See `AvgPool2d`."""

    def __init__(
        self,
        kernel_size: Sizes,
        stride: Sizes | None = None,
        padding: Sizes = 0,
        ceil_mode: bool = False,
        count_include_pad: bool = True,
    ) -> None:
        kernel, steps = expand(kernel_size, 1), None if stride is None else expand(stride, 1)
        super().__init__(kernel, steps, expand(padding, 1), ceil_mode, count_include_pad)

    def forward(self, input: Tensor) -> Tensor:
        return F.avg_pool1d(input, self.kernel_size, self.stride, self.padding, self.ceil_mode, self.count_include_pad)


class AvgPool2d(_AvgPoolNd):
    """Averages each window of an image.

    Args:
        count_include_pad: Count the padding's zeros in the divisor.
        divisor_override: Divide each window's sum by this instead.
    """

    _function = "avg_pool2d"


class AvgPool3d(_AvgPoolNd):
    """Averages each window of a volume. See `AvgPool2d`."""

    _function = "avg_pool3d"


class _FractionalMaxPoolNd(_Pool):
    _dims: int

    def __init__(
        self,
        kernel_size: Sizes,
        output_size: Sizes | None = None,
        output_ratio: Ratios | None = None,
        return_indices: bool = False,
        _random_samples: Tensor | None = None,
    ) -> None:
        super().__init__()
        self.kernel_size, self.return_indices = expand(kernel_size, self._dims), return_indices
        self.output_size = None if output_size is None else expand(output_size, self._dims)
        self.output_ratio = None if output_ratio is None else expand(output_ratio, self._dims)
        self.register_buffer("_random_samples", _random_samples)
        if (output_size is None) == (output_ratio is None):
            raise ValueError(f"{self._get_name()}: pass exactly one of output_size and output_ratio.")
        if not all(0 < ratio < 1 for ratio in self.output_ratio or ()):
            raise ValueError(f"{self._get_name()}: output_ratio must be between 0 and 1, not {output_ratio}.")
        if min(self.kernel_size) < 1:
            raise ValueError(f"{self._get_name()}: kernel_size must be positive, not {kernel_size}.")

    def forward(self, input: Tensor) -> Any:
        sizes = (self.kernel_size, self.output_size, self.output_ratio)
        return self._pool(input, *sizes, self.return_indices, _random_samples=self._random_samples)


class FractionalMaxPool2d(_FractionalMaxPoolNd):
    """Max pooling of an image with randomly uneven steps, down to a given size or ratio."""

    _function, _dims = "fractional_max_pool2d", 2


class FractionalMaxPool3d(_FractionalMaxPoolNd):
    """Max pooling of a volume with randomly uneven steps, down to a given size or ratio."""

    _function, _dims = "fractional_max_pool3d", 3


class _LPPoolNd(_Pool):
    _shown = ("norm_type", "kernel_size", "stride", "ceil_mode")

    def __init__(
        self, norm_type: float, kernel_size: Sizes, stride: Sizes | None = None, ceil_mode: bool = False
    ) -> None:
        super().__init__()
        self.norm_type, self.kernel_size, self.stride, self.ceil_mode = norm_type, kernel_size, stride, ceil_mode

    def forward(self, input: Tensor) -> Tensor:
        return self._pool(input, float(self.norm_type), self.kernel_size, self.stride, self.ceil_mode)


class LPPool1d(_LPPoolNd):
    """Computes `sum(x**p) ** (1 / p)` over each window of a sequence, where `p` is `norm_type`."""

    _function = "lp_pool1d"


class LPPool2d(_LPPoolNd):
    """Computes `sum(x**p) ** (1 / p)` over each window of an image, where `p` is `norm_type`."""

    _function = "lp_pool2d"


class LPPool3d(_LPPoolNd):
    """Computes `sum(x**p) ** (1 / p)` over each window of a volume, where `p` is `norm_type`."""

    _function = "lp_pool3d"


class _AdaptiveMaxPoolNd(_Pool):
    _shown = ("output_size",)

    def __init__(self, output_size: OptionalSizes, return_indices: bool = False) -> None:
        super().__init__()
        self.output_size, self.return_indices = output_size, return_indices

    def forward(self, input: Tensor) -> Any:
        return self._pool(input, self.output_size, self.return_indices)


class AdaptiveMaxPool1d(_AdaptiveMaxPoolNd):
    """Max pooling of a sequence to `output_size`."""

    _function = "adaptive_max_pool1d"


class AdaptiveMaxPool2d(_AdaptiveMaxPoolNd):
    """Max pooling of an image to `output_size`, in which None keeps a dimension's size."""

    _function = "adaptive_max_pool2d"


class AdaptiveMaxPool3d(_AdaptiveMaxPoolNd):
    """Max pooling of a volume to `output_size`, in which None keeps a dimension's size."""

    _function = "adaptive_max_pool3d"


class _AdaptiveAvgPoolNd(_Pool):
    _shown = ("output_size",)

    def __init__(self, output_size: OptionalSizes) -> None:
        super().__init__()
        self.output_size = output_size

    def forward(self, input: Tensor) -> Tensor:
        return self._pool(input, self.output_size)


class AdaptiveAvgPool1d(_AdaptiveAvgPoolNd):
    """Average pooling of a sequence to `output_size`."""

    _function = "adaptive_avg_pool1d"


class AdaptiveAvgPool2d(_AdaptiveAvgPoolNd):
    """Average pooling of an image to `output_size`, in which None keeps a dimension's size."""

    _function = "adaptive_avg_pool2d"


class AdaptiveAvgPool3d(_AdaptiveAvgPoolNd):
    """Average pooling of a volume to `output_size`, in which None keeps a dimension's size."""

    _function = "adaptive_avg_pool3d"

"""Instance normalization."""

from __future__ import annotations

import warnings

from rushlight import Tensor
from rushlight.nn import functional as F
from rushlight.nn.common_types import DeviceLike, DTypeLike
from rushlight.nn.modules.batchnorm import _LazyNormBase, _NormBase


class _InstanceNorm(_NormBase):
    def __init__(
        self,
        num_features: int,
        eps: float = 1e-5,
        momentum: float | None = 0.1,
        affine: bool = False,
        track_running_stats: bool = False,
        device: DeviceLike = None,
        dtype: DTypeLike = None,
        *,
        bias: bool = True,
    ) -> None:
        super().__init__(num_features, eps, momentum, affine, track_running_stats, device, dtype, bias=bias)

    def _channels_of(self, input: Tensor) -> int:
        return input.shape[-self._input_dims[0]]

    def forward(self, input: Tensor) -> Tensor:
        self._check_input_dim(input)
        if (channels := self._channels_of(input)) != self.num_features:
            mismatch = f"{self._get_name()}: the input has {channels} channels, but num_features={self.num_features}."
            if self.affine:
                raise ValueError(mismatch)
            warnings.warn(mismatch, stacklevel=2)
        unbatched = input.dim() == self._input_dims[0]
        tensors = (input[None] if unbatched else input, self.running_mean, self.running_var, self.weight, self.bias)
        output = F.instance_norm(
            *tensors, self.training or not self.track_running_stats, self.momentum or 0.0, self.eps
        )
        return output[0] if unbatched else output


class InstanceNorm1d(_InstanceNorm):
    """Standardizes each channel of each sequence by itself."""

    _input_dims = (2, 3)


class InstanceNorm2d(_InstanceNorm):
    """Standardizes each channel of each image by itself."""

    _input_dims = (3, 4)


class InstanceNorm3d(_InstanceNorm):
    """Standardizes each channel of each volume by itself."""

    _input_dims = (4, 5)


class _LazyInstanceNorm(_LazyNormBase, _InstanceNorm):
    def _channels_of(self, input: Tensor) -> int:
        return _InstanceNorm._channels_of(self, input)


class LazyInstanceNorm1d(_LazyInstanceNorm):
    """An `InstanceNorm1d` that takes `num_features` from its first input."""

    cls_to_become, _input_dims = InstanceNorm1d, (2, 3)


class LazyInstanceNorm2d(_LazyInstanceNorm):
    """An `InstanceNorm2d` that takes `num_features` from its first input."""

    cls_to_become, _input_dims = InstanceNorm2d, (3, 4)


class LazyInstanceNorm3d(_LazyInstanceNorm):
    """An `InstanceNorm3d` that takes `num_features` from its first input."""

    cls_to_become, _input_dims = InstanceNorm3d, (4, 5)

"""Normalization layers that treat each sample alone and keep no running statistics."""

from __future__ import annotations

from rushlight import Tensor
from rushlight.nn import functional as F
from rushlight.nn.common_types import DeviceLike, DTypeLike, Sizes
from rushlight.nn.modules._layer import add_optional, join, reset_to_identity, settings
from rushlight.nn.modules.module import Module
from rushlight.nn.modules.utils import expand


class LayerNorm(Module):
    """Standardizes over the last dimensions, of sizes `normalized_shape`, then scales and shifts each element."""

    def __init__(
        self,
        normalized_shape: Sizes,
        eps: float = 1e-5,
        elementwise_affine: bool = True,
        bias: bool = True,
        device: DeviceLike = None,
        dtype: DTypeLike = None,
    ) -> None:
        super().__init__()
        self.normalized_shape, self.eps, self.elementwise_affine = expand(normalized_shape, 1), eps, elementwise_affine
        add_optional(self, "weight", elementwise_affine, self.normalized_shape, device, dtype)
        add_optional(self, "bias", elementwise_affine and bias, self.normalized_shape, device, dtype)
        self.reset_parameters()

    def reset_parameters(self) -> None:
        """Set the weight to 1 and the bias to 0."""
        reset_to_identity(self.weight, self.bias)

    def forward(self, input: Tensor) -> Tensor:
        return F.layer_norm(input, self.normalized_shape, self.weight, self.bias, self.eps)

    def extra_repr(self) -> str:
        return join(self.normalized_shape, settings(self, "eps", "elementwise_affine"), f"bias={self.bias is not None}")


class RMSNorm(Module):
    """Divides by the root mean square of the last dimensions, then scales. `eps` defaults to the dtype's."""

    def __init__(
        self,
        normalized_shape: Sizes,
        eps: float | None = None,
        elementwise_affine: bool = True,
        device: DeviceLike = None,
        dtype: DTypeLike = None,
    ) -> None:
        super().__init__()
        self.normalized_shape, self.eps, self.elementwise_affine = expand(normalized_shape, 1), eps, elementwise_affine
        add_optional(self, "weight", elementwise_affine, self.normalized_shape, device, dtype)
        self.reset_parameters()

    def reset_parameters(self) -> None:
        """Set the weight to 1."""
        reset_to_identity(self.weight)

    def forward(self, x: Tensor) -> Tensor:
        return F.rms_norm(x, self.normalized_shape, self.weight, self.eps)

    def extra_repr(self) -> str:
        return join(self.normalized_shape, settings(self, "eps", "elementwise_affine"))


class GroupNorm(Module):
    """Standardizes each of `num_groups` blocks of channels, then scales and shifts each channel."""

    def __init__(
        self,
        num_groups: int,
        num_channels: int,
        eps: float = 1e-5,
        affine: bool = True,
        device: DeviceLike = None,
        dtype: DTypeLike = None,
        *,
        bias: bool = True,
    ) -> None:
        super().__init__()
        if num_channels % num_groups:
            raise ValueError(
                f"GroupNorm: num_channels ({num_channels}) must be divisible by num_groups ({num_groups})."
            )
        self.num_groups, self.num_channels, self.eps, self.affine = num_groups, num_channels, eps, affine
        add_optional(self, "weight", affine, (num_channels,), device, dtype)
        add_optional(self, "bias", affine and bias, (num_channels,), device, dtype)
        self.reset_parameters()

    def reset_parameters(self) -> None:
        """Set the weight to 1 and the bias to 0."""
        reset_to_identity(self.weight, self.bias)

    def forward(self, input: Tensor) -> Tensor:
        return F.group_norm(input, self.num_groups, self.weight, self.bias, self.eps)

    def extra_repr(self) -> str:
        return join(
            self.num_groups, self.num_channels, settings(self, "eps", "affine"), f"bias={self.bias is not None}"
        )


class LocalResponseNorm(Module):
    """Divides by `(k + alpha * m) ** beta`, where `m` is the mean square over `size` neighbouring channels."""

    def __init__(self, size: int, alpha: float = 1e-4, beta: float = 0.75, k: float = 1.0) -> None:
        super().__init__()
        self.size, self.alpha, self.beta, self.k = size, alpha, beta, k

    def forward(self, input: Tensor) -> Tensor:
        return F.local_response_norm(input, self.size, self.alpha, self.beta, self.k)

    def extra_repr(self) -> str:
        return join(self.size, settings(self, "alpha", "beta", "k"))


class CrossMapLRN2d(LocalResponseNorm):
    """The older local response norm of images, whose window leans to later channels when `size` is even."""

    def __init__(self, size: int, alpha: float = 1e-4, beta: float = 0.75, k: float = 1) -> None:
        super().__init__(size, alpha, beta, k)

    def forward(self, input: Tensor) -> Tensor:
        if input.dim() != 4:
            raise ValueError(f"CrossMapLRN2d: expected 4D input, but got shape {tuple(input.shape)}.")
        return super().forward(input.flip(1)).flip(1)

"""Switches for products and attention on a GPU."""

from collections.abc import Iterator
from contextlib import contextmanager

from rushlight._base.settings import settings
from rushlight.cuda import is_available as is_built

__all__ = ["is_built", "matmul"]


class _Products:
    # Sums are made in float32, whatever these allow.
    allow_fp16_reduced_precision_reduction = allow_bf16_reduced_precision_reduction = True

    @property
    def allow_tf32(self) -> bool:
        """Whether float32 matrices may be rounded to TF32 before they are multiplied."""
        return settings.tf32_products

    @allow_tf32.setter
    def allow_tf32(self, allowed: bool) -> None:
        settings.matmul_precision, settings.tf32_products = "high" if allowed else "highest", bool(allowed)

    @property
    def fp32_precision(self) -> str:
        """The same switch, as "tf32" or "ieee"."""
        return "tf32" if self.allow_tf32 else "ieee"

    @fp32_precision.setter
    def fp32_precision(self, name: str) -> None:
        self.allow_tf32 = name == "tf32"


matmul = _Products()


def enable_flash_sdp(enabled: bool) -> None:
    """Attention has one implementation for each dtype and device."""


enable_mem_efficient_sdp = enable_math_sdp = enable_cudnn_sdp = enable_flash_sdp


@contextmanager
def sdp_kernel(
    enable_flash: bool = True, enable_math: bool = True, enable_mem_efficient: bool = True, enable_cudnn: bool = True
) -> Iterator[None]:
    """The older form of `nn.attention.sdpa_kernel`, which changes nothing either."""
    yield

"""Switches for products and attention on a GPU."""

from types import SimpleNamespace

from rushlight.cuda import is_available as is_built

__all__ = ["is_built", "matmul"]

matmul = SimpleNamespace(
    allow_tf32=False, allow_fp16_reduced_precision_reduction=True, allow_bf16_reduced_precision_reduction=True
)


def enable_flash_sdp(enabled: bool) -> None:
    """Attention has one implementation for each dtype and device."""


enable_mem_efficient_sdp = enable_math_sdp = enable_cudnn_sdp = enable_flash_sdp

"""Gradients in half precision."""

from rushlight._base.absent import absent

bf16_compress_hook, bf16_compress_wrapper, fp16_compress_hook, fp16_compress_wrapper = absent(
    "distributed.algorithms.ddp_comm_hooks.default_hooks",
    "bf16_compress_hook bf16_compress_wrapper fp16_compress_hook fp16_compress_wrapper",
    "gradients always travel at full precision",
)

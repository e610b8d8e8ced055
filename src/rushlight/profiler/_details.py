"""What a profile can note about a call besides its time: PyTorch's names for it, its arithmetic and its callers."""

from __future__ import annotations

import math
import os
import sys
from collections.abc import Callable, Sequence
from traceback import walk_stack
from typing import Any

_OWN_FILES = os.path.dirname(os.path.dirname(__file__)) + os.sep

# For each primitive, from its result and its arguments to the number of products that it sums.
MULTIPLY_ADDS: dict[str, Callable[..., int]] = {
    **dict.fromkeys(("bmm", "mm", "mv", "linear"), lambda result, input, *_: result.numel() * input.shape[-1]),
    "outer_sum": lambda result, left, right: left.numel() * right.shape[-1],
    "convolution": lambda result, input, weight, *_: result.numel() * math.prod(weight.shape[1:]),
    "transposed_convolution": lambda result, input, weight, *_: input.numel() * math.prod(weight.shape[1:]),
    "convolution_weight_gradient": lambda result, grad, *_: grad.numel() * math.prod(result.shape[1:]),
}

# The events, from the outermost in, under which PyTorch shows the same work. {} is the number of spatial dimensions.
_ATEN_NAMES = {
    "convolution": "conv{}d convolution",
    "transposed_convolution": "conv_transpose{}d",
    "convolution_weight_gradient": "convolution_backward",
    "max_pool": "max_pool{}d",
    "max_pool_gradient": "max_pool{}d_with_indices_backward",
    "native_batch_norm": "batch_norm native_batch_norm",
    "native_layer_norm": "layer_norm native_layer_norm",
    "outer_sum": "mm",
    "relu_backward": "threshold_backward",
}


def aten_names(primitive: str, args: Sequence[Any]) -> list[str]:
    name = primitive.removeprefix("fused_")
    if name == "linear":
        return [name, "addmm" if len(args) > 2 and args[2] is not None else "mm"]
    return _ATEN_NAMES[name].format(args[0].ndim - 2).split() if name in _ATEN_NAMES else [name]


def flops_of(primitive: str, result: Any, args: Sequence[Any]) -> int:
    if primitive in MULTIPLY_ADDS:
        return 2 * MULTIPLY_ADDS[primitive](result, *args)
    return result.numel() if primitive in ("add", "mul") else 0


def callers() -> list[str]:
    return [
        f"{frame.f_code.co_filename}({line}): {frame.f_code.co_name}"
        for frame, line in walk_stack(sys._getframe())
        if not frame.f_code.co_filename.startswith(_OWN_FILES)
    ]


def running_modules() -> str:
    """The classes whose `forward` is running, from the outermost in."""
    frames = [frame for frame, _ in walk_stack(sys._getframe()) if frame.f_code.co_name == "forward"]
    return ".".join(type(frame.f_locals["self"]).__name__ for frame in reversed(frames) if "self" in frame.f_locals)

"""Time convolutions, pools and matrix products beside PyTorch, forward and backward.

python benchmarks/layers.py [--only REGEX] [--threads N] [--cpu-time]
"""

from types import ModuleType
from typing import Any, NamedTuple

import numpy as np
from timing import Jobs, compare


class Layer(NamedTuple):
    function: str
    shapes: list[tuple[int, ...]]
    options: dict[str, Any] = {}
    dtype: type = np.float32
    channels_last: bool = False


def conv(batch: int, inputs: int, outputs: int, size: int, kernel: int, stride: int = 1, groups: int = 1) -> Layer:
    shapes = [(batch, inputs, size, size), (outputs, inputs // groups, kernel, kernel)]
    return Layer("conv2d", shapes, {"stride": stride, "padding": kernel // 2, "groups": groups})


def linear(rows: int, inputs: int, outputs: int) -> Layer:
    return Layer("linear", [(rows, inputs), (outputs, inputs), (outputs,)])


LAYERS = {
    "conv 5x5, 1 to 16 channels": conv(64, 1, 16, 24, 5),
    "conv 5x5, 16 to 32 channels": conv(64, 16, 32, 8, 5),
    "conv 7x7 stem": conv(1, 3, 64, 224, 7, 2),
    "conv 3x3, 64 channels": conv(8, 64, 64, 24, 3),
    "conv 3x3, 256 channels": conv(1, 256, 256, 14, 3),
    "conv 3x3, 512 channels": conv(1, 512, 512, 7, 3),
    "conv 3x3, strided": conv(8, 64, 128, 24, 3, 2),
    "conv 3x3, channels last": conv(8, 64, 64, 24, 3)._replace(channels_last=True),
    "conv 3x3, float64": conv(8, 32, 32, 24, 3)._replace(dtype=np.float64),
    "conv 1x1": conv(1, 128, 128, 56, 1),
    "conv depthwise": conv(4, 128, 128, 56, 3, groups=128),
    "conv depthwise, strided": conv(4, 128, 128, 56, 3, 2, groups=128),
    "conv depthwise, channels last": conv(4, 128, 128, 56, 3, groups=128)._replace(channels_last=True),
    "conv transposed": Layer("conv_transpose2d", [(16, 128, 8, 8), (128, 64, 4, 4)], {"stride": 2, "padding": 1}),
    "conv 1-d, dilated": Layer("conv1d", [(8, 48, 1000), (48, 48, 3)], {"dilation": 4}),
    "conv 3-d": Layer("conv3d", [(2, 16, 16, 16, 16), (32, 16, 3, 3, 3)], {"padding": 1}),
    "max pool 2x2": Layer("max_pool2d", [(64, 16, 24, 24)], {"kernel_size": 2}),
    "max pool 3x3": Layer("max_pool2d", [(1, 64, 112, 112)], {"kernel_size": 3, "stride": 2, "padding": 1}),
    "max pool, float64": Layer("max_pool2d", [(64, 16, 24, 24)], {"kernel_size": 2}, np.float64),
    "average pool": Layer("avg_pool2d", [(16, 64, 32, 32)], {"kernel_size": 2}),
    "average pool, float64": Layer("avg_pool2d", [(16, 64, 32, 32)], {"kernel_size": 2}, np.float64),
    "global average pool": Layer("adaptive_avg_pool2d", [(8, 512, 7, 7)], {"output_size": 1}),
    "unfold": Layer("unfold", [(8, 16, 32, 32)], {"kernel_size": 3, "padding": 1}),
    "linear 32x64x64": linear(32, 64, 64),
    "linear 128x784x256": linear(128, 784, 256),
    "linear 1x768x3072": linear(1, 768, 3072),
    "linear 512x384x1536": linear(512, 384, 1536),
}


def jobs(library: ModuleType, name: str) -> Jobs:
    """Yield the forward pass without a graph, and the backward pass."""
    layer = LAYERS[name]
    rng, function = np.random.default_rng(0), getattr(library.nn.functional, layer.function)
    constants = [library.tensor(rng.standard_normal(shape, layer.dtype)) for shape in layer.shapes]
    if layer.channels_last:
        constants = [each.contiguous(memory_format=library.channels_last) for each in constants]
    leaves = [each.detach().requires_grad_() for each in constants]
    result = function(*leaves, **layer.options)
    grad = result.detach().clone()
    yield "forward", lambda: function(*constants, **layer.options)
    yield "backward", lambda: library.autograd.grad(result, leaves, grad, retain_graph=True)


if __name__ == "__main__":
    compare(__doc__, LAYERS, jobs)

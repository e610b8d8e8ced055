"""Time convolutions, pools and matrix products beside PyTorch, forward and backward.

    python benchmarks/layers.py [--only REGEX] [--threads N]

The two libraries take turns in one process, and each figure is the best of its runs. Above 1, rushlight is faster.
"""

import argparse
import re
import time
from collections.abc import Callable
from types import ModuleType
from typing import Any, NamedTuple

import numpy as np
import torch

import rushlight

ROUNDS, ROUND_SECONDS = 3, 0.03
SETTLE_SECONDS = 0.02  # Lets the other library's threads stop spinning.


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


def steps(library: ModuleType, layer: Layer) -> tuple[Callable[[], Any], Callable[[], Any]]:
    """The forward pass without a graph, and the backward pass."""
    rng, function = np.random.default_rng(0), getattr(library.nn.functional, layer.function)
    constants = [library.tensor(rng.standard_normal(shape, layer.dtype)) for shape in layer.shapes]
    if layer.channels_last:
        constants = [each.contiguous(memory_format=library.channels_last) for each in constants]
    leaves = [each.detach().requires_grad_() for each in constants]
    result = function(*leaves, **layer.options)
    grad = result.detach().clone()
    return (
        lambda: function(*constants, **layer.options),
        lambda: library.autograd.grad(result, leaves, grad, retain_graph=True),
    )


def best_seconds(step: Callable[[], Any]) -> float:
    time.sleep(SETTLE_SECONDS)
    best, deadline = float("inf"), time.perf_counter() + ROUND_SECONDS
    while (start := time.perf_counter()) < deadline:
        step()
        best = min(best, time.perf_counter() - start)
    return best


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--only", default="")
    parser.add_argument("--threads", type=int, default=rushlight.get_num_threads())
    args = parser.parse_args()
    for library in (rushlight, torch):
        library.set_num_threads(args.threads)

    print(f"{'':30}{'forward':>12}{'speed-up':>10}{'backward':>12}{'speed-up':>10}")
    for name, layer in LAYERS.items():
        if re.search(args.only, name):
            row = f"{name:30}"
            for pair in zip(steps(rushlight, layer), steps(torch, layer)):
                ours, theirs = np.min([[best_seconds(step) for step in pair] for _ in range(ROUNDS)], axis=0)
                row += f"{ours * 1e6:9.0f} µs{theirs / ours:10.2f}"
            print(row, flush=True)


if __name__ == "__main__":
    main()

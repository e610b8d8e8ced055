"""Changing the layout of convolutions' weights."""

from __future__ import annotations

import rushlight as rl
from rushlight.nn.modules.conv import Conv2d, Conv3d, ConvTranspose2d, ConvTranspose3d
from rushlight.nn.modules.module import Module


def _convert(module: Module, kinds: tuple[type, ...], memory_format: rl.memory_format) -> Module:
    for layer in module.modules():
        if isinstance(layer, kinds):
            layer.weight.data = layer.weight.detach().clone(memory_format=memory_format)
    return module


def convert_conv2d_weight_memory_format(module: Module, memory_format: rl.memory_format) -> Module:
    """Lay out the weight of each 2-d convolution in `module` in `memory_format`."""
    return _convert(module, (Conv2d, ConvTranspose2d), memory_format)


def convert_conv3d_weight_memory_format(module: Module, memory_format: rl.memory_format) -> Module:
    """Lay out the weight of each 3-d convolution in `module` in `memory_format`."""
    return _convert(module, (Conv3d, ConvTranspose3d), memory_format)

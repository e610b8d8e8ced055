"""Convolution layers: plain, transposed and lazy, in one to three dimensions."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from rushlight import Tensor
from rushlight.nn import functional as F
from rushlight.nn.common_types import DeviceLike, DTypeLike, Sizes
from rushlight.nn.modules._layer import add_optional, join, new_parameter, reset_by_fan_in, settings
from rushlight.nn.modules.lazy import LazyModuleMixin
from rushlight.nn.modules.module import Module
from rushlight.nn.modules.utils import _reverse_repeat_tuple, expand
from rushlight.nn.parameter import UninitializedParameter, is_lazy

_PADDING_MODES = ("zeros", "reflect", "replicate", "circular")


class _ConvNd(Module):
    """The settings and weights of any convolution. Sizes come as tuples."""

    _dims: int
    padding_mode = "zeros"  # absent from old pickles

    def __init__(
        self,
        in_channels: int,
        out_channels: int,
        kernel_size: tuple[int, ...],
        stride: tuple[int, ...],
        padding: Any,
        dilation: tuple[int, ...],
        transposed: bool,
        output_padding: tuple[int, ...],
        groups: int,
        bias: bool,
        padding_mode: str,
        device: DeviceLike = None,
        dtype: DTypeLike = None,
    ) -> None:
        super().__init__()
        self.in_channels, self.out_channels, self.groups = in_channels, out_channels, groups
        self.kernel_size, self.stride, self.dilation = kernel_size, stride, dilation
        self.padding, self.padding_mode = padding, padding_mode
        self.transposed, self.output_padding = transposed, output_padding
        self._check_settings()
        self._reversed_padding_repeated_twice = self._padding_of_each_side()
        self.weight = new_parameter(self._weight_shape(), device, dtype)
        add_optional(self, "bias", bias, (out_channels,), device, dtype)
        self.reset_parameters()

    def _check_settings(self) -> None:
        name = self._get_name()
        if self.groups < 1:
            raise ValueError(f"{name}: groups must be a positive integer, not {self.groups}.")
        for side in ("in_channels", "out_channels"):
            if getattr(self, side) % self.groups:
                raise ValueError(f"{name}: {side} must be divisible by groups, but {settings(self, side, 'groups')}.")
        modes = _PADDING_MODES[:1] if self.transposed else _PADDING_MODES
        if self.padding_mode not in modes:
            raise ValueError(f"{name}: padding_mode must be one of {modes}, not {self.padding_mode!r}.")
        if isinstance(self.padding, str) and self.padding not in ("same", "valid"):
            raise ValueError(f"{name}: Invalid padding string {self.padding!r}. Pass 'same', 'valid' or numbers.")
        if self.padding == "same" and set(self.stride) != {1}:
            raise ValueError(f"{name}: padding='same' needs a stride of 1, not {self.stride}. Pass numbers instead.")

    def _padding_of_each_side(self) -> Sequence[int]:
        if not isinstance(self.padding, str):
            return _reverse_repeat_tuple(self.padding, 2)
        totals = [gap * (size - 1) * (self.padding == "same") for gap, size in zip(self.dilation, self.kernel_size)]
        return [side for total in reversed(totals) for side in (total // 2, (total + 1) // 2)]

    def _weight_shape(self) -> tuple[int, ...]:
        whole, split = (self.in_channels, self.out_channels)[:: 1 if self.transposed else -1]
        return whole, split // self.groups, *self.kernel_size

    def reset_parameters(self) -> None:
        """Draw the weight and the bias uniformly within `1 / sqrt(fan_in)` of zero."""
        reset_by_fan_in(self.weight, self.bias)

    def extra_repr(self) -> str:
        zeros, ones = (0,) * len(self.kernel_size), (1,) * len(self.kernel_size)
        return join(
            self.in_channels,
            self.out_channels,
            settings(self, "kernel_size", "stride", padding=zeros, dilation=ones, output_padding=zeros, groups=1),
            "bias=False" if self.bias is None else "",
            settings(self, padding_mode="zeros"),
        )


class _PlainConv(_ConvNd):
    def __init__(
        self,
        in_channels: int,
        out_channels: int,
        kernel_size: Sizes,
        stride: Sizes = 1,
        padding: Sizes | str = 0,
        dilation: Sizes = 1,
        groups: int = 1,
        bias: bool = True,
        padding_mode: str = "zeros",
        device: DeviceLike = None,
        dtype: DTypeLike = None,
    ) -> None:
        kernel, steps, gaps, extra = (expand(size, self._dims) for size in (kernel_size, stride, dilation, 0))
        border = padding if isinstance(padding, str) else expand(padding, self._dims)
        super().__init__(
            in_channels,
            out_channels,
            kernel,
            steps,
            border,
            gaps,
            False,
            extra,
            groups,
            bias,
            padding_mode,
            device,
            dtype,
        )

    def _conv_forward(self, input: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
        padding = self.padding
        if self.padding_mode != "zeros":
            input, padding = F.pad(input, self._reversed_padding_repeated_twice, self.padding_mode), 0
        convolve = F.conv2d if self._dims == 2 else F.conv1d if self._dims == 1 else F.conv3d
        return convolve(input, weight, bias, self.stride, padding, self.dilation, self.groups)

    def forward(self, input: Tensor) -> Tensor:
        return self._conv_forward(input, self.weight, self.bias)


class Conv1d(_PlainConv):
    """Slides learned filters along inputs of shape `([batch,] in_channels, length)`. See `Conv2d`."""

    _dims = 1


class Conv2d(_PlainConv):
    """Slides learned filters over inputs of shape `([batch,] in_channels, height, width)`.

    Args:
        kernel_size, stride, dilation: One number, or one for each dimension.
        padding: The same, or "valid" for none, or "same" to keep the input's size.
        groups: The number of blocks into which the channels are split, each convolved apart.
        padding_mode: "zeros", "reflect", "replicate" or "circular".
    """

    _dims = 2


class Conv3d(_PlainConv):
    """Slides learned filters through inputs of shape `([batch,] in_channels, depth, height, width)`. See `Conv2d`."""

    _dims = 3


class _ConvTransposeNd(_ConvNd):
    def __init__(
        self,
        in_channels: int,
        out_channels: int,
        kernel_size: Sizes,
        stride: Sizes = 1,
        padding: Sizes = 0,
        output_padding: Sizes = 0,
        groups: int = 1,
        bias: bool = True,
        dilation: Sizes = 1,
        padding_mode: str = "zeros",
        device: DeviceLike = None,
        dtype: DTypeLike = None,
    ) -> None:
        sizes = (kernel_size, stride, padding, dilation, output_padding)
        kernel, steps, border, gaps, extra = (expand(size, self._dims) for size in sizes)
        super().__init__(
            in_channels,
            out_channels,
            kernel,
            steps,
            border,
            gaps,
            True,
            extra,
            groups,
            bias,
            padding_mode,
            device,
            dtype,
        )

    def _output_padding(
        self,
        input: Tensor,
        output_size: Sequence[int] | None,
        stride: Sequence[int],
        padding: Sequence[int],
        kernel_size: Sequence[int],
        num_spatial_dims: int,
        dilation: Sequence[int] | None = None,
    ) -> Sequence[int]:
        """Return the output padding that gives a result of `output_size`."""
        if output_size is None:
            return self.output_padding
        if len(output_size) not in (num_spatial_dims, input.dim()):
            raise ValueError(
                f"{self._get_name()}: output_size must have {num_spatial_dims} or {input.dim()} elements, "
                f"but got {list(output_size)}."
            )
        geometry = zip(input.shape[-num_spatial_dims:], stride, padding, kernel_size, dilation or (1,) * len(stride))
        smallest = [(size - 1) * step - 2 * pad + gap * (kernel - 1) + 1 for size, step, pad, kernel, gap in geometry]
        extra = [wanted - least for wanted, least in zip(output_size[-num_spatial_dims:], smallest)]
        if not all(0 <= more < step for more, step in zip(extra, stride)):
            raise ValueError(
                f"{self._get_name()}: output_size {list(output_size)} is out of reach for an input of shape "
                f"{tuple(input.shape)}: valid sizes start at {smallest} and grow by less than the stride {stride}."
            )
        return extra

    def forward(self, input: Tensor, output_size: Sequence[int] | None = None) -> Tensor:
        stride, padding, dilation = self.stride, self.padding, self.dilation
        extra = self._output_padding(input, output_size, stride, padding, self.kernel_size, self._dims, dilation)
        convolve = (F.conv_transpose1d, F.conv_transpose2d, F.conv_transpose3d)[self._dims - 1]
        return convolve(input, self.weight, self.bias, stride, padding, extra, self.groups, dilation)


class ConvTranspose1d(_ConvTransposeNd):
    """The adjoint of `Conv1d`. See `ConvTranspose2d`."""

    _dims = 1


class ConvTranspose2d(_ConvTransposeNd):
    """The adjoint of `Conv2d`, which enlarges an image by its stride.

    A strided convolution maps several sizes to one. `output_padding`, or `output_size` in the call, picks among them.
    """

    _dims = 2


class ConvTranspose3d(_ConvTransposeNd):
    """The adjoint of `Conv3d`. See `ConvTranspose2d`."""

    _dims = 3


class _LazyConvXdMixin(LazyModuleMixin):
    """Takes the arguments of its convolution without the first, `in_channels`."""

    def __init__(self, out_channels: int, *args: Any, **kwargs: Any) -> None:
        self.in_channels = 0
        super().__init__(0, out_channels, *args, **kwargs)
        for name, empty in list(self._parameters.items()):
            if empty is not None:
                setattr(self, name, UninitializedParameter(device=empty.device, dtype=empty.dtype))

    def reset_parameters(self) -> None:
        if self.in_channels and not self.has_uninitialized_params():
            reset_by_fan_in(self.weight, self.bias)

    def initialize_parameters(self, input: Tensor, *args: Any, **kwargs: Any) -> None:
        if not is_lazy(self.weight):
            self.in_channels = self.weight.shape[0] if self.transposed else self.weight.shape[1] * self.groups
            return
        if input.dim() - self._dims not in (1, 2):
            raise RuntimeError(
                f"{self._get_name()}: Expected {self._dims + 1}D (unbatched) or {self._dims + 2}D (batched) input, "
                f"but got shape {tuple(input.shape)}."
            )
        self.in_channels = input.shape[-self._dims - 1]
        self._check_settings()
        self.weight.materialize(self._weight_shape())
        if self.bias is not None:
            self.bias.materialize((self.out_channels,))
        self.reset_parameters()


class LazyConv1d(_LazyConvXdMixin, Conv1d):
    """A `Conv1d` that takes `in_channels` from its first input."""

    cls_to_become = Conv1d


class LazyConv2d(_LazyConvXdMixin, Conv2d):
    """A `Conv2d` that takes `in_channels` from its first input."""

    cls_to_become = Conv2d


class LazyConv3d(_LazyConvXdMixin, Conv3d):
    """A `Conv3d` that takes `in_channels` from its first input."""

    cls_to_become = Conv3d


class LazyConvTranspose1d(_LazyConvXdMixin, ConvTranspose1d):
    """A `ConvTranspose1d` that takes `in_channels` from its first input."""

    cls_to_become = ConvTranspose1d


class LazyConvTranspose2d(_LazyConvXdMixin, ConvTranspose2d):
    """A `ConvTranspose2d` that takes `in_channels` from its first input."""

    cls_to_become = ConvTranspose2d


class LazyConvTranspose3d(_LazyConvXdMixin, ConvTranspose3d):
    """A `ConvTranspose3d` that takes `in_channels` from its first input."""

    cls_to_become = ConvTranspose3d

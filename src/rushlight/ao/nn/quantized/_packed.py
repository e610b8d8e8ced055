"""A linear map with quantized weights, held as PyTorch's checkpoints hold it."""

from __future__ import annotations

from functools import cached_property
from typing import Any

import rushlight as rl
from rushlight import Tensor, nn
from rushlight._ops.layers.fake_quantization import grid_for

LINEAR = "__torch__.torch.classes.quantized.LinearPackedParamsBase"
RECURRENT = "__torch__.torch.classes.rnn.CellParamsBase"
# With 7 bits, as in PyTorch, an input's distance from its zero point fits in int8.
_HIGHEST_CODE = 127


class ScriptObject:
    """The packed weights of a quantized layer: the fields of one of PyTorch's C++ classes, and its name."""

    __module__ = "rushlight"

    def __init__(self, fields: tuple[Any, ...], class_name: str) -> None:
        self.fields, self.class_name = fields, class_name

    def __getstate__(self) -> tuple[Any, str]:
        return self.fields, self.class_name

    def __setstate__(self, state: tuple[Any, str]) -> None:
        self.fields, self.class_name = state

    @cached_property
    def product(self) -> Product:
        """The linear map of a weight and a bias."""
        return Product(*self.fields)


class Product:
    """`linear`, in integers unless the weight is a float tensor."""

    def __init__(self, weight: Tensor, bias: Tensor | None) -> None:
        self.weight, self.bias = weight, None if bias is None else bias.detach()
        if weight.dtype not in (rl.qint8, rl.float32) or (bias is not None and bias.shape != weight.shape[:1]):
            raise RuntimeError(
                f"quantized linear: needs a torch.qint8 weight and a bias for each of its rows, but the weight is "
                f"{weight.dtype} of shape {tuple(weight.shape)}."
            )
        if not weight.is_quantized:
            return
        if weight.qscheme() is rl.per_tensor_affine:
            scales, zero_points = rl.tensor([weight.q_scale()]), rl.tensor([weight.q_zero_point()])
        elif weight.q_per_channel_axis() == 0:
            scales, zero_points = weight.q_per_channel_scales(), weight.q_per_channel_zero_points()
        else:
            raise RuntimeError("quantized linear: the weight needs a scale for each row. Quantize it along axis 0.")
        self.columns, self.scales = weight._codes.t(), scales.float()
        self.zero_points = zero_points.int() if zero_points.any() else None

    @cached_property
    def totals(self) -> Tensor:
        """What an input of ones gives, before the scales."""
        return self._sums(self.columns.new_ones(1, len(self.columns)))

    def _sums(self, rows: Tensor) -> Tensor:
        sums = rl._int_mm(rows, self.columns)
        if self.zero_points is not None:
            sums -= rows.sum(1, keepdim=True, dtype=rl.int32) * self.zero_points
        return sums

    def _check(self, input: Tensor, dtype: rl.dtype) -> None:
        if input.dtype is not dtype or not input.is_cpu or input._shape[-1:] != self.weight._shape[1:]:
            raise RuntimeError(
                f"quantized linear: takes {self.weight.shape[1]} features of {dtype} on the CPU, but the input is "
                f"{input.dtype} of shape {tuple(input.shape)} on {input.device}."
            )

    def of_codes(self, codes: Tensor, scale: float, zero_point: int) -> Tensor:
        """The float32 result for an input of int8 or uint8 codes."""
        if codes.ndim != 2:
            rows = codes.reshape(codes.shape[:-1].numel(), len(self.columns))
            return self.of_codes(rows, scale, zero_point).view(*codes.shape[:-1], len(self.weight))
        sums = self._sums(codes)
        if zero_point:
            sums.sub_(self.totals, alpha=zero_point)
        result = sums.float().mul_(self.scales * scale)
        return result if self.bias is None else result.add_(self.bias)

    def of_quantized(self, input: Tensor) -> Tensor:
        self._check(input, rl.quint8)
        return self.of_codes(input._codes, input.q_scale(), input.q_zero_point())

    def __call__(self, input: Tensor) -> Tensor:
        """The result for a float input, which is quantized to its own range."""
        self._check(input, rl.float32)
        input = input.detach()
        if self.weight.dtype is rl.float32:
            return nn.functional.linear(input, self.weight, self.bias)
        scale, zero_point = grid_for("quantized linear", input, 0, _HIGHEST_CODE)
        codes = (input * (1 / scale)).round_().clamp_(-zero_point, _HIGHEST_CODE - zero_point)
        return self.of_codes(codes.to(rl.int8), scale, 0)


def pack(weight: Tensor, bias: Tensor | None) -> ScriptObject:
    """A float weight is rounded to float16."""
    if not weight.is_quantized:
        weight = weight.detach().clamp(-65504, 65504).half().float()
    return ScriptObject((weight, bias), LINEAR)


def blank(shape: tuple[int, ...], dtype: rl.dtype) -> Tensor:
    """The weight of a layer that waits for its checkpoint."""
    if dtype not in (rl.qint8, rl.float16):
        raise RuntimeError(f"Quantized layers hold weights of torch.qint8 or torch.float16, not of {dtype}.")
    if dtype is rl.float16:
        return rl.zeros(shape, dtype=rl.float32)
    return rl._make_per_tensor_quantized_tensor(rl.zeros(shape, dtype=rl.int8), 1.0, 0)

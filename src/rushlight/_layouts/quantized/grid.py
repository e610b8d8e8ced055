"""The parts of a quantized tensor, and how it prints and is saved."""

from __future__ import annotations

from collections import OrderedDict
from typing import Any

from rushlight._base import dtypes, formats
from rushlight._core.storages import TypedStorage
from rushlight._core.tensor import Tensor, alias_of, new_tensor
from rushlight._layouts.husks import new_husk, parts_of
from rushlight._layouts.lifting import Lifting
from rushlight._ops.objects.printing import contents
from rushlight._ops.objects.quantized import Coded, _rebuild_qtensor


class _Quantized(Lifting):
    is_quantized = True
    parts = staticmethod(parts_of)

    def printed(self, tensor: Tensor, indent: int, notes: list[str]) -> tuple[str, list[str]]:
        _, scale, zero_point, axis = parts_of(tensor)
        grid = [f"scale={scale!r}", f"zero_point={zero_point!r}", *([] if axis is None else [f"axis={axis}"])]
        notes = [f"size={tuple(tensor.shape)}", f"dtype={tensor.dtype}", f"quantization_scheme={tensor.qscheme()}"]
        return contents(tensor.dequantize(), indent), notes + grid

    def reduced(self, tensor: Tensor) -> tuple[Any, ...]:
        codes, scale, zero_point, axis = parts_of(tensor)
        grid = (formats.per_tensor_affine, scale, zero_point)
        memory = TypedStorage(wrap_storage=codes.untyped_storage(), dtype=tensor.dtype)
        described = grid if axis is None else (formats.per_channel_affine, scale, zero_point, axis)
        return _rebuild_qtensor, (
            memory, codes.storage_offset(), codes._shape, codes.stride(), described, False, OrderedDict(),
        )  # fmt: skip


QUANTIZED = _Quantized("quantized", formats.strided, "Call `.dequantize()` first.")
# These would cast the codes, and keep the grid.
del QUANTIZED.kernels["to_copy"], QUANTIZED.kernels["copy_"]


def quantized(parts: Coded) -> Tensor:
    """The tensor that shares the memory of these codes, and shows their strides."""
    codes = alias_of(parts.values)
    kind = QUANTIZED.kind(dtypes.QUANTIZED_AS[codes.dtype], codes.device)
    husk = new_husk(kind, parts._replace(values=codes), codes._shape, codes.stride(), codes.storage_offset())
    return new_tensor(husk, kind)

"""What models that can be quantized need in order to run in floating point."""

from typing import Any

from rushlight import Tensor, nn
from rushlight._base.absent import absent

QConfig, convert, fuse_modules, prepare, prepare_qat, quantize_dynamic = absent(
    "ao.quantization",
    "QConfig convert fuse_modules prepare prepare_qat quantize_dynamic",
    "there are no quantized tensors",
)


class _Marker(nn.Module):
    def __init__(self, qconfig: Any = None) -> None:
        super().__init__()
        if qconfig is not None:
            self.qconfig = qconfig

    def forward(self, x: Tensor) -> Tensor:
        return x


class QuantStub(_Marker):
    """Marks where quantization would begin, and passes its input on."""


class DeQuantStub(_Marker):
    """Marks where quantization would end, and passes its input on."""

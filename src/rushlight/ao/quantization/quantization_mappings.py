"""Which class takes the place of which, for each way to quantize."""

from __future__ import annotations

from typing import Any

from rushlight import nn
from rushlight.ao.nn import intrinsic, qat, quantized
from rushlight.ao.nn.intrinsic import qat as fused_qat
from rushlight.ao.nn.intrinsic import quantized as fused_quantized
from rushlight.ao.nn.intrinsic.quantized import dynamic as fused_dynamic
from rushlight.ao.nn.quantized import dynamic
from rushlight.ao.quantization.stubs import DeQuantStub, QuantStub
from rushlight.nn.modules.linear import NonDynamicallyQuantizableLinear


def _namesakes(source: Any, target: Any) -> dict[Any, Any]:
    return {getattr(source, name): getattr(target, name) for name in target.__all__ if hasattr(source, name)}


def get_default_dynamic_quant_module_mappings() -> dict[Any, Any]:
    """Return what `quantize_dynamic` replaces."""
    tables = {nn.Embedding: quantized.Embedding, nn.EmbeddingBag: quantized.EmbeddingBag}
    return _namesakes(nn, dynamic) | _namesakes(intrinsic, fused_dynamic) | tables | {qat.Linear: dynamic.Linear}


def get_default_qat_module_mappings() -> dict[Any, Any]:
    """Return what `prepare_qat` replaces."""
    return _namesakes(nn, qat) | _namesakes(intrinsic, fused_qat) | {NonDynamicallyQuantizableLinear: qat.Linear}


def get_default_static_quant_module_mappings() -> dict[Any, Any]:
    """Return what `convert` replaces."""
    mapping: dict[Any, Any] = {QuantStub: quantized.Quantize, DeQuantStub: quantized.DeQuantize}
    mapping |= {quantized.FloatFunctional: quantized.QFunctional, NonDynamicallyQuantizableLinear: quantized.Linear}
    mapping |= _namesakes(nn, quantized) | _namesakes(qat, quantized) | _namesakes(intrinsic, fused_quantized)
    for name in fused_qat._BASES:
        folded = name.replace("LinearBn1d", "Linear").replace("Bn", "")
        mapping[getattr(fused_qat, name)] = getattr(fused_quantized if "ReLU" in name else quantized, folded)
    return mapping

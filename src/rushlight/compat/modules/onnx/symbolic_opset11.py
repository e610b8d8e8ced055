"""Placeholders: see the package."""

from rushlight._base.absent import absent

from . import REASON

select, squeeze, unsqueeze = absent("onnx.symbolic_opset11", "select squeeze unsqueeze", REASON)

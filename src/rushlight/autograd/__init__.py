"""Automatic differentiation: running the backward pass, extending it, and checking it."""

from typing import TYPE_CHECKING

from rushlight._base.lazy import lazy_attributes
from rushlight._tape.modes import enable_grad, inference_mode, no_grad, set_grad_enabled
from rushlight._tape.saving import SavedTensor
from rushlight.autograd._passes import backward, grad
from rushlight.autograd.anomaly_mode import detect_anomaly, set_detect_anomaly
from rushlight.autograd.function import Function
from rushlight.autograd.gradcheck import gradcheck, gradgradcheck
from rushlight.autograd.variable import Variable

if TYPE_CHECKING:
    from rushlight.autograd import forward_ad, functional, graph  # noqa: F401

__all__ = [
    "Function",
    "SavedTensor",
    "Variable",
    "backward",
    "detect_anomaly",
    "enable_grad",
    "grad",
    "gradcheck",
    "gradgradcheck",
    "inference_mode",
    "no_grad",
    "set_detect_anomaly",
    "set_grad_enabled",
]
__getattr__ = lazy_attributes(
    __name__,
    {
        "is_multithreading_enabled": "grad_mode",
        "set_multithreading_enabled": "grad_mode",
        "kineto_available": "profiler",
        "_profiler_enabled": "profiler",
    },
)

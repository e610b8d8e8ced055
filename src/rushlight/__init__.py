"""A small, fast, drop-in replacement for PyTorch."""

# ruff: noqa: F401, F403
import sys as _sys
from math import e, inf, nan, pi
from typing import TYPE_CHECKING

from rushlight import _C
from rushlight._base import quiet as _quiet
from rushlight._base.devices import Device as device
from rushlight._base.devices import get_default_device, set_default_device
from rushlight._base.dtypes import NARROWER_THAN_A_BYTE as _NARROWER_THAN_A_BYTE
from rushlight._base.dtypes import DType as dtype
from rushlight._base.dtypes import (
    bfloat16,
    complex32,
    complex64,
    complex128,
    float8_e4m3fn,
    float8_e4m3fnuz,
    float8_e5m2,
    float8_e5m2fnuz,
    float8_e8m0fnu,
    float16,
    float32,
    float64,
    get_default_dtype,
    int8,
    int16,
    int32,
    int64,
    qint8,
    qint32,
    quint2x4,
    quint4x2,
    quint8,
    set_default_dtype,
    uint8,
    uint16,
    uint32,
    uint64,
)
from rushlight._base.dtypes import bool_ as bool
from rushlight._base.errors import OutOfMemoryError
from rushlight._base.formats import (
    channels_last,
    channels_last_3d,
    contiguous_format,
    jagged,
    layout,
    memory_format,
    per_channel_affine,
    per_channel_affine_float_qparams,
    per_channel_symmetric,
    per_tensor_affine,
    per_tensor_symmetric,
    preserve_format,
    qscheme,
    sparse_bsc,
    sparse_bsr,
    sparse_coo,
    sparse_csc,
    sparse_csr,
    strided,
)
from rushlight._base.lazy import lazy_attributes as _lazy_attributes
from rushlight._base.limits import finfo, iinfo
from rushlight._core.generators import Generator, default_generator
from rushlight._core.promotion import can_cast, promote_types
from rushlight._core.tensor import Size, Tensor
from rushlight._core.threads import get_num_interop_threads, get_num_threads, set_num_interop_threads, set_num_threads
from rushlight._dispatch import rule_tracing as _rule_tracing
from rushlight._dispatch.namespaces import offer as _offer
from rushlight._tape import backward as _backward
from rushlight._tape import leaves as _leaves
from rushlight._tape import saving as _saving
from rushlight._tape.modes import (
    enable_grad,
    inference_mode,
    is_grad_enabled,
    is_inference_mode_enabled,
    no_grad,
    set_grad_enabled,
)
from rushlight.random import get_rng_state, initial_seed, manual_seed, seed, set_rng_state, thread_safe_generator
from rushlight.torch_version import __version__

if TYPE_CHECKING:
    from rushlight._ops.top_level import *
    from rushlight.compat import install_as_torch
    from rushlight.compiler import capture, compile
    from rushlight.nn._quantize import quantize
    from rushlight.serialization import load, save

half, float, double = float16, float32, float64
short, int, long = int16, int32, int64
chalf, cfloat, cdouble = complex32, complex64, complex128
globals().update(_NARROWER_THAN_A_BYTE)
newaxis = None
legacy_contiguous_format = contiguous_format
# As in PyTorch, the package is an attribute of itself.
torch = _sys.modules[__name__]

# Ops and submodules load on first use, and so do the names that each submodule here gives.
_ELSEWHERE = {
    "compiler._control_flow": """cond while_loop _assert _assert_async _check _check_with _check_tensor_all
        _check_tensor_all_with""",
    "compat.internals": "_has_compatible_shallow_copy_type",
    "ops.aten": "_shape_as_tensor _softmax_backward_data",
    "compat.type_names": "Event PyTorchFileReader Stream DeviceObjType TensorType",
    "_base.symbols": "SymBool SymFloat SymInt sym_float sym_int sym_max sym_min sym_not",
    "backends._settings": """use_deterministic_algorithms are_deterministic_algorithms_enabled set_flush_denormal
        get_deterministic_debug_mode set_deterministic_debug_mode is_deterministic_algorithms_warn_only_enabled
        get_float32_matmul_precision set_float32_matmul_precision set_warn_always is_warn_always_enabled
        get_device_module""",
    "_aten.operators": "Tag",
    "compat.inert.hints": "set_vital",
    "amp": "GradScaler",
    "ao.nn.quantized._packed": "ScriptObject",
    "amp.autocast_mode": """autocast is_autocast_enabled set_autocast_enabled get_autocast_dtype set_autocast_dtype
        is_autocast_cache_enabled set_autocast_cache_enabled clear_autocast_cache is_autocast_cpu_enabled
        set_autocast_cpu_enabled get_autocast_cpu_dtype get_autocast_gpu_dtype set_autocast_cpu_dtype
        set_autocast_gpu_dtype""",
    "autograd.anomaly_mode": "is_anomaly_enabled is_anomaly_check_nan_enabled set_anomaly_enabled",
    "_inspection": "draw summary",
    "compat": "install_as_torch",
    "compiler": "compile capture",
    "func": "vmap",
    "futures": "Future",
    "jit": "ScriptModule",
    "nn._quantize": "quantize",
    "serialization": "load save",
    "utils.dlpack": "to_dlpack",
}
_homes = {name: module for module, names in _ELSEWHERE.items() for name in names.split()}
if not TYPE_CHECKING:
    __all__ = [name for name in (*globals(), *_homes) if name[0] != "_" and name != "TYPE_CHECKING"]
__getattr__ = _lazy_attributes(__name__, _homes)
_offer(globals(), "torch", __getattr__)

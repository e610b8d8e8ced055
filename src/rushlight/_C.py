"""The few names of PyTorch's compiled module that other libraries rely on."""

from __future__ import annotations

from typing import Any

from rushlight import _native
from rushlight._base.lazy import load
from rushlight._base.state import current, switched
from rushlight._core.tensor import Tensor, disabled_torch_function
from rushlight._tape.nodes import Node

_SUBMODULES = {
    "_distributed_c10d": "distributed._c10d",
    "_cpu": "_C._cpu",
    "_profiler": "_C._profiler",
    "_functorch": "_C._functorch",
    "_nn": "compat.internals",
}
_ELSEWHERE = {
    **{name: f"_aten.operators.{name}" for name in ("DispatchKey", "Tag")},
    **{name: f"_aten.schemas.{name}" for name in ("Argument", "FunctionSchema")},
    **dict.fromkeys(
        ("_AutoDispatchBelowAutograd", "_AutoDispatchBelowADInplaceOrView"), "_aten.operators.below_autograd"
    ),
    "_DisableTorchDispatch": "_aten.operators.without_dispatch",
    "_disabled_torch_dispatch_impl": "_ops.objects.subclasses.__torch_dispatch__",
    **{name: f"jit._trace_graph.{name}" for name in ("Graph", "Value")},
    "_is_alias_of": "compat.internals._is_alias_of",
    "device": "_base.devices.Device",
    "parse_schema": "_aten.schemas.FunctionSchema",
}

__path__: list[str] = []  # So that its parts can be imported.
_has_xpu = _has_mps = False

TensorBase = _TensorBase = Tensor
_TensorMeta = type(Tensor)
_disabled_torch_function_impl = disabled_torch_function


class DisableTorchFunctionSubclass(switched):
    """Inside this block, ops treat instances of Tensor subclasses as plain tensors."""

    def __init__(self) -> None:
        super().__init__(subclasses_enabled=False)


class DisableTorchFunction(switched):
    """Inside this block, neither subclasses nor modes take ops over."""

    def __init__(self) -> None:
        super().__init__(subclasses_enabled=False, function_modes=())


def _is_torch_function_enabled() -> bool:
    return current.state.subclasses_enabled


def _is_torch_function_mode_enabled() -> bool:
    return bool(current.state.function_modes)


def _get_privateuse1_backend_name() -> str:
    return "privateuseone"


def __getattr__(name: str) -> Any:
    if name in _ELSEWHERE:
        module, _, member = _ELSEWHERE[name].rpartition(".")
        return getattr(load(f"rushlight.{module}"), member)
    if name.startswith(("_jit_set_", "_jit_override_can_fuse_")):
        return load("rushlight.compat.inert.hints")._jit_switch
    if name not in _SUBMODULES:
        raise AttributeError(f"module '{__name__}' has no attribute '{name}'")
    return load(f"rushlight.{_SUBMODULES[name]}")


def _are_functorch_transforms_active() -> bool:
    return current.state.level is not None and __getattr__("_functorch").get_interpreter_stack() is not None


def _current_graph_task_id() -> int:
    running = _native.current_pass()
    return -1 if running is None else running.number


def _current_autograd_node() -> Any:
    return None if _native.current_pass() is None else _native.running_node()


def _will_engine_execute_node(node: Any) -> bool:
    if not isinstance(node, Node):
        raise RuntimeError(f"_will_engine_execute_node: expected a grad_fn, but got {type(node).__name__}.")
    return _native.will_reach(node)


def _get_default_device() -> str:
    """The device type that printing leaves out."""
    return load("rushlight").get_default_device().type


def _len_torch_dispatch_stack() -> int:
    return len(load("rushlight._aten.operators").local.modes)


def _get_tracing_state() -> Any:
    """The mode of `jit._get_trace_graph`, while it runs."""
    return next((mode for mode in current.state.function_modes if hasattr(mode, "push_scope")), None)


def _log_api_usage_once(event: str) -> None:
    """No usage is ever logged."""


class DispatchKeySet(frozenset[Any]):
    def __new__(cls, key: Any) -> DispatchKeySet:
        return super().__new__(cls, [key])


class _ExcludeDispatchKeyGuard(switched):
    """Inside this block autocast is off, which is how an autocast kernel reaches the next."""

    def __init__(self, keys: frozenset[Any]) -> None:
        if not all(key.name.startswith("Autocast") for key in keys):
            raise NotImplementedError(
                f"_ExcludeDispatchKeyGuard: only autocast's keys can be left out, not {set(keys)}."
            )
        super().__init__(autocast=None)

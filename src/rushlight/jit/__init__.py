"""TorchScript's entry points. Scripted code runs eagerly, which gives the same results; traced code is captured."""

import contextlib
import copy
from collections.abc import Callable
from typing import Any, Final

from rushlight import nn
from rushlight._base.absent import absent
from rushlight._base.lazy import lazy_attributes
from rushlight.futures import Future

__all__ = ["Attribute", "Final", "ScriptModule", "annotate", "export", "ignore", "script", "trace", "unused"]
__getattr__ = lazy_attributes(__name__, {})

save, load, ScriptFunction, RecursiveScriptModule, TracedModule = absent(
    "jit",
    "save load ScriptFunction RecursiveScriptModule TracedModule",
    "there is no TorchScript. Save and load the model's state_dict",
)


class ScriptModule(nn.Module):
    """A base class whose `script_method`s run eagerly."""


class TracerWarning(Warning):
    """Never issued: a traced function that reads a value runs eagerly."""


class Error(Exception):
    """Never raised: scripted code raises its own exceptions."""


def Attribute(value: Any, type: Any) -> Any:
    """Return `value`. The type only informs the compiler."""
    return value


def script(obj: Any, *options: Any, **named_options: Any) -> Any:
    """Return `obj` itself. The options only steer the compiler."""
    return obj


script_method = script_if_tracing = _script_if_tracing = export = unused = interface = script
_overload = _overload_method = freeze = optimize_for_inference = script


def ignore(drop: Any = False, **options: Any) -> Any:
    """Mark a function to run eagerly, as all do. It works with and without parentheses."""
    return drop if callable(drop) else script


def annotate(the_type: Any, the_value: Any) -> Any:
    return the_value


def is_scripting() -> bool:
    return False


def is_tracing() -> bool:
    """Return False: unlike TorchScript's tracer, `trace` needs no other code path."""
    return False


def trace(
    func: Callable[..., Any], example_inputs: Any = None, *, example_kwarg_inputs: Any = None, **checks: Any
) -> Any:
    """Return `func` as `rushlight.capture` does; for a module, one that shares its parameters and children.

    The example runs once. A call that a record does not fit is recorded again or runs eagerly, so `checks` on the
    trace have nothing to find.
    """
    from rushlight.compiler import capture

    traced: Any
    if isinstance(func, nn.Module):
        traced = copy.copy(func)
        traced.forward = capture(traced.forward)
    else:
        traced = capture(func)
    examples = () if example_inputs is None else example_inputs
    traced(*(examples if isinstance(examples, tuple | list) else (examples,)), **(example_kwarg_inputs or {}))
    return traced


def fork(func: Callable[..., Any], *args: Any, **kwargs: Any) -> Future:
    """Run `func` now, and return a future for `wait`."""
    future: Future = Future()
    future.set_result(func(*args, **kwargs))
    return future


def wait(future: Future) -> Any:
    return future.wait()


def optimized_execution(should_optimize: bool) -> contextlib.nullcontext:
    return contextlib.nullcontext()

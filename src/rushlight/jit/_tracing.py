"""`trace`: a module that runs the ops of one call on any inputs."""

from __future__ import annotations

import warnings
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import rushlight as rl
from rushlight import Tensor, nn
from rushlight._base.errors import TracerWarning
from rushlight._base.trees import leaves, map_leaves
from rushlight.jit._modules import LoadedModule, ScriptFunction, ScriptModule
from rushlight.jit._spelling import Untranslatable

Call = tuple[Any, tuple[Any, ...], dict[str, Any]]


def _arguments(example: Any, by_keyword: bool) -> tuple[tuple[Any, ...], dict[str, Any]]:
    if by_keyword:
        return (), dict(example)
    return (tuple(example) if isinstance(example, tuple | list) else (example,)), {}


def _traced(root: nn.Module, calls: dict[str, Call]) -> LoadedModule:
    from rushlight.jit._traced_source import trace_methods

    for _, args, kwargs in calls.values():
        if others := [each for each in leaves((args, kwargs)) if not isinstance(each, Tensor)]:
            raise RuntimeError(
                f"jit.trace: Type '{type(others[0]).__name__}' cannot be traced. Only tensors, and tuples, lists and "
                "dicts of them, can be inputs. Fix other arguments in a wrapper."
            )
    try:
        return trace_methods(root, calls)
    except Untranslatable as error:
        raise RuntimeError(f"jit.trace: TorchScript cannot hold this model, since {error}. Use torch.export.") from None


def _check(traced: Callable[..., Any], root: nn.Module, call: Call, tolerance: float) -> None:
    """Warn if the trace and the original disagree on a call. Neither call leaves a mark."""
    original, args, kwargs = call
    results, buffers = [], [(each, each.clone()) for each in root.buffers()]
    for function in (original, traced):
        with rl.random.fork_rng(devices=[]), rl.no_grad():
            own_args, own_kwargs = map_leaves(Tensor.clone, (args, kwargs))
            results.append(
                [each.clone() for each in leaves(function(*own_args, **own_kwargs)) if isinstance(each, Tensor)]
            )
            for buffer, before in buffers:
                if not buffer.equal(before):
                    buffer.copy_(before)
    try:
        rl.testing.assert_close(*results, rtol=tolerance, atol=1e-5, equal_nan=True)
    except AssertionError as error:
        warnings.warn(f"jit.trace: the trace does not match the Python function. {error}", TracerWarning, stacklevel=3)


def trace(
    func: Any,
    example_inputs: Any = None,
    optimize: Any = None,
    check_trace: bool = True,
    check_inputs: Sequence[Any] | None = None,
    check_tolerance: float = 1e-5,
    strict: bool = True,
    _force_outplace: bool = False,
    _module_class: Any = None,
    _compilation_unit: Any = None,
    example_kwarg_inputs: Mapping[str, Any] | None = None,
    _store_inputs: bool = True,
) -> Any:
    """Record the ops of one call, and return a module or function that runs them on any inputs.

    Parameters and buffers are shared with `func`. Its mode, its Python values and the branches that it took are fixed.
    With `check_trace`, a `TracerWarning` says if the two disagree on `check_inputs`, or else on the example. Lists and
    dicts may always be returned, so `strict` changes nothing; nor do `optimize` and the private arguments.
    """
    if isinstance(func, ScriptModule | ScriptFunction):
        warnings.warn("jit.trace: this is scripted or traced already, and is returned as it is.", stacklevel=2)
        return func
    if (example_inputs is None) == (example_kwarg_inputs is None):
        raise RuntimeError("jit.trace: pass either example_inputs, a tuple, or example_kwarg_inputs, a dict.")
    if isinstance(getattr(func, "__self__", None), nn.Module):
        if func.__name__ != "forward":
            raise AttributeError(f"jit.trace: to trace the method '{func.__name__}' of a module, use trace_module.")
        func = func.__self__
    by_keyword = example_inputs is None
    example = example_kwarg_inputs if by_keyword else example_inputs
    root = func if isinstance(func, nn.Module) else type("PlaceholderModule", (nn.Module,), {})()
    traced = _traced(root, {"forward": (func, *_arguments(example, by_keyword))})
    for each in (check_inputs or [example]) if check_trace else ():
        _check(traced, root, (func, *_arguments(each, by_keyword)), check_tolerance)
    return traced if root is func else ScriptFunction(traced, getattr(func, "__name__", "forward"))


def trace_module(
    mod: nn.Module,
    inputs: Mapping[str, Any],
    optimize: Any = None,
    check_trace: bool = True,
    check_inputs: Sequence[Mapping[str, Any]] | None = None,
    check_tolerance: float = 1e-5,
    strict: bool = True,
    _force_outplace: bool = False,
    _module_class: Any = None,
    _compilation_unit: Any = None,
    example_inputs_is_kwarg: bool = False,
    _store_inputs: bool = True,
) -> Any:
    """Trace several methods, as `trace` does `forward`. `inputs` has the example for each, by its name."""
    if not isinstance(mod, nn.Module) or not isinstance(inputs, Mapping):
        raise AttributeError("jit.trace_module: needs a module, and a dict from the names of methods to their inputs.")

    def call(name: str, example: Any) -> Call:
        return mod if name == "forward" else getattr(mod, name), *_arguments(example, example_inputs_is_kwarg)

    traced = _traced(mod, {name: call(name, example) for name, example in inputs.items()})
    for examples in (check_inputs or [inputs]) if check_trace else ():
        for name, example in examples.items():
            _check(getattr(traced, name), mod, call(name, example), check_tolerance)
    return traced

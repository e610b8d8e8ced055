"""Calling a module with other tensors in place of its own."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from rushlight import Tensor
from rushlight.nn.modules.module import Module

_ABSENT: Any = object()


def _with_tied_names(module: Module, given: dict[str, Tensor]) -> dict[str, Tensor]:
    """Extend each replacement to all the names under which the module holds that tensor."""
    ties = defaultdict(list)
    for name, tensor in (
        *module.named_parameters(remove_duplicate=False),
        *module.named_buffers(remove_duplicate=False),
    ):
        ties[id(tensor)].append(name)
    extended = dict(given)
    for names in ties.values():
        values = [given[name] for name in names if name in given]
        if any(value is not values[0] for value in values):
            raise ValueError(
                f"functional_call got multiple values for keys {names}, which are tied. Pass one, or tie_weights=False."
            )
        if values:
            extended.update(dict.fromkeys(names, values[0]))
    return extended


def _require_all_names(module: Module, given: dict[str, Tensor]) -> None:
    own = {
        name
        for name, _ in (*module.named_parameters(remove_duplicate=False), *module.named_buffers(remove_duplicate=False))
    }
    if own != given.keys():
        raise RuntimeError(
            f"Error(s) in reparametrizing for {module._get_name()}: Unexpected key(s): {sorted(given.keys() - own)}. "
            f"Missing key(s): {sorted(own - given.keys())}."
        )


def _swap(module: Module, path: str, value: Any) -> Any:
    """Put `value` at a dotted path, without the checks of registration, and return what was there."""
    parent, _, name = path.rpartition(".")
    owner = module.get_submodule(parent)
    for store in (owner._parameters, owner._buffers):
        if name in store:
            store[name], value = value, store[name]
            return value
    before = getattr(owner, name, _ABSENT)
    if before is not _ABSENT and not isinstance(before, Tensor | None):
        raise TypeError(f"functional_call: `{path}` is a {type(before).__name__}, so a tensor cannot replace it.")
    if value is _ABSENT:
        delattr(owner, name)
    else:
        setattr(owner, name, value)
    return before


@contextmanager
def _reparametrize_module(
    module: Module, parameters_and_buffers: dict[str, Tensor], tie_weights: bool = False, strict: bool = False
) -> Iterator[None]:
    """Swap the tensors in for the duration. If the module assigns to one, the dict gets the new value."""
    given = _with_tied_names(module, parameters_and_buffers) if tie_weights else parameters_and_buffers
    if strict:
        _require_all_names(module, given)
    originals = {}
    try:
        for path, tensor in given.items():
            if not isinstance(tensor, Tensor | None):
                raise TypeError(f"functional_call: the value for `{path}` is a {type(tensor).__name__}, not a Tensor.")
            originals[path] = _swap(module, path, tensor)
        yield
    finally:
        # Backwards, since two paths may lead to one slot of a shared module.
        for path in reversed(originals):
            latest = _swap(module, path, originals[path])
            if path in parameters_and_buffers and latest is not given[path]:
                parameters_and_buffers[path] = latest


def functional_call(
    module: Module,
    parameters_and_buffers: dict[str, Tensor],
    args: Any = None,
    kwargs: dict[str, Any] | None = None,
    *,
    tie_weights: bool = True,
    strict: bool = False,
) -> Any:
    """Call `module(*args, **kwargs)` with the named tensors in place of its own.

    Args:
        tie_weights: Replace a tied tensor under all its names when it is given under one.
        strict: Require exactly the module's parameters and buffers.
    """
    positional = () if args is None else args if isinstance(args, tuple) else (args,)
    with _reparametrize_module(module, parameters_and_buffers, tie_weights, strict):
        return module(*positional, **(kwargs or {}))

"""Treating a module as a function of its parameters."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from rushlight._core.tensor import Tensor
from rushlight._ops.base.joining import stack
from rushlight._tape.modes import no_grad

if TYPE_CHECKING:
    from rushlight.nn import Module


def functional_call(
    module: Module,
    parameter_and_buffer_dicts: Mapping[str, Tensor] | Sequence[Mapping[str, Tensor]],
    args: Any = None,
    kwargs: dict[str, Any] | None = None,
    *,
    tie_weights: bool = True,
    strict: bool = False,
) -> Any:
    """Call `module` with the given tensors in the places of its parameters and buffers of the same names.

    Args:
        tie_weights: A tensor that the module holds under several names is replaced under all of them.
        strict: The names must be exactly the module's.
    """
    from rushlight.nn.utils.stateless import functional_call as call_with

    given: Any = parameter_and_buffer_dicts
    tables = [given] if isinstance(given, Mapping) else given
    if not isinstance(tables, list | tuple) or not all(isinstance(each, Mapping) for each in tables):
        raise ValueError(f"functional_call: expected a dict of tensors or a list of them, not {type(given).__name__}.")
    names = [name for table in tables for name in table]
    merged = given if isinstance(given, dict) else {name: table[name] for table in tables for name in table}
    if len(merged) != len(names):
        repeated = sorted({name for name in names if names.count(name) > 1})
        raise ValueError(f"functional_call: {repeated} appear in more than one dict. Give each once.")
    return call_with(module, merged, args, kwargs, tie_weights=tie_weights, strict=strict)


def stack_module_state(models: Sequence[Module]) -> tuple[dict[str, Tensor], dict[str, Tensor]]:
    """Return the parameters and the buffers of models of one class, stacked by name into new leaves for `vmap`."""
    if len({(type(model), model.training) for model in models}) != 1:
        raise RuntimeError(
            "stack_module_state: expected at least one model, all of one class and in one training mode."
        )
    parameters = _stacked([dict(model.named_parameters()) for model in models])
    return parameters, _stacked([dict(model.named_buffers()) for model in models])


@no_grad()
def _stacked(tables: Sequence[Mapping[str, Tensor]]) -> dict[str, Tensor]:
    stacks = {}
    for name, first in tables[0].items():
        if any(table[name].requires_grad != first.requires_grad for table in tables):
            raise RuntimeError(f"stack_module_state: '{name}' must have the same requires_grad in every model.")
        stacks[name] = stack([table[name] for table in tables]).requires_grad_(first.requires_grad)
    return stacks


def replace_all_batch_norm_modules_(root: Module) -> Module:
    """Make every batch norm in `root` do without running statistics, which a transform could not update."""
    from rushlight.nn.modules.batchnorm import _BatchNorm

    for module in root.modules():
        if isinstance(module, _BatchNorm):
            for name in ("running_mean", "running_var", "num_batches_tracked"):
                setattr(module, name, None)
            module.track_running_stats = False
    return root

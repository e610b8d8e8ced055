"""Lending an optimizer to other tensors."""

from __future__ import annotations

import contextlib
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from rushlight import Tensor
from rushlight.optim.optimizer import Optimizer, StateDict


@contextlib.contextmanager
def swap_in_optimizer_params_and_state(
    optimizer: Optimizer, swapin_parameters: dict[str, Tensor], swapin_optim_state: StateDict
) -> Iterator[None]:
    """Inside this block `optimizer` steps other parameters, given in the order of its own, with another state dict.

    Nothing is copied, so steps write into the tensors given. The dicts given stay as they are.
    """
    saved_groups, params = swapin_optim_state["param_groups"], list(swapin_parameters.values())
    ours, theirs = ([len(group["params"]) for group in groups] for groups in (optimizer.param_groups, saved_groups))
    if ours != theirs or sum(ours) != len(params):
        raise RuntimeError(
            f"swap_in_optimizer_params_and_state: the optimizer's groups have sizes {ours}, but got {len(params)} "
            f"parameters and a state dict with sizes {theirs}."
        )
    by_key = dict(zip((key for group in saved_groups for key in group["params"]), params))
    state: defaultdict[Tensor, Any] = defaultdict(dict)
    state.update({by_key[key]: dict(entries) for key, entries in swapin_optim_state["state"].items()})
    groups = [
        own | saved | {"params": [by_key[key] for key in saved["params"]]}
        for own, saved in zip(optimizer.param_groups, saved_groups)
    ]
    outer = optimizer.state, optimizer.param_groups
    optimizer.state, optimizer.param_groups = state, groups
    try:
        yield
    finally:
        optimizer.state, optimizer.param_groups = outer

"""Optimizer steps that update all parameters in one native call.

Each is called as `step(lists, settings, switches)`, with the arguments of its kernel in `_native.pyi` in three groups.
It returns False, having changed nothing, where the kernel cannot serve; the rule in `optim` is then its twin. Step
counts go up by one inside the call, and any setting may be a tensor, so a traced step stays right when it is replayed.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from itertools import chain, islice
from typing import Any

from rushlight import _native
from rushlight._arrays.layout import Array
from rushlight._core.devices import CPU_FLOAT32
from rushlight._core.state import current
from rushlight._core.tensor import Tensor, mark_all_written
from rushlight._primitives import Mutation, fusable


class _Step:
    def __init__(self, name: str, kernel: Callable[..., None]) -> None:
        def forward(xp: Any, lengths: tuple[int, ...], switches: tuple[bool, ...], *operands: Array) -> None:
            supply = iter(operands)
            lists = [list(islice(supply, length)) for length in lengths]
            kernel(*lists, *[xp.asarray(setting).item() for setting in supply], *switches)

        def writes(lengths: tuple[int, ...], switches: tuple[bool, ...], *operands: Tensor) -> Sequence[Tensor]:
            return (*operands[: lengths[0]], *operands[2 * lengths[0] : sum(lengths)])

        self.kernel, self.primitive = kernel, Mutation(name, forward=forward, writes=writes)

    def __call__(self, lists: Sequence[list[Any]], settings: Sequence[Any], switches: Sequence[Any]) -> bool:
        state, params = current.state, lists[0]
        # A parameter that is listed twice is stepped twice, which threads must not do at once.
        if state.grad_enabled or not params or len({*map(id, params)}) < len(params):
            return False
        flags = tuple(map(bool, switches))
        if state.level is not None:
            if not fusable(*chain(*lists)):
                return False
            self.primitive(tuple(map(len, lists)), flags, *chain(*lists), *settings)
            return True

        # Flattening the lists and checking each tensor twice would take longer than a small model's whole update.
        arrays = []
        for tensors in lists:
            arrays.append([x._array for x in tensors if x._kind is CPU_FLOAT32 and not x._counter.inference])
            if len(arrays[-1]) < len(tensors):
                return False
        self.kernel(*arrays, *map(float, settings), *flags)
        mark_all_written(chain(params, *lists[2:]))
        return True


sgd_step = _Step("sgd_step", _native.sgd_step)
adam_step = _Step("adam_step", _native.adam_step)
rmsprop_step = _Step("rmsprop_step", _native.rmsprop_step)

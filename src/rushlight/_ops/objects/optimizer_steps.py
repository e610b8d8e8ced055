"""Optimizer steps that update all parameters in one native call.

Each is called as `step(params, states, names, settings, switches)`. `states` maps a parameter to its state, `names`
picks from that the lists of its kernel in `_native.pyi` (None for one not in use), and the kernel's options follow.
It returns False, having changed nothing, where the kernel cannot serve; the rule in `optim` is then its twin. Step
counts go up by one inside the call, and any setting may be a tensor, so a traced step stays right when it is replayed.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from itertools import chain, islice
from typing import Any

from rushlight import _native
from rushlight._base.state import current
from rushlight._core.kinds import CPU_FLOAT32
from rushlight._core.tensor import Tensor, mark_written
from rushlight._dispatch import Mutation, fusable
from rushlight._dispatch.fused import serves
from rushlight._dispatch.levels import intercepted
from rushlight._memory.layout import Array


class _Step:
    def __init__(self, name: str, kernel: Callable[..., None]) -> None:
        def forward(xp: Any, lengths: tuple[int, ...], switches: tuple[bool, ...], *operands: Array) -> None:
            supply = iter(operands)
            lists = [list(islice(supply, length)) for length in lengths]
            kernel(*lists, *[xp.asarray(setting).item() for setting in supply], *switches)

        def writes(lengths: tuple[int, ...], switches: tuple[bool, ...], *operands: Tensor) -> Sequence[Tensor]:
            return (*operands[: lengths[0]], *operands[2 * lengths[0] : sum(lengths)])

        self.kernel, self.primitive = kernel, Mutation(name, forward=forward, writes=writes, operands="operands?")

    def __call__(
        self,
        params: list[Tensor],
        states: Mapping[Tensor, Any],
        names: tuple[str | None, ...],
        settings: Sequence[Any],
        switches: Sequence[Any],
    ) -> bool:
        state = current.state
        # A parameter that is listed twice is stepped twice, which threads must not do at once. `gather` refuses it.
        gathered = None if state.grad_enabled else _native.gather_for_step(params, states, names, CPU_FLOAT32)
        if gathered is None:
            elsewhere = params and params[0]._kind.is_accelerator and not state.grad_enabled and not intercepted()
            return bool(elsewhere) and self._step_on_accelerator(params, states, names, settings, switches)
        if not intercepted():
            self.kernel(*gathered[0], *map(float, settings), *map(bool, switches))
            _native.mark_all_written(gathered[1])
            return True
        params = [param for param in params if param._grad is not None]
        lists: list[list[Any]] = [params, [param._grad for param in params]]
        lists += [[states[param][name] for param in params] if name else [] for name in names]
        if not (params and fusable()):
            return False
        self.primitive(tuple(map(len, lists)), tuple(map(bool, switches)), *chain(*lists), *settings)
        return True

    def _step_on_accelerator(
        self,
        params: list[Tensor],
        states: Mapping[Tensor, Any],
        names: tuple[str | None, ...],
        settings: Sequence[Any],
        switches: Sequence[Any],
    ) -> bool:
        params = [param for param in params if param._grad is not None]
        lists: list[list[Any]] = [params, [param._grad for param in params]]
        lists += [[states.get(param, {}).get(name) for param in params] if name else [] for name in names]
        # The counts of steps follow three lists of state, and stay on the CPU.
        everything, on_device, counts = [*chain(*lists)], [*chain(*lists[:5])], [*chain(*lists[5:])]
        if not all([isinstance(each, Tensor) and not (each._inference or each._is_lazy) for each in everything]):
            return False
        if not params or len({*map(id, params)}) < len(params):
            return False
        if not (serves(self.primitive, *on_device) and fusable(*counts)):
            return False
        arrays, backend = [[each._array for each in tensors] for tensors in lists], params[0]._kind.backend
        if not backend.step(self.primitive.name, arrays, [*map(float, settings)], [*map(bool, switches)]):
            return False
        for written in chain(params, *lists[2:]):
            mark_written(written)
        return True


sgd_step = _Step("sgd_step", _native.sgd_step)
adam_step = _Step("adam_step", _native.adam_step)
rmsprop_step = _Step("rmsprop_step", _native.rmsprop_step)

"""Optimizer steps that update all parameters in one call of a kernel in native/ops/optimizers.cpp.

A step's arguments are `count` and `width`, a row of `width` operands for each of `count` parameters, and the settings.
A row is the gradient, the parameter, its states (None for one not in use) and its scalars, of which the first counts
steps. All but the gradient are written. The settings are `lr`, `weight_decay`, `decoupled_weight_decay`, `maximize`
and the rule's own. Counts go up inside the call and any setting may be a tensor, so a traced step can be replayed.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from rushlight import _native
from rushlight._base.dtypes import bfloat16, float32
from rushlight._base.state import current
from rushlight._core.kinds import CPU_FLOAT32, CPU_FLOAT64
from rushlight._core.tensor import Tensor
from rushlight._dispatch import Mutation
from rushlight._dispatch.levels import intercepted, transforming


def _written(count: int, width: int, *operands: Any) -> Sequence[Tensor]:
    return [each for place, each in enumerate(operands[: count * width]) if place % width and each is not None]


class _Step(Mutation):
    def __init__(self, name: str, may_decouple: bool = False) -> None:
        self.may_decouple = may_decouple
        super().__init__(name, forward="count width *operands", writes=_written, operands="operands?")

    def mutate(self, args: Any) -> None:
        _native.take_step(self, args)

    def on_group(
        self,
        group: dict[str, Any],
        states: Mapping[Tensor, Any],
        names: tuple[str | None, ...],
        scalars: tuple[str, ...],
        *own: Any,
    ) -> bool:
        """Step the parameters that have a gradient. False, with nothing changed, where only the twin in `optim` can."""
        is_watched = intercepted()
        if current.state.grad_enabled or (is_watched and transforming()):
            return False
        decoupled = self.may_decouple and bool(group.get("decoupled_weight_decay"))
        settings = (group["lr"], group.get("weight_decay", 0.0), decoupled, bool(group.get("maximize")), *own)
        args = _native.step_arguments(group["params"], states, names, scalars, settings)
        if args is not None and (layout := args[2]._kind.layout) is not None:
            args = layout.pieces_to_step(args)
        if args is None:
            return False
        kind = args[2]._kind
        if kind is CPU_FLOAT32 or kind is CPU_FLOAT64:
            self(*args)
            return True
        if is_watched or not (
            kind.is_accelerator and kind.dtype in (float32, bfloat16) and kind.backend.has_kernel(self)
        ):
            return False
        count, width = args[:2]
        operands, counts = [*args[2 : 2 + count * width]], []
        if scalars:
            counts = operands[width - 1 :: width]
            del operands[width - 1 :: width]
        steps = [each.item() for each in counts] or [0] * count
        if not kind.backend.step(self, width - len(scalars), operands, [*map(float, settings)], steps):
            return False
        _native.note_step(args, counts)
        return True


adadelta_step = _Step("adadelta_step")
adagrad_step = _Step("adagrad_step")
adam_step = _Step("adam_step", may_decouple=True)
adamax_step = _Step("adamax_step")
asgd_step = _Step("asgd_step")
nadam_step = _Step("nadam_step", may_decouple=True)
radam_step = _Step("radam_step", may_decouple=True)
rmsprop_step = _Step("rmsprop_step")
rprop_step = _Step("rprop_step")
sgd_step = _Step("sgd_step")

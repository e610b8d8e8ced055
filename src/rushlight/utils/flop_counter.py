"""Counting the floating point operations of matrix products, convolutions and attention."""

from __future__ import annotations

from collections import Counter, defaultdict
from contextlib import ExitStack
from typing import Any, Self

from rushlight import Tensor, nn
from rushlight._inspection.counting import OperationCounter
from rushlight.nn.modules.module import register_module_forward_hook, register_module_forward_pre_hook

__all__ = ["FlopCounterMode"]


class FlopCounterMode:
    """Counts inside a `with` block, in all and for each module. A module's count includes its backward pass.

    Args:
        mods: Changes nothing: modules are found as they are called.
        depth: How many levels of modules the table shows.
        display: Whether to print the table at the end of the block.
    """

    def __init__(self, mods: Any = None, depth: int = 2, display: bool = True, custom_mapping: Any = None) -> None:
        if custom_mapping:
            raise NotImplementedError("FlopCounterMode: custom_mapping names ATen operators, which do not exist here.")
        self.depth, self.display = depth, display
        self.flop_counts: defaultdict[str, Counter[str]] = defaultdict(Counter)

    def __enter__(self) -> Self:
        self.flop_counts.clear()
        self._names: dict[nn.Module, str] = {}
        self._running: list[str] = []
        self._differentiated: list[str] = []  # the modules that made the node whose rule is running
        self._undo = ExitStack()
        self._undo.enter_context(register_module_forward_pre_hook(self._enter_module))
        self._undo.enter_context(register_module_forward_hook(self._leave_module, always_call=True))
        self._undo.enter_context(OperationCounter(self._count))
        return self

    def __exit__(self, *exception: object) -> None:
        self._undo.close()
        # What is left can be copied and pickled along with a model that holds it.
        del self._undo, self._names
        if self.display:
            print(self.get_table())

    def _enter_module(self, module: nn.Module, args: Any) -> None:
        if module not in self._names:
            self._names = {
                each: name for name, each in module.named_modules(prefix=type(module).__name__)
            } | self._names
        self._running.append(self._names[module])

    def _leave_module(self, module: nn.Module, args: Any, output: Any) -> None:
        self._running.pop()

    def _count(self, op: str, multiply_adds: int, result: Tensor) -> None:
        modules = [*dict.fromkeys(self._running or self._differentiated)]
        for name in ("Global", *modules):
            self.flop_counts[name][op] += 2 * multiply_adds
        if modules and (node := result.grad_fn) is not None:
            self._undo.enter_context(node.register_prehook(lambda grads: self._differentiated.extend(modules)))
            self._undo.enter_context(node.register_hook(lambda *grads: self._differentiated.clear()))

    def get_total_flops(self) -> int:
        """Return the number of floating-point operations that were counted in all."""
        return self.flop_counts.get("Global", Counter()).total()

    def get_flop_counts(self) -> dict[str, dict[str, int]]:
        """Return the count for each op, under "Global" and under the path of each module."""
        return {name: dict(counts) for name, counts in self.flop_counts.items()}

    def get_table(self, depth: int | None = None) -> str:
        """Return the count of each module as text, down to `depth` levels of nesting."""
        depth = self.depth if depth is None else depth
        rows = {name: f"{each.total():,}" for name, each in self.flop_counts.items() if name.count(".") < depth}
        rows = {"Module": "FLOP", **rows}
        width = max(len(name) + len(count) for name, count in rows.items()) + 2
        return "\n".join(name + count.rjust(width - len(name)) for name, count in rows.items())

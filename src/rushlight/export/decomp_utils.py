"""Which operators `run_decompositions` replaces."""

from __future__ import annotations

from collections.abc import Callable, Iterator, MutableMapping
from typing import Any

from rushlight._aten.operators import OpOverload, aten, packet_named
from rushlight.export._lowering import Lowering, lowered
from rushlight.export._operators import has_tag, name_of, writes
from rushlight.export.exported_program import ExportedProgram

__all__ = ["CustomDecompTable"]

# Core ATen has this too, but it writes to its statistics.
_WRITES_UNSAID = ("batch_norm", "instance_norm", "native_batch_norm")


def _built_in(*args: Any, **kwargs: Any) -> Any:
    """Leaves the call to the library's own decomposition."""
    return NotImplemented


class CustomDecompTable(MutableMapping[Any, Callable[..., Any]]):
    """A decomposition for each operator outside Core ATen. Delete one to keep its operator, or put in your own."""

    def __init__(self) -> None:
        self._own: dict[Any, Callable[..., Any]] = {}
        self._deleted: set[Any] = set()

    def __getitem__(self, op: Any) -> Callable[..., Any]:
        if op in self._own:
            return self._own[op]
        if not isinstance(op, OpOverload) or op in self._deleted or has_tag(op, "core") or writes(op):
            raise KeyError(op)
        return _built_in

    def __setitem__(self, op: Any, decomposition: Callable[..., Any]) -> None:
        self._own[op] = decomposition

    def __delitem__(self, op: Any) -> None:
        self[op]
        self._own.pop(op, None)
        self._deleted.add(op)

    def __iter__(self) -> Iterator[Any]:
        every = [op for name in aten for op in packet_named("aten", name).op_overloads()]
        return (op for op in dict.fromkeys([*self._own, *every]) if op in self)

    def __len__(self) -> int:
        return sum(1 for _ in self)

    def materialize(self) -> dict[Any, Callable[..., Any]]:
        """Return the table as a plain dict."""
        return dict(self)


def default_decompositions() -> CustomDecompTable:
    """Return the table that leads to Core ATen, to change and pass to `run_decompositions`."""
    return CustomDecompTable()


def decomposed(program: ExportedProgram, table: Any) -> ExportedProgram:
    table = CustomDecompTable() if table is None else table
    own = table._own if isinstance(table, CustomDecompTable) else table
    custom = {op: function for op, function in own.items() if function is not _built_in}

    def keeps(op: OpOverload, named: dict[str, Any]) -> bool:
        is_training = named.get("training") or named.get("use_input_stats")
        if name_of(op) in _WRITES_UNSAID and is_training and named["running_mean"] is not None:
            return False
        return table.get(op) is not _built_in

    return lowered(program, Lowering("export", keeps, custom=custom))

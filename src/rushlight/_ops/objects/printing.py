"""How tensors print."""

from __future__ import annotations

import math
from types import SimpleNamespace
from typing import Any

import numpy as np

from rushlight._backends.cpu import arrays as cpu
from rushlight._base import dtypes
from rushlight._base.devices import get_default_device
from rushlight._base.quiet import quietly
from rushlight._core.tensor import Tensor
from rushlight._dispatch.public import member, public
from rushlight._memory.layout import Array

_PROFILES: dict[str, dict[str, Any]] = {
    "default": {"precision": 4, "threshold": 1000, "edgeitems": 3, "linewidth": 80},
    "short": {"precision": 2, "threshold": 1000, "edgeitems": 2, "linewidth": 80},
    "full": {"precision": 4, "threshold": math.inf, "edgeitems": 3, "linewidth": 80},
}
OPTIONS = SimpleNamespace(**_PROFILES["default"], sci_mode=None)


@public
def set_printoptions(
    precision: int | None = None,
    threshold: float | None = None,
    edgeitems: int | None = None,
    linewidth: int | None = None,
    profile: str | None = None,
    sci_mode: bool | None = None,
) -> None:
    """Set how tensors print.

    Args:
        precision: Digits after the point.
        threshold: Tensors with more elements show only `edgeitems` at each end of each dimension.
        linewidth: Characters in a line.
        profile: "default", "short" or "full": a set of these options, which the others override.
        sci_mode: Use exponents always or never; None decides for each tensor.
    """
    if profile is not None:
        if profile not in _PROFILES:
            raise ValueError(f"set_printoptions: profile must be one of {list(_PROFILES)}, but got {profile!r}.")
        vars(OPTIONS).update(_PROFILES[profile])
    given = {"precision": precision, "threshold": threshold, "edgeitems": edgeitems, "linewidth": linewidth}
    vars(OPTIONS).update({name: value for name, value in given.items() if value is not None}, sci_mode=sci_mode)


class _Column:
    """One notation and one width for all the real numbers of a tensor."""

    def __init__(self, values: Array) -> None:
        self.spec, self.suffix = "", ""
        measured = values.ravel()
        if values.dtype.kind == "f":
            measured = measured[np.isfinite(measured) & (measured != 0)].astype(np.float64)
            sizes = np.abs(measured)
            whole = bool((sizes == np.ceil(sizes)).all())
            scientific = OPTIONS.sci_mode if sizes.size else False
            if scientific is None:
                low, high = float(sizes.min()), float(sizes.max())
                scientific = high > 1000 * low or high > 1e8 or low < 1e-4
            self.spec = f".{OPTIONS.precision}{'e' if scientific else 'f'}"
            if whole and not scientific:
                self.spec, self.suffix = ".0f", "."
        self.width = max((len(self.text(value)) for value in measured.tolist()), default=1)

    def text(self, value: Any) -> str:
        return format(value, self.spec) + (self.suffix if math.isfinite(value) else "")

    def cell(self, value: Any) -> str:
        return self.text(value).rjust(self.width)


class _ComplexColumn:
    def __init__(self, values: Array) -> None:
        self.real, self.imaginary = _Column(values.real), _Column(values.imag)
        self.width = self.real.width + self.imaginary.width + 1

    def cell(self, value: complex) -> str:
        imaginary = self.imaginary.text(value.imag)
        return f"{self.real.cell(value.real)}{'' if imaginary[0] == '-' else '+'}{imaginary}j"


def _elements(tensor: Tensor, indent: int) -> str:
    array, edge = tensor._array, OPTIONS.edgeitems
    if tensor._kind.is_accelerator:
        array = tensor._kind.backend.on_host(array)
    shortened = [array.size > OPTIONS.threshold and size > 2 * edge for size in array.shape]
    if any(shortened):
        kept = [
            np.r_[:edge, size - edge : size] if cut else np.arange(size) for size, cut in zip(array.shape, shortened)
        ]
        array = array[np.ix_(*kept)]
    array = cpu.cast(array, tensor._kind.wide.numpy)
    column = _ComplexColumn(array) if array.dtype.kind == "c" else _Column(array)

    def block(values: Any, depth: int) -> str:
        if depth == array.ndim:
            return column.cell(values)
        parts, innermost = [block(each, depth + 1) for each in values], depth == array.ndim - 1
        if shortened[depth]:
            parts.insert(edge, " ..." if innermost and edge else "...")
        if innermost:
            per_line = max(1, (OPTIONS.linewidth - indent - depth) // (column.width + 2))
            parts = [", ".join(parts[start : start + per_line]) for start in range(0, len(parts), per_line)]
        gap = "," + "\n" * max(1, array.ndim - depth - 1) + " " * (indent + depth + 1)
        return f"[{gap.join(parts)}]"

    return block(array.tolist(), 0)


def contents(tensor: Tensor, indent: int) -> str:
    return "..." if tensor.is_meta else quietly(_elements, tensor, indent) if tensor.numel() else "[]"


def _annotations(tensor: Tensor) -> list[str]:
    notes, default = [], dtypes.default.dtype
    if tensor.device.type != get_default_device().type or tensor.is_meta:
        notes.append(f"device='{tensor.device}'")
    if tensor.is_meta or (not tensor.numel() and tensor.ndim != 1):
        notes.append(f"size={tuple(tensor.shape)}")
    implied = {default, default.to_complex(), dtypes.int64, dtypes.bool_}
    if tensor.dtype not in (implied if tensor.numel() and not tensor.is_meta else {default}):
        notes.append(f"dtype={tensor.dtype}")
    try:
        step = tensor.grad_fn
    except RuntimeError:
        return [*notes, "grad_fn=<Invalid>"]
    if step is not None:
        notes.append(f"grad_fn=<{step.name()}>")
    elif tensor.requires_grad:
        notes.append("requires_grad=True")
    return notes


@member
def __repr__(self: Tensor, *, tensor_contents: str | None = None) -> str:
    if self._wrap is not None and self._wrap.batched:
        return f"BatchedTensor({self._wrap.inner!r})"
    text = "tensor(" if type(self) is Tensor else f"{type(self).__name__}("
    indent = len(text)
    notes = _annotations(self)
    if tensor_contents is None and self._kind.layout is not None:
        tensor_contents, notes = self._kind.layout.printed(self, indent, notes)
    elif tensor_contents is None:
        tensor_contents = contents(self, indent)
    return with_notes(text + tensor_contents, notes, indent, self.is_sparse)


def with_notes(text: str, notes: list[str], indent: int, force_newline: bool) -> str:
    """`text`, then the notes and the closing parenthesis. With `force_newline` they begin a line."""
    # The first line is measured as two characters longer than it is, to break lines where PyTorch does.
    used = OPTIONS.linewidth if force_newline else len(text.rpartition("\n")[2]) + 2
    for note in notes:
        used += len(note) + 2
        if used > OPTIONS.linewidth:
            text, used = f"{text},\n{' ' * indent}{note}", indent + len(note)
        else:
            text = f"{text}, {note}"
    return text + ")"


@member
def __format__(self: Tensor, format_spec: str) -> str:
    if self._ndim == 0 and not self.is_meta and self._wrap is None and (format_spec or type(self) is Tensor):
        return format(self.item(), format_spec)
    return object.__format__(self, format_spec)

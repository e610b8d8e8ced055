"""Anomaly mode: finding the line of the forward pass behind a NaN or an error in the backward pass."""

from __future__ import annotations

import warnings
from collections.abc import Sequence
from typing import Any

from rushlight._base.callers import PACKAGE_FOLDER
from rushlight._core.tensor import Tensor, is_batched
from rushlight._native import anomaly_detector, current_pass, running_node, set_anomaly_detector
from rushlight._tape.nodes import Edges, Node


class _Detector:
    def __init__(self, check_nan: bool) -> None:
        self.check_nan = check_nan

    def note_origin(self, node: Node) -> None:
        import traceback

        frames = [frame for frame in traceback.extract_stack() if not frame.filename.startswith(PACKAGE_FOLDER)]
        notes = node.own_hooks()
        notes.origin, notes.parent = traceback.format_list(frames), running_node() if current_pass() else None
        if type(notes.metadata) is dict:
            notes.metadata["traceback_"] = notes.origin
            if notes.parent is not None:
                notes.metadata["parent_"] = notes.parent

    def propagate(self, node: Node, grad: Any, edges: Edges, keep: bool) -> Sequence[Any]:
        name = type(node).__name__
        try:
            grads = type(node).propagate(node, grad, edges, keep)
            for number, place in enumerate(node._operand_places()):
                edge, each = edges[place], grads[place]
                readable = isinstance(each, Tensor) and not each.is_meta and not is_batched(each)
                if self.check_nan and edge is not None and readable and (each != each).any():
                    raise RuntimeError(f"Function '{name}' returned nan values in its {number}th output.")
        except Exception as error:
            lines = _origin_of(node)
            warnings.warn(f"Error detected in {name}. The forward call that led to it:\n{''.join(lines)}", stacklevel=1)
            parent = node.own_hooks().parent
            while parent is not None:
                calls = "".join(_origin_of(parent))
                warnings.warn(f"That ran in {type(parent).__name__}, whose forward call was:\n{calls}", stacklevel=1)
                parent = parent.own_hooks().parent
            error.add_note(f"{name} came from:\n{''.join(lines[-1:])}")
            raise
        return grads


def _origin_of(node: Node) -> list[str]:
    return node.own_hooks().origin or ["  (made before anomaly mode began)\n"]


def set_anomaly_enabled(enabled: bool, check_nan: bool = True) -> None:
    """Switch anomaly mode on or off, for every thread."""
    set_anomaly_detector(_Detector(check_nan) if enabled else None)


def is_anomaly_enabled() -> bool:
    """Return whether anomaly mode is on."""
    return anomaly_detector() is not None


def is_anomaly_check_nan_enabled() -> bool:
    """Return whether anomaly mode looks for NaN."""
    return anomaly_detector() is None or anomaly_detector().check_nan


class detect_anomaly:
    """Inside this block each op notes where it was called, and a NaN gradient raises. It is slow."""

    def __init__(self, check_nan: bool = True) -> None:
        self.check_nan = check_nan
        warnings.warn("Anomaly detection is on. It slows every op, so use it only to debug.", stacklevel=2)

    def __enter__(self) -> None:
        self.previous = anomaly_detector()
        set_anomaly_enabled(True, self.check_nan)

    def __exit__(self, *exception: object) -> None:
        set_anomaly_detector(self.previous)


class set_detect_anomaly:
    """Switch anomaly mode on or off: for good when called as a function, or for a `with` block."""

    def __init__(self, mode: bool, check_nan: bool = True) -> None:
        self.previous = anomaly_detector()
        set_anomaly_enabled(mode, check_nan)

    def __enter__(self) -> None:
        pass

    def __exit__(self, *exception: object) -> None:
        set_anomaly_detector(self.previous)

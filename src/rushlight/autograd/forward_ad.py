"""Forward mode on dual tensors. `func.jvp` does the same for a whole function."""

from __future__ import annotations

from typing import Any, NamedTuple

from rushlight._base.state import current
from rushlight._core.tensor import Tensor
from rushlight._tape.modes import Mode
from rushlight._transforms.forward import Forward


class UnpackedDualTensor(NamedTuple):
    """A dual tensor's value, and its tangent or None."""

    primal: Tensor
    tangent: Tensor | None


def _running(op: str, level: int | None = None) -> Forward | None:
    if level not in (None, 0):
        raise RuntimeError(f"{op}: there is no forward AD level {level}, since they do not nest. Use `func.jvp`.")
    running = current.state.level
    return running if isinstance(running, Forward) else None


def enter_dual_level() -> int:
    """Start a level in which dual tensors can be made, and return its number."""
    if _running("dual_level") is not None:
        raise RuntimeError("dual_level: nested forward mode AD is not supported here. Nest `func.jvp` instead.")
    Forward(exposes=True).__enter__()
    return 0


def exit_dual_level(*, level: int | None = None) -> None:
    """End the level, and drop all of its tangents."""
    running = _running("exit_dual_level", level)
    if running is None:
        raise RuntimeError("exit_dual_level: no dual level is running.")
    running.__exit__()


class dual_level(Mode):
    """The block within which dual tensors keep their tangents."""

    def __enter__(self) -> int:
        return enter_dual_level()

    def __exit__(self, *exception: Any) -> None:
        exit_dual_level()


def make_dual(tensor: Tensor, tangent: Tensor, *, level: int | None = None) -> Tensor:
    """Return a view of `tensor` that carries `tangent` through every op. Writing to it updates `tangent` too."""
    running = _running("make_dual", level)
    if running is None:
        raise RuntimeError("make_dual: no level exists. Call it inside `with dual_level():`.")
    if not tensor._kind.differentiable or not tangent._kind.differentiable:
        raise ValueError(f"make_dual: expected floating point or complex, but got {tensor.dtype} and {tangent.dtype}.")
    if tensor.shape != tangent.shape:
        raise RuntimeError(f"make_dual: the tangent's size {tangent.shape} differs from the primal's {tensor.shape}.")
    with running.lowered():
        if running.tangent_of(tangent) is not None:
            raise RuntimeError("make_dual: the tangent has a forward gradient at the same level. Unpack it first.")
    return running.dual(tensor, tangent)


def unpack_dual(tensor: Tensor, *, level: int | None = None) -> UnpackedDualTensor:
    """Return `(primal, tangent)`."""
    running = _running("unpack_dual", level)
    if running is None:
        return UnpackedDualTensor(tensor, None)
    with running.lowered():
        return UnpackedDualTensor(running.dual(tensor, None), running.expose(tensor))


def __getattr__(name: str) -> int:
    if name != "_current_level":
        raise AttributeError(f"module '{__name__}' has no attribute '{name}'")
    return -1 if _running("_current_level") is None else 0

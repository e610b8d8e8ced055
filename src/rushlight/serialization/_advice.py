"""What to tell someone whose file `weights_only` refuses. Lifting it is a risk, so is advised only where it helps."""

from __future__ import annotations

import importlib.util
import os
import sys

from rushlight.serialization._names import find_ours, is_within

FORCING = "TORCH_FORCE_WEIGHTS_ONLY_LOAD"
_PROGRAMS = ("__main__", "cli", "compat")  # Our modules that are not to be imported because a file names them.


def is_switched_on(variable: str) -> bool:
    return os.environ.get(variable, "").lower() in ("1", "y", "yes", "true")


def how_to_lift() -> str:
    if is_switched_on(FORCING):
        return f"{FORCING} is set, which overrides the argument. If you trust the file, unset it first"
    return "If you trust the file, pass weights_only=False"


def why_unobtainable(module: str, name: str) -> str | None:
    """Say why no way of loading would find this name, if that can be told without importing another package."""
    if is_within("torch", module):
        if _is_ours(module, name):
            return None
        return "rushlight does not have. In PyTorch, convert what uses it to plain dense tensors and save again"
    package = module.partition(".")[0]
    if package not in sys.modules and not (package and importlib.util.find_spec(package)):
        return f"cannot be imported, as there is no module {package!r}. Install it, or add its folder to sys.path"
    members = getattr(sys.modules.get(module), "__dict__", None)
    if members is not None and "__getattr__" not in members and name.partition(".")[0] not in members:
        return f"{module} does not define. Define or import it there before loading"
    return None


def _is_ours(module: str, name: str) -> bool:
    if any(part in _PROGRAMS for part in f"{module}.{name}".split(".")):
        return False
    try:
        find_ours(module, name)
    except (RuntimeError, ImportError, ValueError):
        return False
    return True

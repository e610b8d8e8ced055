"""Write the table of names by namespace into docs/compatibility.md. It needs PyTorch beside rushlight."""

from __future__ import annotations

import inspect
import re
from importlib import import_module
from pathlib import Path
from typing import Any

from rushlight.cli.check import lacking

PAGE = Path(__file__).parent.parent / "docs/compatibility.md"
NAMESPACES = (
    "torch", "torch.Tensor", "torch.amp", "torch.autograd", "torch.distributions", "torch.fft", "torch.func",
    "torch.linalg", "torch.nn", "torch.nn.functional", "torch.nn.init", "torch.nn.utils", "torch.optim",
    "torch.optim.lr_scheduler", "torch.special", "torch.utils.data",
)  # fmt: skip
MOST_LISTED = 8


def is_documented(member: Any) -> bool:
    """Whether this is a function, class or attribute of PyTorch's own that has a docstring."""
    home = getattr(member, "__module__", None) or "torch"
    return (callable(member) or inspect.isdatadescriptor(member)) and bool(member.__doc__) and home.startswith("torch")


def row(namespace: str) -> str:
    owner = import_module("torch").Tensor if namespace == "torch.Tensor" else import_module(namespace)
    names = [name for name in dir(owner) if not name.startswith("_") and is_documented(getattr(owner, name, None))]
    missing = [f"`{name}`" for name in names if lacking(f"{namespace}.{name}")]
    listed = ", ".join(missing[:MOST_LISTED])
    if len(missing) > MOST_LISTED:
        listed += f" and {len(missing) - MOST_LISTED} more"
    return f"| `{namespace}` | {len(names) - len(missing)} of {len(names)} | {listed} |\n"


if __name__ == "__main__":
    heading = "| Namespace | Present | Lacking |\n|---|---|---|\n"
    table = heading + "".join(map(row, NAMESPACES))
    text, count = re.subn(re.escape(heading) + r"(\|.*\n)*", table, PAGE.read_text())
    if count != 1:
        raise SystemExit(f"{PAGE} needs one table that starts with:\n{heading}")
    PAGE.write_text(text)

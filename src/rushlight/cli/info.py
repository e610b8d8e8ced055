"""`rushlight info`: what a bug report or a benchmark needs to say about this installation."""

from __future__ import annotations

import platform
from importlib import metadata

from rushlight import _native
from rushlight.compat.alias import TORCH_VERSION

# Each optional part: the distribution that supplies it, and what it adds.
_OPTIONAL = {
    "scipy": "rare parts of linalg and special",
    "mpi4py": "distributed",
    "tqdm": "examples",
    "matplotlib": "examples",
}


def version() -> str:
    return f"{_version('rushlight')}, following PyTorch {TORCH_VERSION}"


def report() -> str:
    """Return one `name  value` line for each fact."""
    facts = {
        "rushlight": version(),
        "python": f"{platform.python_version()} on {platform.system()} {platform.machine()}",
        "numpy": _version("numpy"),
        "instruction set": f"{_native.isa()} (available: {', '.join(_native.available_isas())})",
        "threads": str(_native.get_num_threads()),
        **{name: f"{_version(name)} (optional: {use})" for name, use in _OPTIONAL.items()},
    }
    return "\n".join(f"{name:17}{value}" for name, value in facts.items())


def _version(distribution: str) -> str:
    try:
        return metadata.version(distribution)
    except metadata.PackageNotFoundError:
        return "not installed"

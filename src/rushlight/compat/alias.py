"""Resolve `torch` and its submodules to rushlight's own module objects.

This file imports nothing from rushlight: every child process loads it by path as it starts (see
`child_path/sitecustomize.py`), and one that never imports torch should not pay for NumPy.
"""

from __future__ import annotations

import os
import sys
from collections.abc import Callable, Iterator, Sequence
from importlib import import_module
from importlib.machinery import ModuleSpec, PathFinder
from importlib.util import find_spec
from types import CodeType, ModuleType
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from importlib.metadata import Distribution, DistributionFinder

TORCH_VERSION = "2.13.0"

_CHILD_PATH = os.path.join(os.path.dirname(os.path.abspath(__file__)), "child_path")
METADATA = f"Metadata-Version: 2.1\nName: torch\nVersion: {TORCH_VERSION}\nSummary: rushlight, as PyTorch\n"
_METADATA_FILES = {"METADATA": METADATA, "top_level.txt": "torch\n"}
# The file by which the package that `rushlight alias` writes is told from PyTorch's.
MARKER = "rushlight_alias"


def install_as_torch() -> None:
    """Make `import torch` give rushlight, here and in the Python processes that this one starts.

    Call it before anything imports PyTorch. Calling it again changes nothing.
    """
    loaded = sys.modules.get("torch")
    if loaded is not None and loaded is not sys.modules.get("rushlight"):
        raise RuntimeError(
            f"install_as_torch: {loaded!r} is already imported, and the code that imported it would keep it. "
            "Call install_as_torch() before the first `import torch`, or start the program with `rushlight run`."
        )
    install_finder()
    os.environ["PYTHONPATH"] = _for_children(os.environ.get("PYTHONPATH"))


def _for_children(search_path: str | None) -> str:
    inherited = search_path.split(os.pathsep) if search_path else []
    return os.pathsep.join([_CHILD_PATH, *(entry for entry in inherited if entry != _CHILD_PATH)])


def take_place_of_stand_in() -> Callable[[str], Any]:
    """Called by the package that `rushlight alias` writes, as it is imported. Returns a `__getattr__` for it."""
    install_finder()
    module = import_module("rushlight")
    loader: Any = _AliasLoader(module.__spec__)  # type: ignore[arg-type]
    loader.exec_module(module)
    sys.modules["torch"] = module
    return lambda name: getattr(module, name)


def _package_on_disk() -> str | None:
    spec = PathFinder.find_spec("torch")
    return os.path.dirname(spec.origin) if spec and spec.origin else None


def pytorch_location() -> str | None:
    """The folder of the PyTorch that this interpreter would import, were it not for the alias."""
    folder = _package_on_disk()
    return None if folder is None or os.path.exists(os.path.join(folder, MARKER)) else folder


def _guard_children() -> None:
    """Keep PyTorch from the children that `subprocess` starts with variables of their own, or else warn."""
    import subprocess
    import warnings

    start = subprocess.Popen._execute_child  # type: ignore[attr-defined]
    if start.__name__ == "start_with_alias":
        return
    position = start.__code__.co_varnames.index("env") - 2

    def start_with_alias(self: Any, args: Any, *rest: Any) -> Any:
        if _ignores_environment(args):
            message = f"rushlight: {args} ignores PYTHONPATH, so `import torch` gives PyTorch in that process."
            warnings.warn(message, stacklevel=3)
        given = os.environ if rest[position] is None else rest[position]
        variables = {os.fsdecode(name): os.fsdecode(value) for name, value in given.items()}
        variables["PYTHONPATH"] = _for_children(variables.get("PYTHONPATH"))
        return start(self, args, *rest[:position], variables, *rest[position + 1 :])

    subprocess.Popen._execute_child = start_with_alias  # type: ignore[attr-defined]


def _ignores_environment(args: Any) -> bool:
    """Whether a command starts Python with -I or -E."""
    import re

    line = " ".join(map(os.fsdecode, args)) if isinstance(args, list | tuple) else str(args)
    return re.search(r"python[\d.]*(\.exe)?( -[XW] ?\S+| -[^\scm]+)* -[bBdOPqsSuv]*[IE]", line) is not None


def install_finder() -> None:
    """Install the alias in this process alone."""
    # Compared by name, since a child process holds two copies of this module.
    others = [finder for finder in sys.meta_path if type(finder).__name__ != TorchAliasFinder.__name__]
    sys.meta_path[:] = [TorchAliasFinder(), *others]
    if pytorch_location():
        _guard_children()


class TorchAliasFinder:
    """Answers for `torch` both to the import system and to `importlib.metadata`."""

    def find_spec(
        self, name: str, path: Sequence[str] | None = None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if name.partition(".")[0] not in ("torch", "functorch"):
            return None
        real = find_spec("rushlight" + name.removeprefix("torch") if name[0] == "t" else f"rushlight.compat.{name}")
        if real is None and name == "torch" and (other := pytorch_location()):
            raise ImportError(
                f"This process descends from `rushlight run`, but {sys.executable} has no rushlight, only the PyTorch "
                f"in {other}. Install rushlight there; or, to use PyTorch, start the process without PYTHONPATH."
            )
        if real is None:
            return None
        loader: Any = _AliasLoader(real)
        spec = ModuleSpec(name, loader, origin=real.origin)
        spec.submodule_search_locations, spec.has_location = real.submodule_search_locations, real.has_location
        return spec

    def find_distributions(self, context: DistributionFinder.Context | None = None) -> Iterator[Distribution]:
        # A search of chosen directories, such as pip's, is about what is on disk.
        if context is not None and ((context.name or "torch").lower() != "torch" or context.path is not sys.path):
            return
        if _package_on_disk() != pytorch_location():
            return  # `rushlight alias` has written a record.
        if (real := find_spec("rushlight")) is not None and real.origin is not None:
            yield _torch_distribution(os.path.dirname(os.path.dirname(real.origin)))


class _AliasLoader:
    def __init__(self, real: ModuleSpec) -> None:
        self._real = real

    def create_module(self, spec: ModuleSpec) -> ModuleType:
        module = import_module(self._real.name)
        self._real = module.__spec__ or self._real
        return module

    def exec_module(self, module: ModuleType) -> None:
        module.__spec__ = self._real  # The import system has just overwritten it with the alias's.
        # A first import binds a submodule in its parent, which would replace a function of the same name, such as
        # `autograd.gradcheck`. So whatever is loaded already counts as imported under both names.
        for name, loaded in sys.modules.copy().items():
            if name.startswith(self._real.name + "."):
                sys.modules.setdefault("torch" + name.removeprefix("rushlight"), loaded)
        if self._real.name == "rushlight":
            import_module("rushlight.compat.finder").complete_files()
            # Libraries check the package's name, and some know a tensor only by the name of its class.
            module.__name__ = module.Tensor.__module__ = "torch"
            if (parameter := sys.modules.get("rushlight.nn.parameter")) is not None:
                parameter.Parameter.__module__ = "torch.nn.parameter"

    def get_code(self, name: str) -> CodeType | None:
        """Serve `python -m torch.some.module`."""
        loader: Any = self._real.loader
        return loader.get_code(self._real.name)


def _torch_distribution(site_directory: str) -> Distribution:
    from importlib.metadata import Distribution
    from pathlib import Path

    class TorchDistribution(Distribution):
        def read_text(self, filename: str) -> str | None:
            return _METADATA_FILES.get(filename)

        def locate_file(self, path: str | os.PathLike[str]) -> Any:
            return Path(site_directory, path)

    return TorchDistribution()

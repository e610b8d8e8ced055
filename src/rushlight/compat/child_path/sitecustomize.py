"""Carries the `torch` alias into child processes, which find this directory first on their `PYTHONPATH`.

A child may be any Python. One that is too old, or has no rushlight, runs as it would, except that it cannot import
PyTorch.
"""

import os
import sys


class _NoTorch:
    @staticmethod
    def find_spec(name: str, path: object = None, target: object = None) -> None:
        if name == "torch":
            raise ImportError("This process descends from `rushlight run`, and rushlight needs Python 3.11 or later.")


def _start() -> None:
    here = os.path.dirname(os.path.abspath(__file__))
    sys.path[:] = [entry for entry in sys.path if os.path.abspath(entry) != here]

    if sys.version_info >= (3, 11):  # noqa: UP036
        from importlib.machinery import SourceFileLoader

        alias = type(sys)("_rushlight_alias")
        alias.__file__ = os.path.join(os.path.dirname(here), "alias.py")
        SourceFileLoader(alias.__name__, alias.__file__).exec_module(alias)
        alias.install_finder()
    else:
        sys.meta_path.insert(0, _NoTorch)

    # This file hides any other sitecustomize, so it runs that one.
    this = sys.modules.pop("sitecustomize")
    try:
        __import__("sitecustomize")
    except ImportError as error:
        if error.name != "sitecustomize":
            raise
    finally:
        sys.modules.setdefault("sitecustomize", this)


if __name__ == "sitecustomize":
    _start()

"""Every example in a docstring runs, and prints what it shows."""

import doctest
import importlib
from pathlib import Path

import pytest

import rushlight as rl

PACKAGE = Path(rl.__file__).parent
MODULES = [
    ".".join(["rushlight", *path.relative_to(PACKAGE).with_suffix("").parts]).removesuffix(".__init__")
    for path in sorted(PACKAGE.rglob("*.py"))
    if ">>> " in path.read_text(encoding="utf-8")
]


class EverythingDefinedHere(doctest.DocTestFinder):
    """Public classes name `rushlight` as their module, wherever they are defined."""

    def _from_module(self, module, value):
        return getattr(value, "__module__", None) in (module.__name__, "rushlight", "rushlight.func", None)


@pytest.mark.parametrize("name", MODULES)
def test_examples(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    module, runner = importlib.import_module(name), doctest.DocTestRunner(optionflags=doctest.NORMALIZE_WHITESPACE)
    for test in EverythingDefinedHere().find(module, extraglobs={"rl": rl, "F": rl.nn.functional}):
        rl.manual_seed(0)
        runner.run(test)
    assert runner.tries and not runner.failures

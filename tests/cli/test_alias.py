"""`rushlight alias` in a throwaway environment, and the children of `rushlight run` beside another `torch`."""

import os
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

import pytest

import rushlight

WHO = "import torch.nn.functional as F, torch; print(torch.__spec__.name, F.relu(torch.tensor(2)).item())"


class Environment:
    """It sees this interpreter's packages, and has a site folder of its own."""

    def __init__(self, root):
        venv.create(root, symlinks=True)
        self.root, self.site = root, Path(sysconfig.get_path("purelib", vars={"base": str(root)}))
        self.share = f"import site; site.addsitedir({sysconfig.get_path('purelib')!r})\n"
        (self.site / "shared.pth").write_text(f"{Path(rushlight.__file__).parents[1]}\n{self.share}")

    def __call__(self, *arguments):
        variables = {name: value for name, value in os.environ.items() if not name.startswith(("PYTHONPATH", "PIP_"))}
        command = [self.root / "bin/python", *arguments]
        return subprocess.run(command, env=variables, cwd=self.root, capture_output=True, text=True, timeout=120)

    def install_another_torch(self):
        (self.site / "torch").mkdir()
        (self.site / "torch/__init__.py").write_text("print('the other torch')")


@pytest.fixture
def python(tmp_path):
    return Environment(tmp_path / "an environment")


def test_the_alias_serves_plain_python_and_pip_and_leaves_nothing_behind(python):
    before = sorted(python.site.rglob("*"))
    assert [python("-m", "rushlight", "alias").returncode for _ in range(2)] == [0, 0]
    assert python("-I", "-c", WHO).stdout.split() == ["rushlight", "2"]
    (python.root / "who.py").write_text(WHO)
    launched = subprocess.run([python.root / "bin/torchrun", python.root / "who.py"], capture_output=True, text=True)
    assert launched.stdout.split() == ["rushlight", "2"]
    versions = "import torch, importlib.metadata as m; print(*[each.version for each in m.distributions(name='torch')])"
    assert python("-c", versions).stdout.split() == ["2.13.0"]
    assert "already satisfied: torch" in python("-m", "pip", "install", "--no-index", "torch>=2").stdout
    newer = python("-m", "pip", "install", "--dry-run", "--no-index", "torch>=2.14")
    assert newer.returncode and "(constraint) torch" in newer.stdout and "==2.13.0" in newer.stdout
    assert python("-m", "rushlight", "alias", "--remove").returncode == 0
    assert not (python.root / "bin/torchrun").exists()
    assert "No module named 'torch'" in python("-c", WHO).stderr
    assert sorted(python.site.rglob("*")) == before and "rushlight" not in (python.root / "pip.conf").read_text()


def test_pytorch_is_neither_replaced_nor_removed(python):
    python.install_another_torch()
    refused = python("-m", "rushlight", "alias")
    assert refused.returncode == 1 and "PyTorch is installed" in refused.stderr
    assert "no alias" in python("-m", "rushlight", "alias", "--remove").stdout
    assert python("-c", "import torch").stdout == "the other torch\n"


def test_a_child_with_variables_of_its_own_gets_rushlight_and_an_isolated_one_a_warning(python):
    python.install_another_torch()
    start = f"""
import subprocess, sys
subprocess.run([sys.executable, "-c", {WHO!r}], env={{}})
subprocess.run([sys.executable, "-u", "-I", "-c", "import torch"])
"""
    done = python("-m", "rushlight", "run", "-c", start)
    assert done.stdout == "rushlight 2\nthe other torch\n" and done.stderr.count("gives PyTorch in that process") == 1


def test_a_child_that_has_only_pytorch_refuses_to_import_it(python):
    python.install_another_torch()
    (python.site / "shared.pth").unlink()
    command = [sys.executable, "-m", "rushlight", "run", "-c", "import subprocess, sys; subprocess.run(sys.argv[1:])"]
    variables = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    child = [python.root / "bin/python", "-c", "import torch"]
    done = subprocess.run([*command, *child], env=variables, capture_output=True, text=True)
    assert done.stdout == "" and "has no rushlight, only the PyTorch" in done.stderr


def test_run_takes_a_command_by_name(python):
    assert python("-m", "rushlight", "run", "python", "-c", WHO).stdout.split() == ["rushlight", "2"]


def test_version(python):
    assert python("-m", "rushlight", "--version").stdout.endswith("following PyTorch 2.13.0\n")

"""The modules that have no file, and are made from the table in `compat.absent`."""

import inspect
import pickle
import subprocess
import sys
from importlib import import_module

import pytest

import rushlight as rl
from rushlight.cli.support import lacking
from rushlight.compat.absent import MODULES


def printed(source):
    return subprocess.run([sys.executable, "-c", source], capture_output=True, text=True, check=True).stdout.split()


@pytest.mark.parametrize("path", MODULES)
def test_each_row_makes_a_module_whose_placeholders_name_themselves(path):
    module = import_module(f"rushlight.{path}")
    assert module.__spec__.origin is None, "a file hides this row"
    assert [name for name in module.__all__ if not hasattr(module, name)] == []
    for name in MODULES[path].absent.split():
        assert lacking(f"torch.{path}.{name}") == f"torch.{path}.{name}"
        with pytest.raises(NotImplementedError, match=f"torch.{path}.{name} is not available"):
            getattr(module, name)()


def test_the_table_is_read_only_when_a_module_is_wanted_from_it():
    source = """
import sys, rushlight
print("rushlight.compat.absent" in sys.modules)
import rushlight.distributions.normal
rushlight.install_as_torch()
import torch.distributions.normal, torch.distributed.fsdp.wrap
print(torch.distributions.normal is rushlight.distributions.normal, torch.distributed.fsdp.wrap.__name__)
"""
    assert printed(source) == ["False", "True", "rushlight.distributed.fsdp.wrap"]


def test_a_distribution_can_be_imported_from_its_module_before_anything_else():
    source = "from rushlight.distributions.normal import Normal; print(Normal.__module__)"
    assert printed(source) == ["rushlight.distributions.normal"]


def test_classes_are_pickled_under_pytorchs_paths_and_keep_their_source():
    for value, path in ((rl.ao.quantization.QuantStub(), b"ao.quantization"), (rl.distributions.Beta(1, 2), b".beta")):
        saved = pickle.dumps(value)
        assert path in saved and type(pickle.loads(saved)) is type(value)
        assert inspect.getsource(type(value)).startswith(f"class {type(value).__name__}(")


def test_a_traced_function_pickled_by_the_first_release_loads():
    saved = b"crushlight._capture.step\nCapturedStep\n(crushlight\nneg\nI00\ntR."
    assert pickle.loads(saved)(rl.ones(2)).tolist() == [-1, -1]


@pytest.mark.parametrize("package", ["_inductor", "_dynamo"])
def test_compiler_options_can_be_patched_around_a_block_or_a_function(package):
    patch = getattr(rl, package).config.patch
    with patch("verbose", True):
        assert patch({"verbose": False})(abs)(-2) == 2

"""`rushlight run` against `python` itself, and the `torch` alias."""

import os
import signal
import subprocess
import sys
import textwrap
import zipapp

import pytest

RUN = ["-m", "rushlight", "run"]
DESCRIBE = """
import sys, __main__
print(sys.argv, sys.path, __name__, __package__, globals().get("__file__"), sorted(globals()))
print(__spec__ and __spec__.name, vars(__main__) is globals())
def annotated(x: int): pass
print(annotated.__annotations__)
"""


@pytest.fixture
def python(tmp_path):
    def start(*arguments, **variables):
        done = subprocess.run(
            [sys.executable, *arguments],
            cwd=tmp_path,
            env={**os.environ, **variables},
            capture_output=True,
            text=True,
            timeout=120,
        )
        return done.returncode, done.stdout, done.stderr

    return start


@pytest.fixture
def output_of(python, tmp_path):
    def run(source, launcher=RUN, **variables):
        (tmp_path / "program.py").write_text(textwrap.dedent(source))
        status, output, errors = python(*launcher, "program.py", **variables)
        assert status == 0, errors
        return output.split()

    return run


@pytest.mark.parametrize(
    "command",
    [["app/__main__.py"], ["link.py"], ["app"], ["app.pyz"], ["-m", "app"], ["-c", DESCRIBE]],
    ids=["script", "link", "directory", "zip", "module", "code"],
)
def test_a_program_sees_what_it_would_under_python(command, python, tmp_path):
    (tmp_path / "app").mkdir()
    (tmp_path / "app/__main__.py").write_text(DESCRIBE)
    (tmp_path / "link.py").symlink_to("app/__main__.py")
    zipapp.create_archive(tmp_path / "app")
    command = [*command, "--", "--help", "-m", "two words"]
    expected = python(*command)
    assert expected[0] == 0
    assert python(*RUN, *command) == expected


@pytest.mark.parametrize(
    ("source", "status"),
    [
        ("raise SystemExit(7)", 7),
        ("raise SystemExit('a message')", 1),
        ("def fail():\n    raise ValueError('no') from KeyError(1)\nfail()", 1),
        ("def broken(:", 1),
        ("import sys\nsys.excepthook = lambda *error: print(error[2].tb_frame.f_code.co_name)\n1 / 0", 1),
        ("import atexit\natexit.register(print, 'tidied')\nraise KeyboardInterrupt", -signal.SIGINT),
    ],
)
@pytest.mark.parametrize("command", [["program.py"], ["-m", "program"]], ids=["script", "module"])
def test_a_program_ends_as_it_would_under_python(source, status, command, python, tmp_path):
    (tmp_path / "program.py").write_text(source)
    expected = python(*command)
    assert expected[0] == status
    assert python(*RUN, *command) == expected


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        ([], 2, "a command is needed"),
        (["walk"], 2, "unknown command 'walk'"),
        (["run"], 2, "needs a script"),
        (["run", "-m"], 2, "-m needs an argument"),
        (["run", "-u", "x.py"], 2, "unknown option '-u'"),
        (["run", "absent.py"], 2, "can't open file"),
        (["run", "-m", "absent"], 1, "No module named absent"),
    ],
)
def test_a_wrong_command_line_is_explained(arguments, status, message, python):
    result = python("-m", "rushlight", *arguments)
    assert result[0] == status and message in result[2] and "Traceback" not in result[2]


def test_info_reports_the_instruction_set_and_threads(python):
    from rushlight import _native

    status, output, _ = python("-m", "rushlight", "info", OMP_NUM_THREADS="1")
    facts = {line[:17].strip(): line[17:] for line in output.splitlines()}
    assert status == 0 and facts["threads"] == "1" and facts["instruction set"].split()[0] == _native.isa()


def test_both_names_give_the_same_modules(output_of):
    source = """
        import importlib.util, sys
        assert importlib.util.find_spec("torch").origin.endswith("__init__.py")
        import torch.cli.info, rushlight.cli.info
        from torch.compat.alias import install_as_torch
        assert torch is rushlight and sys.modules["torch.cli.info"] is rushlight.cli.info
        assert install_as_torch is rushlight.compat.install_as_torch
        assert importlib.util.find_spec("torch.absent") is None
        try:
            import torch.absent
        except ModuleNotFoundError as error:
            print(error.name, torch.cli.info.__spec__.name)
    """
    assert output_of(source) == ["torch.absent", "rushlight.cli.info"]


def test_package_metadata_describes_torch(output_of):
    source = """
        from importlib import metadata
        print(metadata.version("torch"), "torch" in metadata.packages_distributions()["torch"])
        print(list(metadata.distributions(name="torch", path=["."])))
    """
    assert output_of(source) == ["2.13.0", "True", "[]"]


@pytest.fixture
def other_packages(tmp_path):
    """A search path that holds another `torch` and the user's own `sitecustomize`."""
    folder = tmp_path / "packages"
    (folder / "torch").mkdir(parents=True)
    (folder / "torch/__init__.py").touch()
    (folder / "sitecustomize.py").write_text("import sys\nsys.customized = getattr(sys, 'customized', 0) + 1")
    return os.pathsep.join(filter(None, [str(folder), os.environ.get("PYTHONPATH")]))


@pytest.mark.parametrize("from_code", [False, True])
def test_children_get_the_alias_and_keep_their_own_sitecustomize(from_code, output_of, other_packages):
    source = f"""
        import multiprocessing, subprocess, sys
        if __name__ == "__main__" and {from_code}:
            from rushlight.compat import install_as_torch
            install_as_torch()
        import torch

        def report():
            print(torch.__spec__.name, sys.customized, flush=True)

        if __name__ == "__main__":
            report()
            code = "import sys; print('numpy' in sys.modules); import program; program.report()"
            subprocess.run([sys.executable, "-c", code], check=True)
            child = multiprocessing.get_context("spawn").Process(target=report)
            child.start()
            child.join()
    """
    output = output_of(source, [] if from_code else RUN, PYTHONPATH=other_packages)
    assert output == ["rushlight", "1", "False", "rushlight", "1", "rushlight", "1"]


def test_the_alias_is_opt_in_and_refuses_to_replace_an_imported_torch(output_of, other_packages):
    source = """
        import rushlight.compat, torch
        try:
            rushlight.compat.install_as_torch()
        except RuntimeError as error:
            print(torch.__name__, "already imported" in str(error))
    """
    assert output_of(source, [], PYTHONPATH=other_packages) == ["torch", "True"]

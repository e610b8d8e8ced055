"""`rushlight run`: become `python`, with the `torch` alias installed.

The program runs in this interpreter. Starting a second one would be simpler, but would import NumPy twice.
"""

from __future__ import annotations

import builtins
import os
import runpy
import sys
from importlib.machinery import BuiltinImporter, SourceFileLoader, SourcelessFileLoader
from types import ModuleType, TracebackType
from typing import Any, NoReturn

from rushlight._base import system
from rushlight._base.launchers import mpi_placement, noting_failure, publish_mpi_placement
from rushlight.compat import install_as_torch


@noting_failure()
def run(command: list[str]) -> int:
    """Do what `python *command` would. `SystemExit` and uncaught exceptions pass through to the interpreter."""
    install_as_torch()
    publish_mpi_placement()
    main = sys.modules["__main__"] = ModuleType("__main__")
    vars(main).update(__builtins__=builtins, __annotations__={}, __loader__=BuiltinImporter)
    if not sys.flags.safe_path:
        del sys.path[0]  # Python put it there for the launcher.
    try:
        match command:
            case ["-m", module, *arguments]:
                _set_up(["-m", *arguments], os.getcwd())
                runpy._run_module_as_main(module)  # type: ignore[attr-defined]  # What `python -m` itself calls.
            case ["-c", code, *arguments]:
                _set_up(["-c", *arguments], "")
                exec(compile(code, "<string>", "exec", dont_inherit=True), vars(main))
            case _:
                return _run_path(command, vars(main))
    except SystemExit:
        raise
    except BaseException as error:
        if isinstance(error, KeyboardInterrupt) and mpi_placement():
            # `mpiexec.gforker` interrupts the survivors of a killed rank, and reports success if all die by signals.
            sys.excepthook(type(error), error, error.__traceback__)
            raise SystemExit(130) from None
        _hide_launcher_from_traceback()
        raise
    return 0


def _set_up(argv: list[str], search_first: str) -> None:
    sys.argv[:] = argv
    if not sys.flags.safe_path:
        sys.path.insert(0, search_first)


def _run_path(command: list[str], namespace: dict[str, Any]) -> int:
    # Python tidies the path only on Windows.
    path = os.path.abspath(command[0]) if system.IS_WINDOWS else os.path.join(os.getcwd(), command[0])
    if _holds_modules(path):
        sys.argv[:] = command
        sys.path.insert(0, path)
        runpy._run_module_as_main("__main__", alter_argv=False)  # type: ignore[attr-defined]
        return 0
    if not os.path.exists(path) and (program := _installed_command(command[0])):
        _become([program, *command[1:]])
    loader = (SourcelessFileLoader if path.endswith(".pyc") else SourceFileLoader)("__main__", path)
    try:
        source = loader.get_data(path)
    except OSError as error:
        print(f"rushlight: can't open file {path!r}: [Errno {error.errno}] {error.strerror}", file=sys.stderr)
        return 2
    _set_up(command, os.path.dirname(os.path.realpath(path)))
    namespace.update(__file__=path, __cached__=None, __loader__=loader)
    code: Any = (
        loader.get_code("__main__") if path.endswith(".pyc") else compile(source, path, "exec", dont_inherit=True)
    )
    exec(code, namespace)
    return 0


def _become(command: list[str]) -> NoReturn:
    if not system.IS_WINDOWS:
        os.execv(command[0], command)
    # There `execv` returns to the shell at once, with no status, and splits arguments that have spaces.
    import signal
    import subprocess

    signal.signal(signal.SIGINT, lambda *_: None)  # Ctrl-C reaches the command too, which decides.
    raise SystemExit(subprocess.call(command))


def _installed_command(name: str) -> str | None:
    """The command of that name: this environment's own, even if it is not activated, or else one on the PATH."""
    import shutil
    import sysconfig

    return shutil.which(name, path=sysconfig.get_path("scripts")) or shutil.which(name)


def _holds_modules(path: str) -> bool:
    """Whether `path` is a directory or a zip file, whose `__main__.py` is then the program."""
    for make_finder in sys.path_hooks:
        try:
            make_finder(path)
        except ImportError:
            continue
        return True
    return False


def _hide_launcher_from_traceback() -> None:
    """Trim the traceback on its way to the program's `sys.excepthook`.

    The exception itself must reach the interpreter, which alone can end by SIGINT after running the exit handlers.
    """
    program_hook = sys.excepthook

    def trim(kind: type[BaseException], error: BaseException, traceback: TracebackType | None) -> None:
        sys.excepthook = program_hook
        entry = traceback
        while entry is not None:
            if entry.tb_frame.f_globals is globals():
                traceback = entry.tb_next
            entry = entry.tb_next
        program_hook(kind, error.with_traceback(traceback), traceback)

    sys.excepthook = trim

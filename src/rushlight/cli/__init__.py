"""The `rushlight` command.

Arguments are read by hand. Everything after a program's name belongs to that program, even `--` and `--help`, which
argparse would take for itself; and importing argparse would lengthen the start of every run.
"""

from __future__ import annotations

import sys
from collections.abc import Sequence

USAGE = """\
usage: rushlight alias [--remove]         make `import torch` give rushlight in this environment, or undo that
       rushlight run SCRIPT [ARG...]      run one program with `import torch` giving rushlight
       rushlight run COMMAND [ARG...]     the same for an installed command, such as pytest or jupyter
       rushlight run -m MODULE [ARG...]   the same for a module
       rushlight run -c CODE [ARG...]     the same for a line of code
       rushlight run --nproc N ...        any of these in N processes, for `torch.distributed`
       rushlight check PATH...            list the torch names in scripts, notebooks or packages that are lacking
       rushlight install PACKAGE...       `pip install` a library and what it needs, except PyTorch
       rushlight info                     show the version, instruction set, threads and optional parts
       rushlight --version                show the version"""


def main(arguments: Sequence[str] | None = None) -> int:
    """Carry out a command line and return its exit status."""
    match list(sys.argv[1:] if arguments is None else arguments):
        case ["-h" | "--help"] | ["alias" | "run" | "info" | "check" | "install", "-h" | "--help"]:
            print(USAGE)
            return 0
        case ["--version" | "-V"]:
            from rushlight.cli.info import version

            print("rushlight", version())
            return 0
        case ["alias"] | ["alias", "--remove"] as words:
            from rushlight.cli import alias

            return alias.remove() if "--remove" in words else alias.add()
        case ["run", option, *rest] if option.startswith("--nproc="):
            return main(["run", *option.split("=", 1), *rest])
        case ["run", "--nproc", count, *command] if count.isdecimal() and int(count) and command:
            from rushlight.distributed.run import run_here

            return run_here(int(count), command)
        case ["run", "--nproc", *_]:
            return _refuse("--nproc needs a positive number, and then a script, -m MODULE or -c CODE")
        case ["run", "-m" | "-c" as option]:
            return _refuse(f"{option} needs an argument")
        case ["run", option, *_] if option.startswith("-") and option not in ("-m", "-c"):
            return _refuse(f"unknown option {option!r}; Python's own options go first: python -u -m rushlight run ...")
        case ["run", *command] if command:
            from rushlight.cli.run import run

            return run(command)
        case ["run"]:
            return _refuse("run needs a script, -m MODULE or -c CODE")
        case ["check" | "install" as name]:
            return _refuse(f"{name} needs at least one argument")
        case ["check", *targets]:
            from rushlight.cli.check import check

            return check(targets)
        case ["install", *packages]:
            from rushlight.cli.install import install

            return install(packages)
        case ["info"]:
            from rushlight.cli.info import report

            print(report())
            return 0
        case []:
            return _refuse("a command is needed")
        case words:
            return _refuse(f"unknown command {' '.join(words)!r}")


def _refuse(reason: str) -> int:
    print(f"{USAGE}\nrushlight: {reason}", file=sys.stderr)
    return 2

"""`torchrun`: start a program once for each rank of this host, together with the launchers of other hosts."""

from __future__ import annotations

import argparse
import contextlib
import os
import secrets
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from datetime import timedelta
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import rushlight as rl
from rushlight._base.launchers import MPI_PREFIXES
from rushlight._core.threads import get_num_threads
from rushlight.distributed._errors import DistError, DistNetworkError, refuse_windows
from rushlight.distributed._network import KEY_VARIABLE, LOOPBACK, free_port
from rushlight.distributed._nodes import Nodes, Seat
from rushlight.distributed._stores import HashStore, Store, TCPStore
from rushlight.distributed._workers import Failure, Output, Worker, Workers, noting_signals

__all__ = ["get_args_parser", "main", "parse_args", "run"]

_STREAMS = "1 for output, 2 for errors or 3 for both; or for each local rank, as in 0:3,1:2"
_OPTIONS: dict[str, tuple[Any, str]] = {
    "--nnodes": ("1", "the number of hosts"),
    "--nproc-per-node": ("1", "the ranks on this host: a number, cpu, gpu or auto"),
    "--node-rank": (0, "this host's number, for the static back end"),
    "--master-addr": (LOOPBACK, "the address of host 0"),
    "--master-port": (None, "a free port there: by default 29500, or any if there is one host"),
    "--standalone": (False, "one host, on a free port of loopback"),
    "--rdzv-backend": ("static", "static, or c10d to number the hosts as they arrive"),
    "--rdzv-endpoint": ("", "HOST[:PORT], in place of the master's address and port"),
    "--rdzv-id": ("none", "the job's name, which must be the same on all hosts"),
    "--rdzv-conf": ("", "timeout=SECONDS or join_timeout=SECONDS, and is_host=0 or 1, with commas between"),
    "--local-addr": (None, "has no effect: the ranks meet at the endpoint"),
    "--max-restarts": (0, "how often to start all ranks again after one has failed"),
    "--monitor-interval": (0.02, "the seconds between two looks at the ranks"),
    "--shutdown-timeout": (5.0, "the seconds that a rank has to end before it is killed"),
    "--start-method": ("spawn", "has no effect: each rank is a new program"),
    "--role": ("default", "ROLE_NAME, and the label of --tee"),
    "--module -m": (False, "run a module, as python -m does"),
    "--no-python": (False, "run any executable"),
    "--log-dir": (None, "where the files of --redirects and --tee go"),
    "--redirects -r": ("0", f"write streams to files: {_STREAMS}"),
    "--tee -t": ("0", "the same, and show them too"),
    "--local-ranks-filter": ("", "the local ranks that --tee shows, with commas between"),
}


def get_args_parser() -> argparse.ArgumentParser:
    """Return the parser of the command line."""
    parser = argparse.ArgumentParser("torchrun", description=__doc__)
    for names, (default, meaning) in _OPTIONS.items():
        long, *short = names.split()
        spellings = dict.fromkeys([long, "--" + long[2:].replace("-", "_"), *short])
        if default is False:
            parser.add_argument(*spellings, action="store_true", help=meaning)
        else:
            kind = int if long == "--master-port" else str if default is None else type(default)
            parser.add_argument(*spellings, type=kind, default=default, help=meaning)
        # Schedulers give the options in variables. The parser converts a default that is text.
        if given := os.environ.get(f"PET_{(name := long[2:].replace('-', '_')).upper()}"):
            parser.set_defaults(**{name: given != "0" if default is False else given})
    parser.add_argument("training_script")
    parser.add_argument("training_script_args", nargs=argparse.REMAINDER)
    return parser


def parse_args(args: Sequence[str] | None) -> argparse.Namespace:
    """Return the options of a command line."""
    return get_args_parser().parse_args(args)


def _count(option: str, text: Any) -> int:
    if not str(text).isdecimal() or not int(text):
        raise ValueError(f"{option} needs a positive number, but got {text!r}")
    return int(text)


def _streams(option: str, text: str, local_rank: int) -> int:
    choices = {rank.strip(): choice for rank, _, choice in (part.rpartition(":") for part in str(text).split(","))}
    if not set(choices.values()) <= set("0123"):
        raise ValueError(f"{option} needs {_STREAMS}, but got {text!r}")
    return int(choices.get(str(local_rank), choices.get("", "0")))


class Launcher:
    """One host's part of a job. Wrong options raise ValueError before anything is started."""

    def __init__(self, options: argparse.Namespace, program: Sequence[str]) -> None:
        self.options, self.received = options, list[int]()
        python = [sys.executable, *subprocess._args_from_interpreter_flags(), "-u"]  # type: ignore[attr-defined]
        if options.module and options.no_python:
            raise ValueError("--module and --no-python exclude each other")
        runner = [] if options.no_python else [*python, "-m", "rushlight", "run", *["-m"] * bool(options.module)]
        self.command = [*runner, *program]
        ranks = str(options.nproc_per_node)
        if ranks in ("cpu", "gpu", "auto"):
            gpus = 0 if ranks == "cpu" else rl.cuda.device_count()
            ranks = str(gpus if gpus or ranks == "gpu" else os.cpu_count())
        self.ranks = _count("--nproc-per-node", ranks)
        if len(bounds := set(str(options.nnodes).split(":"))) > 1:
            raise ValueError(f"--nnodes {options.nnodes}: a job cannot grow or shrink. Give one number")
        self.nodes = _count("--nnodes", bounds.pop())
        if options.rdzv_backend not in ("static", "c10d"):
            raise ValueError(f"--rdzv-backend {options.rdzv_backend} is not available. Use static or c10d")
        self.is_static = options.rdzv_backend == "static" and not options.standalone
        if self.is_static and not 0 <= int(options.node_rank) < self.nodes:
            raise ValueError(f"--node-rank must be from 0 to {self.nodes - 1}, but is {options.node_rank}")
        if options.standalone and self.nodes > 1:
            raise ValueError(f"--standalone is for one host, but --nnodes is {self.nodes}")
        self.settings = dict(pair.replace(" ", "").partition("=")[::2] for pair in options.rdzv_conf.split(",") if pair)
        if unknown := self.settings.keys() - {"timeout", "join_timeout", "is_host"}:
            raise ValueError(f"--rdzv-conf {min(unknown)} is not available. Use timeout, join_timeout or is_host")
        self.seconds = float(self.settings.get("join_timeout", self.settings.get("timeout", 900)))
        self.shown = [int(rank) for rank in options.local_ranks_filter.split(",") if rank] or range(self.ranks)
        self.logs: Path | None = None
        self.host, self.port = options.master_addr, int(options.master_port or 0)
        if options.standalone:
            self.host, self.port = LOOPBACK, 0
        elif options.rdzv_endpoint:
            endpoint = urlsplit(f"//{options.rdzv_endpoint}")
            self.host, self.port = endpoint.hostname, 29400 if endpoint.port is None else endpoint.port

    def run(self) -> int:
        """Return 0, or the status of the first rank to fail, or that of a shell's job ended by a signal."""
        nodes = self._meet()
        with noting_signals() as self.received:
            while failure := self._attempt(nodes):
                is_last = failure.is_final or self.received or nodes.attempt >= int(self.options.max_restarts)
                print(f"rushlight: {failure.reason}, so the job {'ends' if is_last else 'restarts'}.", file=sys.stderr)
                if is_last:
                    break
            nodes.part()
        return failure.status if failure else 0

    def _meet(self) -> Nodes:
        if self.nodes == 1:
            return Nodes(HashStore(), 1, 0, "")
        job = f"--rdzv-id {self.options.rdzv_id} --max-restarts {self.options.max_restarts}"
        self.port, timeout = self.port or 29500, timedelta(seconds=self.seconds)
        wish = self.settings.get("is_host", "").lower()
        node = int(self.options.node_rank) if self.is_static else 0 if wish in ("1", "true", "yes") else None
        store: Store | None = None
        if node == 0 or (node is None and not wish):
            # Without numbers, node 0 is the first launcher on the host that has the endpoint's address.
            with contextlib.suppress(*() if node == 0 else (DistNetworkError,)):
                store, node = TCPStore(self.host, self.port, is_master=True, timeout=timeout), 0
        return Nodes(store or TCPStore(self.host, self.port, timeout=timeout), self.nodes, node, job)

    def _attempt(self, nodes: Nodes) -> Failure | None:
        workers, is_done = Workers(), False
        try:
            if seat := nodes.join(self.ranks, self.seconds, lambda: bool(self.received)):
                workers.start(self.command, self._workers(seat, nodes.attempt))
            while True:
                if self.received:
                    return nodes.report(Failure(128 + self.received[0], f"got signal {self.received[0]}", True))
                if failure := workers.failure():
                    return nodes.report(failure)
                if failure := nodes.failure():
                    return failure
                has_just_finished = seat is not None and not is_done and workers.have_succeeded()
                if (is_done := is_done or has_just_finished) and nodes.have_succeeded(int(has_just_finished)):
                    return None
                if failure := nodes.lost(seat):
                    return nodes.report(failure)
                time.sleep(float(self.options.monitor_interval))
        except DistNetworkError:
            return Failure(1, "the launcher of node 0 is gone", is_final=True)
        except OSError as error:
            return nodes.report(Failure(1, f"a rank cannot start: {error}", is_final=True))
        finally:
            workers.stop(self.received[0] if self.received else signal.SIGTERM, float(self.options.shutdown_timeout))

    def _workers(self, seat: Seat, attempt: int) -> list[Worker]:
        options, is_alone = self.options, self.nodes == 1
        shared = {
            "OMP_NUM_THREADS": max(get_num_threads() // self.ranks, 1),
            # An MPI that a library starts by importing mpi4py would otherwise listen on every interface.
            **({KEY_VARIABLE: secrets.token_hex(), "UCX_TLS": "self,sm"} if is_alone else {}),
            **{name: value for name, value in os.environ.items() if not name.startswith(MPI_PREFIXES)},
            "MASTER_ADDR": self.host,
            "MASTER_PORT": self.port or free_port(),
            **dict.fromkeys(("WORLD_SIZE", "ROLE_WORLD_SIZE"), seat.world_size),
            "LOCAL_WORLD_SIZE": self.ranks,
            "GROUP_RANK": seat.node,
            "GROUP_WORLD_SIZE": self.nodes,
            "ROLE_NAME": options.role,
            "TORCHELASTIC_RESTART_COUNT": attempt,
            "TORCHELASTIC_MAX_RESTARTS": options.max_restarts,
            "TORCHELASTIC_RUN_ID": options.rdzv_id,
            "TORCHELASTIC_USE_AGENT_STORE": not is_alone,
            "RUSHLIGHT_LAUNCHER": os.getpid(),
        }
        workers = []
        for local, rank in enumerate(range(seat.first_rank, seat.first_rank + self.ranks)):
            variables = {**shared, "RANK": rank, "ROLE_RANK": rank, "LOCAL_RANK": local}
            outputs = [self._output(attempt, local, bit, name) for bit, name in ((1, "stdout"), (2, "stderr"))]
            workers.append(Worker(rank, {name: str(value) for name, value in variables.items()}, outputs))
        return workers

    def _output(self, attempt: int, local: int, bit: int, name: str) -> Output:
        options = self.options
        tee = _streams("--tee", options.tee, local) & bit
        if not (tee or _streams("--redirects", options.redirects, local) & bit):
            return Output()
        if self.logs is None:
            os.makedirs(options.log_dir or ".", exist_ok=True)
            self.logs = Path(tempfile.mkdtemp(prefix=f"{os.path.basename(options.rdzv_id)}_", dir=options.log_dir))
            print(f"rushlight: the ranks' logs are in {self.logs}.", file=sys.stderr)
        (folder := self.logs / f"attempt_{attempt}" / str(local)).mkdir(parents=True, exist_ok=True)
        return Output(folder / f"{name}.log", f"[{options.role}{local}]:" if tee and local in self.shown else None)


def run_here(ranks: int, program: Sequence[str]) -> int:
    """`rushlight run --nproc`: like `--standalone`, but an address that is set in the environment is kept."""
    refuse_windows("rushlight run --nproc", SystemExit)
    address = ["--master-addr", os.environ.get("MASTER_ADDR") or LOOPBACK]
    address += ["--master-port", os.environ.get("MASTER_PORT") or "0"]
    options = ["--nnodes=1", f"--nproc-per-node={ranks}", f"--rdzv-id=rushlight-{os.getpid()}", *address, "program"]
    return Launcher(parse_args(options), program).run()


def run(args: argparse.Namespace) -> None:
    """Run the job that `parse_args` describes. If it fails, exit with the status of the rank that failed first."""
    refuse_windows("run", DistError)
    if status := Launcher(args, [args.training_script, *args.training_script_args]).run():
        raise SystemExit(status)


def main(args: Sequence[str] | None = None) -> None:
    """Carry out a command line."""
    try:
        run(parse_args(args))
    except (ValueError, DistError) as error:
        print(f"torchrun: {str(error).rstrip('.')}.", file=sys.stderr)
        raise SystemExit(2 if isinstance(error, ValueError) else 1) from None


if __name__ == "__main__":
    main()

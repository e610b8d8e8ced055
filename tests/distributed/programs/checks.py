"""What the programs of checks share. A check that is not marked `ours_only` holds on PyTorch with Gloo too."""

import contextlib
import os
import re
from datetime import timedelta

import torch
import torch.distributed as dist

rank, size = int(os.environ["RANK"]), int(os.environ["WORLD_SIZE"])
OURS = torch.__spec__.name == "rushlight"
_checks = []


def check(function):
    _checks.append(function)


def ours_only(function):
    if OURS:
        check(function)


@contextlib.contextmanager
def raises(kind, pattern=""):
    try:
        yield
    except kind as error:
        assert not OURS or re.search(pattern, str(error)), error
    else:
        raise AssertionError(f"no {kind.__name__} was raised")


def run_checks(backend="gloo"):
    dist.init_process_group(backend, f"file://{os.getcwd()}/meeting", timedelta(seconds=60), size, rank)
    for function in _checks:
        torch.manual_seed(0)
        function()
        dist.barrier()
    dist.destroy_process_group()
    if rank == 0:
        print(len(_checks), "checks passed")

"""`spawn.py N PROGRAM ARG...` runs a program in N processes of `torch.multiprocessing.spawn`."""

import os
import runpy
import sys

import torch.multiprocessing


def run(rank, count, argv):
    os.environ.update(RANK=str(rank), WORLD_SIZE=str(count))
    sys.argv = argv
    runpy.run_path(argv[0], run_name="__main__")


if __name__ == "__main__":
    torch.multiprocessing.spawn(run, (int(sys.argv[1]), sys.argv[2:]), int(sys.argv[1]))

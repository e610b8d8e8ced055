"""Time what surrounds a model in training beside PyTorch: optimizer steps, data loading and checkpoints.

    python benchmarks/training_loop.py [--only REGEX] [--cpu-time]

The two libraries take turns in one process, on one thread, and each figure is the best of its runs. Above 1, rushlight
is faster.
"""

import argparse
import copy
import re
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from types import ModuleType

import numpy as np
import torch

import rushlight

ROUNDS = 5
SMALL, LARGE = (20, (16, 16)), (8, (256, 1024))
OPTIMIZERS = ["SGD", "Adam", "RMSprop", "Adagrad", "Adadelta", "Adamax", "NAdam", "RAdam", "ASGD", "Rprop", "Adafactor"]

Work = Callable[[], object]


def optimizer_steps(name: str, count: int, shape: tuple[int, ...], lib: ModuleType, folder: Path) -> Work:
    params = [lib.randn(shape, requires_grad=True) for _ in range(count)]
    for param in params:
        param.grad = lib.randn(shape)
    optimizer = getattr(lib.optim, name)(params)
    return lambda: [optimizer.step() for _ in range(3)]


def epoch(of_tensors: bool, shape: tuple[int, ...], workers: int, lib: ModuleType, folder: Path) -> Work:
    images = np.ones((1024, *shape), np.float32)
    tensors = lib.utils.data.TensorDataset(lib.from_numpy(images), lib.arange(1024))
    dataset = tensors if of_tensors else [(image, 0) for image in images]
    loader = lib.utils.data.DataLoader(dataset, 32, shuffle=True, num_workers=workers)
    return lambda: sum(len(labels) for _, labels in loader)


def checkpoint(action: str, count: int, size: int, lib: ModuleType, folder: Path) -> Work:
    state, path = {f"layer{index}.weight": lib.randn(size) for index in range(count)}, folder / lib.__name__
    lib.save(state, path)
    actions = {"save": partial(lib.save, state, path), "load": partial(lib.load, path)}
    return actions.get(action, partial(copy.deepcopy, state))


WORKLOADS = {
    **{f"{name}, 20 small parameters": partial(optimizer_steps, name, *SMALL) for name in OPTIMIZERS},
    **{f"{name}, 2M weights": partial(optimizer_steps, name, *LARGE) for name in OPTIMIZERS},
    "epoch of a TensorDataset": partial(epoch, True, (1, 28, 28), 0),
    "epoch of arrays": partial(epoch, False, (1, 28, 28), 0),
    "epoch of large arrays, 2 workers": partial(epoch, False, (3, 96, 96), 2),
    **{f"{action} 500 small tensors": partial(checkpoint, action, 500, 64) for action in ("save", "load", "deepcopy")},
    **{f"{action} 100 MB": partial(checkpoint, action, 25, 1_000_000) for action in ("save", "load", "deepcopy")},
}


def seconds(work: Work, clock: Callable[[], float]) -> float:
    start = clock()
    work()
    return clock() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", default="", metavar="REGEX")
    parser.add_argument("--cpu-time", action="store_true", help="for a busy machine; leaves out workers and the disk")
    options = parser.parse_args()
    clock = time.process_time if options.cpu_time else time.perf_counter
    for lib in (rushlight, torch):
        lib.set_num_threads(1)
    print(f"{'':36}{'rushlight':>12}{'PyTorch':>12}{'ratio':>8}")
    with tempfile.TemporaryDirectory() as folder:
        for name, prepare in WORKLOADS.items():
            if re.search(options.only, name):
                works = [prepare(lib, Path(folder)) for lib in (rushlight, torch)]
                ours, theirs = map(min, zip(*[[seconds(work, clock) for work in works] for _ in range(ROUNDS)]))
                print(f"{name:36}{ours * 1e3:9.2f} ms{theirs * 1e3:9.2f} ms{theirs / ours:8.2f}", flush=True)


if __name__ == "__main__":
    main()

"""Time what surrounds a model in training beside PyTorch: optimizer steps, data loading and checkpoints.

python benchmarks/training_loop.py [--only REGEX] [--threads N] [--cpu-time]
"""

import copy
import tempfile
from functools import partial
from pathlib import Path
from types import ModuleType

import numpy as np
from timing import Job, Jobs, compare

SMALL, LARGE = (20, (16, 16)), (8, (256, 1024))
OPTIMIZERS = ["SGD", "Adam", "RMSprop", "Adagrad", "Adadelta", "Adamax", "NAdam", "RAdam", "ASGD", "Rprop", "Adafactor"]


def optimizer_steps(name: str, count: int, shape: tuple[int, ...], lib: ModuleType, folder: Path) -> Job:
    params = [lib.randn(shape, requires_grad=True) for _ in range(count)]
    for param in params:
        param.grad = lib.randn(shape)
    optimizer = getattr(lib.optim, name)(params)
    return optimizer.step


def epoch(of_tensors: bool, shape: tuple[int, ...], workers: int, lib: ModuleType, folder: Path) -> Job:
    images = np.ones((1024, *shape), np.float32)
    tensors = lib.utils.data.TensorDataset(lib.from_numpy(images), lib.arange(1024))
    dataset = tensors if of_tensors else [(image, 0) for image in images]
    loader = lib.utils.data.DataLoader(dataset, 32, shuffle=True, num_workers=workers)
    return lambda: sum(len(labels) for _, labels in loader)


def checkpoint(action: str, count: int, size: int, lib: ModuleType, folder: Path) -> Job:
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


def jobs(lib: ModuleType, name: str) -> Jobs:
    with tempfile.TemporaryDirectory() as folder:
        yield "", WORKLOADS[name](lib, Path(folder))


if __name__ == "__main__":
    compare(__doc__, WORKLOADS, jobs)

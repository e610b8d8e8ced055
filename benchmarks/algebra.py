"""Time reductions, scans, einsum, Fourier transforms and linear algebra beside PyTorch.

    python benchmarks/algebra.py [REGEX]

Each figure is PyTorch's time over ours, so above 1 is faster. It compares the best of several alternating rounds.
"""

import re
import sys
import time
from collections.abc import Callable
from types import ModuleType

import numpy as np
import torch

import rushlight

# Expressions over `x`, whose elements have sizes near 1, and `definite`, which is symmetric and well conditioned.
REDUCTIONS = [
    *(f"x.{name}({dim})" for name in ["sum", "mean", "var", "std", "argmax", "prod"] for dim in ("", 0, 1)),
    *(f"x.{name}({dim})" for name in ["logsumexp", "cumsum", "cumprod", "amax", "nansum"] for dim in (0, 1)),
    *(f"x.{name}({dim}).values" for name in ["max", "cummax", "median"] for dim in (0, 1)),
    *(f"x.norm({arguments})" for arguments in ["", "dim=0", "dim=1", "1", "3"]),
    *(f"lib.einsum('{equation}', x, x)" for equation in ["ij,jk", "ij,ij->i", "ij,ij->j"]),
    "x.quantile(0.3, 1)",
    "lib.fft.rfft(x)",
    "lib.fft.fft2(x)",
]
FACTORIZATIONS = [
    *(f"lib.linalg.{name}(definite)" for name in ["inv", "cholesky", "det", "eigvalsh", "svdvals", "matrix_exp"]),
    *(f"lib.linalg.{name}(definite)[1]" for name in ["slogdet", "qr", "svd", "eigh"]),
    "lib.linalg.solve(definite, x)",
    "lib.linalg.solve_triangular(definite, x, upper=False)",
]
TABLES = [(REDUCTIONS, [(10, 10), (1000, 1000)]), (FACTORIZATIONS, [(10, 10), (400, 400), (2000, 4, 4)])]


def jobs(lib: ModuleType, call: str, shape: tuple[int, ...]) -> list[Callable[[], object]]:
    """Return the forward pass without a graph and, if it has a gradient, both passes."""
    rng = np.random.default_rng(0)
    x = np.exp(rng.uniform(-0.3, 0.3, shape)) * rng.choice([-1, 1], shape)
    arrays = {"x": x, "definite": x @ x.mT / shape[-1] + np.eye(shape[-1]) / 4}
    constants = {name: lib.tensor(array, dtype=lib.float32) for name, array in arrays.items()}
    leaves = {name: tensor.clone().requires_grad_() for name, tensor in constants.items()}
    forward, tracked = (eval(f"lambda: {call}", {"lib": lib, **names}) for names in (constants, leaves))
    seed = lib.ones_like(forward())

    def both() -> None:
        tracked().backward(seed)
        for leaf in leaves.values():
            leaf.grad = None

    return [forward, both] if tracked().requires_grad else [forward]


def seconds(job: Callable[[], object], repeats: int) -> float:
    start = time.perf_counter()
    for _ in range(repeats):
        job()
    return (time.perf_counter() - start) / repeats


def main() -> None:
    wanted = re.compile(sys.argv[1] if len(sys.argv) > 1 else "")
    for calls, shapes in TABLES:
        print(f"{'':56}" + "".join(f"{shape!s:>18}" for shape in shapes))
        print(f"{'':56}" + f"{'forward':>9}{'both':>9}" * len(shapes))
        for call in filter(wanted.search, calls):
            line = f"{call:56}"
            for shape in shapes:
                repeats, cells = 20 if shape == (10, 10) else 1, ""
                for pair in zip(jobs(torch, call, shape), jobs(rushlight, call, shape)):
                    theirs, ours = np.min([[seconds(job, repeats) for job in pair] for _ in range(7)], 0)
                    cells += f"{theirs / ours:9.2f}"
                line += f"{cells:18}"
            print(line, flush=True)


if __name__ == "__main__":
    main()

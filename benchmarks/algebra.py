"""Time reductions, scans, einsum, Fourier transforms and linear algebra beside PyTorch.

python benchmarks/algebra.py [--only REGEX] [--threads N] [--cpu-time]
"""

from types import ModuleType

import numpy as np
from timing import Jobs, compare, passes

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


def jobs(lib: ModuleType, call: str) -> Jobs:
    """Yield, for each shape, the forward pass without a graph and, if it has a gradient, both passes."""
    for shape in [(10, 10), (1000, 1000)] if call in REDUCTIONS else [(10, 10), (400, 400), (2000, 4, 4)]:
        rng = np.random.default_rng(0)
        x = np.exp(rng.uniform(-0.3, 0.3, shape)) * rng.choice([-1, 1], shape)
        arrays = {"x": x, "definite": x @ x.mT / shape[-1] + np.eye(shape[-1]) / 4}
        constants = {name: lib.tensor(array, dtype=lib.float32) for name, array in arrays.items()}
        leaves = {name: tensor.clone().requires_grad_() for name, tensor in constants.items()}
        yield from passes(str(shape), call, {"lib": lib, **constants})
        _, *both = passes(str(shape), call, {"lib": lib, **leaves})
        yield from both


if __name__ == "__main__":
    compare(__doc__, REDUCTIONS + FACTORIZATIONS, jobs)

"""Time elementwise ops beside PyTorch.

python benchmarks/elementwise.py [--only REGEX] [--threads N] [--cpu-time]
"""

from functools import cache
from types import ModuleType

import numpy as np
from timing import Jobs, compare, passes

# Expressions over `x` and `y` (normal), `positive`, `chance` (in (0, 1)), `half`, `brain`, `whole` and `mask`.
DIFFERENTIABLE = [
    *("x + y", "x * 2", "x / positive", "x**2", "x**3", "positive**1.7", "2**x", "x % positive", "x * mask"),
    *(f"x.{name}()" for name in ["abs", "exp", "expm1", "sin", "tan", "atan", "sinh", "asinh", "erf", "erfc", "i0"]),
    *(f"x.{name}()" for name in ["floor", "round", "sign", "nan_to_num"]),
    *(f"positive.{name}()" for name in ["sqrt", "log", "log1p", "log2", "lgamma", "digamma"]),
    *(f"chance.{name}()" for name in ["asin", "atanh", "erfinv", "logit"]),
    *(f"x.{name}(y)" for name in ["maximum", "atan2", "hypot", "logaddexp"]),
    *("x.clamp(-1, 1)", "x.clamp(min=0)", "x.masked_fill(mask, 0)", "lib.where(mask, x, y)"),
    *("x.lerp(y, 0.3)", "x.addcmul(y, y, value=0.5)", "x.xlogy(positive)", "lib.special.log_ndtr(x)"),
    *("half + half", "half.exp()", "brain * brain", "brain.float()"),
]
OTHERS = ["x < y", "x.isfinite()", "mask & mask", "~mask", "whole + whole", "whole // 3", "whole % 3"]


@cache
def operands(lib: ModuleType, size: int) -> dict[str, object]:
    rng = np.random.default_rng(0)

    def leaf(values: np.ndarray, dtype: object = lib.float32) -> object:
        return lib.tensor(values).to(dtype).requires_grad_()

    return {
        "lib": lib,
        "x": leaf(rng.normal(size=size)),
        "y": leaf(rng.normal(size=size)),
        "positive": leaf(rng.uniform(0.1, 9, size)),
        "chance": leaf(rng.uniform(0.01, 0.99, size)),
        "half": leaf(rng.normal(size=size), lib.float16),
        "brain": leaf(rng.normal(size=size), lib.bfloat16),
        "whole": lib.tensor(rng.integers(-99, 99, size)),
        "mask": lib.tensor(rng.random(size) < 0.5),
    }


def jobs(lib: ModuleType, call: str) -> Jobs:
    for size in (100, 1_000_000):
        yield from passes(f"{size:,}", call, operands(lib, size))


if __name__ == "__main__":
    compare(__doc__, DIFFERENTIABLE + OTHERS, jobs)

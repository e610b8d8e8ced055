"""Products with half-precision and integer weights, beside PyTorch's, on one thread and by its CPU time.

Each case goes round 64 MB of weights, so that they come from memory as a model's do. It needs both libraries.
"""

from __future__ import annotations

import argparse
import time
from collections.abc import Callable
from typing import Any

import torch

import rushlight

BYTES = 64 << 20
Product = Callable[[Any, Any], Any]


def cases(library: Any, columns: int) -> dict[str, tuple[Any, Any, Product]]:
    """The input's dtype, the weight's, and their product."""
    linear, scales = library.nn.functional.linear, library.ones(columns, dtype=library.bfloat16)
    return {
        "bfloat16 linear": (library.bfloat16, library.bfloat16, linear),
        "float16 linear": (library.float16, library.float16, linear),
        "bfloat16 mm": (library.bfloat16, library.bfloat16, lambda x, weight: x @ weight.view(-1, columns)),
        "_int_mm": (library.int8, library.int8, lambda x, weight: library._int_mm(x, weight.t())),
        "int8pack": (library.bfloat16, library.int8, lambda x, weight: library._weight_int8pack_mm(x, weight, scales)),
    }


def seconds(library: Any, name: str, rows: int, columns: int, depth: int) -> float:
    input_dtype, weight_dtype, product = cases(library, columns)[name]
    x, weight = library.ones(rows, depth, dtype=input_dtype), library.ones(columns, depth, dtype=weight_dtype)
    times: list[float] = []
    for each in [weight.clone() for _ in range(max(BYTES // weight.nbytes, 3))]:
        start = time.thread_time()
        product(x, each)
        times.append(time.thread_time() - start)
        if sum(times) > 0.1:
            break
    return sorted(times)[len(times) // 2]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, nargs="+", default=[1, 4, 16, 64])
    parser.add_argument("--columns", type=int, default=1536)
    parser.add_argument("--depth", type=int, default=576)
    parser.add_argument("--alone", action="store_true", help="leave PyTorch out")
    options = parser.parse_args()
    torch.set_num_threads(1), rushlight.set_num_threads(1)
    print(f"{'µs (times PyTorch)':18}" + "".join(f"{rows:>11} rows" for rows in options.rows))
    for name in cases(rushlight, 1):
        cells = []
        for rows in options.rows:
            sizes = name, rows, options.columns, options.depth
            ours = seconds(rushlight, *sizes)
            cells.append(f"{ours * 1e6:.0f}" + ("" if options.alone else f" ({seconds(torch, *sizes) / ours:.1f})"))
        print(f"{name:18}" + "".join(f"{cell:>16}" for cell in cells))


if __name__ == "__main__":
    main()

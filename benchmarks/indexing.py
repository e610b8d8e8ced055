"""Time the ops that move, pick, order and count elements, beside PyTorch.

python benchmarks/indexing.py [--only REGEX] [--threads N] [--size ELEMENTS]
"""

import argparse
import math
import re
import time
from types import SimpleNamespace

import numpy as np
import torch

import rushlight


def with_backward(op):
    def run(d):
        result = op(d)
        d.lib.autograd.grad(result, d.leaves, d.lib.ones_like(result), allow_unused=True)

    return run


OPS = {
    "gather vector": lambda d: d.vector.gather(0, d.anywhere),
    "gather dim 0": lambda d: d.matrix.gather(0, d.places),
    "gather dim 1": lambda d: d.matrix.gather(1, d.places),
    "gather, backward": with_backward(lambda d: d.leaves[1].gather(1, d.places)),
    "scatter vector": lambda d: d.vector.scatter(0, d.anywhere, d.vector),
    "scatter dim 0": lambda d: d.matrix.scatter(0, d.places, d.matrix),
    "scatter dim 1": lambda d: d.matrix.scatter(1, d.places, d.matrix),
    "scatter_add vector": lambda d: d.vector.scatter_add(0, d.anywhere, d.vector),
    "scatter_add dim 1": lambda d: d.matrix.scatter_add(1, d.places, d.matrix),
    "scatter_add rows": lambda d: d.table.scatter_add(0, d.rows[:, None].expand_as(d.table), d.table),
    "scatter_add int32": lambda d: d.small.scatter_add(0, d.anywhere, d.small),
    "scatter_reduce amax": lambda d: d.vector.scatter_reduce(0, d.anywhere, d.vector, "amax"),
    "scatter_reduce mean": lambda d: d.vector.scatter_reduce(0, d.anywhere, d.vector, "mean", include_self=False),
    "index_select rows": lambda d: d.table.index_select(0, d.rows),
    "index_select columns": lambda d: d.matrix.index_select(1, d.places[0]),
    "index_add vector": lambda d: d.vector.index_add(0, d.anywhere, d.vector),
    "index_add rows": lambda d: d.table.index_add(0, d.rows, d.table),
    "index_add columns": lambda d: d.matrix.index_add(1, d.places[0], d.matrix),
    "index_put add vector": lambda d: d.vector.index_put((d.anywhere,), d.vector, True),
    "index_put add rows": lambda d: d.table.index_put((d.rows,), d.table, True),
    "index_put add pairs": lambda d: d.matrix.index_put((d.places, d.places), d.matrix, True),
    "x[rows], backward": with_backward(lambda d: d.leaves[2][d.rows]),
    "x[index], backward": with_backward(lambda d: d.leaves[0][d.anywhere]),
    "x[rows, columns]": lambda d: d.matrix[d.places, d.places],
    "x[mask]": lambda d: d.matrix[d.mask],
    "take": lambda d: d.matrix.take(d.anywhere),
    "masked_select": lambda d: d.matrix.masked_select(d.mask),
    "masked_scatter": lambda d: d.matrix.masked_scatter(d.mask, d.vector),
    "nonzero": lambda d: d.mask.nonzero(),
    "sort vector": lambda d: d.vector.sort(),
    "sort float64": lambda d: d.doubles.sort(),
    "sort int64": lambda d: d.anywhere.sort(),
    "sort rows": lambda d: d.matrix.sort(1),
    "sort columns": lambda d: d.matrix.sort(0),
    "sort short rows": lambda d: d.vector.view(-1, 10).sort(1),
    "topk 10": lambda d: d.vector.topk(10),
    "topk a tenth": lambda d: d.vector.topk(len(d.vector) // 10),
    "topk 5 of rows": lambda d: d.matrix.topk(5),
    "topk 2 of short rows": lambda d: d.vector.view(-1, 10).topk(2),
    "topk 10 of sorted": lambda d: d.ascending.topk(10),
    "kthvalue": lambda d: d.vector.kthvalue(len(d.vector) // 2),
    "mode": lambda d: d.places.mode(),
    "unique": lambda d: d.anywhere.unique(),
    "unique, inverse": lambda d: d.anywhere.unique(return_inverse=True),
    "searchsorted": lambda d: d.lib.searchsorted(d.ascending, d.vector),
    "isin": lambda d: d.lib.isin(d.anywhere, d.rows),
    "bincount": lambda d: d.anywhere.bincount(),
    "histc": lambda d: d.vector.histc(),
    "histogram": lambda d: d.vector.histogram(),
    "flip": lambda d: d.matrix.flip(1),
    "roll": lambda d: d.matrix.roll(3, 1),
    "repeat": lambda d: d.matrix.repeat(2, 1),
    "repeat_interleave": lambda d: d.matrix.repeat_interleave(2, 1),
    "tril": lambda d: d.matrix.tril(),
    "one_hot": lambda d: d.lib.nn.functional.one_hot(d.places[0], len(d.places)),
}


def operands(lib, size):
    rng, side = np.random.default_rng(0), math.isqrt(size)
    values, width = rng.standard_normal(side * side), min(side, 100)
    vector = lib.tensor(values).float()
    shapes = vector, vector.view(side, side), vector.view(-1, width)
    return SimpleNamespace(
        **dict(zip(("vector", "matrix", "table"), shapes)),
        lib=lib,
        leaves=[each.clone().requires_grad_() for each in shapes],
        doubles=lib.tensor(values),
        small=vector.int(),
        ascending=vector.sort()[0],
        mask=shapes[1] > 0,
        anywhere=lib.tensor(rng.integers(len(vector), size=len(vector))),
        places=lib.tensor(rng.integers(side, size=(side, side))),
        rows=lib.tensor(rng.integers(len(shapes[2]), size=len(shapes[2]))),
    )


def best_times(op, both, calls, clock):
    """The libraries take turns, so that a busy spell hits both."""
    best = [math.inf] * len(both)
    for _ in range(7):
        for place, data in enumerate(both):
            start = clock()
            for _ in range(calls):
                op(data)
            best[place] = min(best[place], (clock() - start) / calls)
    return best


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", default="")
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--size", type=int, default=1_000_000, choices=(100, 10_000, 1_000_000))
    options = parser.parse_args()
    for lib in (rushlight, torch):
        lib.set_num_threads(options.threads)
    both = [operands(lib, options.size) for lib in (rushlight, torch)]
    clock = time.process_time if options.threads == 1 else time.perf_counter
    print(f"{'op':24}{'rushlight µs':>14}{'PyTorch µs':>14}{'ratio':>8}")
    for name, op in OPS.items():
        if re.search(options.only, name):
            ours, theirs = best_times(op, both, max(1, 20_000 // options.size), clock)
            print(f"{name:24}{ours * 1e6:14.1f}{theirs * 1e6:14.1f}{ours / theirs:8.2f}")


if __name__ == "__main__":
    main()

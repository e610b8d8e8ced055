"""Time the ops that move, pick, order and count elements, beside PyTorch.

python benchmarks/indexing.py [--only REGEX] [--threads N] [--cpu-time]
"""

import math
from functools import cache, partial
from types import ModuleType, SimpleNamespace

import numpy as np
from timing import Jobs, compare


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


@cache
def operands(lib: ModuleType, size: int) -> SimpleNamespace:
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


def jobs(lib: ModuleType, name: str) -> Jobs:
    for size in (100, 10_000, 1_000_000):
        yield f"{size:,} elements", partial(OPS[name], operands(lib, size))


if __name__ == "__main__":
    compare(__doc__, OPS, jobs)

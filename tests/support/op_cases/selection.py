"""Ops that pick, place, order and count elements."""

import numpy as np

from op_cases import Case, T, given, index, mask

EXACT = ("int64", "bool", "complex128", "float16", "uint8")
ORDERED = ("int64", "int8", "float16")
COUNTED = {"vmap": "the shape depends on the values", "meta": "the shape depends on the values"}
FLAT = {"grad": "there is no derivative"}
DISTINCT = given([[2, 0, 1], [0, 1, 3]], "int64")


def ascending(*shape):
    return T(*shape, make=np.sort, constant=True)


def few(*shape):
    """Whole numbers, so that many are equal."""
    return T(*shape, make=lambda values: np.floor(values.real), constant=True)


CASES = [
    Case("gather", T(3, 4), 1, index(2, 6, below=4)).also(*EXACT),
    Case("gather", T(3, 2, 4), 0, index(5, 2, 3, below=3)),
    Case("gather", T(), 0, index(below=1)),
    Case("gather", T(4), 0, index(below=4)).also(*EXACT),
    Case("gather", T(4), -1, T(5, low=0, high=4, dtype="int32")),
    Case("gather", T(2, 3), 0, index(0, 3, below=2)),
    *[Case("index_select", T(3, 4, 2), dim, index(5, below=2)).also(*EXACT) for dim in range(3)],
    Case("index_select", T(4), 0, index(below=4)),
    Case("take", T(3, 4), T(2, 5, low=-12, high=12, dtype="int64")).also(*EXACT),
    Case("take_along_dim", T(3, 4), T(1, 5, low=-4, high=4, dtype="int64"), 1),
    Case("take_along_dim", T(12), index(4, below=12)),
    Case("scatter", T(4, 4), 0, DISTINCT, T(2, 3)).also(*EXACT),
    Case("scatter", T(2, 4), 1, DISTINCT, T(3, 4)).without(grad="PyTorch's needs src to be shaped like the index"),
    Case("scatter", T(2, 4), 1, index(2, 3, below=4), 1).also(*EXACT),
    Case("scatter", T(2, 4), 1, index(2, 5, below=4), 3, reduce="multiply").also("int64").without(**FLAT),
    Case("scatter", T(), 0, index(below=1), T()),
    Case("scatter_add", T(3, 4), 0, index(5, 3, below=3), T(5, 3)).also(*EXACT),
    *[
        Case(op, T(4, 3), 0, index(*shape, below=3), T(5, 3), reduce, include_self=include_self).also("int64")
        for op, shape in (("scatter_reduce", (5, 3)), ("index_reduce", (5,)))
        for reduce in ("sum", "prod", "mean", "amax", "amin")
        for include_self in (True, False)
        if (op, reduce) != ("index_reduce", "sum")
    ],
    Case("scatter_reduce", T(3), 0, given([0, 0, 1, 1, 1], "int64"), given([0, 2, 3, 0, 0]), "prod"),
    Case("scatter_reduce", T(3), 0, index(5, below=3), T(5), "prod").only("complex128").without(**FLAT),
    Case("index_add", T(3, 20), 0, index(5, below=3), T(5, 20), alpha=2).also(*EXACT),
    Case("index_add", T(2, 3), 1, index(4, below=3), T(2, 4)),
    Case("index_copy", T(2, 4), 1, given([3, 0], "int64"), T(2, 2)).also(*EXACT),
    Case("index_fill", T(2, 4), 1, given([-1, 0], "int64"), 1).also(*EXACT),
    Case("index_fill", T(4, 2), 0, given([1, 1, 2], "int64"), T()),
    Case("put", T(2, 3), given([[4], [-1]], "int64"), T(2)).also(*EXACT),
    Case("put", T(2, 3), index(8, below=6), T(8), True).also("complex128"),
    Case("index_put", T(3, 4, 2), (index(5, 1, below=3), T(2, low=-4, high=4, dtype="int64")), T(2), True).also(*EXACT),
    Case("masked_select", T(3, 4), mask(4)).also(*EXACT).without(**COUNTED),
    Case("masked_scatter", T(3, 4), mask(4), T(2, 7)).also(*EXACT),
    Case("segment_reduce", T(5, 2), "mean", lengths=given([2, 3], "int64")).without(vmap="the lengths are checked"),
    *[Case("segment_reduce", T(5), how, offsets=given([0, 2, 5], "int64")) for how in ("sum", "prod", "max", "min")],
    Case("sort", T(3, 5)),
    Case("sort", T(70, 2), 0, True),
    Case("sort", T()),
    Case("sort", few(3, 200), stable=True, descending=True).also(*ORDERED, "bool"),
    Case("argsort", few(9, 2), dim=0, stable=True).also(*ORDERED),
    Case("msort", T(4, 3)),
    Case("topk", T(2, 90), 3),
    Case("topk", T(5, 2), 4, 0, False),
    Case("topk", T(3), 0),
    Case("kthvalue", T(3, 40), 2),
    Case("kthvalue", T(5, 2), 4, 0, True),
    Case("mode", few(3, 9)).also(*ORDERED, "bool"),
    Case("mode", T(4, 3), 0, True),
    Case("searchsorted", ascending(2, 5), T(2, 11, constant=True)).also(*ORDERED),
    Case("searchsorted", given([3, 1, 1], constant=True), few(2, 4), side="right", sorter=given([1, 2, 0], "int64")),
    Case("bucketize", T(2, 3, constant=True), ascending(4), out_int32=True, right=True).also(*ORDERED),
    Case("bucketize", 0.5, ascending(4)),
    Case("isin", few(3, 4), few(2)).also(*ORDERED),
    Case("isin", few(5), 1, invert=True),
    Case("unique", few(3, 4)).also(*ORDERED, "bool").without(**COUNTED),
    Case("unique", few(3, 4), True, True, True).also(*ORDERED).without(**COUNTED, strides="PyTorch's vary"),
    Case("unique", few(2, 30), True, True, True, 1).also("int64").without(**COUNTED),
    Case("unique_consecutive", few(20), True, True).without(**COUNTED),
    Case("unique_consecutive", mask(20, 2), return_counts=True, dim=0).without(**COUNTED),
    Case("argwhere", few(2, 3, 4)).also(*EXACT).without(**COUNTED, strides="PyTorch's vary"),
    Case("nonzero_static", few(2, 3), size=7, fill_value=-2).without(strides="PyTorch's vary"),
    Case("nonzero_static", few(9), size=2),
    Case("count_nonzero", few(3, 4)).also(*EXACT),
    Case("count_nonzero", few(3, 4, 2), (0, 2)),
    Case("nn.functional.one_hot", index(2, 3, below=4), 5),
    Case("nn.functional.one_hot", index(6, below=4)).without(**COUNTED),
    Case("bincount", index(20, below=5), minlength=7).without(**COUNTED),
    Case("bincount", index(20, below=5), T(20, constant=True)).also("int64").without(**COUNTED),
    Case("histc", T(50, constant=True), 5),
    Case("histc", few(50), 2, -1, 1),
    Case("histogram", T(5, 6, constant=True), 4, weight=T(5, 6, low=0, constant=True), density=True),
    Case("histogram", few(30), given([-1, 0, 0.5, 1], constant=True)),
    Case("histogram", given(np.arange(101) / 10, constant=True), 25).only("float32"),
    Case("histogramdd", T(40, 2, constant=True), [2, 3], range=[-1, 1, -2, 2], density=True),
]

import numpy as np

from op_cases import Case, D, T, given, index, mask

EVERY_KIND = ("complex128", "int64", "float16")
S = np.s_

FACTORIES = [
    Case("zeros", 2, 3),
    Case("full", (2,), 3),
    Case("arange", 1, 4, 0.3),
    Case("arange", 5, -3, -2),
    Case("linspace", -1, 2, 7),
    Case("logspace", 0, 2, 3, 2),
    Case("eye", 2, 3, dtype=D("int32")),
    Case("ones_like", T(2, 3)),
    Case("Tensor.new_full", T(2), (3, 1), 2).also("int64"),
]

POINTWISE = [
    *(Case(name, T(3, 1), T(4, low=1, high=3)).also(*EVERY_KIND) for name in ("add", "sub", "mul", "div")),
    *(Case(name, T(2, 3), 3).also(*EVERY_KIND) for name in ("add", "sub", "mul", "div", "rsub", "pow")),
    *(Case(name, T(2, 3), T(3), alpha=2).also(*EVERY_KIND) for name in ("add", "sub")),
    *(Case(name, T(2, 3)).also(*EVERY_KIND) for name in ("neg", "abs", "sgn", "square", "exp", "tanh", "sigmoid")),
    *(Case(name, T(2, 3, low=1, high=4)).also(*EVERY_KIND) for name in ("sqrt", "rsqrt", "reciprocal", "log")),
    *(Case("pow", T(2, 3, low=0.5), power).also("complex128") for power in (0, 1, 2, 0.5, -1, -0.5, 1.7)),
    *(Case(name, T(2, 3), T(3)).also("int64", "bool") for name in ("eq", "ne", "lt", "le", "gt", "ge")),
    *(Case(name, T(2, 3), T(3)).also("int64") for name in ("maximum", "minimum")),
    Case("pow", T(2, 3, low=0.5), T(3)).also("complex128"),
    Case("pow", T(9), T(9)).only("int64"),
    Case("pow", 2, T(3)),
    Case("relu", T(2, 3)).also("int64"),
    Case("where", mask(2, 3), T(3), T(2, 1)).also(*EVERY_KIND),
    Case("where", mask(3), T(3), 0.5).also("int64"),
    Case("add", T(), T(0, 2)),
    Case("conj", T(3)).only("complex128").without(strides="PyTorch returns a view"),
    Case("Tensor.to", T(2, 3), D("complex128")),
]

VIEWS = [
    Case("reshape", T(2, 3, 2), (4, -1)),
    Case("flatten", T(2, 3, 2), 1),
    Case("unflatten", T(2, 6), 1, (2, -1)),
    Case("squeeze", T(1, 3, 1), 0),
    Case("unsqueeze", T(2, 3), 1),
    Case("permute", T(2, 3, 4), (2, 0, 1)),
    Case("transpose", T(2, 3, 4), 0, -1),
    Case("movedim", T(2, 3, 4), (0, 1), (2, 0)),
    Case("Tensor.expand", T(3, 1), 2, -1, 4),
    Case("select", T(2, 3), 1, -1),
    Case("narrow", T(2, 5), 1, 1, 3),
    Case("split", T(5, 2), 2),
    Case("chunk", T(2, 5), 2, 1),
    Case("unbind", T(2, 3), 1),
    Case("diagonal", T(3, 2, 4), 1, 2, 0),
    Case("Tensor.unfold", T(7, 2), 0, 3, 2),
    Case(lambda lib, x: x.contiguous().as_strided((2, 3), (1, 1)), T(2, 3)),
    Case(lambda lib, x: lib.view_as_complex(x.contiguous()), T(3, 2)),
    Case(lambda lib, x: (x.real, x.imag), T(3)).only("complex128"),
    Case("clone", T(2, 3, 2, 2), memory_format=D("channels_last")),
    Case("cat", [T(2, 3), T(2, 1), T(2, 0)], 1).also(*EVERY_KIND),
    Case("stack", [T(2, 3), T(2, 3)], -1).also(*EVERY_KIND),
]


def assign(lib, x, key, value):
    x = x.clone()
    x[key] = value
    return x


KEYS = [
    S[1],
    S[..., ::2],
    S[None, 1, :, -1],
    S[[1, 0, 1]],
    S[:, [2, 0]],
    S[[0, 1], :, [3, -1]],
    S[0, :, [0, 1]],
    S[True],
]
INDEXING = [
    *(Case(lambda lib, x, key: x[key], T(2, 3, 4), key).also(*EVERY_KIND) for key in KEYS),
    *(Case(assign, T(2, 3, 4), key, T(1)) for key in KEYS if key != [1, 0, 1]),
    Case(lambda lib, x, i, j: x[:, i, j], T(2, 3, 4), index(2, 1, below=3), index(5, below=4)),
    Case(lambda lib, x, m: x[m], T(2, 3, 2), mask(2, 3)).without(vmap="data decides the shape", meta="the same"),
    Case(assign, T(2, 3), mask(2), 1.5),
    Case(assign, T(3, 3), given([2, 0], "int64"), T(2, 3)).also("complex128"),
    Case("index_put", T(3, 2), (index(5, below=3),), T(5, 2), accumulate=True).also("complex128", "int64"),
    Case("nonzero", mask(3, 4)).without(vmap="data decides the shape", meta="the same", strides="PyTorch's vary"),
]

REDUCTIONS = [
    *(Case(name, T(2, 3, 4), *dims) for name in ("sum", "mean", "amax", "amin") for dims in ((), (1,), ((0, 2), True))),
    *(
        Case(name, T(2, 3, 4), *dims).also("int64")
        for name in ("max", "min", "argmax")
        for dims in ((), (1,), (0, True))
    ),
    *(Case(name, mask(2, 3), *dims) for name in ("any", "all") for dims in ((), (1,))),
    Case("sum", T(2, 3), 0).also(*EVERY_KIND, "bool"),
    Case("max", T(), 0),
    Case("Tensor.sum_to_size", T(2, 3, 4), 3, 1),
]

CASES = FACTORIES + POINTWISE + VIEWS + INDEXING + REDUCTIONS

from op_cases import Case, T, given

SHAPES = [((3,), (3,)), ((2, 3), (3,)), ((3,), (2, 3, 2)), ((2, 2, 3), (3, 4)), ((2, 1, 2, 3), (3, 3, 1))]

CASES = [
    *(Case("matmul", T(*left), T(*right)).also("complex128", "int64") for left, right in SHAPES),
    Case("nn.functional.linear", T(2, 2, 3), T(4, 3), T(4)),
    Case("nn.functional.linear", T(3), T(4, 3)),
    Case("nn.functional.linear", T(2, 3), T(4, 3), T(4)).also("complex128", "int64", "float16"),
    Case("nn.functional.linear", T(2, 3), T(3)),
    Case("nn.functional.bilinear", T(2, 2, 3), T(2, 2, 4), T(5, 3, 4), T(5)).also("int64"),
    Case("nn.functional.linear", T(2, 3), T(4, 3), T(2, 1)),
    Case("nn.functional.linear", T(2, 0), T(4, 0), T(4)),
    Case(lambda lib, weight, x, bias: lib.nn.functional.linear(x, weight, bias), T(4, 3), T(2, 2, 3), T(4)),
    Case(lambda lib, bias, x, weight: lib.nn.functional.linear(x, weight, bias), T(4), T(2, 3), T(4, 3)),
    Case(lambda lib, matrix, rows: rows @ matrix, T(3, 4), T(3)),
    *(
        case.also("complex128", "int64")
        for case in [
            Case("mm", T(2, 3), T(3, 4)),
            Case("bmm", T(2, 2, 3), T(2, 3, 4)),
            Case("mv", T(2, 3), T(3)),
            Case("dot", T(3), T(3)),
            Case("vdot", T(3), T(3)),
            Case("outer", T(2), T(3)),
            Case("addmm", T(4), T(2, 3), T(3, 4)),
            Case("addmm", T(2, 4), T(2, 3), T(3, 4), beta=2, alpha=-3),
            Case("addmv", T(2), T(2, 3), T(3), alpha=2),
            Case("addr", T(2, 3), T(2), T(3), beta=3).without(strides="the result is always contiguous"),
            Case("addbmm", T(2, 4), T(5, 2, 3), T(5, 3, 4), beta=2),
            Case("baddbmm", T(1, 4), T(5, 2, 3), T(5, 3, 4), alpha=2),
        ]
    ),
    Case("addmm", given([[float("nan")]], constant=True), T(1, 3), T(3, 1), beta=0),
    Case("addmv", T(2), T(2, 3), T(3), beta=0, alpha=0.5).also("float16"),
]

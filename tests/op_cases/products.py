from op_cases import Case, T

SHAPES = [((3,), (3,)), ((2, 3), (3,)), ((3,), (2, 3, 2)), ((2, 2, 3), (3, 4)), ((2, 1, 2, 3), (3, 3, 1))]

CASES = [
    *(Case("matmul", T(*left), T(*right)).also("complex128", "int64") for left, right in SHAPES),
    Case("nn.functional.linear", T(2, 2, 3), T(4, 3), T(4)),
    Case("nn.functional.linear", T(3), T(4, 3)),
]

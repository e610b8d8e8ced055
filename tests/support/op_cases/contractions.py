from op_cases import Case, T

EQUATIONS = [
    ("ij,jk", (2, 3), (3, 4)),
    ("bij,bjk->bki", (2, 3, 4), (2, 4, 2)),
    ("bhqd,bhkd->bhqk", (2, 2, 3, 2), (2, 2, 4, 2)),
    ("bqhd,bkhd->bhqk", (2, 3, 2, 2), (1, 4, 2, 2)),
    ("...i,...i->...", (2, 1, 3), (4, 3)),
    ("i,j->ji", (2,), (3,)),
    ("iij->j", (2, 2, 3)),
    ("ij->ji", (2, 3)),
    ("ab,cd,bc,e->da", (2, 3), (4, 2), (3, 4), (2,)),
    ("ij,jk->ik", (2, 0), (0, 3)),
    (",i", (), (3,)),
]

CASES = [
    *(
        Case("einsum", text, *(T(*shape) for shape in shapes)).also("complex128", "int64")
        for text, *shapes in EQUATIONS
    ),
    Case("einsum", T(2, 3), [0, 1], T(4, 3), [..., 1], [..., 0]),
    Case("tensordot", T(2, 3, 4), T(4, 2, 3), ([2, 1], [0, 2])).also("complex128", "int64"),
    Case("tensordot", T(2), T(3), 0),
    Case("inner", T(2, 3), T(2, 2, 3)).also("complex128"),
    Case(lambda lib, x, y: lib.kron(x.contiguous(), y), T(2, 3), T(2)).also("complex128", "int64", "bool"),
    Case("linalg.cross", T(2, 3), T(1, 3)).also("complex128", "int64"),
    Case("cross", T(3, 2), T(3, 2)),
    Case("linalg.vecdot", T(2, 3), T(3)).also("complex128", "float16"),
    Case("linalg.multi_dot", [T(3), T(3, 4), T(4, 1), T(1, 2)]).also("complex128", "int64"),
    Case("chain_matmul", T(2, 3), T(3, 1), T(1, 4)),
    Case("linalg.vander", T(2, 3), N=4).also("complex128", "int64"),
    Case("linalg.diagonal", T(2, 3, 4), offset=1),
]

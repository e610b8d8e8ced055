from op_cases import Case, T, given

OFFSETS = given([4, 4, 12], "int32")
READS_OFFSETS = dict.fromkeys(("vmap", "meta"), "the offsets are read in Python")


def rows_first(lib, a, b, **options):
    """PyTorch takes only operands whose rows are dense and aligned."""
    return lib.nn.functional.grouped_mm(a.contiguous(), b.contiguous(), **options)


CASES = [
    *(
        Case(rows_first, T(*a), T(*b), offs=OFFSETS).only("float32").without(**READS_OFFSETS)
        for a, b in [((12, 8), (3, 8, 4)), ((8, 12), (12, 4)), ((3, 4, 8), (8, 12))]
    ),
    Case(rows_first, T(3, 4, 8), T(3, 8, 4)).only("float32"),
]

from op_cases import Case, T, given, index

F = "nn.functional."
OFFSETS = given([0, 2, 2, 5], "int64")
BY_DESIGN = dict.fromkeys(("gradgrad", "jvp"), "the gradient is not the true one, by design")
MODES = ("sum", "mean", "max")

LOOKUPS = [
    Case(F + "embedding", index(2, 5, below=4), T(4, 3)).also("int64", "float16"),
    Case(F + "embedding", index(below=4), T(4, 1)),
    Case(F + "embedding", index(0, 2, below=4), T(4, 3)),
    Case(F + "embedding", T(6, low=0, high=4, dtype="int32"), T(4, 20)),
    Case("embedding", T(4, 3), index(5, below=4)),
    Case(F + "embedding", index(9, below=3), T(3, 2), padding_idx=-2).only("float32").without(**BY_DESIGN),
    Case(F + "embedding", index(9, below=3), T(4, 2), scale_grad_by_freq=True).only("float32").without(**BY_DESIGN),
    *(
        Case(F + "embedding", index(4, below=6), T(6, 3, constant=True), max_norm=1.5, norm_type=order).without(
            vmap="writes into the table"
        )
        for order in (1, 2.0)
    ),
]

BAGS = [
    *(Case(F + "embedding_bag", index(3, 4, below=6), T(6, 3), mode=mode).also("float16") for mode in MODES),
    *(Case(F + "embedding_bag", index(7, below=6), T(6, 3), OFFSETS, mode=mode) for mode in MODES),
    *(Case(F + "embedding_bag", index(4, 2, below=3), T(3, 2), mode=mode, padding_idx=1) for mode in MODES),
    Case(F + "embedding_bag", index(5, below=6), T(6, 3), OFFSETS, include_last_offset=True),
    Case(F + "embedding_bag", index(7, below=6), T(6, 3), OFFSETS, mode="sum", per_sample_weights=T(7)),
    Case(F + "embedding_bag", index(3, 4, below=3), T(3, 2), mode="sum", per_sample_weights=T(3, 4), padding_idx=0),
    Case("embedding_bag", T(6, 3), index(7, below=6), OFFSETS, False, 1),
    Case("embedding_bag", T(6, 3), index(7, below=6), OFFSETS, False, 2),
]

CASES = LOOKUPS + BAGS

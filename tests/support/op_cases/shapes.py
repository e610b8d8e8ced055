"""Ops that join, cut, repeat and rearrange."""

from op_cases import Case, D, T, given

EXACT = ("int64", "bool", "complex128", "float16")
COUNTED = {"vmap": "the shape depends on the values", "meta": "the shape depends on the values"}

CASES = [
    Case("flip", T(2, 3, 4), (0, -1)).also(*EXACT),
    Case("flip", T(), (0,)),
    Case("fliplr", T(2, 3)),
    Case("flipud", T(3)),
    *[Case("rot90", T(2, 3, 4), turns, (2, 1)) for turns in range(-1, 3)],
    Case("roll", T(3, 4), (1, -6), (0, 1)).also(*EXACT),
    Case("roll", T(3, 4), 5),
    Case("roll", T(0, 4), 1, 0),
    Case("Tensor.repeat", T(2, 1, 3), 2, 1, 3, 2).also(*EXACT),
    Case("Tensor.repeat", T(2), 0, 2),
    Case("Tensor.repeat", T(), ()),
    Case("tile", T(2, 3), (2,)),
    Case("repeat_interleave", T(2, 3), 2).also(*EXACT),
    Case("repeat_interleave", T(2, 3, 2), 3, 1),
    Case("repeat_interleave", T(2, 3), given([2, 0, 1], "int64"), 1).without(**COUNTED),
    Case("repeat_interleave", given([2, 0, 1], "int32"), output_size=3).without(vmap=COUNTED["vmap"]),
    Case("tril", T(2, 3, 4)).also(*EXACT),
    *[Case(op, T(3, 4), diagonal) for op in ("tril", "triu") for diagonal in (-9, -1, 2, 9)],
    Case("triu", T(2, 0, 3)),
    Case("tril_indices", 4, 3, -1),
    Case("triu_indices", 3, 4, 1, dtype=D("int32")),
    Case("diag", T(3), -1).also(*EXACT),
    Case("diag", T(3, 4), 2),
    Case("diag_embed", T(2, 3), 1, 2, 0).also("complex128"),
    Case("diagflat", T(2, 2), 1),
    Case("trace", T(3, 4)).also("int32", "complex128"),
    Case(lambda lib, x: x.clone().fill_diagonal_(7), T(3, 3, 3)),
    Case(lambda lib, x: x.clone(memory_format=lib.contiguous_format).fill_diagonal_(7, wrap=True), T(9, 3)),
    Case("hstack", [T(), T(2)]),
    Case("hstack", [T(2, 1), T(2, 3, dtype="int64")]),
    Case("vstack", [T(3), T(2, 3)]),
    Case("dstack", [T(3), T(1, 3), T(1, 3, 2)]),
    Case("column_stack", [T(2), T(2, 3)]),
    Case("atleast_1d", T(), T(2)),
    Case("atleast_2d", [T(), T(2)]),
    Case("atleast_3d", T(), T(2), T(2, 3)),
    Case("block_diag", T(), T(2), T(2, 3), T(0, 1)).also("complex128", "bool"),
    Case("tensor_split", T(2, 7), 3, 1),
    Case("tensor_split", T(5), [3, 1, -1, 9]),
    Case("hsplit", T(2, 4), 2),
    Case("vsplit", T(4, 2), [1]),
    Case("dsplit", T(1, 2, 3), 3),
    Case("unsafe_split", T(5, 2), 2),
    Case("unsafe_chunk", T(2, 5), 2, 1),
    Case("unsafe_split_with_sizes", T(3), [1, 2]),
    Case("meshgrid", T(2), T(3), T(), indexing="xy"),
    Case("meshgrid", [T(2), T(3)], indexing="ij"),
    Case("cartesian_prod", T(2), T(3), T(1)).also("int64"),
    Case("combinations", T(5), 3),
    Case("combinations", T(3), 3, True),
    Case("combinations", T(2), 3),
    Case("vander", T(3), 4).also("int64", "complex128").without(grad="PyTorch's raises"),
    Case("vander", T(3), increasing=True).without(grad="PyTorch's raises"),
    Case("unravel_index", T(2, 3, low=0, high=24, dtype="int64"), (2, 3, 4)).without(
        strides="PyTorch interleaves them"
    ),
    Case("alias_copy", T(2, 3)),
    Case("detach_copy", T(2, 3, constant=True)),
    Case("as_strided_copy", T(6), (2, 2), (1, 1), 1).without(vmap="the offset is that of one tensor"),
    Case("diagonal_copy", T(3, 4), 1),
    Case("expand_copy", T(3, 1), (2, 3, 2)),
    Case("narrow_copy", T(3, 4), 1, 1, 2),
    Case("permute_copy", T(2, 3, 4), (2, 0, 1)),
    Case("select_copy", T(2, 3), 1, -1),
    Case("slice_copy", T(2, 5), 1, 1, None, 2),
    Case("split_copy", T(5), 2),
    Case("split_with_sizes_copy", T(2, 3), [1, 2], 1),
    Case("squeeze_copy", T(2, 1)),
    Case("t_copy", T(2, 3)),
    Case("transpose_copy", T(2, 3), 0, 1),
    Case("unbind_copy", T(2, 3), 1),
    Case("unfold_copy", T(5), 0, 3, 1),
    Case("unsqueeze_copy", T(2), 0),
    Case("view_copy", T(2, 3), (6,)),
    Case("view_as_real_copy", T(2)).only("complex128"),
    Case(lambda lib, x: lib.view_as_complex_copy(x.contiguous()), T(3, 2, constant=True)),
    Case("select_scatter", T(2, 3), T(2), 1, 2).without(strides="PyTorch keeps the gaps"),
    Case("slice_scatter", T(2, 5), T(2, 2), 1, 1, None, 2).without(strides="PyTorch keeps the gaps"),
    Case("diagonal_scatter", T(3, 4), T(2), 2).without(strides="PyTorch keeps the gaps"),
    Case(lambda lib, x, y: x.contiguous().as_strided_scatter(y, (2, 2), (1, 3), 1), T(2, 3), T(2, 2)).without(
        vmap="the strides are those of one tensor", grad="PyTorch's is wrong for the input; see test_shape_ops"
    ),
    Case(lambda lib: lib.linspace(0.1, 999, 97).view(lib.int32)),
    Case("logspace", 2, 1.2, 4, dtype=D("int64")),
    Case(lambda lib, x: x.chalf().cfloat(), T(constant=True)).only("complex64"),
    *[
        Case(f"{name}_window", length, periodic, dtype=D("float64"))
        for name in ("hann", "hamming", "blackman", "bartlett", "kaiser")
        for length, periodic in ((1, True), (6, True), (5, False))
    ],
    Case("hamming_window", 5, True, 0.6, 0.3),
    *[
        Case(f"signal.windows.{name}", length, sym=sym, dtype=D("float64"), **options)
        for name, options in {
            **{name: {} for name in ("bartlett", "blackman", "cosine", "hamming", "hann", "nuttall")},
            "exponential": {"tau": 2.0},
            "gaussian": {"std": 2.0},
            "general_cosine": {"a": [0.5, 0.3, 0.2]},
            "general_hamming": {"alpha": 0.7},
            "kaiser": {"beta": 3.0},
        }.items()
        for length, sym in ((6, True), (5, False))
    ],
    Case("signal.windows.exponential", 1, center=2.0, sym=False),
]

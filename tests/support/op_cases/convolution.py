from op_cases import Case, T

F = "nn.functional."


def with_weight_first(name, **options):
    """`vmap` is also tried over the first tensor alone."""
    return lambda lib, weight, input, bias: getattr(lib.nn.functional, name)(input, weight, bias, **options)


def channels_last(name, **options):
    return lambda lib, x, *rest: getattr(lib.nn.functional, name)(x.contiguous().permute(0, 3, 1, 2), *rest, **options)


CASES = [
    Case(F + "conv1d", T(2, 4, 9), T(6, 2, 3), T(6), 2, 1, 2, 2).also("complex128", "int64", "float16").loosely(3),
    Case(F + "conv1d", T(2, 7), T(3, 2, 4), padding="same"),
    Case(F + "conv2d", T(2, 3, 6, 5), T(9, 3, 3, 2), T(9), (2, 1), (1, 2)).also("complex128"),
    Case(F + "conv2d", T(2, 3, 5, 5), T(3, 1, 3, 3), groups=3, padding=1),
    Case(F + "conv2d", T(1, 2, 3, 4), T(2, 2, 3, 2), padding="valid"),
    Case(F + "conv2d", T(0, 2, 3, 3), T(2, 2, 2, 2), T(2)),
    Case(F + "conv3d", T(1, 2, 4, 3, 5), T(2, 2, 2, 3, 2), T(2), padding="same", dilation=(1, 1, 3)),
    Case(channels_last("conv2d", groups=3, padding=1), T(2, 4, 5, 3), T(3, 1, 3, 2), T(3)).only("float32"),
    Case(channels_last("conv_transpose2d", groups=3, stride=2), T(2, 4, 5, 3), T(3, 1, 3, 2), T(3)).only("float32"),
    Case(channels_last("conv2d"), T(2, 4, 5, 3), T(2, 3, 1, 1), T(2)),
    Case(with_weight_first("conv2d", groups=2), T(4, 1, 2, 2), T(2, 2, 3, 3), T(4)),
    Case(F + "conv_transpose1d", T(2, 4, 3), T(4, 3, 3), T(6), 3, 1, 2, 2, 2).also("complex128", "int64"),
    Case(F + "conv_transpose2d", T(2, 3, 2), T(2, 3, 4, 4), stride=2, padding=1),
    Case(F + "conv_transpose2d", T(1, 2, 3, 2), T(2, 1, 2, 2), output_padding=1, dilation=2),
    Case(F + "conv_transpose3d", T(1, 2, 2, 3, 2), T(2, 2, 2, 1, 3), T(2), stride=(1, 2, 2)),
    Case(with_weight_first("conv_transpose1d", groups=2), T(2, 3, 2), T(2, 2, 3), T(6)),
    Case("convolution", T(1, 2, 5), T(2, 2, 2), None, [2], [1], [1], False, [0], 1),
    Case("convolution", T(1, 2, 5), T(2, 2, 2), T(2), [2], [1], [1], True, [1], 1),
    # PyTorch's gradient needs contiguous operands.
    Case(lambda lib, x, w, b: lib.conv_tbc(x.contiguous(), w.contiguous(), b, 1), T(5, 2, 3), T(2, 3, 4), T(4)),
    Case("nn.grad.conv2d_input", (2, 2, 6, 5), T(4, 1, 3, 3), T(2, 4, 2, 2), 2, groups=2),
    Case("nn.grad.conv2d_weight", T(2, 2, 6, 5), (4, 1, 3, 3), T(2, 4, 2, 2), 2, groups=2),
    Case(F + "unfold", T(2, 2, 4, 5), (2, 3), 1, (1, 0), (1, 2)).also("complex128", "bool", "float16"),
    Case(F + "unfold", T(1, 7, 7), (5, 2), padding=2, stride=(4, 1), dilation=(1, 2)),
    Case(F + "fold", T(2, 12, 10), (4, 5), (2, 3), 1, (1, 0), (1, 2)).also("complex128", "bool", "float16"),
    Case(F + "fold", T(10, 18), 7, (5, 2), padding=2, stride=(4, 1), dilation=(1, 2)),
]

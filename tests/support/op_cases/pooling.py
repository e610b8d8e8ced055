from op_cases import Case, T, given

F = "nn.functional."
NAN, INF = float("nan"), float("inf")
ON_A_KINK = dict.fromkeys(["grad", "gradgrad", "jvp"], "there is no slope at a tie or a NaN")


def fractional(name, input, *args, **options):
    samples = T(*(1, *input.shape)[-int(name[-2]) - 2 :][:2], int(name[-2]), low=0, high=1, constant=True)
    return Case(F + name, input, *args, return_indices=True, _random_samples=samples, **options)


CASES = [
    Case(F + "max_pool1d", T(2, 9), 3, 2, 1, 2, True),
    Case(F + "max_pool2d", T(2, 3, 5, 6), 2).also("int64", "uint8", "float16"),
    Case(F + "max_pool2d", T(2, 7, 6), (3, 2), (2, 1), 1, (1, 2), True, True).also("int64"),
    Case(F + "max_pool2d", T(0, 2, 4, 4), 2),
    Case(F + "max_pool3d", T(1, 2, 4, 3, 5), 2, (1, 2, 2), (0, 1, 1), return_indices=True),
    Case(
        F + "max_pool2d", given([[[1, 3, NAN, 0, -INF, -INF], [3, 3, 9, NAN, -INF, -INF]]]), 2, return_indices=True
    ).without(**ON_A_KINK),
    Case(F + "avg_pool1d", T(2, 2, 8), 3, 2, 1, True).without(strides="PyTorch pools a view with one more dimension"),
    Case(F + "avg_pool2d", T(2, 2, 5, 6), (3, 2), 2, 1, True, False).also("int64", "float16"),
    Case(F + "avg_pool2d", T(2, 7, 7), 2, 3, divisor_override=-3).also("int64"),
    Case(F + "avg_pool3d", T(1, 2, 3, 4, 5), 3, (1, 2, 3), 1, True),
    Case(F + "adaptive_max_pool1d", T(2, 7), 3, True),
    Case(F + "adaptive_max_pool2d", T(2, 2, 5, 3), (3, None)),
    Case(F + "adaptive_max_pool3d", T(2, 3, 4, 2), (2, 3, 3), True),
    Case(F + "adaptive_avg_pool1d", T(2, 3), 7),
    Case(F + "adaptive_avg_pool2d", T(2, 2, 5, 7), (3, 4)).also("float16"),
    Case(F + "adaptive_avg_pool2d", T(2, 3, 2, 4), 1),
    Case(F + "adaptive_avg_pool3d", T(2, 3, 4, 2), (2, None, 1)),
    Case(F + "lp_pool1d", T(2, 7, low=0.5), 3, 2, ceil_mode=True),
    Case(F + "lp_pool2d", T(1, 2, 4, 5), 2, (2, 3), 1),
    Case(F + "lp_pool2d", T(2, 4, 4), -INF, 2),
    Case(F + "lp_pool3d", T(2, 2, 4, 2), INF, 2),
    Case(F + "max_unpool1d", T(1, 3), given([[1, 2, 6]], "int64"), 2, output_size=[7]),
    Case(F + "max_unpool2d", T(1, 2, 1, 2), given([[[[4, 3]], [[0, 7]]]], "int64"), 2),
    Case(F + "max_unpool3d", T(2, 1, 1, 1), given([[[[5]]], [[[0]]]], "int64"), 2),
    fractional("fractional_max_pool2d", T(2, 2, 9, 8), (2, 3), (5, 4)),
    fractional("fractional_max_pool2d", T(2, 9, 8), 2, output_ratio=(0.5, 0.2)),
    fractional("fractional_max_pool3d", T(1, 2, 7, 8, 9), 2, (3, 5, 4)),
]

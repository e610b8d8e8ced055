from op_cases import Case, D, T

WIDE = T(3, 7, low=-5, high=5)


def F(name, *args, **kwargs):
    return Case(f"nn.functional.{name}", *args, **kwargs)


def in_place(name, *options):
    return Case(lambda lib, x: getattr(lib.nn.functional, name)(x * 1, *options, inplace=True), WIDE)


PLAIN = "leaky_relu elu celu selu gelu silu mish softplus logsigmoid hardtanh relu6 hardswish hardshrink"

CASES = [
    *(F(name, WIDE).also("float16") for name in [*PLAIN.split(), "softshrink", "softsign", "tanhshrink", "rrelu"]),
    F("leaky_relu", T(), -2),
    F("elu", WIDE, 0.3),
    F("celu", WIDE, -1.5),
    F("gelu", WIDE, approximate="tanh").also("float16"),
    F("silu", T(4)).only("complex64").without(grad="PyTorch has no complex derivative"),
    F("softplus", WIDE, 2, 3),
    F("hardtanh", WIDE, -2, 3).also("int64"),
    F("threshold", WIDE, 1, -4).also("int64", "float16"),
    F("softshrink", T(0, 2), 1.5),
    *(in_place(name) for name in ["leaky_relu", "elu", "selu", "silu", "mish", "relu6", "hardswish"]),
    # PyTorch's slope is 1/6 rounded to float32, in float64 too.
    F("hardsigmoid", WIDE).also("float16").loosely(5),
    in_place("hardsigmoid").loosely(5),
    in_place("threshold", 1, 0),
    F("prelu", T(2, 3, 4), T(3)),
    F("prelu", T(2, 3), T(3)),
    F("prelu", T(), T(1)),
    F("glu", T(3, 4)).also("float16"),
    F("glu", T(4, 2, 3), 0),
    *(
        Case(name, T(*shape), dim).also("float16")
        for name in ("softmax", "log_softmax")
        for shape, dim in [((3, 5), -1), ((3, 4, 2), 1), ((), 0), ((2, 0), 1)]
    ),
    F("softmin", T(3, 5), 0, dtype=D("float64")),
]

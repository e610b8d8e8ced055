from op_cases import Case, T

F = "nn.functional."
EVERY_KIND = ("complex128", "int64", "float16")


def channels_last(name, *args, **kwargs):
    def run(lib, x):
        return getattr(lib.nn.functional, name)(x.contiguous(memory_format=lib.channels_last), *args, **kwargs)

    return Case(run, T(2, 4, 4, 6)).without(vmap="vmap has no memory formats")


PADS = [
    Case(F + "pad", T(2, 3), (1, 2), value=1.5).also(*EVERY_KIND, "bool"),
    Case(F + "pad", T(3, 4), (-1, 2, 2, -3)),
    Case(F + "pad", T(0, 2), (1, 1, 1, 0)),
    Case(F + "pad", T(), ()),
    Case("constant_pad_nd", T(2, 3, 2), (0, 1, 1, 0, 2, 2), -1),
    *(
        Case(F + "pad", T(*shape), amounts, mode).also(*EVERY_KIND)
        for mode in ("reflect", "replicate", "circular")
        for shape, amounts in [((2, 4), (3, 1)), ((9, 1, 3, 5), (2, -1, 0, 2)), ((2, 2, 3, 3), (1, 0, 2, 1, 1, 1))]
    ),
    *(channels_last("pad", (1, 2, 0, 1), mode) for mode in ("constant", "reflect", "replicate", "circular")),
]

SHUFFLES = [
    Case("pixel_shuffle", T(2, 8, 2, 3), 2).also(*EVERY_KIND),
    Case("pixel_unshuffle", T(2, 3, 6), 3).also(*EVERY_KIND),
    Case("channel_shuffle", T(2, 6, 2), 3).also(*EVERY_KIND),
    *(channels_last(name, 2) for name in ("pixel_shuffle", "pixel_unshuffle", "channel_shuffle")),
]

IMAGE = T(2, 2, 5, 4)
RESIZES = [
    *(
        Case(F + "interpolate", IMAGE, (7, 3), mode=mode).also("float16")
        for mode in ("nearest", "nearest-exact", "area")
    ),
    *(
        Case(F + "interpolate", T(*shape), scale_factor=factor, mode=mode, align_corners=aligned)
        for mode, shape in [
            ("linear", (9, 1, 5)),
            ("bilinear", IMAGE.shape),
            ("bicubic", IMAGE.shape),
            ("trilinear", (1, 2, 4, 4, 4)),
        ]
        for factor, aligned in [(1.7, False), (0.6, True)]
    ),
    Case(F + "interpolate", IMAGE, scale_factor=(1.7, 0.6), mode="bilinear", recompute_scale_factor=True),
    *(
        Case(F + "interpolate", T(1, 2, 9, 4), (4, 7), mode=mode, antialias=True)
        for mode in ("bilinear", "bicubic", "lanczos")
    ),
    *(
        Case(F + "interpolate", T(1, 3, 9, 8, low=0, high=256), (5, 11), mode=mode, antialias=smooth)
        .only("uint8")
        .without(strides="PyTorch's depend on the instruction set")
        for mode, smooth in [
            ("nearest", False),
            ("bilinear", False),
            ("bicubic", False),
            ("bilinear", True),
            ("bicubic", True),
        ]
    ),
    *(channels_last("interpolate", (5, 9), mode=mode) for mode in ("nearest", "bilinear")),
    Case(F + "interpolate", T(0, 2, 3), 5, mode="linear"),
]

GRIDS = [
    *(
        Case(F + "grid_sample", T(2, 2, 3, 4), T(2, 3, 2, 2, low=-1.8, high=1.8), mode, padding, aligned)
        for mode in ("bilinear", "nearest", "bicubic")
        for padding, aligned in [("zeros", False), ("border", True), ("reflection", False), ("reflection", True)]
    ),
    Case(F + "grid_sample", T(2, 1, 2, 3, 4), T(2, 2, 1, 3, 3, low=-1.2, high=1.2), align_corners=False),
    Case(F + "grid_sample", T(1, 2, 1, 1), T(1, 2, 2, 2), "bilinear", "reflection", True),
    Case(F + "grid_sample", T(0, 2, 2, 2), T(0, 3, 1, 2), align_corners=True),
    Case(F + "affine_grid", T(2, 2, 3), (2, 1, 3, 4), False),
    Case(F + "affine_grid", T(2, 3, 4), (2, 1, 2, 1, 3), True),
]

CASES = PADS + SHUFFLES + RESIZES + GRIDS

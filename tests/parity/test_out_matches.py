"""`out=` of every op against PyTorch: which tensors it takes, and what they then hold. See `out_cases`."""

import math

import numpy as np
import pytest
import torch
from out_cases import call, out_cases, window

import rushlight as rl

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

DTYPES = ("bool", "uint8", "int32", "int64", "float16", "float32", "float64", "complex64", "complex128")
COMPLEX = {"complex64", "complex128"}
SHAPES = {
    "window": window,
    "empty": lambda lib, shape, dtype: lib.zeros(0, dtype=dtype),
    "row": lambda lib, shape, dtype: lib.zeros((1, math.prod(shape)), dtype=dtype),
    "stepped row": lambda lib, shape, dtype: lib.ones((1, math.prod(shape), 2), dtype=dtype)[..., 0],
    "too long": lambda lib, shape, dtype: lib.zeros(math.prod(shape) + 3, dtype=dtype),
}


def by_op(rows):
    return {op: left_out for ops, left_out in rows.items() for op in ops.split()}


DTYPES_LEFT_OUT = by_op(
    {
        # PyTorch lacks the kernel, for some arguments or for all, and so refuses what is taken here.
        "var std nanmean bernoulli fft.fftfreq fft.rfftfreq fft.ifft abs": COMPLEX,
        "linalg.matrix_power": {*DTYPES},
        # The cast of a negative float to uint8 is undefined.
        "linspace logspace": {"bool", "uint8"},
        # PyTorch drops a fraction or an imaginary part without a word.
        "lu split_copy logsumexp special.logsumexp mean normal": {*DTYPES},
        "cumsum cumprod": {"bool"},
        # PyTorch gives wrong sums of integers in a floating `out`.
        "nansum": {*DTYPES},
    }
)
SHAPES_LEFT_OUT = by_op(
    {
        # PyTorch ignores the strides, or refuses them.
        "nn.functional.gelu nn.functional.avg_pool3d nn.functional.linear narrow_copy matmul": {"window"},
        "fft.fftfreq": {"window", "row", "stepped row"},
        # PyTorch does not resize it.
        "split_copy normal": SHAPES.keys() - {"window"},
    }
)


def attempt(lib, case, dtype, outs=None):
    try:
        return call(lib, case, dtype, outs)
    except (RuntimeError, TypeError, ValueError):
        return None


def assert_same_outcome(case, dtype, plain, make, names):
    ours, theirs = (
        attempt(lib, case, dtype, [make(lib, tuple(x.shape), getattr(lib, name)) for x, name in zip(plain, names)])
        for lib in (rl, torch)
    )
    assert (ours is None) == (theirs is None), f"{dtype} into {names}"
    tolerance = case.tolerance * (1e-2 if "float16" in (dtype, *names) else 1e-4)
    for mine, wanted in zip(ours or (), theirs or ()):
        assert mine.shape == wanted.shape
        values = [each.numpy(force=True).astype(complex) for each in (mine, wanted)]
        np.testing.assert_allclose(*values, rtol=tolerance, atol=tolerance, err_msg=f"{dtype} into {names}")


def zeros(lib, shape, dtype):
    return lib.zeros(shape, dtype=dtype)


@pytest.mark.parametrize("case", out_cases())
def test_out(case):
    for dtype in case.dtypes:
        plain = call(torch, case, dtype)
        names = [str(each.dtype).removeprefix("torch.") for each in plain]
        if attempt(torch, case, dtype, [torch.zeros_like(each).contiguous() for each in plain]) is None:
            pytest.skip("PyTorch has no out= for these arguments")
        for name in SHAPES.keys() - SHAPES_LEFT_OUT.get(case.op, set()):
            print(name)
            assert_same_outcome(case, dtype, plain, SHAPES[name], names)
        for place in range(len(plain)):
            for name in {*DTYPES} - DTYPES_LEFT_OUT.get(case.op, set()):
                assert_same_outcome(case, dtype, plain, zeros, [*names[:place], name, *names[place + 1 :]])


def chances(lib, *shape):
    return lib.arange(1.0, 1 + math.prod(shape)).view(shape) / 50


def images(lib, *shape):
    return chances(lib, *shape).to(memory_format=lib.channels_last if len(shape) == 4 else lib.channels_last_3d)


@pytest.mark.parametrize(
    "program",
    [
        lambda lib: lib.rand(3, 9, out=chances(lib, 9, 3).T),
        lambda lib: lib.randn(3, 9, out=chances(lib, 9, 3).T),
        lambda lib: lib.randint(9, (3, 9), out=chances(lib, 9, 3).T),
        lambda lib: lib.normal(chances(lib, 3, 9), 1.0, out=chances(lib, 9, 3).T),
        lambda lib: lib.bernoulli(chances(lib, 3, 9), out=chances(lib, 9, 3).T),
        lambda lib: lib.multinomial(chances(lib, 9, 3).T, 1),
        lambda lib: lib.multinomial(chances(lib, 9, 6).T[::2], 3),
        lambda lib: lib.multinomial(chances(lib, 200, 3).T, 2),
        lambda lib: lib.multinomial(chances(lib, 9, 3).T, 4, True),
        lambda lib: lib.cat([images(lib, 2, 3, 5, 4)[:, :1], images(lib, 2, 3, 5, 4)[:, 1:]], 1),
        lambda lib: lib.cat([images(lib, 2, 1, 5, 4)] * 2, 1),
        lambda lib: lib.cat([images(lib, 2, 3, 5, 4), chances(lib, 2, 1, 5, 4)], 1),
        lambda lib: lib.cat([images(lib, 2, 3, 2, 5, 4)[..., 1:]] * 2, 2),
        lambda lib: lib.stack([images(lib, 2, 3, 5, 4)] * 2, 2),
        lambda lib: lib.stack([images(lib, 2, 3, 5, 4)] * 2, 4),
        lambda lib: chances(lib, 2, 2) @ np.eye(2),
        lambda lib: chances(lib, 2, 2) * np.arange(2),
        lambda lib: lib.arange(2) / np.array([3, 4]),
        lambda lib: lib.addr(lib.ones(2), lib.tensor([math.nan, 1]), lib.ones(2), alpha=0),
    ],
)
def test_layouts_and_seeded_draws(program):
    ours, theirs = ((lib.manual_seed(0), program(lib))[1] for lib in (rl, torch))
    assert (ours.stride(), str(ours.dtype)) == (theirs.stride(), str(theirs.dtype))
    np.testing.assert_allclose(ours.numpy(), theirs.numpy(), atol=1e-5)

"""`out=`: where the result lands, and what its dtype decides."""

import numpy as np
import pytest
from out_cases import call, out_cases, window

import rushlight as rl


def assert_equal(found, expected):
    np.testing.assert_array_equal(found.numpy(force=True), expected.numpy(force=True), strict=True)


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("case", out_cases())
def test_a_window_gets_the_result_and_its_surroundings_stay(case):
    if case.op == "where" and len(case.args) == 1:
        pytest.skip("this form has no out=")
    dtype = case.dtypes[0]
    plain = call(rl, case, dtype)
    for out, expected in zip(call(rl, case, dtype, [window(rl, x.shape, x.dtype) for x in plain]), plain):
        # Normal draws take another path where memory has gaps, as in PyTorch.
        if case.op not in ("randn", "normal"):
            assert_equal(out, expected)
        out.fill_(1)
        assert (out._base == 1).all()
    for out, expected in zip(call(rl, case, dtype, [x.new_empty(0) for x in plain]), plain):
        assert_equal(out, expected)


@pytest.mark.parametrize(
    "fill, arguments, rows",
    [
        (rl.arange, (1, 5), [[9, 1, 2], [9, 3, 4]]),
        (rl.range, (1, 4), [[9, 1, 2], [9, 3, 4]]),
        (rl.linspace, (1, 4, 4), [[9, 1, 2], [9, 3, 4]]),
        (rl.logspace, (0, 3, 4, 2), [[9, 1, 2], [9, 4, 8]]),
        (rl.fft.fftfreq, (4, 0.25), [[9, 0, 1], [9, -2, -1]]),
        (rl.empty, (2, 2), [[9, 9, 9], [9, 9, 9]]),
    ],
)
def test_a_factory_stays_inside_a_window(fill, arguments, rows):
    table = rl.full((2, 3), 9.0)
    assert fill(*arguments, out=table[:, 1:]).shape == (2, 2)
    assert table.tolist() == rows


@pytest.mark.parametrize(
    "op, values, expected",
    [
        (rl.sum, [6e4, 6e4], 12e4),
        (rl.nansum, [6e4, np.nan, 6e4], 12e4),
        (rl.prod, [1e3, 1e3], 1e6),
        (rl.cumsum, [6e4, 6e4], [6e4, 12e4]),
        (rl.cumprod, [1e3, 1e3], [1e3, 1e6]),
        (rl.mean, [2048, 1], 1024.5),
        (rl.nanmean, [2048, np.nan, 1], 1024.5),
        (rl.var, [0, 1e3], 5e5),
        (rl.std, [-6e4, 6e4], 6e4 * 2**0.5),
        (rl.logsumexp, [2048, 2048], 2048 + np.log(2)),
    ],
)
def test_a_reduction_computes_in_the_dtype_of_a_wider_out(op, values, expected):
    assert op(rl.tensor(values, dtype=rl.float16), 0, out=rl.empty(0)).tolist() == pytest.approx(expected)


@pytest.mark.parametrize(
    "write",
    [
        lambda x, out: rl.mm(x, x, out=out),
        lambda x, out: rl.neg(x, out=out),
        lambda x, out: rl.clamp(x, 0, 1, out=out),
        lambda x, out: rl.argmax(x, 0, out=out),
        lambda x, out: rl.any(x, 0, out=out),
        lambda x, out: rl.sum(x, 0, dtype=rl.float32, out=out),
        lambda x, out: rl.zeros(2, dtype=rl.float32, out=out),
    ],
)
def test_an_op_that_does_not_cast_refuses_another_dtype(write):
    with pytest.raises(RuntimeError, match=r"out must have the dtype .* but has torch\.float64"):
        write(rl.ones(2, 2), rl.empty(0, dtype=rl.float64))


def test_bernoulli_fills_a_mask():
    assert rl.bernoulli(rl.tensor([0.0, 1.0]), out=rl.empty(2, dtype=rl.bool)).tolist() == [False, True]

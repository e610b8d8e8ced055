import operator

import numpy as np
import pytest

import rushlight as rl

FLOATS = [rl.float16, rl.bfloat16, rl.float32, rl.float64]
EDGES = [0.0, -0.0, 1.0, 1.0078125, -1.0, 2.0, 2.0**-20, np.inf, -np.inf, np.nan]
OF_TWO = {
    **{name: getattr(operator, name) for name in ("eq", "ne", "lt", "le", "gt", "ge")},
    **{name: getattr(np, name) for name in ("logical_and", "logical_or", "logical_xor", "isclose")},
}
OF_ONE = ["isnan", "isinf", "isfinite", "isposinf", "isneginf", "logical_not"]
LAYOUTS = [lambda x: x, lambda x: x.T, lambda x: x[:, ::2], lambda x: x[:3, :5]]


@pytest.mark.parametrize("dtype", FLOATS, ids=str)
def test_predicates_in_every_layout(isa, dtype):
    a, b = np.random.default_rng(0).choice(EDGES, (2, 67, 134))
    x, y = rl.tensor(a, dtype=dtype), rl.tensor(b, dtype=dtype)
    for view in LAYOUTS:
        for name in OF_ONE:
            np.testing.assert_array_equal(getattr(rl, name)(view(x)), getattr(np, name)(view(a)), name)
        for name, reference in OF_TWO.items():
            for part in np.s_[:, :], np.s_[:1], np.s_[:, :1]:
                result = getattr(rl, name)(view(x), view(y)[part])
                np.testing.assert_array_equal(result, reference(view(a), view(b)[part]), name)
    out = rl.zeros(67, 268, dtype=rl.bool)
    rl.logical_or(x, y, out=out[:, ::2])
    np.testing.assert_array_equal(out, np.stack([np.logical_or(a, b), np.zeros_like(a)], -1).reshape(67, 268))
    for options in (0.01, 0, True), (0, 0.001, False), (0, 0, False):
        np.testing.assert_array_equal(rl.isclose(x, y, *options), np.isclose(a, b, *options))


@pytest.mark.parametrize("dtype", [rl.float16, rl.bfloat16], ids=str)
def test_a_comparison_rounds_a_number_to_the_half_type(dtype):
    x = rl.tensor([0.1, 4096], dtype=dtype)
    assert (x == 0.1).tolist() == (x <= 0.1).tolist() == (x < 4097).tolist() == [True, False]
    assert (x > 0.1).tolist() == (x == 4097).tolist() == [False, True]
    assert (x < 1e39).all()

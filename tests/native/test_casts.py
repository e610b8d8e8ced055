import itertools

import ml_dtypes
import numpy as np
import pytest

import rushlight as rl

NAMES = ["bool", "uint8", "int8", "int16", "int32", "int64", "float16", "bfloat16", "float32", "float64"]


def test_every_pair_of_real_dtypes(isa, threads):
    values = np.random.default_rng(0).uniform(0, 127, (75, 139)) * (np.arange(139) % 5 > 0)
    for source, target in itertools.permutations(NAMES, 2):
        given = rl.from_numpy(values).to(getattr(rl, source))
        for part in given, given[:, 1:], given[:, ::2], given.T:
            expected = part.double().numpy().astype("float64" if target == "float64" else "float32")
            expected = (part.double().numpy() if "int" in target else expected).astype(
                getattr(ml_dtypes, target, target)
            )
            np.testing.assert_array_equal(part.to(getattr(rl, target)).double().numpy(), expected.astype(float))


@pytest.mark.parametrize("dtype", [rl.float32, rl.float64, rl.bfloat16])
def test_floats_beyond_int32_become_int64(isa, dtype):
    values = [-3.5] * 70 + [2.0**31, -(2.0**40)] + [7.0] * 70
    assert rl.tensor(values, dtype=dtype).long().tolist() == list(map(int, values))


@pytest.mark.parametrize("columns", [1, 2, 37, 38, 5000])
def test_bfloat16_ops_round_once(isa, columns):
    bits = np.random.default_rng(0).integers(-(2**15), 2**15, (2, 3, columns), np.int16)
    x, y = rl.from_numpy(bits).view(rl.bfloat16)
    exact = [
        lambda a, b, name=name: getattr(a, name)()
        for name in ["abs", "neg", "relu", "round", "floor", "ceil", "trunc", "sign"]
    ]
    for op in *exact, rl.add, rl.maximum, lambda a, b: a * 1.001, lambda a, b: a / b[0], lambda a, b: a - b[:, :1]:
        with np.errstate(invalid="ignore"):
            expected = op(x.float(), y.float()).numpy().astype(ml_dtypes.bfloat16).astype(np.float32)
        np.testing.assert_array_equal(op(x, y).float().numpy(), expected)


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_flipped_rows(isa, dtype):
    for columns in range(1, 40):
        values = np.arange(3 * columns, dtype=dtype).reshape(3, columns)
        np.testing.assert_array_equal(rl.from_numpy(values).flip(1).numpy(), values[:, ::-1])


def test_logic_on_many_floats():
    x, y = np.random.default_rng(0).choice([0.0, -0.0, np.nan, 1e-300, -2.0], (2, 10_000))
    for name in "logical_and", "logical_or", "logical_xor":
        np.testing.assert_array_equal(getattr(rl, name)(rl.tensor(x), rl.tensor(y)).numpy(), getattr(np, name)(x, y))
    np.testing.assert_array_equal(rl.tensor(x).logical_not_().numpy(), x == 0)

"""`use_deterministic_algorithms`, and the memory that it fills."""

import math

import pytest

import rushlight as rl
from rushlight.testing import assert_close

UNSET = {
    rl.float32: math.nan,
    rl.bfloat16: math.nan,
    rl.complex64: math.nan,
    rl.int8: 127,
    rl.int64: 2**63 - 1,
    rl.bool: True,
}
MAKERS = {
    "empty": lambda model: rl.empty(3, dtype=model.dtype),
    "empty_like": rl.empty_like,
    "empty_strided": lambda model: rl.empty_strided((3,), (2,), dtype=model.dtype),
    "empty_permuted": lambda model: rl.empty_permuted((3,), (0,), dtype=model.dtype),
    "new_empty": lambda model: model.new_empty(3),
    "resize_": lambda model: model.resize_(6)[3:],
}


@pytest.fixture(autouse=True)
def deterministic():
    rl.use_deterministic_algorithms(True)
    yield
    rl.use_deterministic_algorithms(False)
    rl.utils.deterministic.fill_uninitialized_memory = True


@pytest.mark.parametrize("maker", MAKERS)
@pytest.mark.parametrize("dtype", UNSET, ids=str)
def test_new_memory_is_filled(maker, dtype):
    made = MAKERS[maker](rl.zeros(3, dtype=dtype))
    assert_close(made, rl.full((3,), UNSET[dtype], dtype=dtype), equal_nan=True)


def test_resizing_keeps_the_old_elements():
    assert rl.arange(3, dtype=rl.int8)[1:].resize_(3).tolist() == [1, 2, 127]


def test_filling_can_be_switched_off():
    rl.utils.deterministic.fill_uninitialized_memory = False
    assert not (rl.empty(1000, dtype=rl.int64) == 2**63 - 1).all()


@pytest.mark.parametrize(
    "mode, warn_only, debug_mode", [(False, False, 0), (False, True, 0), (True, True, 1), (True, False, 2)]
)
def test_both_switches_are_remembered(mode, warn_only, debug_mode):
    rl.use_deterministic_algorithms(mode, warn_only=warn_only)
    assert rl.are_deterministic_algorithms_enabled() is mode
    assert rl.is_deterministic_algorithms_warn_only_enabled() is warn_only
    assert rl.get_deterministic_debug_mode() == debug_mode

"""Arguments of the functions that make and fill tensors, which the op table does not vary."""

import pytest

import rushlight as rl


def test_new_takes_a_size_by_keyword():
    made = rl.ones(1, dtype=rl.int8).new(size=(3, 2))
    assert (made.shape, made.dtype) == ((3, 2), rl.int8)
    with pytest.raises(TypeError, match="beside other arguments"):
        made.new(2, size=(3,))


@pytest.mark.parametrize("make", [rl.Tensor, rl.ones(1).new])
def test_an_older_constructor_refuses_a_device_for_a_tensor(make):
    with pytest.raises(RuntimeError, match="takes no device"):
        make(rl.ones(1), device="cpu")


def test_full_of_a_complex_number_is_never_complex32():
    rl.set_default_dtype(rl.float16)
    try:
        assert rl.full((1,), 1j).dtype is rl.complex64
    finally:
        rl.set_default_dtype(rl.float32)


@pytest.mark.parametrize("dtype", [rl.bool, rl.float32])
def test_index_fill_refuses_a_complex_number_for_real_elements(dtype):
    with pytest.raises(RuntimeError, match="complex value"):
        rl.zeros(2, dtype=dtype).index_fill_(0, rl.tensor([0]), 1 + 0j)


@pytest.mark.parametrize("dtype", [rl.float8_e4m3fn, rl.float8_e5m2])
def test_make_tensor_draws_8_bit_floats(dtype):
    rl.manual_seed(0)
    made = rl.testing.make_tensor(100, dtype=dtype, device="cpu", low=1, high=4)
    assert made.dtype is dtype
    assert 1 <= made.float().min() < 2 < 3 < made.float().max() <= 4


def test_an_older_tensor_type_cannot_be_subclassed():
    with pytest.raises(TypeError, match="Derive from"):

        class Image(rl.FloatTensor):
            pass

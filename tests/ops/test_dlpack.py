"""Sharing CPU memory through DLPack."""

import numpy as np
import pytest

import rushlight as rl
from rushlight.utils.dlpack import DLDeviceType, from_dlpack, to_dlpack


@pytest.mark.parametrize(
    "dtype", [rl.bfloat16, rl.float8_e4m3fn, rl.float8_e5m2, rl.float8_e8m0fnu, rl.uint16], ids=str
)
def test_dtypes_cross_in_both_kinds_of_capsule(dtype):
    source = rl.ones(2, 3).to(dtype)
    for value, capsule in [(2, to_dlpack(source.t())), (4, source.t().__dlpack__(max_version=(1, 0)))]:
        shared = from_dlpack(capsule)
        shared.copy_(rl.full((3, 2), value))
        assert (shared.dtype, shared.stride()) == (dtype, (1, 3)) and source.float().tolist() == [[value] * 3] * 2
        with pytest.raises(RuntimeError, match="consumed"):
            from_dlpack(capsule)


def test_memory_from_an_unversioned_producer_is_writable():
    values = np.zeros(2)

    class Producer:
        def __dlpack__(self, stream=None):
            return values.__dlpack__()

    from_dlpack(Producer()).add_(1)
    assert values.tolist() == [1, 1]


def test_device_types():
    assert rl.ones(1).__dlpack_device__() == (DLDeviceType.kDLCPU, 0)

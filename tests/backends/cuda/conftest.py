"""These tests need a GPU, or `-p cupy_stand_in`. With neither they fail at once, and are never skipped."""

import sys

import pytest

import rushlight as rl
from rushlight import _native

rl.cuda.init()


@pytest.fixture(autouse=True)
def exact_convolutions():
    with rl.backends.cudnn.flags(enabled=True, allow_tf32=False):
        yield


@pytest.fixture(autouse=True)
def fresh_start():
    """A forward whose limits a test has changed must run again."""
    rl.manual_seed(0)
    _native.forget_replays()


@pytest.fixture
def stand_in():
    if "cupy_stand_in" not in sys.modules:
        pytest.skip("looks inside the stand-in")
    return sys.modules["cupy_stand_in"]


@pytest.fixture
def two_gpus():
    if rl.cuda.device_count() < 2:
        pytest.skip("needs two GPUs")

import pytest

from rushlight import _native


@pytest.fixture(params=_native.available_isas())
def isa(request):
    """Run the test under each instruction set that this machine has."""
    previous = _native.isa()
    _native.set_isa(request.param)
    yield request.param
    _native.set_isa(previous)


@pytest.fixture(params=[1, 3], ids=lambda count: f"threads={count}")
def threads(request):
    """Run the test on one thread, and on a number that divides few sizes evenly."""
    previous = _native.get_num_threads()
    _native.set_num_threads(request.param)
    yield request.param
    _native.set_num_threads(previous)

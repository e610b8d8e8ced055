"""What a process can set or observe of the runtime: threads, denormal numbers and the buffer cache."""

import os
import sys

import pytest
from isolated import run_isolated

import rushlight as rl

on_linux = pytest.mark.skipif(sys.platform != "linux", reason="it reads Linux's accounts of a process")
PRINT_THREADS = """
from threadpoolctl import threadpool_info
def threads(*_):
    return rl.get_num_threads(), {each["num_threads"] for each in threadpool_info() if each["user_api"] == "blas"}
"""
RESIDENT = """
import time
from rushlight import _native
def resident_mb():
    with open("/proc/self/statm") as file:
        return int(file.read().split()[1]) * os.sysconf("SC_PAGE_SIZE") >> 20
"""


@pytest.fixture
def no_thread_variables(monkeypatch):
    for name in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"):
        monkeypatch.delenv(name, raising=False)


@on_linux
@pytest.mark.usefixtures("no_thread_variables")
class TestBlasThreads:
    def test_they_follow_set_num_threads(self):
        code = "for count in 1, 2: rl.set_num_threads(count), print(*threads())"
        assert run_isolated(PRINT_THREADS + code) == ["1 {1}", f"2 {{{min(2, len(os.sched_getaffinity(0)))}}}"]

    def test_scipy_is_bound_though_loaded_later(self):
        pytest.importorskip("scipy")
        code = "rl.set_num_threads(1), rl.linalg.ldl_factor(rl.eye(2)), print(*threads())"
        assert run_isolated(PRINT_THREADS + code) == ["1 {1}"]

    def test_a_loader_worker_has_one(self):
        code = "print(*next(iter(rl.utils.data.DataLoader([0], num_workers=1, collate_fn=threads, "
        assert run_isolated(PRINT_THREADS + code + "multiprocessing_context='fork'))))") == ["1 {1}"]

    @pytest.mark.parametrize(
        "variables", [{"OMP": "1"}, {"MKL": "1"}, {"OMP": "2", "MKL": "1"}, {"OMP": "1", "MKL": "x"}]
    )
    def test_they_follow_the_environment(self, monkeypatch, variables):
        for name, value in variables.items():
            monkeypatch.setenv(f"{name}_NUM_THREADS", value)
        assert run_isolated(PRINT_THREADS + "print(*threads())") == ["1 {1}"]

    def test_importing_does_not_look_for_them(self):
        assert run_isolated("import sys; print('threadpoolctl' in sys.modules)") == ["False"]


def test_denormals_are_flushed_on_every_thread_and_only_on_request():
    code = """
    rl.set_num_threads(3)
    small, tiny = rl.full((1 << 22,), 1e-30), rl.full((1 << 22,), 1e-40)
    for mode in False, True, False:
        supported = rl.set_flush_denormal(mode)
        results = small * 1e-10, tiny * 1e10, (small.cfloat() * 1e-10).real.contiguous()
        print(supported, *[each.view(rl.int32).ne(0).float().mean().item() for each in results])
    """
    assert run_isolated(code) == ["True 1.0 1.0 1.0", "True 0.0 0.0 0.0", "True 1.0 1.0 1.0"]
    with pytest.raises(RuntimeError, match="True or False"):
        rl.set_flush_denormal(1)


@on_linux
@pytest.mark.parametrize("size", [1 << 16, 1 << 22])
def test_deleted_tensors_give_their_memory_back(size):
    code = f"""
before = resident_mb()
tensors = [rl.ones({size}) for _ in range((80 << 20) // {size})]
print(resident_mb() - before > 300)
del tensors
print(resident_mb() - before < 100)
rl.cuda.empty_cache()
print(resident_mb() - before < 20)
"""
    assert run_isolated(RESIDENT + code) == ["True"] * 3


@on_linux
def test_work_that_repeats_keeps_its_buffers_until_it_stops():
    code = """
def step():
    return len([rl.ones(1 << 21) for _ in range(25)])

step(), step()
print(_native.cached_bytes() >> 20)
while _native.cached_bytes() > 64 << 20:
    time.sleep(0.1)
rl.mps.empty_cache()
print(_native.cached_bytes())
"""
    assert run_isolated(RESIDENT + code) == ["200", "0"]

"""What a program sees where there is no CuPy, or no GPU."""

import subprocess
import sys

import pytest

NO_CUPY = "sys.modules['cupy'] = None"
NO_DRIVER = """
from types import SimpleNamespace as Space
def count():
    raise RuntimeError("cudaErrorInsufficientDriver")
sys.modules["cupy"] = Space(__version__="14.2.0", cuda=Space(runtime=Space(getDeviceCount=count)))
sys.modules["cupy"].cuda.runtime.driverGetVersion = lambda: 0
"""
OLD_DRIVER = NO_DRIVER.replace("lambda: 0", "lambda: 12040")
PROGRAM = """
import rushlight as rl
rl.cuda.manual_seed_all(0), rl.cuda.manual_seed(0), rl.cuda.empty_cache()
assert not rl.cuda.is_available() and rl.cuda.device_count() == rl.cuda.memory_allocated() == 0
assert rl.version.cuda is None and not rl.zeros(1, pin_memory=True).is_pinned()
for use in (rl.ones(1).cuda, lambda: rl.rand(1, device="cuda:0"), rl.cuda.synchronize, rl.cuda.Stream):
    try:
        use()
    except Exception as error:
        print(type(error).__name__, error)
"""


def run(code):
    return subprocess.run(
        [sys.executable, "-c", f"import sys\n{code}"], capture_output=True, text=True, check=True
    ).stdout


@pytest.mark.parametrize(
    "setup, words",
    [
        (NO_CUPY, ("AssertionError", "rushlight[cuda]")),
        (NO_DRIVER, ("RuntimeError", "InsufficientDriver", "nvidia-smi")),
        (OLD_DRIVER, ("RuntimeError", "too old", "CUDA 12.4", "Update the driver")),
    ],
    ids=["no CuPy", "no driver", "old driver"],
)
def test_using_a_gpu_names_the_cause_and_the_fix(setup, words):
    lines = run(setup + PROGRAM).splitlines()
    assert len(lines) == 4 and all(word in line for line in lines for word in words)


@pytest.mark.parametrize("setup, warns", [(OLD_DRIVER, True), (NO_DRIVER, False)], ids=["old driver", "no driver"])
def test_is_available_warns_only_of_a_driver_that_is_too_old(setup, warns):
    said = run(setup + "import rushlight as rl; sys.stderr = sys.stdout; assert not rl.cuda.is_available()")
    assert ("driver is too old" in said) == bool(said) == warns


def test_cuda_does_not_start_until_it_is_asked_for():
    program = "import rushlight as rl; rl.cuda; rl.manual_seed(0); rl.ones(2).sum(); print('cupy' in sys.modules)"
    assert run(program + "; print(rl._backends.cuda.driver._survey.cache_info().misses)").split() == ["False", "0"]

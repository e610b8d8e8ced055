"""The op table and whole models beside PyTorch on the same GPU. Only `make gpu-proof` runs this file.

On the stand-in for CuPy it is a rehearsal: PyTorch runs on the CPU, and the models are tiny.
"""

import sys
import time

import numpy as np
import pytest
import torch
from gpu_models import MODELS, training_step
from op_cases import all_cases
from op_outcomes import assert_same_outcome, outcome

import rushlight as rl

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

REHEARSAL = "cupy_stand_in" in sys.modules
DEVICES = {rl: "cuda", torch: "cpu" if REHEARSAL else "cuda"}
ROUNDS = 1 if REHEARSAL else 5
if REHEARSAL:
    torch.backends.mkldnn.enabled = False  # Its LSTM refuses bfloat16 on many processors.
for library, device in DEVICES.items():
    library.ones(1, device=device)  # With no GPU, fail here: a row that PyTorch cannot run is skipped.


@pytest.fixture
def without_tf32(monkeypatch):
    for lib in DEVICES:
        monkeypatch.setattr(lib.backends.cudnn, "allow_tf32", False)


@pytest.mark.parametrize("case", all_cases())
def test_op(case, without_tf32):
    def on_device(lib):
        with lib.device(DEVICES[lib]):
            assert lib.tensor(np.zeros(1)).device.type == DEVICES[lib]
            return outcome(lib, case, case.dtypes[0])

    try:
        expected = on_device(torch)
    except (AttributeError, NotImplementedError, RuntimeError, TypeError) as refusal:
        # The table is recorded on the CPU, from a version that may be later. After a fault on the GPU this raises.
        torch.ones(1, device=DEVICES[torch]).item()
        pytest.skip(f"PyTorch cannot run it here: {str(refusal).partition(chr(10))[0][:100]}")
    assert_same_outcome(case, case.dtypes[0], on_device(rl), expected)


def twins(build):
    """For each library, the model and its batch on its device. They have the same weights."""
    torch.manual_seed(0)
    built = {lib: build(lib, REHEARSAL) for lib in DEVICES}
    built[rl][0].load_state_dict({name: rl.tensor(x.numpy()) for name, x in built[torch][0].state_dict().items()})
    return {lib: (model.to(DEVICES[lib]), [x.to(DEVICES[lib]) for x in batch]) for lib, (model, batch) in built.items()}


@pytest.fixture
def memory_returned():
    yield
    for lib in DEVICES:
        lib.cuda.empty_cache()


@pytest.mark.parametrize("build", MODELS)
def test_model(build, without_tf32, memory_returned, record_property):
    found = {}
    for lib, (model, batch) in twins(build).items():
        (loss := model(*batch)).backward()
        found[lib] = loss.item(), {name: each.grad.numpy(force=True) for name, each in model.named_parameters()}
    (loss, grads), (expected_loss, expected) = found[rl], found[torch]
    # A gradient that is zero but for rounding is measured against the largest.
    floor = 1e-4 * max(map(np.linalg.norm, expected.values()))
    errors = {name: np.linalg.norm(grads[name] - x) / max(np.linalg.norm(x), floor) for name, x in expected.items()}
    record_property(
        "figures", f"loss {loss:.6f} against {expected_loss:.6f}; gradients off by {max(errors.values()):.1e}"
    )
    assert loss == pytest.approx(expected_loss, rel=1e-4)
    # Rounding moves a few inputs of ReLU across zero, and with them whole terms of a gradient.
    assert not {name: error for name, error in errors.items() if not error < 1e-2}


@pytest.mark.parametrize("autocast", [False, True], ids=["float32", "bfloat16"])
@pytest.mark.parametrize("build", MODELS)
def test_race(build, autocast, memory_returned, record_property):
    """Training steps, in turns: ours eagerly, ours compiled and PyTorch's. Their losses must agree."""
    steps = {lib: training_step(lib, *twin, autocast) for lib, twin in twins(build).items()}
    compiled = rl.compile(steps[rl])
    ours = [step().item() for step in [steps[rl]] * 2 + [compiled] * (1 if REHEARSAL else 10)]
    assert ours == pytest.approx([steps[torch]().item() for _ in ours], rel=2e-2)

    def seconds(step, count):
        step().item()
        start = time.perf_counter()
        for _ in range(count):
            loss = step()
        loss.item()
        return (time.perf_counter() - start) / count

    count = 1 if REHEARSAL else max(int(0.05 / seconds(steps[torch], 2)), 4)
    rounds = np.array([[seconds(each, count) for each in (steps[rl], compiled, steps[torch])] for _ in range(ROUNDS)])
    (eager, graphs, _), milliseconds = np.median(rounds[:, 2:] / rounds, 0), 1e3 * np.median(rounds[:, 2])
    record_property(
        "figures", f"{eager:.2f} times the speed of PyTorch's {milliseconds:.2f} ms, and {graphs:.2f} times compiled"
    )

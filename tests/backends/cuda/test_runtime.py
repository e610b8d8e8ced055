"""`rushlight.cuda`: streams, events, memory, pinning, precision and mixed precision."""

import gc
import os
from collections import namedtuple

import pytest

import rushlight as rl
from rushlight import nn
from rushlight.testing import assert_close
from rushlight.utils.data import DataLoader


def test_devices_describe_themselves():
    assert rl.cuda.is_available() and rl.cuda.is_initialized() and rl.accelerator.current_accelerator().type == "cuda"
    free, total = rl.cuda.mem_get_info()
    assert 0 < free <= total == rl.cuda.get_device_properties(0).total_memory
    assert isinstance(rl.cuda.get_device_name(), str) and rl.cuda.get_device_capability() >= (7, 5)
    assert float(rl.version.cuda) >= 12
    with pytest.raises(ValueError, match="cuda device"):
        rl.cuda.synchronize("cpu")


def test_streams_nest_and_wait_for_each_other():
    side, x = rl.cuda.Stream(), rl.ones(1000, device="cuda")
    side.wait_stream(rl.cuda.current_stream())
    with rl.cuda.stream(side):
        assert rl.cuda.current_stream() == side != rl.cuda.default_stream()
        with rl.cuda.default_stream():
            assert rl.cuda.current_stream().cuda_stream == 0
        assert rl.cuda.current_stream() == side and not rl.cuda.is_current_stream_capturing()
        y = x * 2
    rl.cuda.current_stream().wait_stream(side)
    assert rl.cuda.current_stream() == rl.cuda.default_stream() and y.sum().item() == 2000
    side.synchronize()
    assert side.query()


def test_events_measure_time_only_if_asked():
    start, end, plain = rl.cuda.Event(enable_timing=True), rl.cuda.Event(enable_timing=True), rl.cuda.Event()
    assert plain.query()
    for event in (start, plain, end):
        event.record()
    end.synchronize()
    assert start.elapsed_time(end) >= 0
    with pytest.raises(ValueError, match="enable_timing"):
        start.elapsed_time(plain)


def test_memory_figures_follow_the_tensors():
    gc.collect()
    rl.cuda.reset_peak_memory_stats()
    before = rl.cuda.memory_allocated()
    x = rl.empty(1 << 20, device="cuda")
    view = x[5:]
    del x
    assert rl.cuda.memory_reserved() >= rl.cuda.memory_allocated() == before + (4 << 20)
    del view
    assert (rl.cuda.memory_allocated(), rl.cuda.max_memory_allocated()) == (before, before + (4 << 20))
    reserved = rl.cuda.memory_reserved()
    rl.cuda.empty_cache()
    assert rl.cuda.memory_reserved() < reserved <= rl.cuda.max_memory_reserved()


def test_running_out_of_memory_can_be_caught():
    with pytest.raises(rl.cuda.OutOfMemoryError, match="CUDA out of memory"):
        rl.empty(1 << 42, device="cuda")
    rl.cuda.set_per_process_memory_fraction(1e-3)
    try:
        with pytest.raises(rl.OutOfMemoryError, match="smaller batch"):
            rl.ones(1, 1, device="cuda").expand(2, rl.cuda.mem_get_info()[1] // 400).sum(0)
    finally:
        rl.cuda.set_per_process_memory_fraction(1.0)


def test_pinning():
    x = rl.arange(6.0).view(2, 3).t()
    pinned = x.pin_memory()
    assert pinned.is_pinned() and pinned[1].is_pinned() and pinned.pin_memory() is pinned and not x.is_pinned()
    assert pinned.stride() == x.stride() and pinned.equal(x) and x.untyped_storage().pin_memory().is_pinned()
    made = [
        *(make(3, pin_memory=True) for make in (rl.empty, rl.randn, rl.arange, rl.eye, rl.hann_window, x.new_ones)),
        *(make(x, pin_memory=True) for make in (rl.zeros_like, rl.rand_like)),
        rl.tensor([1.0], pin_memory=True, requires_grad=True),
    ]
    assert all(each.is_pinned() and each.is_leaf for each in made)
    with pytest.raises(RuntimeError, match="CPU tensors"):
        rl.ones(2, device="cuda", pin_memory=True)


@pytest.mark.parametrize(
    "send",
    [
        lambda x: x.cuda(non_blocking=True),
        lambda x: x.to("cuda", non_blocking=True),
        lambda x: rl.empty(4, device="cuda").copy_(x, non_blocking=True),
    ],
)
def test_a_copy_that_does_not_block_keeps_its_source_alive(send, request):
    sent = send(rl.arange(4.0).pin_memory())
    if request.config.pluginmanager.has_plugin("cupy_stand_in"):
        assert not rl.cuda.current_stream().query()
    assert sent.tolist() == [0, 1, 2, 3]


def test_after_a_blocking_copy_the_source_may_change():
    source = rl.arange(4.0).pin_memory()
    sent = source.cuda()
    source.zero_()
    assert sent.tolist() == [0, 1, 2, 3]


def test_memory_that_another_stream_uses_is_not_freed_early(stand_in):
    x, source = rl.empty(4, device="cuda"), rl.ones(4).pin_memory()
    address, side = x.data_ptr(), rl.cuda.Stream()
    with rl.cuda.stream(side):
        x.copy_(source, non_blocking=True)
    x.record_stream(side)
    del x
    assert address in stand_in.runtime.on_devices
    rl.cuda.synchronize()
    assert address not in stand_in.runtime.on_devices


Pair = namedtuple("Pair", "image label")


@pytest.mark.parametrize("workers", [0, 1])
def test_a_loader_pins_its_batches(workers):
    samples = [{"pair": Pair(rl.full((2,), float(number)), number), "name": "x"} for number in range(4)]
    for start, batch in zip((0, 2), DataLoader(samples, 2, pin_memory=True, num_workers=workers), strict=True):
        assert batch["pair"].image.is_pinned() and batch["pair"].label.is_pinned() and batch["name"] == ["x", "x"]
        assert batch["pair"].label.tolist() == [start, start + 1]


def test_a_forked_child_is_told_that_it_cannot_use_the_gpu():
    x = rl.ones(2, device="cuda")
    if not (child := os.fork()):
        try:
            x + 1
        except RuntimeError as error:
            os._exit(0 if "spawn" in str(error) else 2)
        finally:
            os._exit(1)
    assert os.waitpid(child, 0)[1] == 0


def test_tf32_is_used_where_it_is_allowed_and_nowhere_else():
    if not rl.cuda.is_tf32_supported():
        pytest.skip("needs a GPU with TF32")
    # This needs more than TF32's 10 bits.
    x, identity = rl.full((256, 256), 1 + 2**-14, device="cuda"), rl.eye(256, device="cuda")

    def exact():
        products = x @ identity, x.expand(2, -1, -1) @ identity.expand(2, -1, -1)
        return [bool((each == x).all()) for each in (*products, nn.functional.conv1d(x[None], identity[..., None]))]

    assert exact() == [True, True, True]
    with rl.backends.cudnn.flags(allow_tf32=True):
        assert exact() == [True, True, False]
    rl.set_float32_matmul_precision("high")
    try:
        assert rl.backends.cuda.matmul.allow_tf32 and exact() == [False, False, True]
    finally:
        rl.backends.cuda.matmul.allow_tf32 = False
    assert rl.get_float32_matmul_precision() == "highest"


@pytest.mark.parametrize("dtype", [rl.float16, rl.bfloat16])
def test_mixed_precision_training(dtype):
    rl.manual_seed(0)
    model = nn.Sequential(nn.Conv1d(2, 4, 3), nn.BatchNorm1d(4), nn.GELU(), nn.Flatten(), nn.Linear(12, 3)).cuda()
    x, labels = rl.randn(8, 2, 5).cuda(), rl.arange(8).cuda() % 3
    optimizer, scaler, losses = rl.optim.AdamW(model.parameters(), 0.05), rl.GradScaler(init_scale=2.0**20), []
    for _ in range(15):
        with rl.autocast("cuda", dtype):
            loss = nn.functional.cross_entropy(scores := model(x), labels)
        optimizer.zero_grad()
        scaler.scale(loss).backward()
        scaler.step(optimizer)
        scaler.update()
        losses.append(loss.item())
    assert (scores.dtype, loss.dtype, model[0].weight.grad.dtype) == (dtype, rl.float32, rl.float32)
    assert losses[-1] < losses[0] / 3 and (scaler.get_scale() < 2.0**20) == (dtype is rl.float16)


def test_deterministic_mode_adds_in_the_order_of_the_cpu():
    rl.manual_seed(0)
    values, index = rl.randn(500, 3) * 1e4, rl.randint(4, (500,))

    def results(device):
        rows, places = values.to(device), index.to(device)
        return [rows.new_zeros(4, 3).index_put_((places,), rows, adds).cpu() for adds in (True, False)]

    rl.use_deterministic_algorithms(True)
    try:
        assert_close(results("cuda"), results("cpu"), rtol=0, atol=0)
    finally:
        rl.use_deterministic_algorithms(False)


def test_conjugate_views_are_read_and_written():
    z = rl.tensor([[1 + 2j, 3j]], device="cuda")
    z.mH.mul_(1j)
    z.conj().imag[0, 0] = 5
    assert z.tolist() == [[2 - 5j, 3]] and (z @ z.mH).item() == 38
    assert z.conj().cpu().tolist() == z.conj().numpy(force=True).tolist() == [[2 + 5j, 3]]
    with pytest.raises(RuntimeError, match="resolve_conj"):
        _ = z.conj().__cuda_array_interface__


def test_an_optimizer_writes_through_a_negated_parameter():
    weight = rl.nn.Parameter(rl.ones(2, device="cuda")._neg_view())
    weight.grad = rl.ones(2, device="cuda")
    rl.optim.SGD([weight], lr=0.5).step()
    assert weight.tolist() == [-1.5, -1.5]

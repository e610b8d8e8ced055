"""Tensors, modules, gradients and files crossing between devices, and the errors of doing it wrongly."""

import copy
import io
import pickle
from concurrent.futures import ThreadPoolExecutor

import cupy
import numpy as np
import pytest

import rushlight as rl
from rushlight import nn
from rushlight.testing import assert_close

F = nn.functional
DTYPES = [rl.bool, rl.uint8, rl.int32, rl.int64, rl.float16, rl.bfloat16, rl.float32, rl.float64, rl.complex128]


def test_a_tensor_knows_where_it_is():
    x = rl.ones(2).cuda()
    assert x.is_cuda and not x.is_cpu and x.device == rl.device("cuda", 0) and x.get_device() == 0
    assert x.cuda() is x and x.to("cuda:0") is x and x.type() == "torch.cuda.FloatTensor"
    assert isinstance(x, rl.cuda.FloatTensor) and not isinstance(x, rl.FloatTensor)
    assert rl.cuda.LongTensor([1, 2]).is_cuda and x.new([3]).is_cuda
    assert repr(x) == "tensor([1., 1.], device='cuda:0')" and f"{x[0]:.1f}" == "1.0"
    assert x[1:].data_ptr() == x.data_ptr() + 4 == x.untyped_storage().data_ptr() + 4


@pytest.mark.filterwarnings("ignore:.*imaginary part")
@pytest.mark.parametrize("source", DTYPES, ids=str)
@pytest.mark.parametrize("target", DTYPES, ids=str)
def test_casts_match_the_cpu(source, target):
    values = rl.tensor([[0, 1.75, 100.5], [3, 0.3, 77]]).to(source).t()
    expected = values.to(target)
    for found in (values.cuda().to(target), values.to("cuda", target), values.cuda().to("cpu", target)):
        assert found.stride() == expected.stride()
        assert_close(found.cpu(), expected, rtol=0, atol=0)


def test_float8_can_be_stored_and_moved_but_not_computed():
    x = rl.tensor([1.0, 2.5]).to(rl.float8_e4m3fn).cuda()
    assert rl.cat([x, x.flip(0)]).cpu().float().tolist() == [1, 2.5, 2.5, 1]
    with pytest.raises(NotImplementedError, match="float8_e4m3fn"):
        x.float()


@pytest.mark.parametrize(
    "move", [rl.Tensor.cuda, lambda x: x.type("torch.cuda.DoubleTensor"), lambda x: x.cuda().cpu()]
)
def test_a_gradient_returns_to_the_device_and_dtype_of_its_leaf(move):
    x = rl.tensor([1.0, 2.0], requires_grad=True)
    moved = move(x)
    (moved**2).sum().backward()
    assert not moved.is_leaf
    assert_close(x.grad, rl.tensor([2.0, 4.0]))


def test_a_leaf_keeps_a_gradient_that_nothing_else_holds():
    x, given = rl.ones(3, device="cuda", requires_grad=True), rl.ones(3, device="cuda")
    x.view(3).backward(given)
    assert x.grad.data_ptr() != given.data_ptr()
    x.grad, places = None, []
    x.register_hook(lambda grad: places.append(grad.data_ptr()))
    (x * 2).backward(given)
    assert places == [x.grad.data_ptr()]


def test_a_cpu_scalar_goes_with_any_device():
    x, two = rl.ones(3, device="cuda", requires_grad=True), rl.tensor(2.0, requires_grad=True)
    (two * x).where(rl.tensor(True), 0).sum().backward()
    assert_close((two.grad, x.grad.cpu()), (rl.tensor(3.0), rl.full((3,), 2.0)))


def test_indices_and_masks_may_stay_on_the_cpu():
    x = rl.arange(4.0, device="cuda")
    assert x[rl.tensor([3, 0])].tolist() == x[[3, 0]].tolist() == [3, 0]
    x[rl.tensor([True, False, False, True])] = 7
    x[[1]] = rl.tensor(5.0)
    assert x.tolist() == [7, 5, 2, 7]


@pytest.mark.parametrize(
    "mix",
    [
        lambda gpu, cpu: gpu + cpu,
        lambda gpu, cpu: cpu.add_(gpu),
        lambda gpu, cpu: cpu @ gpu,
        lambda gpu, cpu: rl.cat([gpu, cpu]),
        lambda gpu, cpu: cpu[gpu.long()],
        lambda gpu, cpu: cpu.scatter_(0, cpu.long(), gpu),
        lambda gpu, cpu: F.linear(gpu, gpu, cpu[0]),
        lambda gpu, cpu: F.layer_norm(gpu, (2,), cpu[0]),
        lambda gpu, cpu: F.cross_entropy(cpu, gpu[0].long()),
        lambda gpu, cpu: F.cross_entropy(gpu, cpu[0].long()),
        lambda gpu, cpu: F.embedding(gpu.long(), cpu),
        lambda gpu, cpu: F.batch_norm(gpu, cpu[0], cpu[1]),
        lambda gpu, cpu: F.batch_norm(gpu, cpu[0], cpu[1], training=True),
        lambda gpu, cpu: F.embedding(gpu.long(), cpu, max_norm=1.0),
        lambda gpu, cpu: F.conv1d(cpu[None], gpu[..., None]),
        lambda gpu, cpu: rl.sin(gpu, out=cpu),
    ],
)
def test_mixing_devices_is_refused(mix):
    with pytest.raises(RuntimeError, match=r"cuda:0.*cpu|cpu.*cuda:0"):
        mix(rl.ones(2, 2, device="cuda"), rl.ones(2, 2))


@pytest.mark.parametrize("at_once", [False, True])
@pytest.mark.parametrize("wrong", [3, -4])
@pytest.mark.parametrize(
    "use",
    [
        lambda x, index: x[index],
        lambda x, index: x[:, index],
        lambda x, index: x.index_put_((index,), x[0, 0] * 0),
        lambda x, index: x.index_put_((index,), x[0, 0] * 2, accumulate=True),
        lambda x, index: x.gather(0, index[None]),
        lambda x, index: x.scatter_add_(1, index[None], x.clone()),
        lambda x, index: x.index_select(0, index),
        lambda x, index: F.embedding(index, x),
        lambda x, index: F.cross_entropy(x[:2], index),
        lambda x, index: F.one_hot(index, 3),
        lambda x, index: F.embedding_bag(index[None], x),
    ],
)
def test_an_index_out_of_range_gets_the_error_of_the_cpu(use, wrong, at_once, monkeypatch):
    monkeypatch.setattr("rushlight._backends.cuda.faults.at_once", at_once)
    x, index = rl.ones(3, 3), rl.tensor([0, wrong])
    with pytest.raises((IndexError, RuntimeError)) as expected:
        use(x, index)
    x = x.cuda()
    with pytest.raises(expected.type) as found:
        result = use(x, index.cuda())
        assert not at_once
        result.cpu()
    assert str(found.value) == str(expected.value) and x.tolist() == [[1] * 3] * 3


@pytest.mark.parametrize(
    "wait",
    [
        rl.cuda.synchronize,
        lambda: rl.cuda.current_stream().synchronize(),
        lambda: rl.cuda.current_stream().record_event().synchronize(),
        lambda: rl.ones(1, device="cuda").item(),
    ],
)
def test_the_first_fault_is_raised_once_by_any_wait(wait):
    x, (first, second) = rl.zeros(3, device="cuda"), rl.tensor([[7], [1 << 60]]).cuda()
    x[first], x[second] = 1, 2
    x[first - 6] = 3
    with pytest.raises(IndexError, match=r"(?s)index 7 is out of bounds.*CUDA_LAUNCH_BLOCKING"):
        wait()
    assert x.tolist() == [0, 3, 0]


def test_work_on_the_second_gpu_makes_no_context_on_the_first(stand_in):
    def work():
        stand_in.runtime.contexts.clear()
        x = rl.ones(3, device="cuda:1", requires_grad=True)
        with rl.cuda.stream(rl.cuda.Stream(1)):
            (x * x).sum().backward()
        with rl.cuda.device(1):
            assert rl.ones(1, device="cuda").device.index == 1
        rl.cuda.synchronize(1)
        assert x.grad.tolist() == [2, 2, 2] and rl.cuda.current_device() == 0 and stand_in.runtime.contexts == {1}
        assert x.to("cuda").device.index == 0 and (x + 1).device.index == 1 and stand_in.runtime.current.device == 0

    # A new thread has no context yet.
    with ThreadPoolExecutor(1) as thread:
        thread.submit(work).result()


def test_elements_are_never_read_on_the_host_by_accident():
    x = rl.ones(2, device="cuda")
    for read in (x.numpy, lambda: np.asarray(x), lambda: x._array + 1, x._array.tolist, lambda: np.sum(x._array)):
        with pytest.raises(TypeError, match=r"cpu\(\)"):
            read()
    assert x.numpy(force=True).tolist() == [1, 1]


def test_overlapping_operands_are_read_before_they_are_written():
    x = rl.arange(1000.0, device="cuda")
    x[:-1].add_(x[1:])
    assert_close(x[:-1].cpu(), rl.arange(999.0) * 2 + 1)
    square = rl.arange(9.0, device="cuda").view(3, 3)
    assert square.copy_(square.t()).tolist() == [[0, 3, 6], [1, 4, 7], [2, 5, 8]]


def test_storages_are_shared_resized_and_copied():
    x = rl.arange(4.0, device="cuda")
    twins = copy.deepcopy([x, x[2:]])
    twins[1].zero_()
    assert twins[0].tolist() == [0, 1, 0, 0] and x.storage().tolist() == [0, 1, 2, 3] and x.storage().is_cuda
    assert x.clone().resize_(6)[:4].tolist() == [0, 1, 2, 3]
    assert x.untyped_storage().resize_(32).nbytes() == 32 and x.tolist() == [0, 1, 2, 3]
    assert x.new_empty(0).set_(x.untyped_storage()[8:16]).tolist() == [2, 3]
    assert x.share_memory_() is x
    with pytest.raises(RuntimeError, match="cuda:0"):
        rl.empty(0).set_(x.untyped_storage())


def test_checkpoints_cross_between_devices():
    layer, file = nn.Linear(2, 2).cuda(), io.BytesIO()
    rl.save(layer.state_dict(), file)
    loaded, on_cpu = (rl.load(io.BytesIO(file.getvalue()), map_location=where) for where in (None, "cpu"))
    assert_close(loaded, layer.state_dict())
    assert not on_cpu["weight"].is_cuda
    fresh = nn.Linear(2, 2).cuda()
    fresh.load_state_dict(on_cpu)
    assert_close(pickle.loads(pickle.dumps(fresh)).weight, layer.weight)


def test_optimizer_state_follows_its_parameters():
    layer = nn.Linear(2, 2)
    first = rl.optim.Adam(layer.parameters())
    layer(rl.ones(2)).sum().backward()
    first.step()
    second = rl.optim.Adam(layer.cuda().parameters())
    second.load_state_dict(first.state_dict())
    second.step()
    state = second.state[layer.weight]
    assert state["exp_avg"].is_cuda and state["step"] == 2 and not state["step"].is_cuda
    assert_close(state["exp_avg"].cpu(), rl.full((2, 2), 0.19))


def test_memory_is_shared_with_cupy_in_both_directions():
    x = rl.zeros(2, 3, device="cuda")
    for theirs in (cupy.from_dlpack(x.t()), cupy.asarray(x.t())):
        theirs[2, 0] += 1
    assert x.tolist() == [[0, 0, 2], [0, 0, 0]] and x.__cuda_array_interface__["data"][0] == x.data_ptr()
    theirs = cupy.arange(0, 6, 1, np.float32)
    for ours in (rl.from_dlpack(theirs[::2]), rl.as_tensor(theirs[::2]), rl.from_dlpack(theirs[::2].__dlpack__())):
        assert ours.add_(1).is_cuda
    assert theirs.get().tolist() == [3, 1, 5, 3, 7, 5]


def test_transforms_work_on_a_gpu():
    x = rl.linspace(0.1, 1, 6, device="cuda").view(2, 3)
    assert_close(rl.vmap(rl.func.grad(lambda row: F.layer_norm(row, (3,)).sum() + row.sin().sum()))(x), x.cos())
    assert_close(rl.func.jvp(rl.exp, (x,), (x,))[1], x.exp() * x)


def test_tensors_and_gradients_cross_between_gpus(two_gpus):
    x = rl.arange(6.0, device="cuda:0").view(2, 3).requires_grad_()
    y = x.t().to("cuda:1")
    (y @ y.t()).softmax(0).square().sum().backward()
    expected = x.detach().cpu().requires_grad_()
    (expected.t() @ expected).softmax(0).square().sum().backward()
    assert y.device.index == 1 and rl.cuda.current_device() == 0
    assert_close(x.grad, expected.grad.cuda(0))
    with pytest.raises(RuntimeError, match="cuda:0 and cuda:1"):
        x.t() + y
    with rl.cuda.device(1):
        assert rl.rand(1, device="cuda").device.index == 1 and (x + 1).device.index == 0
        assert x.type("torch.cuda.DoubleTensor").device.index == 0
    with pytest.raises(RuntimeError, match="invalid device ordinal"):
        x.to(f"cuda:{rl.cuda.device_count()}")

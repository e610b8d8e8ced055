"""A compiled step does what the plain one does, whatever it reads, writes or raises."""

import copy
import ctypes
import os
import queue
import threading

import numpy as np
import pytest
from compiled import CALLS, assert_like_eager, like_eager

import rushlight as rl
import rushlight.nn.functional as F
from rushlight import _native, nn


def small_net(dtype=rl.float32):
    return nn.Sequential(nn.Linear(4, 8), nn.BatchNorm1d(8), nn.ReLU(), nn.Dropout(0.2), nn.Linear(8, 3)).to(dtype)


@pytest.mark.parametrize("dtype", [rl.float32, rl.float64, rl.bfloat16])
@pytest.mark.parametrize("name", ["SGD", "AdamW", "NAdam", "Adafactor"])
def test_training_with_accumulation_clipping_and_a_schedule(name, dtype):
    def story(wrap):
        net = small_net(dtype)
        optimizer = getattr(rl.optim, name)(net.parameters(), lr=0.01)
        schedule = rl.optim.lr_scheduler.ExponentialLR(optimizer, 0.9)

        @wrap
        def step(turn, x, y):
            loss = F.cross_entropy(net(x), y)
            loss.backward()
            if (turn + 1) % 3 == 0:
                nn.utils.clip_grad_norm_(net.parameters(), 0.5)
                optimizer.step()
                schedule.step()
                optimizer.zero_grad()
            return loss

        for turn in range(3 * CALLS):
            yield step(turn, rl.randn(6, 4).to(dtype), rl.randint(3, (6,)))
        yield from (net[4].weight, net[1].running_var)

    assert_like_eager(story, rtol=1e-3, atol=1e-4)


@like_eager
def test_autocast(wrap):
    net = small_net()

    @wrap
    def step(x):
        with rl.autocast("cpu"):
            return rl.autograd.grad(net(x).float().square().mean(), net[0].weight)

    yield from (step(rl.randn(5, 4)) for _ in range(CALLS))


@like_eager
def test_backward_outside_with_sizes_that_change(wrap):
    net = small_net()
    model = wrap(net)
    for turn in range(3 * CALLS):
        model(rl.randn(4 + turn % 2, 4)).square().sum().backward()
        yield net[0].weight.grad
        net.zero_grad(set_to_none=turn % 5 == 0)


@like_eager
def test_a_saved_number_on_which_a_rule_branches(wrap):
    x = rl.tensor([0.0, 2.0], requires_grad=True)
    step = wrap(lambda power: rl.autograd.grad((x**power).sum(), x))
    yield from (step(power) for power in [2.5] * CALLS + [0.0, 1.5, 0.0, 2.5])


@like_eager
def test_saved_numbers_that_change_together_and_apart(wrap):
    x = rl.tensor([0.5, 2.0], requires_grad=True)
    step = wrap(lambda a, b, c: rl.autograd.grad(((x * a).sin() / b + x.add(x, alpha=c).clamp(max=a)).sum(), x))
    for turn in range(5 * CALLS):
        shared = 1.5 + turn
        yield step(shared, shared if turn < 2 * CALLS else 300 + turn, 2 if turn < 3 * CALLS else turn / 7)
        yield step(turn / 3 + 1, 1000 + turn, turn / 5)


@like_eager
def test_a_gradient_that_a_second_backward_needs(wrap):
    weight = rl.randn(3, requires_grad=True)

    @wrap
    def step(keep):
        loss = (weight.exp() * 2).sum()
        loss.backward(retain_graph=keep)
        try:
            loss.backward()
        except RuntimeError:
            return False
        return True

    for turn in range(3 * CALLS):
        yield step(turn % 2 == 0), weight.grad


@like_eager
def test_a_saved_tensor_is_overwritten(wrap):
    weight = rl.randn(3, requires_grad=True)

    @wrap
    def step(spoils):
        grown = weight.exp()
        total = grown.sum()
        if spoils:
            grown.detach().add_(1)
        try:
            total.backward()
        except RuntimeError:
            return None
        return weight.grad

    yield from (step(turn >= CALLS) for turn in range(2 * CALLS))


@like_eager
def test_a_bad_label_raises_at_its_line(wrap):
    layer, steps_taken = nn.Linear(4, 3), rl.zeros(())

    @wrap
    def step(x, labels):
        steps_taken.add_(1)
        try:
            F.cross_entropy(layer(x), labels).backward()
        except IndexError:
            return None
        return steps_taken.add_(10)

    for turn in range(2 * CALLS):
        yield step(rl.randn(2, 4), rl.tensor([0, 2 if turn != CALLS else 3])), steps_taken, layer.bias.grad


@like_eager
def test_an_error_leaves_the_earlier_writes_done(wrap):
    total = rl.zeros(3)

    @wrap
    def step(fails):
        total.add_(1).mul_(1.5)
        if fails:
            raise KeyError
        total.sub_(2)

    for turn in range(2 * CALLS):
        try:
            step(turn % 4 == 3)
        except KeyError:
            yield total


@like_eager
def test_numpy_rewrites_an_operand_between_two_ops(wrap):
    for size in (4, 40_000):
        array, weight = np.zeros(size, np.float32), rl.ones(size, requires_grad=True)
        shared = rl.from_numpy(array)

        @wrap
        def step(value, array=array, shared=shared, weight=weight):
            before = shared * weight
            array[:] = value
            return before + shared, *rl.autograd.grad(before.sum(), weight)

        yield from (step(float(turn)) for turn in range(CALLS))


@like_eager
def test_an_address_is_written_through(wrap):
    x = rl.ones(1)
    cell = ctypes.c_float.from_address(x.data_ptr())

    @wrap
    def step():
        before = x * 2
        cell.value += 1
        x.add_(1)
        return before, cell.value

    yield from (step() for _ in range(CALLS))


@like_eager
def test_storages_are_resized_shared_and_copied(wrap):
    @wrap
    def step(x):
        doubled, grown, shared = x * 2, x + 1, (x - 1).share_memory_()
        x.untyped_storage().resize_(0)
        return copy.deepcopy(doubled), grown.resize_(6)[:4], shared

    yield from (step(rl.randn(4)) for _ in range(CALLS))


@like_eager
def test_slices_of_a_data_set(wrap):
    data, step = rl.randn(100, 3), wrap(lambda x, y: (x * y).sum(0))
    yield from (step(data[start : start + 4], data[2 * start : 2 * start + 4]) for start in range(20))


@like_eager
def test_another_thread_reads_and_writes_what_is_awaited(wrap):
    requests, answers = queue.Queue(), queue.Queue()

    def serve():
        for made, source in iter(requests.get, None):
            source.add_(1)
            answers.put(made.sum())

    @wrap
    def step(x):
        requests.put(((x * 2).sin(), x))
        return answers.get() + x

    helper = threading.Thread(target=serve)
    helper.start()
    yield from (step(rl.randn(5)) for _ in range(CALLS))
    requests.put(None)
    helper.join()


def test_threads_share_a_compiled_model_and_its_gradients():
    net, x = nn.Sequential(nn.Linear(200, 200), nn.Tanh(), nn.Linear(200, 200)).double(), rl.randn(100, 200).double()
    expected = rl.autograd.grad(net(x).sum(), net[0].weight)[0] * 4 * 25
    step = rl.compile(lambda: net(x).sum().backward())
    threads = [threading.Thread(target=lambda: [step() for _ in range(25)]) for _ in range(4)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    rl.testing.assert_close(net[0].weight.grad, expected)


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_child_that_is_forked_in_a_step_has_the_values():
    @rl.compile
    def step(x):
        doubled = x * 2
        if (child := os.fork()) == 0:
            os._exit(int(doubled.sum().item()))
        return os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])

    assert [step(rl.ones(1) * turn) for turn in range(4)] == [0, 2, 4, 6]


@like_eager
def test_transforms_inside_and_outside(wrap):
    def energy(x):
        return (x.sin() * x).sum()

    inside, outside = wrap(rl.vmap(rl.func.grad(energy))), rl.vmap(rl.func.grad(wrap(energy)))
    yield from (run(rl.randn(3, 2)) for run in (inside, outside) for _ in range(CALLS))


def test_a_step_that_never_repeats_itself_is_given_up_and_the_cache_stays_bounded():
    rl.compiler.reset()
    base = rl.ones(200_000)

    @rl.compile
    def step(start):
        for length in range(start, start + 40):
            base[:length][:: length // 4 + 1].neg().abs().as_strided((1, 1), (length, 1)).exp()

    for start in range(1, 160_000, 40):
        step(start)
    assert "ran eagerly" in step.explain() and _native.trace_entries() < 210_000


@pytest.mark.parametrize(
    ("second", "keeps_whole", "programs"), [(1 << 17, False, 1), (1 << 17, True, 0), (64, False, 0)]
)
def test_parts_of_a_mapped_file_wait_only_if_nothing_else_leads_to_them(tmp_path, second, keeps_whole, programs):
    size, path = 1 << 17, tmp_path / "weights"
    path.write_bytes(bytes(2 * size))
    whole = rl.UntypedStorage.from_file(str(path), False, 2 * size)
    first, other = (rl.empty(0).set_(whole[start : start + size]) for start in (0, second))
    whole = whole if keeps_whole else None
    step = rl.compile(lambda: (first * 2, other.add_(1)))
    for turn in range(CALLS):
        assert step()[0][-1] == (2 * turn if second < size else 0)
    assert step.explain().count(" ops ran ") == programs


def test_a_part_of_a_mapped_file_moves_from_an_odd_address_unless_numpy_sees_it(tmp_path):
    (tmp_path / "weights").write_bytes(b"x" + np.arange(4, dtype=np.float32).tobytes())
    whole = rl.UntypedStorage.from_file(str(tmp_path / "weights"), False, 17)
    moved, seen = (rl.empty(0).set_(whole[start : start + 8]) for start in (1, 9))
    array = seen.numpy()
    del whole
    array += 10
    assert (moved.data_ptr() % 4, moved.tolist(), seen.tolist()) == (0, [0, 1], [12, 13])

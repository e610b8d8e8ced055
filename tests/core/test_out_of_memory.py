"""Running out of memory raises `RuntimeError`, as in PyTorch, and the process goes on working."""

import pytest
from isolated import caps_memory, run_isolated

import rushlight as rl
from rushlight import nn
from rushlight.nn import functional as F

HUGE = 1 << 23


def spread(*shape):
    return rl.ones(()).expand(shape)


def sum_of_repeats(column):
    return column.expand(HUGE, HUGE)[0, :1].sum()


TOO_LARGE = {
    "empty": lambda: rl.empty(HUGE, HUGE),
    "randn": lambda: rl.randn(HUGE, HUGE),
    "arange": lambda: rl.arange(HUGE * HUGE),
    "Tensor": lambda: rl.Tensor(HUGE, HUGE),
    "FloatTensor": lambda: rl.FloatTensor(HUGE, HUGE),
    "storage": lambda: rl.UntypedStorage(HUGE * HUGE),
    "operator": lambda: spread(HUGE, 1) + spread(HUGE),
    "negation": lambda: -spread(HUGE, HUGE),
    "integers": lambda: spread(HUGE, HUGE).long(),
    "index": lambda: spread(2, HUGE, HUGE)[[0, 1]],
    "matmul": lambda: spread(HUGE, 1) @ spread(1, HUGE),
    "linear": lambda: F.linear(spread(HUGE, 1), spread(HUGE, 1)),
    "layer": lambda: nn.Linear(HUGE, HUGE),
    "layer's call": lambda: nn.Linear(1, 1)(spread(HUGE * HUGE, 1)),
    "convolution": lambda: nn.Conv2d(1, 1, 3)(spread(1, 1, HUGE, HUGE)),
    "vmap": lambda: rl.vmap(rl.exp)(spread(HUGE, HUGE)),
    "backward": lambda: rl.autograd.backward(sum_of_repeats(rl.ones(1, requires_grad=True))),
    "grad": lambda: rl.autograd.grad(sum_of_repeats(leaf := rl.ones(1, requires_grad=True)), leaf),
}


@pytest.mark.parametrize("name", TOO_LARGE)
def test_a_result_beyond_the_address_space(name):
    with pytest.raises(RuntimeError, match=r"^\w+: not enough memory.*can't allocate memory"):
        TOO_LARGE[name]()
    assert rl.is_grad_enabled() and (rl.ones(2) + 1).tolist() == [2, 2]


@caps_memory
@pytest.mark.parametrize("threads", [1, 3])
def test_a_kernel_whose_working_space_does_not_fit(threads):
    """Each task of this backward pass needs hundreds of MB for its scores, far more than its arguments take."""
    lines = run_isolated(
        f"""
        rl.set_num_threads({threads})
        query, keys = rl.ones(1, 2, 96, 1, requires_grad=True), rl.ones(1, 2, 1_000_000, 1)
        long, short = (F.scaled_dot_product_attention(query, x, x).sum() for x in (keys, keys[:, :, :4096]))
        slope = lambda total: rl.autograd.grad(total, query, retain_graph=True)[0].abs().max().item()
        slope(short)
        with spare_memory(200 << 20):
            for _ in range(3):
                try:
                    slope(long)
                except RuntimeError as error:
                    print(error)
            print(slope(short))
        """
    )
    assert ["not enough memory" in line for line in lines[:3]] == [True] * 3 and lines[3:] == ["0.0"]


@caps_memory
def test_threads_that_cannot_start_leave_their_work_to_the_others():
    lines = run_isolated(
        """
        rl.set_num_threads(1)
        ones = rl.ones(512, 512)
        (ones @ ones).mean().item()
        rl.set_num_threads(64)
        with spare_memory(30 << 20):
            product = ones.new_empty(0)
            try:
                product = ones @ ones
            except RuntimeError as error:
                assert "not enough memory" in str(error)
        print(product.eq(512).all().item(), (ones @ ones).mean().item())
        """
    )
    assert lines == ["True 512.0"]


@caps_memory
@pytest.mark.parametrize("captured", [False, True], ids=["eager", "captured"])
def test_a_step_that_runs_out_at_any_point_can_be_tried_again(captured):
    lines = run_isolated(
        f"""
        from rushlight import _native
        rl.set_num_threads(2)
        model = nn.Sequential(nn.Conv2d(4, 16, 3), nn.ReLU(), nn.MaxPool2d(2), nn.Flatten(2), nn.Linear(63 * 63, 2))
        images = rl.randn(40, 4, 128, 128)

        def step(images):
            model.zero_grad()
            model(images).square().mean().backward()
            return model[0].weight.grad

        step = rl.capture(step) if {captured} else step
        expected = [step(images).clone() for _ in range(3)][-1]
        for megabytes in range(10, 400, 15):
            _native.empty_cache()
            try:
                with spare_memory(megabytes << 20):
                    print(step(images).equal(expected))
                break
            except RuntimeError as error:
                print(str(error).split(": ")[1])
        """
    )
    assert len(lines) > 2 and set(lines[:-1]) == {"not enough memory"} and lines[-1] == "True"


@caps_memory
def test_a_checkpoint_that_does_not_fit(tmp_path):
    rl.save(rl.zeros(16 << 20), tmp_path / "x.pt")
    lines = run_isolated(
        """
        import sys
        load = rl.load
        for weights_only in (True, False):
            try:
                with spare_memory(32 << 20):
                    load(sys.argv[1], weights_only=weights_only)
            except RuntimeError as error:
                print(str(error)[:23])
        print(load(sys.argv[1]).numel() >> 20)
        """,
        tmp_path / "x.pt",
    )
    assert lines == ["load: not enough memory"] * 2 + ["16"]

import copy
import gc
import pickle
import subprocess
import sys
import weakref

import pytest

import rushlight as rl
from rushlight import nn


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.scale = nn.Parameter(rl.tensor(2.0))
        self.count = nn.Buffer(rl.tensor(0))
        self.register_buffer("cache", rl.ones(1), persistent=False)
        self.head = nn.Linear(2, 1)

    def forward(self, input):
        return self.head(input) * self.scale


def test_members_are_registered_by_kind():
    net = Net()
    assert [name for name, _ in net.named_parameters()] == ["scale", "head.weight", "head.bias"]
    assert [name for name, _ in net.named_buffers()] == ["count", "cache"]
    assert list(net.state_dict()) == ["scale", "count", "head.weight", "head.bias"]


def test_reading_a_member_never_gives_a_stale_value():
    net, other = Net(), Net()
    assert net.scale is net.scale is not other.scale
    net._parameters["scale"] = replacement = rl.tensor(5.0)
    assert net.scale is replacement
    del net.scale
    assert not hasattr(net, "scale") and not hasattr(Net, "scale") and "scale" not in dir(net)
    net.register_buffer("scale", rl.tensor(7.0))
    assert (net.scale.item(), other.scale.item()) == (7, 2)


def test_reading_a_member_leaves_a_subclass_its_own_getattr():
    class Doubling(Net):
        def __getattr__(self, name):
            return super().__getattr__(name) * 2 if name == "scale" else super().__getattr__(name)

    doubling = Doubling()
    assert (Net().scale.item(), doubling.scale.item()) == (2, 4)


@pytest.mark.parametrize(
    "misuse, error",
    [
        (lambda net: setattr(net, "scale", rl.ones(1)), TypeError),
        (lambda net: setattr(net, "head", 3), TypeError),
        (lambda net: setattr(net, "count", 3), TypeError),
        (lambda net: net.register_buffer("a.b", rl.ones(1)), KeyError),
        (lambda net: net.register_parameter("forward", None), KeyError),
        (lambda net: net.to(rl.int64), TypeError),
        (lambda net: net.train("yes"), ValueError),
        (lambda net: net.load_state_dict("weights.pt"), TypeError),
        (lambda net: net.get_submodule("head.weight"), AttributeError),
        (lambda net: nn.Module()(), NotImplementedError),
        (lambda net: setattr(Net.__new__(Net), "head", net), AttributeError),
    ],
)
def test_misuse_is_refused(misuse, error):
    with pytest.raises(error):
        misuse(Net())


def test_loading_reports_every_problem_at_once():
    state = Net().state_dict()
    state["extra"], state["head.bias"] = state.pop("scale"), rl.ones(3)
    with pytest.raises(RuntimeError, match=r'(?s)Missing.*"scale".*Unexpected.*"extra".*size mismatch for head.bias'):
        Net().load_state_dict(state)


def test_casting_keeps_the_parameters_that_an_optimizer_holds():
    net = Net()
    net(rl.ones(2)).backward()
    before = list(net.parameters())
    net.double()
    assert all(old is new for old, new in zip(before, net.parameters(), strict=True))
    assert (net.scale.dtype, net.scale.grad.dtype, net.count.dtype) == (rl.float64, rl.float64, rl.int64)


@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda net: pickle.loads(pickle.dumps(net))])
def test_a_copy_keeps_ties_and_shares_nothing(duplicate):
    net = nn.Sequential(Net(), Net())
    net[1].scale = net[0].scale
    twin = duplicate(net)
    assert twin[0].scale is twin[1].scale and type(twin[0].scale) is nn.Parameter
    nn.init.zeros_(twin[0].scale)
    assert net[0].scale.item() == 2 and twin[0](rl.ones(2)).item() == 0


def test_a_removed_hook_no_longer_runs():
    layer = nn.Identity()
    own = layer.register_forward_hook(lambda module, args, output: output + 1)
    with nn.modules.module.register_module_forward_pre_hook(lambda module, args: args[0] * 10):
        assert layer(1) == 11
    assert layer(1) == 2
    own.remove()
    assert layer(1) == 1


def test_only_always_call_hooks_run_after_a_failure():
    layer, seen = nn.Linear(2, 2), []
    layer.register_forward_hook(lambda *_: seen.append("usual"))
    layer.register_forward_hook(lambda *_: seen.append("always"), always_call=True)
    with pytest.raises(RuntimeError, match="linear"):
        layer(rl.ones(3))
    assert seen == ["always"]


def test_a_used_model_is_freed_without_the_collector():
    net = nn.Sequential(Net(), nn.LazyLinear(2), nn.LSTMCell(2, 2))
    net.register_load_state_dict_pre_hook(lambda *_: None)
    net(rl.ones(2))[0].sum().backward()
    net.load_state_dict(net.state_dict())
    watched = [weakref.ref(each) for each in (*net.modules(), *net.parameters())]
    gc.disable()
    try:
        del net
        assert [each() for each in watched] == [None] * len(watched)
    finally:
        gc.enable()


def test_functional_call_restores_the_module_even_on_failure():
    net = Net()
    scale = net.scale
    assert rl.func.functional_call(net, {"scale": rl.tensor(0.0)}, rl.ones(2)).item() == 0
    with pytest.raises(RuntimeError):
        rl.func.functional_call(net, {"scale": rl.tensor(0.0)}, rl.ones(3))
    assert net.scale is scale


def test_factory_kwargs_merges_the_two_ways_to_pass_them():
    assert nn.factory_kwargs({"dtype": rl.half, "factory_kwargs": {"device": "cpu"}}) == {
        "dtype": rl.half,
        "device": "cpu",
    }
    for wrong in ({"size": 1}, {"device": "cpu", "factory_kwargs": {"device": "cpu"}}):
        with pytest.raises(TypeError):
            nn.factory_kwargs(wrong)


def test_a_layer_loads_only_its_own_family():
    program = (
        "import sys, rushlight; rushlight.nn.Linear(1, 1); rushlight.nn.utils.clip_grad_norm_; print(*sys.modules)"
    )
    loaded = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=True).stdout.split()
    assert "rushlight.nn.modules.linear" in loaded
    assert not {f"rushlight.nn.{name}" for name in ("modules.conv", "modules.rnn", "utils.parametrize")} & set(loaded)


@pytest.mark.parametrize("use", [rl.empty_like, rl.zeros_like, len, lambda x: x.numel(), lambda x: x.dim()])
@pytest.mark.parametrize("kind", [nn.UninitializedParameter, nn.UninitializedBuffer])
def test_an_uninitialized_tensor_tells_no_size(kind, use):
    with pytest.raises(ValueError, match="load a state dict"):
        use(kind())


@pytest.mark.parametrize("taken", [1, None, rl.zeros(1)])
def test_a_buffer_cannot_take_the_name_of_a_plain_attribute(taken):
    module = nn.Module()
    module.steps = taken
    with pytest.raises(KeyError, match="already exists"):
        module.steps = nn.Buffer(rl.zeros(1))
    assert module.steps is taken


@pytest.mark.parametrize("inverse", [lambda x: (x, x), lambda x: x.double(), lambda x: x[0]])
def test_a_further_parametrization_must_invert_to_a_like_tensor(inverse):
    layer, further = (
        nn.utils.parametrize.register_parametrization(nn.Linear(2, 2), "weight", nn.Identity()),
        nn.Identity(),
    )
    further.right_inverse = inverse
    with pytest.raises(ValueError, match="right_inverse"):
        nn.utils.parametrize.register_parametrization(layer, "weight", further)
    assert len(layer.parametrizations.weight) == 1


def test_a_frozen_table_may_hold_integers():
    assert nn.Embedding.from_pretrained(rl.tensor([[1, 2], [3, 4]]))(rl.tensor([1])).tolist() == [[3, 4]]


@pytest.mark.parametrize("device", ["cpu", "meta"])
def test_a_lazy_module_stays_lazy_when_it_is_converted(device):
    norm = nn.LazyBatchNorm1d().to(device, rl.float64)
    norm(rl.ones(2, 3, dtype=rl.float64, device=device))
    for tensor in (norm.weight, norm.running_mean):
        assert (tensor.shape, tensor.dtype, tensor.device.type) == ((3,), rl.float64, device)


def test_a_call_that_is_defined_later_takes_over():
    class Base(nn.Module):
        def forward(self, x, scale=1):
            return x * scale

    class Child(Base):
        pass

    assert [module(2) for module in (Base(), Child()) for _ in range(2)] == [2] * 4
    assert Child()(2, scale=3) == 6

    class Loud(Base):
        def __call__(self, x):
            return super().__call__(x) + 100

    assert [Loud()(2) for _ in range(2)] == [102, 102]
    Base.__call__ = lambda self, x: -x
    assert (Base()(2), Child()(2), Loud()(2)) == (-2, -2, 98)


def test_a_public_state_dict_hook_cannot_become_a_private_one():
    module, hook = nn.Linear(1, 1), lambda *arguments: None
    module.register_state_dict_post_hook(hook)
    module.register_state_dict_post_hook(hook)
    with pytest.raises(RuntimeError, match="has taken this hook"):
        module._register_state_dict_hook(hook)


def test_a_replaced_call_impl_takes_every_call():
    class Skipped(nn.Identity):
        def _call_impl(self, x):
            return x + 1

    patched = nn.Identity()
    assert patched(1) == 1
    patched._call_impl = lambda x: x + 2
    assert (Skipped()(1), patched(1), patched(x=1)) == (2, 3, 3)

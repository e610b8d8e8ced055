"""What `script`, `trace` and `freeze` share and fix, and what `save` makes of each."""

import copy
import io
import pickle
import re

import pytest
from layer_cases import LAYERS, Layers
from script_cases import NAMES, TRACED_NAMES, cases

import rushlight as rl
from rushlight import nn
from rushlight._base.trees import leaves
from rushlight.testing import assert_close


def reloaded(module):
    return rl.jit.load(io.BytesIO(module.save_to_buffer()))


@pytest.mark.parametrize("training", [False, True])
@pytest.mark.parametrize("name", NAMES)
def test_a_scripted_module_is_saved_with_its_control_flow(name, training):
    model, shape = cases(rl)[name]
    loaded, x = reloaded(rl.jit.script(model.eval())), rl.randn(5, *shape[1:])
    # Attention draws its dropout in another shape.
    training = training and name != "text"
    results = [(rl.manual_seed(0), leaves(each.train(training)(x)))[1] for each in (loaded, model)]
    assert_close(*results, rtol=1e-4, atol=1e-5)
    assert_close(loaded.state_dict(), model.state_dict())


UNTRANSLATED = "Huber|Poisson|MultiLabel|LPPool|Fractional|max_norm|EmbeddingBag|add_bias_kv|AdaptiveLog"


@pytest.mark.parametrize("source", LAYERS)
def test_a_scripted_layer_is_saved_or_refused(source):
    layer = eval(source, {}, Layers(rl)).eval()
    inputs = [rl.randn(each) if isinstance(each, tuple) else rl.tensor(each) for each in LAYERS[source]]
    want = layer(*inputs)
    if re.search(UNTRANSLATED, source):
        with pytest.raises(RuntimeError, match="cannot be written as TorchScript"):
            reloaded(rl.jit.script(layer))
    else:
        assert_close(reloaded(rl.jit.script(layer))(*inputs), want, rtol=1e-4, atol=1e-5)


@pytest.mark.parametrize("name", TRACED_NAMES)
def test_a_trace_of_one_sample_runs_any_batch(name):
    model, shape = cases(rl)[name]
    traced, x = rl.jit.trace(model.eval(), rl.randn(1, *shape[1:])), rl.randn(5, *shape[1:])
    for each in (traced, reloaded(traced)):
        assert_close(each(x), model(x), rtol=1e-4, atol=1e-5)


@pytest.mark.parametrize("snapshot", [rl.jit.script, lambda model: rl.jit.trace(model, rl.ones(4, 2))])
def test_a_snapshot_shares_tensors_and_nothing_else(snapshot):
    model, x = nn.Sequential(nn.Linear(2, 3), nn.Dropout(), nn.Tanh()).eval(), rl.randn(4, 2)
    made = snapshot(model)
    assert isinstance(made, rl.jit.ScriptModule) and made.state_dict().keys() == model.state_dict().keys()
    made(x).sum().backward()
    assert model[0].weight.grad.any()
    frozen, before = rl.jit.freeze(made), model(x)
    with rl.no_grad():
        model[0].bias.add_(1)
    after = model(x)
    model.train()[2] = nn.ReLU()
    for each in (made, copy.deepcopy(made), pickle.loads(pickle.dumps(made))):
        assert_close(each(x), after)
    for each in (frozen.train(), reloaded(frozen).train()):
        assert_close(each(x), before)
        assert not list(each.parameters())
    with pytest.raises(RuntimeError, match="training mode"):
        rl.jit.freeze(made.train())


def test_a_trace_warns_of_the_branch_that_it_fixes():
    def fold(x):
        return x + 1 if x.sum() > 0 else x - 1

    with pytest.warns(rl.jit.TracerWarning) as caught:
        traced = rl.jit.trace(fold, rl.ones(2), check_inputs=[-rl.ones(2)])
    assert any("does not match" in str(each.message) for each in caught)
    assert traced(-rl.ones(2)).tolist() == [0, 0]
    assert reloaded(rl.jit.script(fold))(-rl.ones(2)).tolist() == [-2, -2]


def test_a_trace_checks_what_it_assumed_of_a_size():
    traced = rl.jit.trace(lambda x: x + 1 if x.shape[0] == 1 else x - 1, rl.ones(1))
    with pytest.warns(UserWarning, match="traced for"):
        assert traced(rl.ones(2)).tolist() == [2, 2]


class InFloat(nn.LayerNorm):
    def forward(self, x):
        return super().forward(x.float()).type(x.dtype) * self.normalized_shape[0]


def test_a_subclass_of_a_layer_is_saved():
    layer, x = InFloat(3), rl.randn(2, 3, dtype=rl.float64)
    assert_close(reloaded(rl.jit.script(layer))(x), layer(x))


class Reverse(rl.autograd.Function):
    forward = staticmethod(lambda ctx, x: x * 1)
    backward = staticmethod(lambda ctx, grad: -grad)


def test_a_trace_keeps_the_gradient_of_a_custom_function():
    x = rl.ones(1, requires_grad=True)
    traced = rl.jit.trace(lambda x: Reverse.apply(x) * 2, x)
    assert rl.autograd.grad(traced(x), x)[0] == -2 and reloaded(traced)(x) == 2


def test_a_setting_that_was_written_into_the_code_cannot_be_assigned():
    with pytest.raises(RuntimeError, match="constant of the saved code"):
        reloaded(rl.jit.script(nn.Dropout())).p = 0.0


class Coder(nn.Module):
    def __init__(self):
        super().__init__()
        self.layer, self.offset = nn.Linear(2, 2), rl.tensor([1.0, 2.0])

    def forward(self, x, extra):
        return {"sum": self.layer(x) + extra["a"] * rl.jit.is_tracing()}

    def encode(self, x):
        return self.layer(x) + self.offset


def test_methods_keywords_and_nests_are_traced():
    model, x = Coder(), rl.randn(3, 2)
    traced = rl.jit.trace_module(model, {"forward": (x, {"a": x}), "encode": x}, check_trace=False)
    assert_close(reloaded(traced).encode(x[:1]), model.encode(x[:1]))
    by_keyword = rl.jit.trace(model, example_kwarg_inputs={"extra": {"a": x}, "x": x}, check_trace=False)
    for each in (reloaded(traced), by_keyword):
        assert_close(each(x, extra={"a": 2 * x}), {"sum": model.layer(x) + 2 * x})


class Repeat(nn.Module):
    def __init__(self, inner):
        super().__init__()
        self.inner = inner

    def forward(self, x, times: int):
        for _ in range(times):
            x = self.inner.encode(x) * rl.tensor(0.5)
        return x


def test_a_scripted_module_may_hold_a_traced_one():
    model, x = Coder(), rl.randn(3, 2)
    scripted = rl.jit.script(Repeat(rl.jit.trace_module(model, {"encode": x})))
    assert_close(reloaded(scripted)(x, 3), Repeat(model)(x, 3))


class Python(nn.Module):
    def forward(self, x):
        try:
            return x + 1
        except ValueError:
            return x


def test_what_cannot_be_saved_is_refused_and_the_file_is_kept(tmp_path):
    (path := tmp_path / "model.pt").write_bytes(b"before")
    hooked = nn.Sequential(nn.ReLU())
    hooked[0].register_forward_hook(lambda module, inputs, output: -output)
    for model, cause in ((Python(), r"'try' statement .*line \d+"), (hooked, "hooks"), (hooked[0], "hooks")):
        with pytest.raises(RuntimeError, match=cause):
            rl.jit.script(model).save(path)
    with pytest.raises(AttributeError, match="no code to save"):
        rl.jit.save(nn.ReLU(), path)
    assert path.read_bytes() == b"before"


def test_a_graph_module_is_scripted_and_saved():
    model, x = nn.Sequential(nn.Linear(2, 2), nn.ReLU()), rl.randn(3, 2)
    scripted = rl.jit.script(rl.fx.symbolic_trace(model))
    for each in (reloaded(scripted), pickle.loads(pickle.dumps(scripted))):
        assert_close(each(x), model(x))

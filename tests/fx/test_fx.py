"""Symbolic tracing, graphs, generated code, interpreters and custom backends."""

import copy
import math
import operator
import pickle
import threading

import pytest

import rushlight as rl
from rushlight import fx, nn
from rushlight.fx.passes.shape_prop import ShapeProp
from rushlight.nn import functional as F
from rushlight.testing import assert_close

fx.wrap("len")


@fx.wrap
def folded(x):
    return x + 1 if x.sum() > 0 else x - 1


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.body = nn.Sequential(nn.Linear(3, 3), nn.ReLU())
        self.scale, self.unused = nn.Parameter(rl.randn(3)), nn.Linear(1, 1)
        self.register_buffer("shift", rl.randn(3))

    def forward(self, x, power=2):
        rows, _ = x.shape
        y = F.gelu(self.body(x)) * self.scale + self.shift
        return (rl.cat([y, x[:, :1]], dim=1) ** power).view(rows, -1) / math.sqrt(x.size(1)) + rl.zeros(rows, 1)


def test_a_trace_has_pytorchs_nodes_and_runs_at_any_size():
    model = Net()
    traced = fx.symbolic_trace(model)
    assert " ".join(node.name for node in traced.graph.nodes) == (
        "x power getattr_1 getitem getitem_1 body_0 body_1 gelu scale mul shift add getitem_2 cat pow_1 view size sqrt "
        "truediv zeros add_1 output"
    )
    x = rl.randn(5, 3)
    assert_close(traced(x), model(x))
    assert_close(fx.Interpreter(traced).run(x, 3), model(x, 3))
    assert traced.scale is model.scale and not hasattr(traced, "unused")
    assert "body_0 = getattr(self.body, '0')(x)" in traced.code


@pytest.mark.parametrize("duplicate", [copy.copy, copy.deepcopy, lambda module: pickle.loads(pickle.dumps(module))])
def test_a_copy_has_a_graph_of_its_own(duplicate):
    traced, x = fx.symbolic_trace(Net()), rl.randn(2, 3)
    want, other = traced(x), duplicate(traced)
    traced.graph.find_nodes(op="call_function", target=F.gelu)[0].target = rl.sigmoid
    traced.recompile()
    assert_close(other(x), want)
    assert not traced(x).equal(want)


def test_a_long_graph_is_pickled_without_recursion():
    traced = fx.symbolic_trace(lambda x: sum([x] * 1500))
    assert pickle.loads(pickle.dumps(traced))(1) == 1500


def test_what_depends_on_values_is_refused_unless_wrapped_or_fixed():
    with pytest.raises(fx.proxy.TraceError, match="control flow"):
        fx.symbolic_trace(lambda x: x if x.sum() > 0 else -x)
    with pytest.raises(fx.proxy.TraceError, match="iterated"):
        fx.symbolic_trace(lambda x: [row for row in x])
    assert fx.symbolic_trace(lambda x: folded(x) * len(x))(-rl.ones(2)).tolist() == [-4, -4]
    fixed = fx.symbolic_trace(lambda x, flag: x if flag else -x, {"flag": False})
    assert fixed(2, False) == -2
    with pytest.raises(AssertionError, match="flag has been specialized"):
        fixed(2, True)
    assert nn.ReLU()(rl.tensor(-1.0)) == 0


def test_starred_and_keyword_parameters_keep_their_kinds():
    def function(x, *rest, by=2, **named):
        rl._assert(x > 0, "not positive")
        return (-2) ** x * by + rest[0] + named["last"]

    traced = fx.symbolic_trace(function)
    assert traced(2, 10, by=3, last=100) == 122
    with pytest.raises(AssertionError, match="not positive"):
        traced(0, 1, last=1)


def test_names_and_strings_stay_text_in_generated_code():
    text = 'a"); raise SystemExit #\n'
    root, graph = nn.Module(), fx.Graph()
    root.add_module(text, nn.Identity())
    first = graph.call_module(text, (graph.placeholder(text),))
    first.name = text
    graph.output(graph.call_function(dict, (), {text: (first, text, float("-inf"))}))
    assert fx.GraphModule(root, graph, text)(1) == {text: (1, text, -math.inf)}


def test_dead_code_goes_but_writes_stay():
    def function(x):
        x.neg(), x.add_(1)
        x[0] = 5
        return x

    traced = fx.symbolic_trace(function)
    assert traced.graph.eliminate_dead_code()
    assert [node.name for node in traced.graph.nodes] == ["x", "add_", "setitem", "output"]
    with pytest.raises(RuntimeError, match="still read"):
        traced.graph.erase_node(next(iter(traced.graph.nodes)))
    traced.graph.output_node().append(next(iter(traced.graph.nodes)))
    with pytest.raises(RuntimeError, match="before it has been defined"):
        traced.graph.lint()


def test_a_transformer_and_a_pattern_rewrite_calls():
    class Negate(fx.Transformer):
        def call_function(self, target, args, kwargs):
            return args[0] - args[1] if target is operator.add else super().call_function(target, args, kwargs)

    traced = fx.symbolic_trace(lambda x, y: rl.relu(x + y) * rl.relu(y + 1))
    x, y = rl.tensor(5.0), rl.tensor(3.0)
    assert Negate(traced).transform()(x, y) == 4
    assert len(fx.replace_pattern(traced, lambda a, b: rl.relu(a + b), lambda a, b: a * b)) == 2
    assert traced(x, y) == 45


def test_shapes_are_propagated():
    traced = fx.symbolic_trace(Net())
    ShapeProp(traced).propagate(rl.ones(7, 3))
    assert traced.graph.output_node().meta["tensor_meta"].shape == (7, 4)


def test_other_threads_run_their_modules_during_a_trace():
    results, layer = [], nn.Linear(1, 1)

    def function(x):
        thread = threading.Thread(target=lambda: results.append(layer(rl.ones(1))))
        thread.start(), thread.join()
        return x

    fx.symbolic_trace(function)
    assert_close(results[0], layer.weight[0] + layer.bias)


@pytest.fixture
def graphs():
    return []


@pytest.fixture
def backend(graphs):
    return lambda module, inputs: graphs.append(module) or module.forward


def test_a_custom_backend_is_asked_again_only_when_the_graph_changes(backend, graphs):
    settings = {"scale": 2.0}

    @rl.compile(backend=backend)
    def function(x):
        assert isinstance(x.sin(), rl.Tensor) and x.sin().device.type == "cpu"
        return {"value": rl.cos(x) * settings["scale"] + rl.arange(len(x), device=x.cos().device), "rows": len(x)}

    for scale, size, count in ((2.0, 2, 1), (2.0, 2, 1), (3.0, 2, 2), (3.0, 4, 3), (2.0, 2, 3)):
        settings["scale"], x = scale, rl.randn(size)
        assert_close(function(x), {"value": x.cos() * scale + rl.arange(size), "rows": size})
        assert len(graphs) == count
    assert graphs[0].graph.find_nodes(op="call_function", target=rl.cos)


def test_a_model_trains_through_a_custom_backend(backend):
    model = nn.Sequential(nn.Conv1d(2, 3, 1), nn.BatchNorm1d(3), nn.ReLU(inplace=True), nn.Dropout(), nn.LSTM(4, 2))
    twin, x = copy.deepcopy(model), rl.randn(5, 2, 4)
    for each in (rl.compile(model, backend=backend), twin):
        rl.manual_seed(0)
        each(x)[0].sum().backward()
    assert_close(model.state_dict(), twin.state_dict())
    assert_close(model[0].weight.grad, twin[0].weight.grad)


class Reverse(rl.autograd.Function):
    forward = staticmethod(lambda ctx, x: x * 1)
    backward = staticmethod(lambda ctx, grad: -grad)


KEPT = []


@pytest.mark.parametrize(
    "function",
    [
        lambda x: x if x.sum() > 0 else -x,
        lambda x: x * x[0].item(),
        lambda x: KEPT.append(x + 1),
        lambda x: Reverse.apply(x),
        lambda x: x.sum().backward(),
    ],
)
def test_a_custom_backend_refuses_what_one_graph_cannot_hold(function, backend):
    with pytest.raises(RuntimeError, match="whole function as one graph"):
        rl.compile(function, backend=backend)(rl.ones(2, requires_grad=True))

"""`torch.export`: what a program computes, what it checks, and what it refuses."""

import copy
import dataclasses
import io
import threading

import export_cases
import op_cases
import pytest
from export_cases import module_of

import rushlight as rl
from rushlight import nn
from rushlight.export import Dim, export
from rushlight.testing import assert_close

aten, BATCH = rl.ops.aten, [{0: Dim("batch")}]


def reloaded(program):
    rl.export.save(program, file := io.BytesIO())
    return rl.export.load(file)


def program_of(function, example, dynamic_shapes=None):
    return export(module_of(rl, lambda lib, x: function(x)), (example,), dynamic_shapes=dynamic_shapes)


def operators(program):
    graphs = [module.graph for module in program.graph_module.modules()]
    return {node.target for graph in graphs for node in graph.nodes if hasattr(node.target, "_schema")}


@pytest.mark.parametrize("function", export_cases.FUNCTIONS)
def test_a_program_gives_the_models_results_at_other_sizes(function):
    program = export_cases.exported(rl, function)
    core = reloaded(program).run_decompositions()
    assert all(rl.Tag.core in op.tags for op in operators(core) - {aten._assert_scalar.default, aten._assert_async.msg})
    for module in (program.module(), reloaded(program).module(), core.module(), reloaded(core).module()):
        for x in export_cases.inputs(rl) * 2:
            assert_close(module(x), function(rl, x))


@pytest.mark.parametrize("family", ["activations", "core", "fourier", "losses", "pooling", "selection", "shapes"])
def test_ops_are_recorded_as_they_were_called(family):
    for case in op_cases.families()[family]:
        tensors = tuple(map(rl.tensor, case.arrays(case.dtypes[0])))
        model = module_of(rl, lambda lib, x, case=case: case.run(lib, [each.clone() for each in x]))
        if "empty" not in str(case):
            rl.manual_seed(0)
            module = export(model, (tensors,), dynamic_shapes=[Dim.AUTO]).module()
            results, _ = module(tensors), rl.manual_seed(0)
            assert_close(results, model(tensors), equal_nan=True, msg=lambda text, case=case: f"{case}: {text}")


def test_the_graph_is_over_aten_with_lifted_weights_and_symbolic_sizes():
    model = nn.Sequential(nn.Conv2d(1, 2, 3, stride=2), nn.ReLU(), nn.Flatten(0, 1))
    program = export(model, (rl.ones(3, 1, 7, 7),), dynamic_shapes=[{0: Dim("batch", max=9)}])
    calls = [node for node in program.graph.nodes if node.op == "call_function"]
    assert [node.target for node in calls] == [aten.conv2d.default, aten.relu.default, aten.flatten.using_ints]
    assert program.graph_signature.inputs_to_parameters == {"p_0_weight": "0.weight", "p_0_bias": "0.bias"}
    assert str(tuple(calls[-1].meta["val"].shape)) == "(s0*2, 3, 3)"
    assert program.range_constraints["s0"].upper == 9
    assert program.module().state_dict().keys() == model.state_dict().keys()


@pytest.mark.parametrize(
    ("inputs", "complaint"),
    [
        ((rl.ones(9, 2), rl.ones(19)), "between 0 and 8"),
        ((rl.ones(4, 3), rl.ones(9)), r"x.shape\[1\] to be equal to 2"),
        ((rl.ones(4, 2), rl.ones(8)), r"y.shape\[0\] to be equal to 9"),
        ((rl.ones(4, 2, 1), rl.ones(9)), "Expected input 'x'"),
        ((rl.ones(4, 2).long(), rl.ones(9)), "int64"),
        ((rl.ones(4, 2), rl.ones(9), 3), "as it was at export"),
        ((rl.ones(2, 2), rl.ones(5)), r"traced for s0 > 2, as assumed at .*test_programs.py"),
    ],
)
def test_what_was_assumed_is_checked(inputs, complaint):
    class Model(nn.Module):
        def forward(self, x, y, times):
            return x.sum() + y * times if x.shape[0] > 2 else y

    size = Dim("size", max=8)
    program = export(Model(), (rl.ones(3, 2), rl.ones(7), 2), dynamic_shapes=[{0: size}, {0: 2 * size + 1}, None])
    for module in (program.module(), reloaded(program).module(), program.run_decompositions().module()):
        assert_close(module(rl.ones(4, 2), times=2, y=rl.ones(9)), rl.full((9,), 10.0))
        with pytest.raises(RuntimeError, match=complaint):
            module(*(*inputs, 2)[:3])


@pytest.mark.parametrize(
    "function",
    [
        lambda x: x + 1 if x.sum() > 0 else x,
        lambda x: x + 1 if x.sum().item() > 0 else x,
        lambda x: x * float(x.max()),
        lambda x: rl.from_numpy(x.numpy() * 2),
        lambda x: sum(row for row in x[x > 0]),
        lambda x: x if rl.equal(x, -x) else -x,
    ],
)
def test_a_branch_on_data_is_refused_with_its_line(function):
    with pytest.raises(RuntimeError, match=rf"data-dependent.*test_programs.py:{function.__code__.co_firstlineno} "):
        program_of(function, rl.ones(3))
    assert type(rl.ones(3).shape[0]) is int and "shape" not in vars(rl.Tensor)


def test_a_size_that_python_fixes_is_refused_unless_it_is_left_to_the_tracer():
    with pytest.raises(RuntimeError, match=r"dimension 0 of 'x' was declared to vary.*len\(x\)"):
        program_of(lambda x: x / len(x), rl.ones(3), BATCH)
    module = program_of(lambda x: x / len(x), rl.ones(3), [{0: Dim.AUTO}]).module()
    with pytest.raises(RuntimeError, match="traced for s0 == 3"):
        module(rl.ones(4))


def test_a_stated_fact_is_checked_when_the_program_runs():
    def head(x):
        count = x[0].long().item()
        rl._check(count > 0, lambda: "needs a count")
        return x[:count] if count > 0 else x

    module = program_of(head, rl.tensor([2.0, 5, 6])).module()
    assert module(rl.tensor([1.0, 5, 6])).tolist() == [1]
    with pytest.raises(RuntimeError, match="needs a count"):
        module(rl.zeros(3))


@pytest.mark.parametrize("table", [False, {}, None])
def test_state_changes_when_the_program_runs_and_not_while_it_is_exported(table):
    class Counting(nn.Module):
        def __init__(self):
            super().__init__()
            self.norm = nn.BatchNorm1d(2)
            self.register_buffer("total", rl.zeros(2))

        def forward(self, x):
            self.total = self.total + x.sum(0)
            return self.norm(x.mul_(2)) + self.total

    model, x = Counting(), rl.randn(4, 2)
    twin, example, random_state = copy.deepcopy(model), x.clone(), rl.get_rng_state()
    program = export(model, (example,), dynamic_shapes=BATCH)
    program = program if table is False else program.run_decompositions(table)
    assert_close((model.state_dict(), example, rl.get_rng_state()), (twin.state_dict(), x, random_state))
    module = reloaded(program).module()
    for _ in range(2):
        assert_close(module(example), twin(x))
    assert_close((module.state_dict(), example), (twin.state_dict(), x))


def test_a_distribution_still_checks_its_arguments():
    module = program_of(lambda x: rl.distributions.Normal(0.0, x).entropy(), rl.ones(2)).module()
    with pytest.raises(RuntimeError, match="does not accept"):
        module(-rl.ones(2))


def test_gradients_flow_as_in_the_model():
    class Double(rl.autograd.Function):
        forward = staticmethod(lambda ctx, x: x * 2)
        backward = staticmethod(lambda ctx, grad: grad * 2)

    class Model(nn.Linear):
        def forward(self, x):
            with rl.no_grad():
                scale = self.weight.sum()
            return Double.apply(super().forward(x)) * scale + self.weight.data.sum()

    model, x = Model(2, 2), rl.randn(3, 2)
    gradients = [rl.autograd.grad(each(x).sum(), model.weight) for each in (export(model, (x,)).module(), model)]
    assert_close(*gradients)


def test_autocast_vmap_and_compile_inside_a_model_are_recorded():
    def function(x):
        with rl.autocast("cpu", rl.bfloat16):
            low = x @ x.T
        return low, rl.vmap(lambda row: row.sin() * row.sum())(x), rl.compile(lambda y: y * 2)(x)

    module, x = program_of(function, rl.randn(3, 2)).module(), rl.randn(3, 2)
    assert_close(module(x), function(x))


@pytest.mark.parametrize(
    "layer",
    [
        nn.TransformerEncoderLayer(4, 2, 8, batch_first=True),
        nn.LSTM(4, 3, 2, batch_first=True, bidirectional=True, proj_size=2),
        nn.GRU(4, 3, bias=False, batch_first=True),
        nn.Sequential(nn.ReplicationPad1d(1), nn.CELU(-1.5)),
        module_of(rl, export_cases.writes_through_a_reshape),
    ],
    ids=lambda layer: type(layer).__name__,
)
def test_core_aten_from_an_example_of_one_takes_larger_batches(layer):
    module = export(layer.eval(), (rl.ones(1, 5, 4),), dynamic_shapes=BATCH).run_decompositions().module()
    assert_close(module(x := rl.randn(3, 5, 4)), layer(x))


@pytest.mark.parametrize("dtype", [rl.int64, rl.int8, rl.uint8])
def test_a_decomposed_shift_takes_any_count(dtype):
    values = rl.tensor([0, 5, -7, 2**63 - 1, -(2**63)]).to(dtype)[:, None]
    counts = rl.tensor([-64, -1, 0, 2, 7, 8, 62, 63, 64, 100]).to(dtype)

    def shifts(x):
        return x >> counts, x << counts, x >> -1, x << -1

    assert_close(program_of(shifts, values).run_decompositions().module()(values), shifts(values))


def test_atens_elu_takes_the_negative_rate_that_pytorch_decomposes_celu_to():
    x = rl.linspace(-2, 2, 5)
    assert_close(aten.elu(x, -1.5, 1, -1 / 1.5), rl.celu(x, -1.5))


def test_a_decomposition_can_be_kept_out_or_replaced():
    program = export(nn.Sequential(nn.Linear(2, 2), nn.SiLU()), (rl.ones(3, 2),))
    table = rl.export.default_decompositions()
    del table[aten.linear.default]
    table[aten.silu.default] = rl.tanh
    assert operators(program.run_decompositions(table)) == {aten.linear.default, aten.tanh.default}


def test_dataclasses_and_varying_ints_are_inputs():
    Pair = dataclasses.make_dataclass("Pair", ["first", "second"])
    rl.export.register_dataclass(Pair, serialized_type_name="tests.Pair")
    model = module_of(rl, lambda lib, pair: Pair(pair.first.repeat(pair.second), None))
    program = export(model, (Pair(rl.ones(2), 3),), dynamic_shapes=[[None, Dim.DYNAMIC]])
    assert reloaded(program).module()(Pair(rl.ones(2), 4)).first.shape == (8,)


def test_only_the_tracing_thread_is_exporting():
    seen = []

    def look(x):
        seen.append((rl.compiler.is_exporting(), isinstance(x.shape[0], rl.SymInt)))
        return x

    def function(x):
        (thread := threading.Thread(target=look, args=(x,))).start()
        thread.join()
        return look(x)

    look(program_of(function, rl.ones(3), BATCH).module()(rl.ones(2)))
    assert seen == [(False, False), (True, True), (False, False)]


@pytest.mark.parametrize(
    ("shapes", "complaint"),
    [({"y": None}, "must have the keys"), ([{2: Dim("n")}], "does not suit"), ([{0: Dim("n", min=4)}], "between 4")],
)
def test_dynamic_shapes_must_suit_the_example(shapes, complaint):
    with pytest.raises(RuntimeError, match=complaint):
        program_of(rl.neg, rl.ones(3), shapes)


def test_symbolic_arithmetic_agrees_with_that_of_ints():
    import operator
    import random

    from rushlight._base.symbols import Symbolic

    names = ["add", "sub", "mul", "floordiv", "mod"]
    choices, steps = random.Random(0), [*(getattr(operator, name) for name in names), rl.sym_max, rl.sym_min]
    for _ in range(300):
        known = {"a": choices.randint(0, 9), "b": choices.randint(0, 9)}
        pairs = [(rl.SymInt(name, 5, low=0), value) for name, value in known.items()] + [(n, n) for n in (-3, 1, 2, 4)]
        for _ in range(6):
            step, (a, x), (b, y) = choices.choice([*steps, operator.lt]), *choices.choices(pairs, k=2)
            if step not in steps[3:5] or (y and getattr(b, "hint", b)):
                made, wanted = step(a, b), step(x, y)
                if isinstance(made, Symbolic):
                    assert made.evaluate(lambda each, known=known: known[each.text]) == wanted
                    assert made.low <= wanted <= made.high
                else:
                    assert made == wanted
                pairs += [(made, wanted)] * (step is not operator.lt)


@rl.library.custom_op("exported::linear", mutates_args=())
def positives(x: rl.Tensor) -> rl.Tensor:
    return x[x > 0]


@rl.library.custom_op("exported::gather_into", mutates_args=["total"])
def gather_into(x: rl.Tensor, total: rl.Tensor) -> None:
    total.add_(x.sum())


@pytest.mark.parametrize("shapes", [None, BATCH])
@pytest.mark.parametrize("choose", [positives, lambda x: x.relu().to_sparse().values()])
def test_values_may_decide_the_size_of_what_an_unknown_op_gives(choose, shapes):
    program = program_of(lambda x: x.new_ones(choose(x).shape[0]), rl.ones(3), shapes)
    assert program.module()(rl.tensor([1.0, -1, 1])).tolist() == [1, 1]


def test_an_op_may_write_to_a_later_argument():
    class Totals(nn.Module):
        def __init__(self):
            super().__init__()
            self.register_buffer("total", rl.zeros(()))

        def forward(self, x):
            gather_into(x, self.total)
            gather_into(x, fresh := rl.zeros(()))
            return x * fresh.item()

    program = export(model := Totals(), (rl.ones(2),))
    assert model.total == 0
    assert program.module()(rl.tensor([1.0, 2])).tolist() == [3, 6] and model.total == 3

"""What `compile` returns, and its options."""

import copy
import inspect
import pickle

import pytest
from compiled import CALLS

import rushlight as rl
from rushlight import nn


def test_a_compiled_module_stands_in_for_the_original():
    layer = nn.Linear(2, 1)
    compiled, input = rl.compile(layer, mode="max-autotune"), rl.ones(2)
    assert compiled(input).equal(layer(input)) and copy.deepcopy(compiled)(input).equal(layer(input))
    assert list(compiled.state_dict()) == ["_orig_mod.weight", "_orig_mod.bias"]
    compiled.note = "kept"
    assert (compiled.in_features, layer.note) == (2, "kept") and compiled._orig_mod is layer
    assert not compiled.eval().training and not layer.training
    assert layer.train().training and compiled.training


def test_a_copy_of_a_compiled_module_keeps_its_options_and_runs_its_own_weights():
    def doubling(graph, inputs):
        return lambda *args: [each * 2 for each in graph(*args)]

    for wrap, factor in ((lambda layer: rl.compile(layer, backend=doubling), 2), (rl.compiler.disable, 1)):
        twin = copy.deepcopy(wrap(nn.Linear(1, 1, bias=False)))
        nn.init.constant_(twin.weight, 3)
        assert twin(rl.ones(1)).item() == 3 * factor
    with pytest.raises(RuntimeError, match="is disabled"):
        rl.compile(lambda x: twin(x), fullgraph=True)(rl.ones(1))


def test_compile_as_a_decorator():
    assert rl.compile(fullgraph=True)(lambda x: x * 2)(rl.ones(1)).item() == 2


@rl.compile
def doubled(x, factor=2):
    """Twice as much."""
    return x * factor


def programs_of(compiled, *inputs):
    for _ in range(CALLS):
        compiled(*inputs)
    return [line for line in compiled.explain().splitlines() if " ops ran " in line]


def test_a_compiled_function_looks_like_its_own():
    class Scaler:
        factor = 3
        scale = rl.compile(lambda self, x: x * self.factor)

    assert (doubled.__name__, doubled.__doc__, str(inspect.signature(doubled))) == (
        "doubled",
        "Twice as much.",
        "(x, factor=2)",
    )
    assert pickle.loads(pickle.dumps(doubled)) is doubled and doubled(x=rl.ones(1), factor=4).item() == 4
    assert pickle.loads(pickle.dumps(rl.compile(rl.neg)))(rl.ones(1)).item() == -1
    assert Scaler().scale(rl.ones(1)).item() == 3


def test_a_copy_of_a_compiled_module_uses_its_own_weights():
    in_place = nn.Linear(1, 1, bias=False)
    in_place.compile()
    assert len(programs_of(in_place.forward, rl.ones(1))) == 1 and list(in_place.state_dict()) == ["weight"]
    for module in (in_place, rl.compile(nn.Linear(1, 1, bias=False))):
        for twin in (copy.deepcopy(module), pickle.loads(pickle.dumps(module))):
            nn.init.constant_(twin.weight, 7)
            assert twin(rl.ones(1)).item() == 7 != module(rl.ones(1)).item()


def test_explain_names_the_line_of_each_break():
    @rl.compiler.disable(reason="it is odd")
    def odd(x):
        return x.cos()

    def step(x):
        x = x * x.sum().item()
        x = odd(x.sin())
        return x.exp()

    start = step.__code__.co_firstlineno
    found = programs_of(rl.compile(step), rl.ones(2))
    assert found[0].startswith(f"{__file__}:{start + 1}: Python needed a tensor's values; 1 ops")
    assert found[1].startswith(f"{__file__}:{start + 2}: odd is disabled (it is odd); 2 ops")
    assert "the function returned; 1 ops" in found[2]


@pytest.mark.parametrize(
    "step", [lambda x: x if x.sum() > 0 else -x, lambda x: rl.compiler.graph_break(), rl.compiler.disable(rl.neg)]
)
def test_fullgraph_refuses_a_break(step):
    with pytest.raises(RuntimeError, match="fullgraph=True allows no break"):
        rl.compile(step, fullgraph=True)(rl.ones(2))
    assert not rl.compiler.is_compiling()


def test_fullgraph_allows_our_own_checks():
    step = rl.compile(lambda x: (rl.distributions.Categorical(x).sample(), rl.compiler.is_compiling()), fullgraph=True)
    assert step(rl.ones(1)) == (0, True)


def test_what_switches_deferring_off():
    x = rl.ones(2)
    assert rl.compile(rl.neg, disable=True) is rl.neg and not programs_of(rl.compile(rl.neg, backend="eager"), x)
    with rl.compiler.set_stance("force_eager"):
        assert not programs_of(rl.compile(rl.neg), x)
    eagerly = rl.compiler.set_stance("force_eager")(programs_of)
    assert (
        programs_of(rl.compile(rl.neg), x) and not eagerly(rl.compile(rl.neg), x) and programs_of(rl.capture(rl.neg), x)
    )


def test_unknown_options_are_refused():
    for options in ({"backend": "tvm"}, {"mode": "fastest"}, {"mode": "default", "options": {}}):
        with pytest.raises(RuntimeError, match="compile: "):
            rl.compile(abs, **options)
    with pytest.raises(NotImplementedError, match="fail_on_recompile"):
        rl.compiler.set_stance("fail_on_recompile")

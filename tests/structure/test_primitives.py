"""Every primitive has an identity: a unique name, a schema, a shape rule, and attributes that are plain data."""

import subprocess
import sys
from itertools import chain, repeat
from types import EllipsisType, NoneType

import pytest
from op_cases import all_cases

import rushlight as rl
from rushlight._core.kinds import Kind
from rushlight._dispatch import Primitive
from rushlight._dispatch.levels import Level, as_results
from rushlight._dispatch.op_index import HOMES
from rushlight._dispatch.registry import PRIMITIVES, primitive_named
from rushlight._dispatch.schemas import schema_of

NAMES = [name for _, namespace, names in HOMES if namespace == "primitive" for name in names.split()]
PLAIN = (NoneType, EllipsisType, bool, int, float, complex, str, rl.dtype, Kind)


def is_plain(value):
    if isinstance(value, slice):
        return is_plain((value.start, value.stop, value.step))
    return all(map(is_plain, value)) if isinstance(value, tuple) else isinstance(value, PLAIN)


FITS = {
    "tensor": rl.is_tensor,
    "optional": lambda value: rl.is_tensor(value) or is_plain(value),
    "generator": lambda value: isinstance(value, rl.Generator),
    "attribute": is_plain,
}


class Checking(Level):
    is_transform = False  # so that fused kernels run

    def process(self, primitive, args):
        assert primitive_named(primitive.name) is primitive
        schema = schema_of(primitive)
        assert len(args) >= len(schema) - 1 if schema[-1].starred else len(args) == len(schema), primitive
        for parameter, arg in zip(chain(schema, repeat(schema[-1])), args):
            assert FITS[parameter.role](arg), f"{primitive} got {type(arg)} for {parameter}"
        results = primitive(*args)
        try:
            described = primitive.shape(*args)
        except (NotImplementedError, RuntimeError) as error:
            assert "meta" in str(error)
            assert primitive.name in SHAPED_BY_DATA
            return results
        promised = [(tuple(each[0]), each[1]) for each in (described if type(described) is list else [described])]
        made = [] if results is None else [(tuple(each.shape), each.dtype) for each in as_results(results)]
        assert promised == made, primitive
        return results


SHAPED_BY_DATA = {"bincount", "nonzero", "nonzero_indices", "repeat_interleave", "unique"}


def test_each_has_its_own_name_a_schema_and_a_shape_rule():
    assert len(set(NAMES)) == len(NAMES) > 390
    for name in NAMES:
        primitive = primitive_named(name)
        assert primitive.name == name and callable(primitive.shape)
        tensors = {each.name for each in schema_of(primitive) if each.role in ("tensor", "optional")}
        assert {rule[2:] for rule in primitive.rules} <= tensors, name
        assert set((primitive.operands or "").replace("?", "").split()) <= tensors, name
    assert PRIMITIVES.keys() - NAMES == {"copy_"}


def test_a_second_primitive_of_one_name_is_refused():
    first = primitive_named("add")
    with pytest.raises(ValueError, match="already has a primitive named 'add'"):
        Primitive("add", forward=lambda xp, input: input)
    assert primitive_named("add") is first
    with pytest.raises(KeyError, match="No primitive is named 'plus'"):
        primitive_named("plus")


def test_a_lookup_loads_the_family_and_a_family_may_be_imported_again():
    code = """
import sys
from rushlight._dispatch.registry import PRIMITIVES, primitive_named
assert "one_hot" not in PRIMITIVES
first = primitive_named("one_hot")
del sys.modules["rushlight._ops.ordering.counting"]  # as an interrupted import leaves it
import rushlight._ops.ordering.counting
assert primitive_named("one_hot") is not first
"""
    subprocess.run([sys.executable, "-c", code], check=True)


def run_both_ways(case, dtype):
    tensors = [rl.tensor(array) for array in case.arrays(dtype)]
    for spec, tensor in zip(case.specs, tensors):
        tensor.requires_grad_(spec.varies and tensor._kind.differentiable and "grad" not in case.skipped)
    with Checking():
        results = [each for each in case.run(rl, tensors) if rl.is_tensor(each) and each.requires_grad]
        if results:
            sum(each.abs().sum() for each in results).backward()


@pytest.mark.filterwarnings("ignore:.*deprecated")
@pytest.mark.parametrize("case", all_cases())
def test_calls_match_the_schema_and_the_shape_rule(case):
    for dtype in case.dtypes:
        run_both_ways(case, dtype)


BEYOND_THE_TABLE = {
    "draws": lambda x: [rl.rand(2), rl.randperm(3), rl.randint(3, (2,)), rl.dropout(x, 0.5, True)],
    "fills": lambda x: [x.exponential_(), x.cauchy_(), x.log_normal_(), x.geometric_(0.5)],
    "samplers": lambda x: [x.bernoulli(), x.multinomial(2), rl.poisson(x), rl.binomial(x, x)],
    "normal": lambda x: [rl.normal(x, 1.0), rl.normal(0.0, x)],
    "gamma": lambda x: rl.distributions.Gamma(x.requires_grad_(), 1.0).rsample().sum().backward(),
    "beta": lambda x: rl.distributions.Beta(x.requires_grad_(), x).rsample().sum().backward(),
    "bounds": lambda x: rl.distributions.Uniform(-x, 2 * x).log_prob(x),
    "triangles": lambda x: [f(3, 5, k) for f in (rl.tril_indices, rl.triu_indices) for k in range(-5, 8)],
    "step": lambda x: [x.requires_grad_().sum().backward(), rl.optim.Adam([x]).step()],
}


@pytest.mark.parametrize("name", BEYOND_THE_TABLE)
def test_calls_beyond_the_table_match_too(name):
    with Checking():
        BEYOND_THE_TABLE[name](rl.full((2, 3), 0.5))

"""Private parts of PyTorch on which other libraries build."""

import collections
import gc
import pickle
import subprocess
import sys

import pytest

import rushlight as rl
from rushlight import nn
from rushlight.compat import functorch
from rushlight.jit._trace_graph import _get_trace_graph
from rushlight.utils import _pytree
from rushlight.utils.data.dataloader import DataLoader, _BaseDataLoaderIter, _DatasetKind
from rushlight.utils.weak import WeakIdKeyDictionary


def test_a_parameter_subclass_can_pass_a_call_on_to_its_base():
    class Packed(nn.Parameter):
        @classmethod
        def __torch_function__(cls, func, types, args=(), kwargs=None):
            return super().__torch_function__(func, types, args, kwargs)

    doubled = Packed(rl.ones(2)) * 2
    assert type(doubled) is rl.Tensor and doubled.tolist() == [2, 2]
    assert type(Packed(rl.ones(2)).data) is rl.Tensor


def test_a_method_that_takes_only_sizes_takes_them_one_by_one():
    assert rl.ones(1).broadcast_to(2, 3).shape == (2, 3) and rl.ones(2, 3).count_nonzero(0, 1) == 6
    with pytest.raises(TypeError, match="at most"):
        rl.ones(1).unsqueeze(0, 1)


def test_an_iterator_of_another_library_gets_keys_and_a_fetcher():
    class Theirs(_BaseDataLoaderIter):
        def _next_data(self):
            fetcher = _DatasetKind.create_fetcher(self._dataset_kind, self._dataset, True, self._collate_fn, False)
            return fetcher.fetch(self._next_index())

    batches = Theirs(DataLoader(range(5), 3))
    assert [each.tolist() for each in batches] == [[0, 1, 2], [3, 4]] and batches._num_yielded == 2


def test_a_wrapped_exception_crosses_processes():
    try:
        int("x")
    except ValueError:
        wrapped = pickle.loads(pickle.dumps(rl._utils.ExceptionWrapper(where="in a worker")))
    with pytest.raises(ValueError, match="Caught ValueError in a worker"):
        wrapped.reraise()


def test_a_weak_dictionary_tells_equal_tensors_apart_and_lets_them_go():
    first, second = rl.ones(2), rl.ones(2)
    names = WeakIdKeyDictionary({first: "first", second: "second"})
    del first
    gc.collect()
    assert [(key is second, name) for key, name in names.items()] == [(True, "second")]


def test_an_ensemble_of_functional_modules_gives_each_models_result():
    models, x = [nn.Linear(2, 1) for _ in range(3)], rl.randn(2)
    function, parameters, buffers = functorch.combine_state_for_ensemble(models)
    found = functorch.vmap(function, (0, 0, None))(parameters, buffers, x)
    rl.testing.assert_close(found, rl.stack([model(x) for model in models]))


def test_functorch_is_a_package_under_the_alias():
    code = "import functorch, torch; print(functorch.grad(torch.square)(torch.tensor(3.0)).item())"
    assert subprocess.check_output([sys.executable, "-m", "rushlight", "run", "-c", code], text=True) == "6.0\n"


def test_a_trace_graph_names_calls_as_aten_does():
    graph, _ = _get_trace_graph(nn.Sequential(nn.ConvTranspose1d(2, 3, 2), nn.Linear(5, 1)), rl.ones(1, 2, 4))
    convolution, linear = graph.nodes()
    assert (convolution.kind(), [*convolution.inputs()][6].toIValue()) == ("aten::_convolution", True)
    assert [each.type().sizes() for each in linear.inputs()] == [[1, 3, 5], [1, 5], [1]]


def test_each_leaf_of_a_tree_has_a_path():
    tree = {"a": [1, (2,)], "b": collections.namedtuple("Pair", "left")(3)}
    paths = _pytree.tree_map_with_path(lambda path, leaf: _pytree.keystr(path), tree)
    assert _pytree.tree_leaves(paths) == ["['a'][0]", "['a'][1][0]", "['b'].left"]


def test_libraries_can_ask_about_memory_and_modes():
    x = rl.ones(3)
    assert rl._C._is_alias_of(x, x[1:]) and not rl._C._is_alias_of(x, x.clone())
    with rl.autograd.forward_ad.dual_level(), rl.autocast("cpu"):
        assert rl.autograd.forward_ad._current_level == 0 and rl.is_autocast_cpu_enabled()
    assert rl.autograd.forward_ad._current_level == -1
    assert rl._C.parse_schema("fill(Tensor! out) -> ()").arguments[0].is_write


def test_every_name_that_libraries_import_can_be_imported_and_a_placeholder_raises():
    code = """
from rushlight.compat.finder import NAMED
for path, names in NAMED.items():
    exec(f"import torch.{path}")
    for name in names:
        exec(f"from torch.{path} import {name.partition('.')[0]}")
from torch._inductor.custom_graph_pass import CustomGraphPass
class Mine(CustomGraphPass): pass
Mine()
"""
    done = subprocess.run([sys.executable, "-m", "rushlight", "run", "-c", code], text=True, capture_output=True)
    assert "CustomGraphPass is not available" in done.stderr.splitlines()[-1], done.stderr


def test_jit_isinstance_looks_inside_containers():
    kinds = list[int], list[str], tuple[int, int], list[int] | None, dict[str, int], list
    assert [rl.jit.isinstance([1, 2], kind) for kind in kinds] == [True, False, False, True, False, True]

"""Names and habits that libraries rely on, each found by running one. tests/clients runs the libraries themselves."""

import copy
import pickle
import subprocess
import sys
import threading
from collections import namedtuple

import pytest
from rushlight._higher_order_ops.associative_scan import associative_scan

import rushlight as rl
from rushlight import nn
from rushlight.cli.support import lacking
from rushlight.func import debug_unwrap, functionalize, rearrange
from rushlight.testing import assert_close
from rushlight.utils import _pytree as pytree
from rushlight.utils.flop_counter import FlopCounterMode


@pytest.mark.parametrize("first", ["", "import rushlight.nn"])
def test_under_the_alias_torch_shows_its_own_name_and_all_its_optimizers(first):
    source = f"""{first}
import io, torch
print(torch.__name__, torch.Tensor, torch.nn.Parameter, "Rprop" in vars(torch.optim))
torch.save([torch.Tensor, torch.nn.Parameter], file := io.BytesIO())
print(torch.load(io.BytesIO(file.getvalue())) == [torch.Tensor, torch.nn.Parameter])"""
    output = subprocess.check_output([sys.executable, "-m", "rushlight", "run", "-c", source], text=True)
    assert output == "torch <class 'torch.Tensor'> <class 'torch.nn.parameter.Parameter'> True\nTrue\n"


def test_placeholders_serve_in_annotations_and_as_keys_but_raise_when_called():
    assert not isinstance(3, rl.SymInt | rl.Stream | rl.fx.proxy.Proxy | rl.fx.node.Node)
    aten = rl.ops.aten
    assert {aten.sort.default: 1, aten.sort.stable: 2}[aten.sort.default] == 1
    assert not hasattr(aten, "no_such_op") and not hasattr(aten.sort, "no_such_overload")
    with pytest.raises(NotImplementedError, match=r"torch\.PyTorchFileReader is"):
        rl.PyTorchFileReader()


def test_an_object_that_overrides_every_op_is_still_no_tensor():
    class Lazy:
        @classmethod
        def __torch_function__(cls, func, types, args=(), kwargs=None):
            return "overridden"

    assert rl.sin(Lazy()) == "overridden"
    assert (rl.is_tensor(Lazy()), rl.is_storage(Lazy())) == (False, False) and rl.typename(Lazy()).endswith("Lazy")


def test_the_arguments_of_to_can_be_parsed_alone():
    assert rl._C._nn._parse_to(rl.float64) == (None, rl.float64, False, None)
    assert rl._C._nn._parse_to("cpu", non_blocking=True) == (rl.device("cpu"), None, True, None)


def test_check_counts_a_function_that_only_refuses_as_lacking():
    assert all(lacking(f"torch.{name}") for name in ("Tensor.to_mkldnn",))
    assert not any(lacking(f"torch.{name}") for name in ("Tensor.to_dense", "Tensor.grad", "float32", "nn.Linear"))


def test_an_associative_scan_runs_over_a_nest_in_both_directions():
    def compose(first, second):
        return first[0] * second[0], second[0] * first[1] + second[1]

    steps = rl.tensor([[2, 3, 4]]), rl.tensor([[1, 0, 5]])
    assert [each.tolist() for each in associative_scan(compose, steps, 1)] == [[[2, 6, 24]], [[1, 3, 17]]]
    assert [each.tolist() for each in associative_scan(compose, steps, -1, True)] == [[[24, 12, 4]], [[31, 15, 5]]]


@pytest.mark.parametrize("base", [rl.distributions.Transform, rl.distributions.Distribution])
def test_a_transform_or_a_distribution_can_also_be_a_module(base):
    class Learned(base, nn.Module):
        arg_constraints, __hash__ = {}, object.__hash__

        def __init__(self):
            super().__init__()
            self.net = nn.Linear(1, 1)

    assert list(Learned().state_dict()) == ["net.weight", "net.bias"]


def test_multithreading_of_backward_is_a_setting_that_a_block_restores():
    with rl.autograd.set_multithreading_enabled(False):
        assert not rl.autograd.is_multithreading_enabled()
    assert rl.autograd.is_multithreading_enabled()


def test_futures_chain_and_collect_across_threads():
    first, second = rl.futures.Future(), rl.futures.Future()
    both = rl.futures.collect_all([first, second.then(lambda done: 2 * done.value())])
    first.set_result(1)
    assert not both.done()
    with pytest.raises(RuntimeError, match="no value yet"):
        second.value()
    threading.Thread(target=second.set_result, args=(5,)).start()
    assert rl.futures.wait_all(both.wait()) == [1, 10] and rl.futures.collect_all([]).value() == []
    with pytest.raises(RuntimeError, match="only once"):
        first.set_result(2)
    with pytest.raises(RuntimeError, match="ZeroDivisionError"):
        rl.futures.collect_all([first.then(lambda _: 1 / 0)]).wait()


def test_a_library_can_ask_which_transforms_are_running():
    asked = rl._C._functorch

    def look(x):
        assert rl._C._are_functorch_transforms_active()
        assert [each.key().name for each in asked.get_interpreter_stack()] == ["Vmap", "Grad"]
        assert not asked.is_batchedtensor(x) and asked.is_batchedtensor(asked.get_unwrapped(x))
        assert debug_unwrap(x).shape == (4, 3)
        return x.sum()

    rl.vmap(rl.func.grad(look))(rl.ones(4, 3))
    assert not rl._C._are_functorch_transforms_active() and asked.get_interpreter_stack() is None


def test_a_library_can_walk_a_pytree_by_the_table_of_nodes():
    for tree in ({"a": 1, "b": 2}, namedtuple("Point", "x y")(1, 2)):
        node = pytree.SUPPORTED_NODES[pytree._get_node_type(tree)]
        children, context = node.flatten_fn(tree)
        assert children == [1, 2] and node.unflatten_fn(children, context) == tree
    assert str not in pytree.SUPPORTED_NODES


def test_the_elements_of_a_tensor_print_alone():
    assert rl._tensor_str._tensor_str(rl.eye(2).long(), indent=0) == "[[1, 0],\n [0, 1]]"
    assert rl._tensor_str.PRINT_OPTS.threshold == 1000


def test_flops_are_counted_for_each_module_and_for_backward():
    model = nn.Sequential(nn.Conv2d(4, 6, 3, groups=2), nn.Flatten(), nn.Linear(54, 7))
    convolution, linear = 2 * 54 * 2 * 9, 2 * 54 * 7
    with FlopCounterMode(display=False) as counter:
        model(rl.ones(1, 4, 5, 5, requires_grad=True)).sum().backward()
    model(rl.ones(1, 4, 5, 5))
    counts = {name: sum(each.values()) for name, each in copy.deepcopy(counter).get_flop_counts().items()}
    forward = {"Sequential": convolution + linear, "Sequential.0": convolution, "Sequential.2": linear}
    assert counts == {"Global": 3 * (convolution + linear)} | {name: 3 * flops for name, flops in forward.items()}
    assert counter.get_table(depth=1).split() == ["Module", "FLOP", "Global", "8,100", "Sequential", "8,100"]
    with counter:
        nn.functional.scaled_dot_product_attention(rl.ones(1, 2, 3, 4), rl.ones(1, 2, 5, 4), rl.ones(1, 2, 5, 4))
    assert counter.get_total_flops() == 2 * 2 * 3 * 5 * (4 + 4)


def test_a_gradient_adds_up_in_its_own_dtype():
    x = rl.ones(2, dtype=rl.bfloat16, requires_grad=True)
    x.grad_dtype = rl.float32
    x.requires_grad_(False).requires_grad_()
    for factor in (256, 1):
        (x * factor).sum().backward()
    assert x.grad.tolist() == [257, 257]  # bfloat16 has no such number.
    assert copy.deepcopy(x).grad_dtype is rl.float32 and pickle.loads(pickle.dumps(x)).grad_dtype is rl.bfloat16
    with pytest.raises(RuntimeError, match="grad to None"):
        x.grad_dtype = rl.float64
    with pytest.raises(RuntimeError, match="dtype"):
        x.grad = x.detach()
    with pytest.raises(RuntimeError, match="leaf"):
        (x * 2).grad_dtype = rl.float32


@pytest.mark.parametrize("dtype", [rl.float64, rl.bfloat16])
@pytest.mark.parametrize("options", [{}, {"momentum": 0.9}])
def test_an_optimizer_reads_a_gradient_of_another_dtype(dtype, options):
    weight = nn.Parameter(rl.zeros(40))
    weight.grad_dtype = dtype
    (weight @ rl.arange(40.0)).backward()
    rl.optim.SGD([weight], lr=1, **options).step()
    assert_close(weight.detach(), -rl.arange(40.0))


def test_functionalize_keeps_writes_to_arguments_and_can_copy_views():
    x = rl.zeros(2)
    functionalize(lambda x: x.add_(1)[0], remove="mutations_and_views")(x).add_(5)
    functionalize(lambda x: x.add_(1)[1])(x).add_(5)
    assert x.tolist() == [2, 7]


def test_rearrange_splits_moves_and_merges():
    x = rl.arange(48).view(2, 6, 2, 2)
    expected = x.view(2, 2, 3, 4).permute(2, 0, 1, 3).reshape(6, 1, 2, 4)
    assert_close(rearrange(x, "b (h w) ... -> (w b) 1 h (...)", h=2), expected)
    assert_close(rearrange(list(x), "b ... c -> c ... b"), x.transpose(0, 3))
    for pattern in ("a b c d", "a b -> b a", "a (b c) ... -> a b c ...", "a a ... -> a a ...", "a (b ... -> a b ..."):
        with pytest.raises(ValueError, match="rearrange"):
            rearrange(x, pattern)


def test_what_libraries_import_from_distributed_raises_only_when_used():
    from rushlight.distributed import fsdp, rpc, tensor

    assert not rpc.is_available() and not isinstance(rl.ones(1), tensor.DTensor | fsdp.FSDPModule)
    assert tensor.Shard(0) == tensor.Shard(dim=0) != tensor.Shard(1)
    for use, name in ((fsdp.FullyShardedDataParallel, "fsdp.FullyShardedDataParallel"), (rpc.init_rpc, "rpc.init_rpc")):
        with pytest.raises(NotImplementedError, match=f"torch.distributed.{name} is"):
            use(rl.ones(1))


def test_parallel_lists_are_grouped_by_the_dtypes_in_the_first():
    from rushlight.utils._foreach_utils import _group_tensors_by_device_and_dtype

    single, double = rl.ones(1), rl.ones(1, dtype=rl.float64)
    groups = _group_tensors_by_device_and_dtype([[single, double, single], [], ["a", "b", "c"]], with_indices=True)
    assert groups == {
        (single.device, rl.float32): ([[single, single], [], ["a", "c"]], [0, 2]),
        (single.device, rl.float64): ([[double], [], ["b"]], [1]),
    }


def test_a_loader_can_declare_its_dataset_a_stream():
    from rushlight.utils.data.dataloader import DataLoader, _DatasetKind

    loader = DataLoader(None, batch_size=None, sampler=[None] * 3)
    vars(loader).update(dataset={7}, _dataset_kind=_DatasetKind.Iterable)
    assert list(loader) == [7]


def test_tensors_on_the_cpu_have_no_device_states():
    assert rl.utils.checkpoint.get_device_states(rl.ones(1), 2) == ([], [])


def test_cudnn_flags_hold_for_their_block():
    cudnn = rl.backends.cudnn
    with cudnn.flags(benchmark=True, deterministic=True):
        assert (cudnn.enabled, cudnn.benchmark, cudnn.deterministic) == (False, True, True)
    assert (cudnn.enabled, cudnn.benchmark, cudnn.deterministic) == (True, False, False)


def test_cudnn_flags_take_pytorchs_parameters_and_no_others():
    cudnn = rl.backends.cudnn
    for precision, allowed in (("none", False), ("ieee", False), ("tf32", True)):
        with cudnn.flags(allow_tf32=False, fp32_precision=precision, depthwise_kernel="native"):
            assert cudnn.allow_tf32 is allowed
    with pytest.raises(TypeError, match="determinstic"):
        cudnn.flags(determinstic=True)
    for name in ("fp32_precision", "depthwise_kernel"):
        with pytest.raises(RuntimeError, match=name), cudnn.flags(**{name: "bf16"}):
            pass

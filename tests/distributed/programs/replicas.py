"""`DistributedDataParallel` and `SyncBatchNorm`, against one process that computes every rank's loss."""

import copy
import warnings

import torch
import torch.distributed as dist
from checks import check, ours_only, raises, rank, run_checks, size
from torch import nn
from torch.nn.parallel import DistributedDataParallel
from torch.testing import assert_close
from torch.utils.checkpoint import checkpoint

TINY = 1e-6  # A bucket for each parameter.


class Branches(nn.Module):
    def __init__(self):
        super().__init__()
        self.first, self.left, self.right, self.last = (nn.Linear(3, 3) for _ in range(4))

    def forward(self, x, route=("left", "right")):
        x = self.first(x).tanh()
        for name in route:
            x = checkpoint(self.last, x, use_reentrant=True) if name == "again" else getattr(self, name)(x).tanh()
        return {"output": self.last(x)}


def batch(owner, step=0):
    return torch.randn(4, 3, generator=torch.Generator().manual_seed(10 * owner + step))


def loss(model, owner, step=0, **options):
    return model(batch(owner, step), **options)["output"].square().mean()


def pair(**options):
    alone = Branches()
    return DistributedDataParallel(copy.deepcopy(alone), **options), alone


def assert_same_gradients(wrapped, alone):
    assert_close(*([parameter.grad for parameter in model.parameters()] for model in (wrapped, alone)))


def mean_backward(loss_of):
    (sum(loss_of(owner) for owner in range(size)) / size).backward()


@check
def every_rank_starts_from_the_first_and_follows_its_buffers():
    model = nn.Sequential(nn.Linear(3, 100_000), nn.BatchNorm1d(100_000))
    for tensor in model.state_dict().values():
        tensor.fill_(rank + 1)
    wrapped = DistributedDataParallel(model).eval()
    assert all(name.startswith("module.") and (tensor == 1).all() for name, tensor in wrapped.state_dict().items())
    model[1].running_mean.fill_(rank + 5)
    with torch.no_grad():
        wrapped(batch(rank))
        assert (model[1].running_mean == 5).all()
        if rank == 0:  # Evaluation on one rank, once a first call has been made by all.
            wrapped(batch(rank))


@check
def gradients_are_averaged_and_add_up():
    for cap in (None, TINY):
        wrapped, alone = pair(bucket_cap_mb=cap)
        for step in range(2):
            (wrapped.module.last.weight.sum() * rank + loss(wrapped, rank, step)).backward()
            mean_backward(lambda owner: alone.last.weight.sum() * owner + loss(alone, owner, step))  # noqa: B023
            assert_same_gradients(wrapped, alone)


@check
def no_sync_holds_the_average_back():
    wrapped, alone = pair(bucket_cap_mb=TINY, find_unused_parameters=True)
    with wrapped.no_sync():
        loss(wrapped, rank).backward()
    loss(alone, rank).backward()
    assert_same_gradients(wrapped, alone)
    loss(wrapped, rank, 1, route=()).backward()
    alone.zero_grad()
    mean_backward(lambda owner: loss(alone, owner) + loss(alone, owner, 1, route=()))
    assert_same_gradients(wrapped, alone)


@check
def parameters_may_be_unused_on_some_ranks_or_on_all():
    wrapped, alone = pair(bucket_cap_mb=TINY, find_unused_parameters=True)
    loss(wrapped, rank, route=["left"] * rank).backward()
    mean_backward(lambda owner: loss(alone, owner, route=["left"] * owner))
    assert_same_gradients(wrapped, alone)
    assert wrapped.module.right.weight.grad is None


@check
def hooks_change_a_gradient_before_it_is_averaged():
    def scale(leaf):
        leaf.grad.mul_(rank)

    wrapped, alone = pair(bucket_cap_mb=TINY)
    for parameter in wrapped.parameters():
        parameter.register_post_accumulate_grad_hook(scale)
    loss(wrapped, rank).backward()
    mean_backward(lambda owner: owner * loss(alone, owner))
    assert_same_gradients(wrapped, alone)


@ours_only
def a_parameter_may_get_its_gradient_in_several_nested_passes():
    wrapped, alone = pair(bucket_cap_mb=TINY)
    loss(wrapped, rank, route=["again"] * (rank + 1)).backward()
    mean_backward(lambda owner: loss(alone, owner, route=["again"] * (owner + 1)))
    assert_same_gradients(wrapped, alone)


@ours_only
def two_forward_passes_may_precede_their_backward_passes():
    wrapped, alone = pair()
    for each in [loss(wrapped, rank, step) for step in range(2)]:
        each.backward()
    mean_backward(lambda owner: loss(alone, owner) + loss(alone, owner, 1))
    assert_same_gradients(wrapped, alone)


@ours_only
def a_bucket_leaves_before_the_backward_pass_ends():
    wrapped, alone = pair(bucket_cap_mb=TINY)
    seen = []

    def look(grad):
        wrapped.process_group._gradient_lane.drain()
        seen.append(wrapped.reducer.buckets[0].buffer.clone())

    wrapped.module.first.register_forward_hook(lambda module, inputs, output: output.register_hook(look) and None)
    loss(wrapped, rank).backward()
    mean_backward(lambda owner: loss(alone, owner))
    assert_close(seen, [alone.last.bias.grad])


@ours_only
def a_layer_may_be_thawed_and_a_failed_pass_forgotten():
    alone = Branches()
    (module := copy.deepcopy(alone)).left.requires_grad_(False)
    wrapped = DistributedDataParallel(module, bucket_cap_mb=TINY)
    wrapped.requires_grad_(True)
    failing = module.first.weight.register_hook(lambda grad: 1 / 0)
    with raises(ZeroDivisionError):
        loss(wrapped, rank).backward()
    failing.remove()
    wrapped.zero_grad()
    loss(wrapped, rank).backward()
    mean_backward(lambda owner: loss(alone, owner))
    assert_same_gradients(wrapped, alone)


@check
def a_copy_averages_too_and_a_dropped_wrapper_does_not():
    wrapped, alone = pair()
    wrapped = copy.deepcopy(wrapped)
    loss(wrapped, rank).backward()
    mean_backward(lambda owner: loss(alone, owner))
    assert_same_gradients(wrapped, alone)
    module = wrapped.module
    del wrapped
    for model in (module, alone):
        model.zero_grad()
        loss(model, rank).backward()
    assert_same_gradients(module, alone)


@check
def dtypes_and_layouts_may_be_mixed():
    class Mixed(nn.Module):
        def __init__(self):
            super().__init__()
            kinds = (torch.float, torch.double, torch.bfloat16, torch.cfloat)
            self.weights = nn.ParameterList(torch.ones(3, 2, dtype=dtype).T for dtype in kinds)

        def forward(self, scale):
            return sum((weight * scale).sum().real.float() for weight in self.weights)

    wrapped = DistributedDataParallel(Mixed())
    wrapped(torch.arange(3) * (rank + 1)).backward()
    for weight in wrapped.parameters():
        assert_close(weight.grad, (torch.arange(3).expand(2, 3) * (size + 1) / 2).to(weight.dtype))
        assert weight.grad.stride() == (1, 2)


@ours_only
def a_captured_step_still_averages():
    wrapped, alone = pair()

    def step(x):
        wrapped.zero_grad()
        wrapped(x)["output"].square().mean().backward()

    captured = torch.capture(step)
    with warnings.catch_warnings(action="ignore"):
        for number in range(5):
            captured(batch(rank, number))
    mean_backward(lambda owner: loss(alone, owner, 4))
    assert_same_gradients(wrapped, alone)


@ours_only
def models_that_differ_and_ranks_out_of_step_raise():
    with raises(RuntimeError, r"rank 0, weight is torch.float32 of shape \(2, 3\).*rank 1.*\(3, 2\)"):
        DistributedDataParallel(nn.Linear(2, 3, False) if rank else nn.Linear(3, 2, False))
    with raises(RuntimeError, "missing; on rank 1, bias"):
        DistributedDataParallel(nn.Linear(2, 3, bias=rank > 0))
    wrapped, _ = pair()
    with raises(RuntimeError, "rank 0: barrier"):
        loss(wrapped, rank).backward() if rank else dist.barrier()
    twin, _ = pair()
    with raises(RuntimeError, "disagree"):
        loss(twin if rank else wrapped, rank).backward()
    with raises(RuntimeError, "Convert the model before"):
        wrapped.double()(batch(rank).double())["output"].sum().backward()


@check
def bad_arguments():
    with raises(RuntimeError, "requires a gradient"):
        DistributedDataParallel(nn.ReLU())
    with raises(ValueError, "on the CPU"):
        DistributedDataParallel(nn.Linear(1, 1), device_ids=[0])
    with raises(RuntimeError, "uninitialized"):
        DistributedDataParallel(nn.LazyLinear(1))


@ours_only
def batch_norm_over_all_ranks_is_batch_norm_over_the_whole_batch():
    for options, dtype, first in (({}, torch.float, 1), ({"momentum": None, "affine": False}, torch.double, 0)):
        alone = nn.BatchNorm2d(3, dtype=dtype, **options)
        for parameter in alone.parameters():
            nn.init.normal_(parameter)
        synced = nn.SyncBatchNorm.convert_sync_batchnorm(copy.deepcopy(alone))
        sizes = [first + 2 * each for each in range(size)]
        for _ in range(2):
            whole = (torch.randn(sum(sizes), 3, 2, 2, dtype=dtype) + 5).requires_grad_()
            grad, share = torch.randn_like(whole), whole.detach().split(sizes)[rank].requires_grad_()
            (expected := alone(whole)).backward(grad)
            (output := synced(share)).backward(grad.split(sizes)[rank])
            assert_close((output, share.grad), (expected.split(sizes)[rank], whole.grad.split(sizes)[rank]))
        for parameter in synced.parameters():
            dist.all_reduce(parameter.grad)
        assert_same_gradients(synced, alone)
        assert_close(synced.state_dict(), alone.state_dict())
    with raises(ValueError, "more than 1 value"):
        nn.SyncBatchNorm(3)(torch.ones(int(rank == 0), 3))


run_checks()

"""Collectives and training on a GPU for each of two ranks, against the same on the CPU. With `--stand-in`, pretend."""

import copy
import math
import sys

import torch
import torch.distributed as dist
from checks import ours_only, raises, rank, run_checks
from torch import nn
from torch.distributed import ReduceOp
from torch.testing import assert_close

if pretending := "--stand-in" in sys.argv:
    import nccl_stand_in

GPU = torch.device("cuda", rank)


def results(device, dtype, group):
    def data(count=4):
        return torch.arange(rank, rank + count).to(dtype).view(2, -1).to(device).T

    dist.all_reduce(total := data(), group=group, async_op=True).wait()
    dist.reduce(at_root := data(), 1, group=group)
    dist.broadcast(copied := data(), 1, group)
    dist.all_gather(gathered := [data(), data()], data(), group)
    dist.reduce_scatter_single(share := data(), data(8), group=group)
    sizes = [[1, 3], [3, 1]][rank]
    dist.all_to_all_single(exchanged := data(8), data(8), sizes, sizes, group)
    dist.scatter(scattered := data(), None if rank else [data(), total], 0, group)
    dist.recv(message := data(), 0, group) if rank else dist.send(message := total, 1, group)
    dist.all_reduce(data()[:0], group=group)
    return [each.cpu() for each in (total, at_root, copied, *gathered, share, exchanged, scattered, message)]


@ours_only
def a_gpu_gets_what_the_cpu_gets():
    through_host = dist.new_group(backend="gloo")
    for dtype in (torch.float, torch.bfloat16, torch.int64, torch.int16, torch.bool, torch.cfloat):
        expected = results("cpu", dtype, None)
        assert_close(results(GPU, dtype, None), expected, rtol=0, atol=0)
    assert_close(results(GPU, dtype, through_host), expected, rtol=0, atol=0)
    assert not pretending or len(nccl_stand_in.calls) == 6


@ours_only
def what_nccl_lacks_goes_through_the_host():
    dist.all_reduce(bits := torch.tensor([rank + 5], device=GPU), ReduceOp.BXOR)
    dist.all_reduce(largest := torch.tensor([math.nan if rank else 1.0, rank], device=GPU), ReduceOp.MAX)
    assert_close((bits.cpu(), largest.cpu()), (torch.tensor([3]), torch.tensor([math.nan, 1])), equal_nan=True)


@ours_only
def a_rank_keeps_to_one_gpu_and_may_change_streams():
    with raises(ValueError, "one GPU"):
        dist.all_reduce(torch.ones(1, device=f"cuda:{1 - rank}"))
    with torch.cuda.stream(torch.cuda.Stream(GPU)):
        work = dist.all_reduce(x := torch.ones(1, device=GPU), async_op=True)
    assert work.wait() and x.item() == 2


@ours_only
def gradients_are_averaged_without_leaving_the_gpu():
    alone, batch = nn.Sequential(nn.Linear(3, 4, False), nn.BatchNorm1d(4), nn.Linear(4, 2)), torch.randn(8, 3)
    model = nn.SyncBatchNorm.convert_sync_batchnorm(copy.deepcopy(alone)).to(GPU)
    wrapped = nn.parallel.DistributedDataParallel(model, device_ids=[rank], bucket_cap_mb=1e-6)
    alone(batch).square().mean().backward()
    loss = wrapped(batch.chunk(2)[rank]).square().mean()
    downloads = nccl_stand_in.runtime.downloads if pretending else []
    downloads.clear()
    loss.backward()
    assert not downloads
    assert_close([each.grad.cpu() for each in model.parameters()], [each.grad for each in alone.parameters()])


run_checks("nccl")

"""The calls of `torch.distributed`, against what one process computes from every rank's data. Needs 3 ranks."""

import functools
import math
import os
import subprocess
import warnings
from datetime import timedelta

import torch
import torch.distributed as dist
from checks import OURS, check, ours_only, raises, rank, run_checks, size
from torch.distributed import ReduceOp
from torch.distributed.nn import functional
from torch.testing import assert_close

RANKS = range(size)
REAL = [torch.uint8, torch.int8, torch.int32, torch.int64, torch.half, torch.bfloat16, torch.float, torch.double]
RARE = [torch.int16, torch.uint16, torch.uint32, torch.uint64, torch.bool, torch.complex32, torch.float8_e4m3fn]
DTYPES = [*REAL, torch.cfloat, torch.cdouble, *(RARE if OURS else [])]
FOLDS = {
    ReduceOp.SUM: torch.add, ReduceOp.PRODUCT: torch.mul, ReduceOp.MIN: torch.minimum, ReduceOp.MAX: torch.maximum,
    ReduceOp.BAND: torch.bitwise_and, ReduceOp.BOR: torch.bitwise_or, ReduceOp.BXOR: torch.bitwise_xor,
}  # fmt: skip
LAYOUTS = [torch.clone]
if OURS:
    LAYOUTS += [lambda x: x.mT.contiguous().mT, lambda x: torch.stack([x, x], -1)[..., 1]]
    LAYOUTS += [lambda x: (-x)._neg_view() if x.dtype in (torch.float, torch.cfloat) else x.conj().clone().conj()]


def data(owner, dtype=torch.float):
    return (torch.arange(6).view(2, 3) * (owner + 1) % 4).to(dtype)


def same(actual, expected):
    for got, wanted in zip(*[each if isinstance(each, list) else [each] for each in (actual, expected)], strict=True):
        assert got.dtype == wanted.dtype
        assert_close(got.to(torch.cdouble), wanted.to(torch.cdouble), rtol=0, atol=0, equal_nan=True)


def complete(work, async_op):
    if async_op:
        assert work.wait()
    assert work is None or async_op or not OURS  # A few of PyTorch's plain calls return a finished `Work`.


def cases():
    for index, dtype in enumerate(DTYPES):
        for place, layout in enumerate(LAYOUTS):
            yield dtype, layout, (index + place) % 2 == 1


@check
def sums():
    for dtype, layout, async_op in cases():
        total = sum(data(each) for each in RANKS).to(dtype)
        complete(dist.all_reduce(x := layout(data(rank, dtype)), async_op=async_op), async_op)
        same(x, total)
        complete(dist.reduce(x := layout(data(rank, dtype)), 1, async_op=async_op), async_op)
        if rank == 1 or OURS:
            same(x, total if rank == 1 else data(rank, dtype))
        if OURS or not dtype.is_complex:
            parts = [layout(data(rank + each, dtype)) for each in RANKS]
            share = sum(data(each + rank) for each in RANKS).to(dtype)
            complete(dist.reduce_scatter(x, parts, async_op=async_op), async_op)
            same(x, share)
            complete(dist.reduce_scatter_single(x.zero_(), layout(torch.cat(parts)), async_op=async_op), async_op)
            same(x, share)


@check
def other_reductions():
    for dtype in [*REAL, *([torch.bool] if OURS else [])]:
        for op, fold in list(FOLDS.items())[: 4 if dtype.is_floating_point else 7]:
            dist.all_reduce(x := data(rank, dtype), op)
            same(x, functools.reduce(fold, [data(each, dtype) for each in RANKS]))
    dist.all_reduce(x := torch.tensor(3.0 * rank), ReduceOp.AVG)
    assert x.item() == 3


@check
def copies():
    for dtype, layout, async_op in cases():
        everyone = [data(each, dtype) for each in RANKS]
        mine, x = layout(everyone[rank]), layout(everyone[rank])
        many = [layout(torch.zeros(2, 3).to(dtype)) for _ in RANKS]
        complete(dist.broadcast(x, 2, async_op=async_op), async_op)
        same(x, everyone[2])
        complete(dist.all_gather(many, mine, async_op=async_op), async_op)
        same(many, everyone)
        whole = layout(torch.zeros(2 * size, 3).to(dtype))
        complete(dist.all_gather_single(whole, mine, async_op=async_op), async_op)
        same(whole, torch.cat(everyone))
        if OURS or not dtype.is_complex:
            many = [each.zero_() for each in many] if rank == 1 else None
            complete(dist.gather(mine, many, 1, async_op=async_op), async_op)
            same(many or everyone, everyone)
            complete(dist.scatter(x, many, 1, async_op=async_op), async_op)
            same(x, everyone[rank])
        outgoing = layout(torch.cat([data(rank + 2 * each, dtype) for each in RANKS]))
        complete(dist.all_to_all_single(whole, outgoing, async_op=async_op), async_op)
        same(whole, torch.cat([data(each + 2 * rank, dtype) for each in RANKS]))


@check
def uneven_exchange():
    sizes = [rank + each for each in RANKS]
    dist.all_to_all_single(got := torch.empty(sum(sizes)), torch.full((sum(sizes),), 1.0 * rank), sizes, sizes)
    assert got.tolist() == [each for each in RANKS for _ in range(rank + each)]


@ours_only
def uneven_lists():
    ragged = [torch.full((each,), 1.0 * each) for each in RANKS]
    dist.all_gather(got := [torch.empty(each) for each in RANKS], ragged[rank])
    same(got, ragged)
    dist.all_to_all(got := [torch.empty(rank) for _ in RANKS], [each + rank for each in ragged])
    same(got, [ragged[rank] + each for each in RANKS])
    dist.reduce_scatter(got := torch.empty(rank), ragged)
    same(got, ragged[rank] * size)


@check
def an_input_may_be_part_of_the_output():
    whole = torch.full((size, 2), 1.0 * rank).flatten()
    dist.all_gather_single(whole, whole[2 * rank : 2 * rank + 2])
    assert whole.tolist() == [0, 0, 1, 1, 2, 2]
    dist.reduce_scatter_single(share := whole[2 * rank : 2 * rank + 2], whole)
    assert share.tolist() == [3 * rank] * 2


@check
def leaves_inference_tensors_and_empty_ones():
    dist.all_reduce(leaf := torch.ones(2, requires_grad=True))
    assert leaf.tolist() == [3, 3] and leaf.is_leaf
    with torch.inference_mode():
        dist.all_reduce(x := torch.ones(2, dtype=torch.half), async_op=True).wait()
    assert x.tolist() == [3, 3]
    dist.all_reduce(torch.empty(0, 2))
    dist.broadcast(torch.empty(0), 0)


@ours_only
def nothing_is_lost_in_a_reduction():
    for holder in RANKS:
        for op in (ReduceOp.MIN, ReduceOp.MAX):
            dist.all_reduce(x := torch.tensor(math.nan if rank == holder else 1.0), op)
            assert x.isnan()
    dist.all_reduce(x := torch.tensor(60000.0, dtype=torch.half), ReduceOp.AVG)
    assert x.item() == 60000
    dist.all_reduce(x := torch.tensor([1.0, 256.0, 1.0][rank], dtype=torch.bfloat16))
    assert x.item() == 258


@check
def started_calls_keep_their_order():
    tensors = [torch.full((100_000,), 1.0 * each) for each in range(4)]
    works = [dist.all_reduce(each, async_op=True) for each in tensors]
    doubled = works[-1].get_future().then(lambda done: 2 * done.value()[0])
    dist.barrier()
    assert [work.wait() for work in works] == [True] * 4
    assert [each.unique().item() for each in (*tensors, doubled.wait())] == [0, 3, 6, 9, 18]


@check
def gradients_cross_between_ranks():
    x = torch.tensor([rank + 1.0], requires_grad=True)
    total, everyone = functional.all_reduce(x * x), torch.cat(functional.all_gather(x))
    assert (total.item(), everyone.tolist()) == (14, [1, 2, 3])
    assert torch.autograd.grad(total * (rank + 1), x)[0].item() == 6 * 2 * (rank + 1)
    assert torch.autograd.grad(everyone @ torch.tensor([1.0, 10, 100]) * (rank + 1), x)[0].item() == 6 * 10**rank


@check
def messages():
    after, before = (rank + 1) % size, (rank - 1) % size
    for dtype, layout, _ in cases():
        x = layout(torch.zeros(2, 3).to(dtype))
        calls = [dist.P2POp(dist.isend, layout(data(rank, dtype)), after), dist.P2POp(dist.irecv, x, before)]
        assert [work.wait() for work in dist.batch_isend_irecv(calls)] == [True, True]
        same(x, data(before, dtype))
    long, short = torch.arange(1e6), torch.ones(1)
    if rank == 2:
        for work in [dist.isend(long, 0, tag=5), dist.isend(short, 0, tag=6)]:
            work.wait()
    if rank == 0:
        for tag, sent in ((6, short), (5, long)):
            x = torch.zeros_like(sent)
            assert dist.recv(x, tag=tag) == 2 and x.equal(sent)


@check
def objects():
    dist.all_gather_object(got := [None] * size, {"rank": "x" * rank})
    assert got == [{"rank": "x" * each} for each in RANKS]
    dist.broadcast_object_list(got := [rank, data(rank)], 1)
    assert got[0] == 1 and got[1].equal(data(1))
    dist.gather_object(-rank, got := [None] * size if rank == 2 else None, 2)
    assert got == ([0, -1, -2] if rank == 2 else None)
    dist.scatter_object_list(got := [None], ["a", "b", "c"] if rank == 0 else None)
    assert got == ["abc"[rank]]
    if rank == 1:
        dist.send_object_list(["hello", 2], 0)
    if rank == 0:
        got = [None, None]
        assert dist.recv_object_list(got, 1) == 1 and got == ["hello", 2]


@check
def groups():
    assert (dist.get_rank(), dist.get_world_size(), dist.get_backend()) == (rank, size, dist.Backend.GLOO)
    ends, x = dist.new_group([2, 0]), torch.tensor([rank + 1])
    assert (dist.get_rank(ends), dist.get_world_size(ends)) == [(0, 2), (-1, -1), (1, 2)][rank]
    with warnings.catch_warnings(record=True) as caught:
        dist.all_reduce(x, group=ends)
    assert (x.item(), len(caught)) == [(4, 0), (2, 1), (4, 0)][rank]
    if rank != 1:
        assert dist.get_process_group_ranks(ends) == [0, 2]
        assert (dist.get_global_rank(ends, 1), dist.get_group_rank(ends, 2)) == (2, 1)
        for source in ({"src": 2}, {"group_src": 1}):
            dist.broadcast(x.fill_(rank), group=ends, **source)
            assert x.item() == 2
        assert dist.send(x, 0, ends) is None if rank else dist.recv(x, group=ends) == 2
        with raises(ValueError, "not part of the group"):
            dist.broadcast(x, 1, ends)
    dist.destroy_process_group(ends)
    assert dist.get_rank(dist.new_group([2, 1, 0], sort_ranks=False)) == 2 - rank
    assert dist.get_process_group_ranks(dist.new_subgroups(1)[0]) == [rank]
    if rank:
        dist.all_reduce(x.fill_(rank), group=dist.new_group([1, 2], use_local_synchronization=True))
        assert x.item() == 3


@check
def mistakes_of_one_rank():
    x = torch.ones(2)
    for kind, pattern, call in [
        (TypeError, "must be a Tensor", lambda: dist.all_reduce([x])),
        (RuntimeError, "BAND", lambda: dist.all_reduce(x, ReduceOp.BAND)),
        (ValueError, "complex", lambda: dist.all_reduce(x.cfloat(), ReduceOp.MAX)),
        (RuntimeError, "each of 3 ranks", lambda: dist.all_gather([x], x)),
        (ValueError, "share a dtype", lambda: dist.all_gather([x.double()] * 3, x)),
        (RuntimeError, "stacked", lambda: dist.all_gather_single(torch.ones(5), x)),
        (RuntimeError, "cannot split", lambda: dist.all_to_all_single(x, x)),
        (ValueError, "must be given", lambda: dist.gather(x, None, rank)),
        (ValueError, "exactly one", lambda: dist.broadcast(x)),
        (ValueError, "own rank", lambda: dist.send(x, rank)),
        (RuntimeError, "tag", lambda: dist.isend(x, (rank + 1) % size, tag=-1)),
        (ValueError, "distinct", lambda: dist.new_group([0, 3])),
        (ValueError, "twice", lambda: dist.init_process_group("gloo")),
    ]:
        with raises(kind, pattern):
            call()


@ours_only
def ranks_that_disagree_all_raise_and_can_go_on():
    with raises(RuntimeError, r"rank 0, 1: all_reduce\(2 of torch.float32.*\n.*rank 2: all_reduce\(3 of"):
        dist.all_reduce(torch.ones(2 + rank // 2))
    with raises(RuntimeError, "rank 0: barrier"):
        dist.broadcast(torch.ones(1), 0, async_op=True).wait() if rank else dist.barrier()
    with raises(RuntimeError, r"expecting \[1, 1, 1\]"):
        dist.gather(torch.ones(1 + rank // 2), None if rank else list(torch.ones(3, 1)))
    dist.all_reduce(torch.ones(rank), async_op=True)
    with raises(RuntimeError, "disagree"):  # Nobody waits for that call, so the next one reports it.
        dist.barrier()
    for count in (1, 3):
        if rank == 1:
            dist.send(torch.ones(count), 0)
        if rank == 0:
            with raises(RuntimeError, "bytes were sent"):
                dist.recv(torch.ones(2), 1)
    with raises(RuntimeError, "single memory location|expand"):
        dist.all_reduce(torch.ones(1).expand(2))


@ours_only
def time_outs():
    hasty, x = dist.new_group(timeout=timedelta(seconds=0.2)), torch.ones(1)
    if rank == 0:
        for pattern, call in (("timed out after 0.2 s", dist.all_reduce), ("out of step", dist.all_reduce)):
            with raises(dist.DistBackendError, pattern):
                call(x, group=hasty)
        with raises(RuntimeError, "timed out"):
            (message := dist.irecv(x, 1)).wait(timedelta(seconds=0.01))
    dist.barrier()
    if rank == 1:
        dist.send(x + 1, 0)
    assert rank or (message.wait() and x.item() == 2)


@ours_only
def nothing_listens_and_a_fork_cannot_join_in():
    if os.path.exists("/proc/net/tcp"):
        sockets = subprocess.check_output(["ls", "-l", f"/proc/{os.getpid()}/fd"], text=True)
        with open("/proc/net/tcp") as table:
            assert not [row for row in map(str.split, table) if row[3] == "0A" and f"[{row[9]}]" in sockets]
    if os.fork() == 0:
        with raises(RuntimeError, "fork"):
            dist.barrier()
        os._exit(0)
    assert os.wait()[1] == 0


@ours_only
def the_default_group_can_be_made_again():
    dist.destroy_process_group()
    with raises(ValueError, "not been initialized"):
        dist.get_rank()
    dist.init_process_group("nccl", rank=size - 1 - rank, world_size=size)
    dist.all_gather_object(got := [None] * size, rank)
    assert got == [2, 1, 0] and dist.get_backend() == "nccl"


run_checks()

"""Spread tensors and models, on four ranks, give what plain ones give in one process."""

import copy
import itertools
import os
import random

import torch
import torch.distributed as dist
import torch.distributed.checkpoint as checkpoint
import torch.nn.functional as F
from checks import check, ours_only, raises, rank, run_checks
from torch import nn
from torch.distributed.checkpoint import state_dict as dicts
from torch.distributed.device_mesh import DeviceMesh, init_device_mesh
from torch.distributed.fsdp import MixedPrecisionPolicy, fully_shard
from torch.distributed.tensor import DTensor, Partial, Replicate, Shard, distribute_tensor, parallel, randn
from torch.testing import assert_close
from torch.utils.checkpoint import checkpoint as recomputed


def line():
    return init_device_mesh("cpu", (4,))


def grid():
    return init_device_mesh("cpu", (2, 2), mesh_dim_names=("dp", "tp"))


def whole(value):
    return value.full_tensor() if isinstance(value, DTensor) else value


@check
def meshes():
    mesh = grid()
    assert mesh["tp"].mesh.tolist() == [[0, 1], [2, 3]][rank // 2] and mesh.get_local_rank("dp") == rank // 2
    assert dist.get_process_group_ranks(mesh.get_group("dp")) == [rank % 2, rank % 2 + 2]
    assert mesh._flatten("all").size() == 4 and mesh["all"].get_local_rank() == rank
    assert DeviceMesh.from_group(dist.group.WORLD, "cpu").size() == 4
    with raises(KeyError, "no dimension is named"):
        mesh["pp"]


@ours_only
def every_placement_converts_to_every_other():
    mesh, x = grid(), torch.arange(15.0).view(5, 3)
    choices = list(itertools.product([Replicate(), Shard(0), Shard(1), Partial()], repeat=2))
    for first, second in itertools.product(choices, repeat=2):
        moved = distribute_tensor(x, mesh, first, src_data_rank=None).redistribute(mesh, second)
        if Partial() not in second:
            assert_close(moved.to_local(), distribute_tensor(x, mesh, second, src_data_rank=None).to_local())
        assert_close(moved.full_tensor(), x)
    assert distribute_tensor(x + rank, line(), [Shard(0)]).to_local().tolist() == x[2 * rank : 2 * rank + 2].tolist()


OPS = [
    (lambda a, b: (2 - a) * b / 3 + a.exp() ** 2 - F.gelu(b), (5, 4), (4,)),
    (lambda a, b: torch.where(a > b, a, b).double(), (5, 1), (1, 3)),
    (lambda a, b: a @ b.T, (2, 5, 3), (4, 3)),
    (lambda a, b: a @ b, (5, 3), (3,)),
    (F.linear, (2, 3, 5), (4, 5), (4,)),
    (lambda a, b, c: torch.addmm(a, b, c, beta=2), (4,), (3, 5), (5, 4)),
    (lambda a: a.sum(0) + a.mean(-1, keepdim=True) + a.mean() + a.norm() + a.amax(1)[:, None] + a.var(), (5, 3)),
    (lambda a: a.softmax(-1).cumsum(0) + a.max(0).values, (5, 3)),
    (lambda a: a.reshape(2, 2, 2, 3).transpose(1, 3).flatten(1).unsqueeze(0).expand(3, -1, -1), (4, 6)),
    (lambda a: a[1:, None, :, 0].squeeze(1).permute(1, 0), (5, 4, 2)),
    (lambda a, b: torch.stack([torch.cat(a.chunk(2, 1)[::-1], 1), b], -1), (5, 4), (5, 4)),
    (lambda a, b: F.layer_norm(a, [4], b), (3, 5, 4), (4,)),
    (lambda q, k, v: F.scaled_dot_product_attention(q, k, v, is_causal=True), *[(2, 4, 3, 2)] * 3),
    (F.mse_loss, (5, 3), (5, 3)),
]


@ours_only
def ops_and_gradients_are_those_of_plain_tensors():
    mesh, choose = grid(), random.Random(0).choice
    for (op, *shapes), _ in itertools.product(OPS, range(4)):
        plain = [torch.randn(shape, requires_grad=True) for shape in shapes]
        options = [[Replicate(), Partial(), *map(Shard, range(each.ndim))] for each in plain]
        spread = [distribute_tensor(each, mesh, [choose(it), choose(it)]) for each, it in zip(plain, options)]
        expected, found = op(*plain), op(*spread).full_tensor()
        weights = torch.randn_like(expected)
        expected.backward(weights), found.backward(weights)
        label = f"{shapes} as {[each.placements for each in spread]}"
        pairs = [(found, expected), *((ours.grad.full_tensor(), each.grad) for ours, each in zip(spread, plain))]
        assert_close(*zip(*pairs), rtol=1e-4, atol=1e-4, msg=lambda text, label=label: f"{label}: {text}")


@ours_only
def writes_draws_and_refusals():
    mesh, plain = line(), torch.arange(10.0).view(5, 2)
    x = distribute_tensor(plain, mesh, [Shard(0)])
    x[:, 0].zero_(), plain[:, 0].zero_()
    torch._foreach_add_([x], 1)
    assert_close(x.full_tensor(), plain := plain + 1)
    assert (x.sum().item(), x.norm(float("inf")).item(), x.sum().add_(1).item()) == (35, 10, 36)
    assert (DTensor.from_local(torch.tensor(rank), mesh, [Partial("max")]) + 1).item() == 4
    torch.manual_seed(1)
    drawn = randn(5, 2, device_mesh=mesh, placements=[Shard(0)]), F.dropout(x)
    torch.manual_seed(1)
    assert_close([each.full_tensor() for each in drawn], [torch.randn(5, 2), F.dropout(plain)])
    assert torch.zeros_like(x, requires_grad=True).is_leaf
    with raises(RuntimeError, "would not reach"):
        x[1:].zero_()
    with raises(RuntimeError, "mixed Tensor and DTensor"):
        x + plain
    with raises(NotImplementedError, "tril, unless all operands are replicated"):
        x.tril()
    for call in (lambda: torch.chain_matmul(x, x.T, x), lambda: torch.where(x > 1)):
        with raises(NotImplementedError, "unless all operands are replicated"):
            call()
    for name, *args in (("t_",), ("squeeze_",), ("unsqueeze_", 0), ("resize_", 10)):
        with raises(NotImplementedError, name):
            getattr(distribute_tensor(plain, mesh), name)(*args)
    with raises(RuntimeError, "cannot be differentiated"):
        (x.requires_grad_() * 2).relu_()


class Block(nn.Module):
    def __init__(self):
        super().__init__()
        self.norm, self.up, self.down, self.reentrant = nn.LayerNorm(6), nn.Linear(6, 7), nn.Linear(7, 6), None

    def inner(self, x):
        return self.down(self.up(self.norm(x)).tanh())

    def forward(self, x):
        return x + (
            self.inner(x) if self.reentrant is None else recomputed(self.inner, x, use_reentrant=self.reentrant)
        )


class Model(nn.Module):
    def __init__(self):
        super().__init__()
        self.embed, self.blocks, self.head = nn.Embedding(5, 6), nn.ModuleList([Block(), Block()]), nn.Linear(6, 5)
        self.head.weight, self.run = self.embed.weight, lambda block, x: block(x)

    def forward(self, tokens):
        x = self.embed(tokens)
        for block in (*self.blocks, self.blocks[1]):
            x = self.run(block, x)
        return {"loss": F.cross_entropy(self.head(x).flatten(0, 1).float(), (tokens.flatten() + 1) % 5)}


def sharded(model, mesh, **options):
    for part in (*model.blocks, model):
        fully_shard(part, mesh=mesh, **options)
    return model


def train(model, rows=slice(None), make=lambda it: torch.optim.AdamW(it, 0.01, eps=1e-3), optimizer=None):
    optimizer = optimizer or make(model.parameters())
    for step in range(2):
        optimizer.zero_grad()
        model(torch.randint(5, (8, 4), generator=torch.Generator().manual_seed(step))[rows])["loss"].backward()
        nn.utils.clip_grad_norm_(model.parameters(), 0.5)
        optimizer.step()
    return optimizer


def assert_same(spread, plain, **bounds):
    assert_close({name: whole(each) for name, each in spread.state_dict().items()}, dict(plain.state_dict()), **bounds)


@check
def fully_shard_trains_as_one_process_does():
    rules = torch.optim.RMSprop, lambda it: torch.optim.SGD(it, 0.1, 0.9), lambda it: torch.optim.Adam(it, eps=1e-3)
    for mesh, reshards, make in zip((line(), grid(), line()), (None, True, False), rules):
        plain = Model()
        plain.blocks[0].up.weight.requires_grad_(False)
        model = sharded(copy.deepcopy(plain), mesh, reshard_after_forward=reshards)
        train(model, slice(rank, None, 4), make), train(plain, make=make)
        assert_same(model, plain, rtol=1e-4, atol=1e-4)
        assert model.head.weight is model.embed.weight and isinstance(model.head.weight, nn.Parameter)


@ours_only
def fully_shard_works_inside_and_around_recomputation():
    for reentrant, is_inside in itertools.product([False, True], repeat=2):
        model = sharded(copy.deepcopy(plain := Model()), line())
        if is_inside:
            model.blocks[0].reentrant = model.blocks[1].reentrant = reentrant
        else:
            model.run = lambda block, x, reentrant=reentrant: recomputed(block, x, use_reentrant=reentrant)
        train(model, slice(rank, None, 4)), train(plain)
        assert_same(model, plain)


@ours_only
def a_compiled_layer_may_be_sharded():
    model = sharded(copy.deepcopy(plain := Model()), line())
    compiled = {block: torch.compile(block) for block in model.blocks}
    model.run = lambda block, x: compiled[block](x)
    for _ in range(2):
        train(model, slice(rank, None, 4)), train(plain)
    assert_same(model, plain)


@ours_only
def only_the_running_layer_is_whole():
    model, seen, held = nn.Sequential(*[nn.Linear(4, 4) for _ in range(3)]), [], []

    def note(*_):
        held.append([each.untyped_storage().nbytes() > 0 for each in seen])

    for layer in model:
        fully_shard(layer, mesh=line(), reshard_after_forward=True)
        layer.register_forward_pre_hook(lambda layer, args: seen.append(layer.weight))
        layer.register_forward_hook(lambda layer, args, result: result.register_hook(note) and None)
    model(torch.ones(4)).sum().backward()
    note()
    assert held == [[False, False, True], [False, True, False], [True, False, False], [False] * 3]
    loss = model(torch.ones(4)).sum()
    torch.optim.SGD(model.parameters(), 0.1).step()
    with raises(RuntimeError, "changed since this forward pass"):
        loss.backward()
    with raises(dist.DistBackendError, "the ranks disagree"):
        model[rank % 2](torch.ones(4))


@ours_only
def gradients_accumulate_and_ranks_may_use_different_parameters():
    class Either(nn.ModuleList):
        def forward(self, x, which):
            self.kept = self[which](x).sum()

    model = fully_shard(copy.deepcopy(plain := Either([nn.Linear(2, 3) for _ in range(3)])), mesh=line())
    for is_last in (False, True):
        model.set_requires_gradient_sync(is_last)
        model.unshard()
        model.forward(torch.full([2], float(rank)), rank % 2)
        model.kept.backward()
        assert (model[0].weight.grad is not None) == is_last
    for other in range(4):
        plain(torch.full([2], float(other)), other % 2)
        (plain.kept / 2).backward()
    assert_close([whole(each.grad) for each in model.parameters()], [each.grad for each in plain.parameters()])


@check
def mixed_precision_keeps_wide_shards():
    plain, x = nn.Linear(6, 5), torch.randn(4, 6)
    policy = MixedPrecisionPolicy(torch.bfloat16, torch.float32)
    model = fully_shard(copy.deepcopy(plain), mesh=line(), mp_policy=policy)
    result = model(x[rank])
    assert result.dtype is torch.bfloat16
    result.sum().backward()
    assert_close(model.weight.grad.full_tensor(), x.bfloat16().float().mean(0).expand(5, 6))


@ours_only
def a_model_built_on_meta_gets_the_values_of_its_seed():
    with torch.device("meta"):
        model = fully_shard(nn.Linear(6, 5), mesh=line())
    with raises(RuntimeError, "to_empty"):
        model(torch.ones(6))
    torch.manual_seed(2)
    model.to_empty(device="cpu").reset_parameters()
    torch.manual_seed(2)
    expected = nn.Linear(6, 5)(torch.ones(6))
    with torch.inference_mode():
        assert_close(model(torch.ones(6)), expected)
    model(torch.ones(6)).sum().backward()
    assert model.bias.grad.full_tensor().tolist() == [1] * 5
    first, second = nn.Linear(2, 2), nn.Linear(2, 2)
    second.weight = first.weight
    fully_shard(first, mesh=line())
    with raises(ValueError, "tied"):
        fully_shard(second, mesh=line())


def by_rows_and_columns(model, mesh):
    plan = {"blocks.*.up": parallel.ColwiseParallel(), "blocks.*.down": parallel.RowwiseParallel()}
    return parallel.parallelize_module(model, mesh, plan)


@ours_only
def tensor_parallelism_combines_with_fully_shard_and_survives_a_checkpoint():
    mesh, plain = grid(), Model()
    model = sharded(by_rows_and_columns(copy.deepcopy(plain), mesh["tp"]), mesh["dp"])
    optimizer, plain_optimizer = train(model, slice(rank // 2, None, 2)), train(plain)
    assert_same(model, plain)
    state = dict(zip("ab", dicts.get_state_dict(model, optimizer)))
    saving = checkpoint.async_save(state, checkpoint_id="grid")
    state["a"]["head.bias"].zero_()
    saving.result()
    other = sharded(Model(), line())
    other_optimizer = torch.optim.AdamW(other.parameters(), 0.5)
    checkpoint.load(state := dict(zip("ab", dicts.get_state_dict(other, other_optimizer))), checkpoint_id="grid")
    dicts.set_state_dict(other, other_optimizer, model_state_dict=state["a"], optim_state_dict=state["b"])
    train(other, slice(rank, None, 4), optimizer=other_optimizer), train(plain, optimizer=plain_optimizer)
    assert_same(other, plain)


@check
def embeddings_and_sequences_are_cut():
    tokens = torch.tensor([[0, 7, 3, 3], [5, 1, 6, 2]])
    for embed in (parallel.RowwiseParallel, parallel.ColwiseParallel):
        plain = nn.Sequential(nn.Embedding(8, 4), nn.LayerNorm(4), nn.Linear(4, 8))
        plan = {
            "0": embed(input_layouts=Replicate(), output_layouts=Shard(1)),
            "1": parallel.SequenceParallel(),
            "2": parallel.ColwiseParallel(input_layouts=Shard(1), output_layouts=Replicate()),
        }
        model = parallel.parallelize_module(copy.deepcopy(plain), line(), plan)
        for each in (model, plain):
            each(tokens).square().mean().backward()
            nn.utils.clip_grad_norm_(each.parameters(), 0.01)
            torch.optim.SGD(each.parameters(), 10).step()
        assert_same(model, plain)


@ours_only
def whole_state_dicts_travel_from_and_to_rank_0():
    plain_optimizer = train(plain := Model())
    model = sharded(Model(), line())
    optimizer = torch.optim.AdamW(model.parameters())
    given = dicts.get_state_dict(plain, plain_optimizer) if rank == 0 else ({}, {})
    options = dicts.StateDictOptions(full_state_dict=True, cpu_offload=True, broadcast_from_rank0=True)
    dicts.set_state_dict(model, optimizer, model_state_dict=given[0], optim_state_dict=given[1], options=options)
    weights, state = dicts.get_state_dict(model, optimizer, options=options)
    assert_close((weights, state.get("state")), (given[0], given[1].get("state")))
    assert state.get("param_groups") == given[1].get("param_groups")


@ours_only
def a_save_that_fails_on_one_rank_leaves_the_last_checkpoint():
    x = distribute_tensor(torch.arange(5.0), line(), [Shard(0)])
    for _ in range(2):
        checkpoint.save({"x": x}, checkpoint_id="kept")
    files = sorted(os.listdir("kept"))
    with raises(checkpoint.CheckpointException, "rank 2: .*pickle"):
        checkpoint.save({"x": x + 1, **({"bad": (each for each in ())} if rank == 2 else {})}, checkpoint_id="kept")
    dist.barrier()
    checkpoint.load(state := {"x": torch.zeros(5)}, checkpoint_id="kept")
    assert state["x"].tolist() == [0, 1, 2, 3, 4] and sorted(os.listdir("kept")) == files and len(files) == 5


run_checks()

"""The calls that all ranks of a group make together.

Each writes into tensors that the caller provides. It returns when they are ready or, with `async_op`, returns a `Work`
at once. `src` and `dst` are ranks in the default group, and `group_src` and `group_dst` are ranks in `group`.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from datetime import timedelta
from typing import Any

from rushlight import Tensor
from rushlight.distributed._groups import ProcessGroup, member, own_group, root_member
from rushlight.distributed._lane import Collective, digest
from rushlight.distributed._reductions import ReduceOp, check_reduction
from rushlight.distributed._transport import Transport, bare, flat, joined, spread
from rushlight.distributed._work import Work, seconds_of

Group = ProcessGroup | None


def _describe(tensor: Tensor) -> str:
    return f"{tensor.numel()} of {tensor.dtype} on {tensor.device.type}"


def _one_for_each(name: str, argument: str, tensors: Any, group: ProcessGroup, like: Tensor | None) -> list[Tensor]:
    if not isinstance(tensors, list | tuple):
        raise TypeError(f"{name}: `{argument}` must be a list of Tensors, but got {type(tensors).__name__}.")
    if len(tensors) != group.size():
        raise RuntimeError(f"{name}: `{argument}` needs a tensor for each of {group.size()} ranks, not {len(tensors)}.")
    bared = [bare(name, argument, tensor) for tensor in tensors]
    _check_alike(name, bared[0] if like is None else like, *bared)
    return bared


def _check_alike(name: str, first: Tensor, *others: Tensor) -> None:
    for other in others:
        if other._kind is not first._kind:
            raise ValueError(f"{name}: tensors must share a dtype and device, but got {first._kind} and {other._kind}.")


def _check_count(name: str, argument: str, tensor: Tensor, count: int) -> None:
    if tensor.numel() != count:
        raise RuntimeError(f"{name}: `{argument}` must have {count} elements, but has shape {tuple(tensor.shape)}.")


def barrier(
    group: Group = None, async_op: bool = False, device_ids: Any = None, timeout: timedelta | None = None
) -> Work | None:
    """Wait until every rank has called it. `device_ids` has no effect."""
    if (group := own_group("barrier", group)) is None:
        return None
    return group._submit(Collective("barrier()"), [], async_op, seconds_of("barrier", timeout, group._seconds))


def monitored_barrier(group: Group = None, timeout: timedelta | None = None, wait_all_ranks: bool = False) -> None:
    """A `barrier`. Its time-out does not name the late ranks, so `wait_all_ranks` has no effect."""
    barrier(group, timeout=timeout)


def broadcast(
    tensor: Tensor, src: int | None = None, group: Group = None, async_op: bool = False, group_src: int | None = None
) -> Work | None:
    """Copy the `tensor` of rank `src` into that of every other rank."""
    if (group := own_group("broadcast", group)) is None:
        return None
    data, root = bare("broadcast", "tensor", tensor), member("broadcast", group, "src", src, group_src)

    def act(transport: Transport) -> None:
        if transport.rank == root:
            transport.broadcast(flat(transport.stage(data)), root)
        else:
            with transport.writing(data) as staged:
                transport.broadcast(flat(staged), root)

    return group._submit(Collective(f"broadcast({_describe(data)}, from {root})", act, data.device), [tensor], async_op)


def all_reduce(tensor: Tensor, op: ReduceOp = ReduceOp.SUM, group: Group = None, async_op: bool = False) -> Work | None:
    """Replace every rank's `tensor` with the elementwise sum, or other `op`, of them all."""
    if (group := own_group("all_reduce", group)) is None:
        return None
    data = bare("all_reduce", "tensor", tensor)
    check_reduction("all_reduce", op, data)
    what = f"all_reduce({_describe(data)}, {op.name})"
    collective = Collective(what, lambda transport: transport.combine(data, op), data.device)
    return group._submit(collective, [tensor], async_op)


def reduce(
    tensor: Tensor,
    dst: int | None = None,
    op: ReduceOp = ReduceOp.SUM,
    group: Group = None,
    async_op: bool = False,
    group_dst: int | None = None,
) -> Work | None:
    """Like `all_reduce`, but only the `tensor` of rank `dst` changes."""
    if (group := own_group("reduce", group)) is None:
        return None
    data = bare("reduce", "tensor", tensor)
    root = member("reduce", group, "dst", dst, group_dst)
    check_reduction("reduce", op, data)
    what = f"reduce({_describe(data)}, {op.name}, to {root})"
    collective = Collective(what, lambda transport: transport.combine(data, op, root), data.device)
    return group._submit(collective, [tensor], async_op)


def all_gather_single(
    output_tensor: Tensor, input_tensor: Tensor, group: Group = None, async_op: bool = False
) -> Work | None:
    """Fill `output_tensor` with the `input_tensor` of each rank in turn, as `cat` or `stack` would."""
    name = "all_gather_single"
    if (group := own_group(name, group)) is None:
        return None
    output, input = bare(name, "output_tensor", output_tensor), bare(name, "input_tensor", input_tensor)
    _check_alike(name, output, input)
    _check_whole(name, output, input, group.size())

    def act(transport: Transport) -> None:
        with transport.writing(output) as whole:
            whole.view(transport.size, *input.shape)[transport.rank].copy_(input)
            transport.all_gather(flat(whole))

    return group._submit(Collective(f"{name}({_describe(input)})", act, input.device), [output_tensor], async_op)


def _check_whole(name: str, whole: Tensor, part: Tensor, count: int) -> None:
    stacked = (count, *part.shape)
    if whole.shape not in (stacked, (math.prod(stacked[:2]), *stacked[2:]), (math.prod(stacked),)):
        raise RuntimeError(
            f"{name}: a tensor of shape {tuple(whole.shape)} is not {count} of shape {tuple(part.shape)}, stacked or "
            "joined along the first dimension."
        )


def all_gather(tensor_list: list[Tensor], tensor: Tensor, group: Group = None, async_op: bool = False) -> Work | None:
    """Copy the `tensor` of each rank into that rank's place in `tensor_list`. Their sizes may differ."""
    if (group := own_group("all_gather", group)) is None:
        return None
    input = bare("all_gather", "tensor", tensor)
    outputs = _one_for_each("all_gather", "tensor_list", tensor_list, group, input)
    _check_count("all_gather", "tensor", input, outputs[group.rank()].numel())
    if any(output.numel() != input.numel() for output in outputs):
        return group._submit(_exchange("all_gather", group, outputs, [input] * group.size()), tensor_list, async_op)

    def act(transport: Transport) -> None:
        staged = transport.stage(input)
        whole = staged.new_empty(transport.size, *input.shape)
        whole[transport.rank].copy_(staged)
        transport.all_gather(flat(whole))
        spread(whole.view(-1), outputs)

    return group._submit(Collective(f"all_gather({_describe(input)})", act, input.device), tensor_list, async_op)


def _exchange(name: str, group: ProcessGroup, outputs: Sequence[Tensor], inputs: Sequence[Tensor]) -> Collective:
    """Send each rank its input, and receive an output from each."""
    received, sent, me = [each.numel() for each in outputs], [each.numel() for each in inputs], group.rank()

    def act(transport: Transport) -> None:
        staged = transport.stage(joined(inputs))
        whole = staged.new_empty(sum(received))
        transport.all_to_all(flat(whole), received, flat(staged), sent)
        spread(whole, outputs)

    # A transfer is added by its sender and subtracted by its receiver, so all cancel only if their sizes agree.
    balance = sum(digest(f"{me} {peer} {count}") for peer, count in enumerate(sent) if count)
    balance -= sum(digest(f"{peer} {me} {count}") for peer, count in enumerate(received) if count)
    what = f"{name}({inputs[0].dtype} on {inputs[0].device.type})"
    return Collective(what, act, inputs[0].device, balance, f", sending {sent} elements and expecting {received}")


def _with_root(
    name: str, argument: str, tensor: Tensor, tensors: list[Tensor] | None, group: ProcessGroup, root: int
) -> tuple[list[Tensor], list[Tensor]]:
    """The two sides of a gather or a scatter: `tensor` at the root's place, and the root's own list."""
    data = bare(name, "tensor", tensor)
    nothing = [data.new_empty(0)] * group.size()
    if bool(tensors) != (group.rank() == root):
        raise ValueError(f"{name}: `{argument}` must be given on rank {group._ranks[root]}, and on no other.")
    many = _one_for_each(name, argument, tensors, group, data) if tensors else nothing
    return [*nothing[:root], data, *nothing[root + 1 :]], many


def gather(
    tensor: Tensor,
    gather_list: list[Tensor] | None = None,
    dst: int | None = None,
    group: Group = None,
    async_op: bool = False,
    group_dst: int | None = None,
) -> Work | None:
    """Copy the `tensor` of each rank into the `gather_list` of rank `dst`, by default 0."""
    if (group := own_group("gather", group)) is None:
        return None
    root = root_member("gather", group, "dst", dst, group_dst)
    inputs, outputs = _with_root("gather", "gather_list", tensor, gather_list, group, root)
    return group._submit(_exchange("gather", group, outputs, inputs), gather_list or [], async_op)


def scatter(
    tensor: Tensor,
    scatter_list: list[Tensor] | None = None,
    src: int | None = None,
    group: Group = None,
    async_op: bool = False,
    group_src: int | None = None,
) -> Work | None:
    """Copy into `tensor` this rank's entry in the `scatter_list` of rank `src`, by default 0."""
    if (group := own_group("scatter", group)) is None:
        return None
    root = root_member("scatter", group, "src", src, group_src)
    outputs, inputs = _with_root("scatter", "scatter_list", tensor, scatter_list, group, root)
    return group._submit(_exchange("scatter", group, outputs, inputs), [tensor], async_op)


def all_to_all(
    output_tensor_list: list[Tensor], input_tensor_list: list[Tensor], group: Group = None, async_op: bool = False
) -> Work | None:
    """Send entry `i` of the inputs to rank `i`, and receive entry `i` of the outputs from it."""
    if (group := own_group("all_to_all", group)) is None:
        return None
    inputs = _one_for_each("all_to_all", "input_tensor_list", input_tensor_list, group, None)
    outputs = _one_for_each("all_to_all", "output_tensor_list", output_tensor_list, group, inputs[0])
    return group._submit(_exchange("all_to_all", group, outputs, inputs), output_tensor_list, async_op)


def all_to_all_single(
    output: Tensor,
    input: Tensor,
    output_split_sizes: Sequence[int] | None = None,
    input_split_sizes: Sequence[int] | None = None,
    group: Group = None,
    async_op: bool = False,
) -> Work | None:
    """`all_to_all` on the parts of two tensors, which are split along the first dimension, by default evenly."""
    name = "all_to_all_single"
    if (group := own_group(name, group)) is None:
        return None
    outputs = _split(name, bare(name, "output", output), output_split_sizes, group.size())
    inputs = _split(name, bare(name, "input", input), input_split_sizes, group.size())
    _check_alike(name, output, input)
    return group._submit(_exchange(name, group, outputs, inputs), [output], async_op)


def _split(name: str, tensor: Tensor, sizes: Sequence[int] | None, count: int) -> Sequence[Tensor]:
    rows = len(tensor) if tensor.ndim else -1
    sizes = [rows // count] * count if sizes is None or not len(sizes) else [int(size) for size in sizes]
    if len(sizes) != count or sum(sizes) != rows or min(sizes) < 0:
        raise RuntimeError(
            f"{name}: cannot split shape {tuple(tensor.shape)} into {sizes} rows for {count} ranks. Pass a size for "
            "each rank, adding up to the first dimension."
        )
    return tensor.split(sizes)


def reduce_scatter_single(
    output: Tensor, input: Tensor, op: ReduceOp = ReduceOp.SUM, group: Group = None, async_op: bool = False
) -> Work | None:
    """Reduce the ranks' `input`, and store this rank's equal share of the result in `output`."""
    name = "reduce_scatter_single"
    if (group := own_group(name, group)) is None:
        return None
    share, parts = bare(name, "output", output), bare(name, "input", input)
    check_reduction(name, op, share)
    _check_alike(name, share, parts)
    _check_whole(name, parts, share, group.size())
    what = f"{name}({_describe(share)}, {op.name})"
    collective = Collective(what, lambda transport: transport.combine(share, op, None, parts), share.device)
    return group._submit(collective, [output], async_op)


def reduce_scatter(
    output: Tensor, input_list: list[Tensor], op: ReduceOp = ReduceOp.SUM, group: Group = None, async_op: bool = False
) -> Work | None:
    """Reduce each entry of the ranks' `input_list`, and store the result for this rank's entry in `output`."""
    name = "reduce_scatter"
    if (group := own_group(name, group)) is None:
        return None
    share = bare(name, "output", output)
    check_reduction(name, op, share)
    inputs = _one_for_each(name, "input_list", input_list, group, share)
    counts = [input.numel() for input in inputs]
    _check_count(name, "output", share, counts[group.rank()])

    def act(transport: Transport) -> None:
        parts = joined(inputs)
        if len(set(counts)) == 1:
            transport.combine(share, op, None, parts)
        else:
            transport.combine(parts, op)
            spread(parts.split(counts)[transport.rank], [share])

    what = f"{name}({counts} of {share.dtype} on {share.device.type}, {op.name})"
    return group._submit(Collective(what, act, share.device), [output], async_op)


all_gather_into_tensor: Callable[..., Work | None] = all_gather_single
reduce_scatter_tensor: Callable[..., Work | None] = reduce_scatter_single

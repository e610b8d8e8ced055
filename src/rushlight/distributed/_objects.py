"""Collectives and transfers of Python objects. They are pickled, so a rank must trust the others.

Pickles always travel through main memory, so `device` and `use_batch` have no effect.
"""

from __future__ import annotations

import pickle
from typing import Any

import rushlight as rl
from rushlight import Tensor
from rushlight.distributed._groups import ProcessGroup, own_group, root_member
from rushlight.distributed._lane import Collective
from rushlight.distributed._messages import recv, send

Group = ProcessGroup | None


def _call(group: ProcessGroup, what: str, method: str, *arguments: Any) -> Any:
    """Run one of mpi4py's collectives of objects. It gets only bytes, so that no pickling fails halfway through."""
    results: list[Any] = []
    call = getattr(group._communicator, method)
    group._lane.run(Collective(what, lambda transport: results.append(call(*arguments))))
    return results[0]


def _check_length(name: str, argument: str, objects: list[Any] | None, length: int) -> None:
    if objects is None or len(objects) != length:
        raise ValueError(f"{name}: `{argument}` must have {length} entries, but has {objects and len(objects)}.")


def broadcast_object_list(
    object_list: list[Any],
    src: int | None = None,
    group: Group = None,
    device: Any = None,
    group_src: int | None = None,
) -> None:
    """Replace the entries of `object_list` with those of rank `src`, by default 0."""
    name = "broadcast_object_list"
    if (group := own_group(name, group)) is None:
        return
    root = root_member(name, group, "src", src, group_src)
    pickled = pickle.dumps(list(object_list)) if group.rank() == root else None
    pickled = _call(group, f"{name}({len(object_list)} objects, from {root})", "bcast", pickled, root)
    if group.rank() != root:
        object_list[:] = pickle.loads(pickled)


def all_gather_object(object_list: list[Any], obj: Any, group: Group = None) -> None:
    """Store the `obj` of each rank at that rank's place in `object_list`."""
    name = "all_gather_object"
    if (group := own_group(name, group)) is None:
        return
    _check_length(name, "object_list", object_list, group.size())
    object_list[:] = map(pickle.loads, _call(group, f"{name}()", "allgather", pickle.dumps(obj)))


def gather_object(
    obj: Any,
    object_gather_list: list[Any] | None = None,
    dst: int | None = None,
    group: Group = None,
    group_dst: int | None = None,
) -> None:
    """Store the `obj` of each rank in the `object_gather_list` of rank `dst`, by default 0."""
    name = "gather_object"
    if (group := own_group(name, group)) is None:
        return
    root = root_member(name, group, "dst", dst, group_dst)
    if group.rank() == root or object_gather_list:
        _check_length(name, "object_gather_list", object_gather_list, group.size() if group.rank() == root else 0)
    gathered = _call(group, f"{name}(to {root})", "gather", pickle.dumps(obj), root)
    if object_gather_list:
        object_gather_list[:] = map(pickle.loads, gathered)


def scatter_object_list(
    scatter_object_output_list: list[Any],
    scatter_object_input_list: list[Any] | None = None,
    src: int | None = None,
    group: Group = None,
    group_src: int | None = None,
) -> None:
    """Store this rank's entry of the inputs of rank `src`, by default 0, as the first of the outputs."""
    name = "scatter_object_list"
    if (group := own_group(name, group)) is None:
        return
    pickles = None
    root = root_member(name, group, "src", src, group_src)
    if not scatter_object_output_list:
        raise ValueError(f"{name}: `scatter_object_output_list` needs a first entry to replace. Pass [None].")
    if group.rank() == root:
        _check_length(name, "scatter_object_input_list", scatter_object_input_list, group.size())
        pickles = [pickle.dumps(each) for each in scatter_object_input_list or ()]
    scatter_object_output_list[0] = pickle.loads(_call(group, f"{name}(from {root})", "scatter", pickles, root))


def send_object_list(
    object_list: list[Any],
    dst: int | None = None,
    group: Group = None,
    device: Any = None,
    group_dst: int | None = None,
    use_batch: bool = False,
) -> None:
    """Send the entries of `object_list` to the `recv_object_list` of rank `dst`."""
    pickled = rl.frombuffer(bytearray(pickle.dumps(list(object_list))), dtype=rl.uint8)
    for tensor in (rl.tensor(len(pickled), device="cpu"), pickled):
        send(tensor, dst, group, group_dst=group_dst)


def recv_object_list(
    object_list: list[Any],
    src: int | None = None,
    group: Group = None,
    device: Any = None,
    group_src: int | None = None,
    use_batch: bool = False,
) -> int:
    """Replace the entries of `object_list` with those sent by rank `src`, by default any. Return the sender's rank."""
    length: Tensor = rl.tensor(0, device="cpu")
    if (sender := recv(length, src, group, group_src=group_src)) >= 0:
        recv(pickled := length.new_empty(int(length), dtype=rl.uint8), sender, group)
        objects = pickle.loads(pickled.numpy().data)
        _check_length("recv_object_list", "object_list", object_list, len(objects))
        object_list[:] = objects
    return sender

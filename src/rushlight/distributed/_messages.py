"""Tensors from one rank to another. They travel by MPI through main memory, whatever their device."""

from __future__ import annotations

import operator
import os
from collections.abc import Callable, Sequence
from datetime import timedelta
from typing import Any

import numpy as np

from rushlight import Tensor
from rushlight._tape.history import check_memory_writable
from rushlight.distributed._errors import DistBackendError
from rushlight.distributed._groups import ProcessGroup, is_outside, member, own_group, resolve
from rushlight.distributed._transport import bare, flat
from rushlight.distributed._work import Work, seconds_of
from rushlight.futures import Future

Group = ProcessGroup | None
# A longer message moves piece by piece, and only while both ranks poll.
_BYTES_IN_ONE_PIECE = 1 << 18


class Message(Work):
    """One end of a transfer. Whoever asks about it moves it on."""

    def __init__(self, name: str, group: ProcessGroup, tensor: Tensor, peer: int | None, tag: int, sends: bool) -> None:
        mpi, communicator, data = group._job.mpi, group._communicator, bare(name, "tensor", tensor)
        super().__init__(f"{name}({data.nbytes} bytes, {'any rank' if peer is None else f'rank {peer}'})", [tensor])
        if os.getpid() != group._job.pid:
            raise RuntimeError(f"{name}: this process is a fork of a rank. Only the rank itself can communicate.")
        largest = mpi.COMM_WORLD.Get_attr(mpi.TAG_UB)
        if not 0 <= operator.index(tag) <= largest:
            raise RuntimeError(f"{name}: the tag must be from 0 to {largest}, but is {tag}.")
        if not sends:
            check_memory_writable(name, data)
        self._group, self._peer, self._status = group, peer, mpi.Status()
        self._target, self._staged = None if sends else data, group._lane.transport.stage(data)
        post = communicator.Isend if sends else communicator.Irecv
        self._request = post(flat(self._staged).view(np.uint8), mpi.ANY_SOURCE if peer is None else peer, tag)
        # MPI uses the memory until the end, even if the caller drops this object.
        group._messages = [*(each for each in group._messages if not each.is_completed()), self]

    def is_completed(self) -> bool:
        if not self._done.is_set():
            try:
                if self._request.Test(self._status):
                    self._finish(self._deliver())
            except self._group._job.mpi.Exception as error:
                too_long = error.Get_error_class() == self._group._job.mpi.ERR_TRUNCATE
                self._finish(self._misfit("more") if too_long else DistBackendError(f"{self._what}: {error}"))
        return self._done.is_set()

    def _deliver(self) -> Exception | None:
        if self._target is not None:
            if (count := self._status.Get_count()) != self._target.nbytes:
                return self._misfit(count)
            if self._staged is not self._target:
                self._target.copy_(self._staged)
        return None

    def _misfit(self, count: object) -> Exception:
        return DistBackendError(f"{self._what}: {count} bytes were sent. Use tensors of one size and dtype.")

    def wait(self, timeout: timedelta | None = None) -> bool:
        group, anyone = self._group, self._peer is None
        peers = group._peers if self._peer is None else [group._peers[self._peer]]
        seconds, short = seconds_of("wait", timeout, group._seconds), self._staged.nbytes <= _BYTES_IN_ONE_PIECE
        group._job.wait(self.is_completed, self._what, seconds, peers, any_peer=anyone, nap=short)
        return super().wait()

    def get_future(self) -> Future[list[Tensor]]:
        raise RuntimeError(f"{self._what}: a single transfer has no future. Call `wait()`.")

    def _source_rank(self) -> int:
        """Return the sender's rank in the group."""
        self.wait()
        return self._group.rank() if self._target is None else self._status.source

    source_rank = _source_rank


def isend(
    tensor: Tensor, dst: int | None = None, group: Group = None, tag: int = 0, group_dst: int | None = None
) -> Message | None:
    """Start to send `tensor` to rank `dst`, for a `recv` with the same `tag`."""
    if (group := own_group("isend", group)) is None:
        return None
    return Message("send", group, tensor, member("send", group, "dst", dst, group_dst), tag, sends=True)


def irecv(
    tensor: Tensor, src: int | None = None, group: Group = None, tag: int = 0, group_src: int | None = None
) -> Message | None:
    """Start to receive into `tensor` from rank `src`, by default from any."""
    if (group := own_group("irecv", group)) is None:
        return None
    peer = None if src is None and group_src is None else member("recv", group, "src", src, group_src)
    return Message("recv", group, tensor, peer, tag, sends=False)


def send(
    tensor: Tensor, dst: int | None = None, group: Group = None, tag: int = 0, group_dst: int | None = None
) -> None:
    """Like `isend`, and wait until `tensor` may be changed again."""
    if not is_outside(group):
        group = resolve("send", group)
        if member("send", group, "dst", dst, group_dst) == group.rank():
            raise ValueError("send: the destination is the sender's own rank. Use `copy_`.")
    if (message := isend(tensor, dst, group, tag, group_dst)) is not None:
        message.wait()


def recv(
    tensor: Tensor, src: int | None = None, group: Group = None, tag: int = 0, group_src: int | None = None
) -> int:
    """Like `irecv`, and wait. Return the sender's rank in the default group."""
    message = irecv(tensor, src, group, tag, group_src)
    return -1 if message is None else message._group._ranks[message.source_rank()]


class P2POp:
    """A call of `isend` or `irecv`, for `batch_isend_irecv` to make."""

    def __init__(
        self,
        op: Callable[..., Any],
        tensor: Tensor,
        peer: int | None = None,
        group: Group = None,
        tag: int = 0,
        group_peer: int | None = None,
    ) -> None:
        if op not in (isend, irecv):
            raise ValueError(f"P2POp: op must be isend or irecv, but is {op!r}.")
        self.op, self.tensor, self.group, self.tag = op, tensor, resolve("P2POp", group), tag
        self.group_peer = member("P2POp", self.group, "peer", peer, group_peer)
        self.peer = self.group._ranks[self.group_peer]


def batch_isend_irecv(p2p_op_list: Sequence[P2POp]) -> list[Work]:
    """Start all the transfers, and return a `Work` for each."""
    if not all(isinstance(each, P2POp) for each in p2p_op_list):
        raise ValueError(f"batch_isend_irecv: needs a list of P2POp, but got {p2p_op_list!r}.")
    return [each.op(each.tensor, each.peer, each.group, each.tag) for each in p2p_op_list]

"""Process groups: making them, ending them, and the numbers of their ranks."""

from __future__ import annotations

import itertools
import operator
import os
import warnings
from collections.abc import Sequence
from datetime import timedelta
from importlib.util import find_spec
from typing import Any
from urllib.parse import parse_qsl, urlsplit

from rushlight import Tensor
from rushlight._base import system
from rushlight._base.launchers import mpi_placement
from rushlight.distributed._errors import refuse_windows
from rushlight.distributed._job import Job
from rushlight.distributed._lane import Collective, Lane
from rushlight.distributed._nccl import is_nccl_available
from rushlight.distributed._rendezvous import from_environment
from rushlight.distributed._starting import INSTALL, start_job
from rushlight.distributed._stores import Store
from rushlight.distributed._work import Work, seconds_of

default_pg_timeout = timedelta(minutes=30)


class Backend(str):
    """The names of back ends. Calling it gives a name in lower case."""

    UNDEFINED, GLOO, MPI, NCCL, UCC, XCCL = "undefined", "gloo", "mpi", "nccl", "ucc", "xccl"
    default_device_backend_map = {"cpu": GLOO, "cuda": NCCL}

    def __new__(cls, name: str) -> Any:
        if not isinstance(name, str):
            raise ValueError(f"Backend: the name must be a string, but got {name!r}.")
        return name.lower()


class ProcessGroup:
    """Some of the job's processes, which communicate among themselves. Make one with `new_group`."""

    def __init__(self, job: Job, communicator: Any, ranks: list[int], backend: str, seconds: float) -> None:
        self._ranks, self._backend, self._rank = ranks, backend, communicator.rank
        self._job, self._communicator, self._seconds = job, communicator, seconds
        self._peers = communicator.allgather(job.rank)
        self._lane = Lane(job, communicator, self._peers, seconds, "nccl" in backend)
        # Gradients travel while backward runs, at moments that differ between ranks, so they keep their own order.
        self._gradient_lane = Lane(job, communicator.Dup(), self._peers, seconds, False)
        self._model_numbers = itertools.count(1)
        self._messages: list[Work] = []
        self.group_name, self.group_desc = ",".join(map(str, ranks)), "undefined"
        _World.groups.append(self)

    def rank(self) -> int:
        """Return this process's number in the group."""
        return self._rank

    def size(self) -> int:
        """Return the number of processes."""
        return len(self._ranks)

    def name(self) -> str:
        """Return the name of the back end."""
        return self._backend

    def _submit(
        self, collective: Collective, results: Sequence[Tensor], async_op: bool, seconds: float | None = None
    ) -> Work | None:
        if async_op:
            return self._lane.start(collective, results, seconds)
        self._lane.run(collective, seconds)
        return None

    def _close(self) -> None:
        _World.groups.remove(self)
        self._gradient_lane.close()
        self._lane.close()

    def __reduce__(self) -> Any:
        raise TypeError("A ProcessGroup cannot be pickled or copied: it belongs to the running job.")


class _World:
    job: Job | None = None
    # The default group comes first.
    groups: list[ProcessGroup] = []


class _HasWorld(type):
    @property
    def WORLD(cls) -> ProcessGroup | None:
        return _World.groups[0] if _World.groups else None


class GroupMember(metaclass=_HasWorld):
    """`WORLD` is the default group, and `NON_GROUP_MEMBER` is what `new_group` gives to the processes left out."""

    NON_GROUP_MEMBER: Any = -100


def is_available() -> bool:
    """Return whether mpi4py is installed, as the extra `distributed` sees to, and this is not Windows."""
    return not system.IS_WINDOWS and find_spec("mpi4py") is not None


def is_initialized() -> bool:
    """Return whether the default group exists."""
    return bool(_World.groups)


def _require_mpi(name: str) -> None:
    refuse_windows(name)
    if not is_available():
        raise NotImplementedError(f"torch.distributed.{name} is not available without MPI. {INSTALL}")


def resolve(name: str, group: ProcessGroup | None) -> ProcessGroup:
    """The live group that a `group` argument stands for."""
    if not _World.groups:
        _require_mpi(name)
        raise ValueError(f"{name}: Default process group has not been initialized. Call init_process_group first.")
    if group is None:
        return _World.groups[0]
    if group not in _World.groups:
        raise ValueError(f"{name}: {group!r} is no live group of this process. Pass one from new_group, or None.")
    return group


def is_outside(group: Any) -> bool:
    """Whether `group` is one that this process was left out of."""
    return isinstance(group, int) and group == GroupMember.NON_GROUP_MEMBER


def own_group(name: str, group: Any) -> ProcessGroup | None:
    """Like `resolve`, but warn and give None if this process was left out of `group`."""
    if is_outside(group):
        warnings.warn(f"{name} does nothing on rank {get_rank()}, which is not in the group.", stacklevel=3)
        return None
    return resolve(name, group)


def member(name: str, group: ProcessGroup, role: str, global_rank: int | None, group_rank: int | None) -> int:
    """The rank within `group` that one of a pair of arguments, such as `src` and `group_src`, names."""
    if (global_rank is None) == (group_rank is None):
        raise ValueError(f"{name}: pass exactly one of {role} and group_{role}.")
    if global_rank is not None:
        return get_group_rank(group, global_rank)
    return group._ranks.index(get_global_rank(group, group_rank))  # type: ignore[arg-type]


def root_member(name: str, group: ProcessGroup, role: str, global_rank: int | None, group_rank: int | None) -> int:
    """Like `member`, for a pair that means global rank 0 if both are left out."""
    return member(name, group, role, 0 if global_rank is None and group_rank is None else global_rank, group_rank)


def _check_backend(name: str, backend: str, pg_options: Any) -> str:
    backend = Backend(backend)
    if any(part.rpartition(":")[2] not in ("gloo", "mpi", "nccl") for part in backend.split(",")):
        raise ValueError(f"{name}: unknown backend {backend!r}. Use 'gloo', 'mpi' or 'nccl'.")
    if pg_options is not None:
        raise NotImplementedError(f"{name}: pg_options are not available in rushlight. Leave them out.")
    return backend


def _number(name: str, given: int | None, known: dict[str, str]) -> int:
    if given not in (None, -1):
        return operator.index(given)
    return int(known.get(name) or from_environment(name))


def init_process_group(
    backend: str | None = None,
    init_method: str | None = None,
    timeout: timedelta | None = None,
    world_size: int = -1,
    rank: int = -1,
    store: Store | None = None,
    group_name: str = "",
    pg_options: Any = None,
    device_id: Any = None,
) -> None:
    """Join the job, and make the default group of all its processes. Returns once all have called it.

    Args:
        backend: "gloo", "mpi" or "nccl". Tensors travel by MPI under every name, except that those on a GPU travel by
            NCCL under "nccl" or, if it is installed, by default.
        init_method: Where the ranks meet: "env://" (at `MASTER_ADDR` and `MASTER_PORT`), "tcp://host:port" or
            "file://path". Ranks from `mpiexec` or `srun` have met already.
        timeout: How long to wait for the other ranks, here and in each later call. By default 30 minutes.
        world_size: The number of processes, by default the launcher's.
        rank: This process's number, by default the launcher's.
        store: Tells the ranks where to meet, in place of `init_method`. Across hosts it must be a `TCPStore`.
        group_name: Has no effect, nor has `device_id`.
    """
    name = "init_process_group"
    _require_mpi(name)
    if _World.groups:
        raise ValueError(f"{name}: trying to initialize the default process group twice. Destroy it first.")
    if store is not None and not isinstance(store, Store):
        raise TypeError(f"{name}: store must be a TCPStore, FileStore, HashStore or PrefixStore, not {store!r}.")
    if store is not None and init_method is not None:
        raise AssertionError(f"{name}: cannot use both init_method and store. Pass one of them.")
    backend = _check_backend(name, backend or ("cpu:gloo,cuda:nccl" if is_nccl_available() else "gloo"), pg_options)
    seconds = seconds_of(name, timeout, default_pg_timeout.total_seconds())
    method = urlsplit(init_method or "env://")
    if method.scheme not in ("env", "tcp", "file"):
        raise RuntimeError(f"{name}: no rendezvous handler for {init_method!r}. Use env://, tcp:// or file://.")
    known = {**mpi_placement(), **os.environ, **{key.upper(): value for key, value in parse_qsl(method.query)}}
    rank, world_size = _number("RANK", rank, known), _number("WORLD_SIZE", world_size, known)
    if not 0 <= rank < world_size:
        raise ValueError(f"{name}: the rank must be from 0 to world_size - 1, but got {rank=} and {world_size=}.")

    if (job := _World.job) is None:
        job = _World.job = start_job(store or method, rank, world_size, seconds)
        job.before_leaving = _close_all
    if job.size != world_size or job.pid != os.getpid():
        raise RuntimeError(
            f"{name}: asked for {world_size} ranks, but MPI runs with {job.size}, and starts only once in a process "
            "and its forks. If this is the first call, use the `mpiexec` of the MPI that mpi4py loads."
        )
    with job.blocking(name, seconds):
        if (ranks := sorted(job.world.allgather(rank))) != list(range(world_size)):
            raise ValueError(f"{name}: each process needs a rank of its own, but they are {ranks}.")
        ProcessGroup(job, job.world.Split(0, rank), ranks, backend, seconds).group_desc = "default_pg"


def _close_all() -> None:
    while _World.groups:
        _World.groups[-1]._close()


def destroy_process_group(group: ProcessGroup | None = None) -> None:
    """End `group` once its started collectives are complete. The default group takes all others with it."""
    if not is_outside(group):
        group = resolve("destroy_process_group", group)
        (_close_all if group is GroupMember.WORLD else group._close)()


def new_group(
    ranks: Sequence[int] | None = None,
    timeout: timedelta | None = None,
    backend: str | None = None,
    pg_options: Any = None,
    use_local_synchronization: bool = False,
    group_desc: str | None = None,
    device_id: Any = None,
    sort_ranks: bool = True,
) -> Any:
    """Return a group of the given ranks, or `GroupMember.NON_GROUP_MEMBER` to a process that is not among them.

    Every process must call it, unless `use_local_synchronization`: then only the members must, and others get None.
    """
    world = resolve("new_group", None)
    backend = _check_backend("new_group", backend or world._backend, pg_options)
    seconds = seconds_of("new_group", timeout, world._seconds)
    members = list(world._ranks if ranks is None else map(operator.index, ranks))
    if len(set(members)) != len(members) or not set(members) <= set(world._ranks):
        raise ValueError(f"new_group: ranks must be distinct and from 0 to {world.size() - 1}, but are {members}.")
    members = sorted(members) if sort_ranks else members
    if not use_local_synchronization:
        world._lane.run(Collective(f"new_group({members})"))
    if world.rank() not in members:
        return None if use_local_synchronization else GroupMember.NON_GROUP_MEMBER
    with world._job.blocking("new_group", max(seconds, world._seconds)):
        communicator = world._communicator.Create_group(world._communicator.group.Incl(members))
        group = ProcessGroup(world._job, communicator, members, backend, seconds)
    group.group_desc = group_desc or group.group_desc
    return group


def new_subgroups_by_enumeration(
    ranks_per_subgroup_list: Sequence[Sequence[int]],
    timeout: timedelta | None = None,
    backend: str | None = None,
    pg_options: Any = None,
    group_desc: str | None = None,
) -> tuple[ProcessGroup | None, list[Any]]:
    """Make a group of each list of ranks. Return this process's, and all of them."""
    everyone = [rank for ranks in ranks_per_subgroup_list for rank in ranks]
    if not everyone or len(set(everyone)) != len(everyone):
        raise ValueError(f"new_subgroups: needs lists that share no rank, but got {ranks_per_subgroup_list}.")
    groups = [new_group(ranks, timeout, backend, pg_options, False, group_desc) for ranks in ranks_per_subgroup_list]
    return next((group for group in groups if not is_outside(group)), None), groups


def new_subgroups(
    group_size: int | None = None,
    group: ProcessGroup | None = None,
    timeout: timedelta | None = None,
    backend: str | None = None,
    pg_options: Any = None,
    group_desc: str | None = None,
) -> tuple[ProcessGroup | None, list[Any]]:
    """Cut `group` into groups of `group_size` neighbours. Return this process's, and all of them."""
    ranks = get_process_group_ranks(group)
    if group_size is None or group_size <= 0 or len(ranks) % group_size:
        raise ValueError(f"new_subgroups: group_size must divide the {len(ranks)} ranks, but is {group_size}.")
    parts = [ranks[start : start + group_size] for start in range(0, len(ranks), group_size)]
    return new_subgroups_by_enumeration(parts, timeout, backend, pg_options, group_desc)


def get_rank(group: ProcessGroup | None = None) -> int:
    """Return this process's number in `group`, or -1 if it is no member."""
    return -1 if is_outside(group) else resolve("get_rank", group).rank()


def get_world_size(group: ProcessGroup | None = None) -> int:
    """Return the number of processes in `group`, or -1 if this one is no member."""
    return -1 if is_outside(group) else resolve("get_world_size", group).size()


def get_backend(group: ProcessGroup | None = None) -> str:
    """Return the name of the back end that `group` was asked to use."""
    return resolve("get_backend", group).name()


def get_process_group_ranks(group: ProcessGroup | None) -> list[int]:
    """Return the members' ranks in the default group."""
    return list(resolve("get_process_group_ranks", group)._ranks)


def get_group_rank(group: ProcessGroup, global_rank: int) -> int:
    """Return the rank in `group` of the process that has `global_rank` in the default group."""
    ranks = resolve("get_group_rank", group)._ranks
    if global_rank not in ranks:
        raise ValueError(f"Global rank {global_rank} is not part of the group, whose ranks are {ranks}.")
    return ranks.index(global_rank)


def get_global_rank(group: ProcessGroup, group_rank: int) -> int:
    """Return the rank in the default group of the process that has `group_rank` in `group`."""
    ranks = resolve("get_global_rank", group)._ranks
    if not 0 <= group_rank < len(ranks):
        raise ValueError(f"Group rank {group_rank} is not part of the group, which has {len(ranks)} ranks.")
    return ranks[group_rank]


def get_node_local_rank(fallback_rank: int | None = None) -> int:
    """Return this process's number on its host, as the launcher gave it."""
    if (rank := {**mpi_placement(), **os.environ}.get("LOCAL_RANK", fallback_rank)) is None:
        raise RuntimeError("get_node_local_rank: LOCAL_RANK is not in the environment. Pass fallback_rank.")
    return int(rank)

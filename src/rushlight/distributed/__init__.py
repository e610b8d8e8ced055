"""Training across processes and machines, on MPI and NCCL. `docs/distributed.md` is the manual.

From the bottom up: `_starting` starts MPI, after a `_rendezvous` if no `mpiexec` did the launching; `_job` waits,
watches and ends it; a `_transport` moves the data of one group, by `_mpi` or `_nccl`; a `_lane` orders and checks its
collectives; `_groups` and the rest are the public calls. `run` is the launcher, of `_workers` on `_nodes`.
"""

import os as _os

from rushlight._base.lazy import lazy_attributes as _lazy_attributes
from rushlight.distributed._collectives import (
    all_gather,
    all_gather_into_tensor,
    all_gather_single,
    all_reduce,
    all_to_all,
    all_to_all_single,
    barrier,
    broadcast,
    gather,
    monitored_barrier,
    reduce,
    reduce_scatter,
    reduce_scatter_single,
    reduce_scatter_tensor,
    scatter,
)
from rushlight.distributed._errors import DistBackendError, DistError, DistNetworkError, DistStoreError
from rushlight.distributed._groups import (
    Backend,
    GroupMember,
    ProcessGroup,
    default_pg_timeout,
    destroy_process_group,
    get_backend,
    get_global_rank,
    get_group_rank,
    get_node_local_rank,
    get_process_group_ranks,
    get_rank,
    get_world_size,
    init_process_group,
    is_available,
    is_initialized,
    new_group,
    new_subgroups,
    new_subgroups_by_enumeration,
)
from rushlight.distributed._messages import P2POp, batch_isend_irecv, irecv, isend, recv, send
from rushlight.distributed._nccl import is_nccl_available
from rushlight.distributed._objects import (
    all_gather_object,
    broadcast_object_list,
    gather_object,
    recv_object_list,
    scatter_object_list,
    send_object_list,
)
from rushlight.distributed._reductions import ReduceOp
from rushlight.distributed._stores import FileStore, HashStore, PrefixStore, Store, TCPStore
from rushlight.distributed._work import Work

__all__ = [
    "Backend", "DistBackendError", "DistError", "DistNetworkError", "DistStoreError", "FileStore", "GroupMember",
    "HashStore", "P2POp", "PrefixStore", "ProcessGroup", "ReduceOp", "Store", "TCPStore",
    "Work", "all_gather", "all_gather_into_tensor", "all_gather_object",
    "all_gather_single", "all_reduce", "all_to_all", "all_to_all_single", "barrier", "batch_isend_irecv", "broadcast",
    "broadcast_object_list", "default_pg_timeout", "destroy_process_group", "gather", "gather_object", "get_backend",
    "get_global_rank", "get_group_rank", "get_node_local_rank", "get_process_group_ranks", "get_rank", "get_world_size",
    "group", "init_process_group", "irecv", "is_available", "is_backend_available", "is_gloo_available",
    "is_initialized", "is_mpi_available", "is_nccl_available", "is_torchelastic_launched", "isend", "monitored_barrier",
    "new_group", "new_subgroups", "new_subgroups_by_enumeration", "recv", "recv_object_list", "reduce",
    "reduce_scatter", "reduce_scatter_single", "reduce_scatter_tensor", "scatter", "scatter_object_list", "send",
    "send_object_list",
]  # fmt: skip

group = GroupMember
is_gloo_available = is_mpi_available = is_available


def is_backend_available(backend: str) -> bool:
    """Return whether the back end of that name can be used."""
    return is_nccl_available() if Backend(backend) == "nccl" else Backend(backend) in ("gloo", "mpi") and is_available()


def is_torchelastic_launched() -> bool:
    """Return whether `rushlight run --nproc` or torchrun started this process."""
    return "TORCHELASTIC_RUN_ID" in _os.environ


__getattr__ = _lazy_attributes(__name__, {"DeviceMesh": "device_mesh", "init_device_mesh": "device_mesh"})

"""Calls of functions in other processes. Libraries ask whether they are available, and they are not."""

from rushlight._base.absent import absent

RRef, init_rpc, rpc_async, rpc_sync = absent(
    "distributed.rpc", "RRef init_rpc rpc_async rpc_sync", "use the collectives of `distributed`, or `send` and `recv`"
)


def is_available() -> bool:
    return False

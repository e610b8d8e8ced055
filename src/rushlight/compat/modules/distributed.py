"""Training across processes is not part of this build, and says so to libraries that ask."""

from rushlight._absent import absent

init_process_group, get_rank, get_world_size, all_reduce, all_gather, barrier, ProcessGroup = absent(
    "distributed",
    "init_process_group get_rank get_world_size all_reduce all_gather barrier ProcessGroup",
    "this build runs in one process. Check `is_available()` first",
)


def is_available() -> bool:
    return False


is_initialized = is_available

"""The older path to the profiler."""

from rushlight._base.absent import absent
from rushlight.profiler import EventList, profile, record_function

__all__ = ["EventList", "profile", "record_function"]

emit_itt, emit_nvtx = absent("autograd.profiler", "emit_itt emit_nvtx", "use torch.profiler.profile")

"""The default time-out."""

from rushlight.distributed import default_pg_timeout

__all__ = ["default_pg_timeout"]

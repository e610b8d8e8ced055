"""A kind of accelerator that rushlight does not support, and that libraries probe for."""

from ._no_device import device_count, empty_cache, is_available, is_initialized, manual_seed, manual_seed_all

__all__ = ["device_count", "empty_cache", "is_available", "is_initialized", "manual_seed", "manual_seed_all"]

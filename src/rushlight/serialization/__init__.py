"""`save` and `load`, in PyTorch's file format. docs/checkpoints.md describes it."""

from rushlight._base.formats import _get_layout as _get_layout
from rushlight.serialization._allowed import add_safe_globals, clear_safe_globals, get_safe_globals, safe_globals
from rushlight.serialization._load import get_unsafe_globals_in_checkpoint, load
from rushlight.serialization._locations import MAP_LOCATION, default_restore_location, location_tag, register_package
from rushlight.serialization._save import DEFAULT_PROTOCOL, save
from rushlight.serialization._settings import (
    LoadEndianness,
    get_crc32_options,
    get_default_load_endianness,
    get_default_mmap_options,
    set_crc32_options,
    set_default_load_endianness,
    set_default_mmap_options,
    skip_data,
)

__all__ = [
    "DEFAULT_PROTOCOL", "MAP_LOCATION", "LoadEndianness", "SourceChangeWarning", "add_safe_globals",
    "clear_safe_globals",
    "default_restore_location", "get_crc32_options", "get_default_load_endianness", "get_default_mmap_options",
    "get_safe_globals", "get_unsafe_globals_in_checkpoint", "load", "location_tag", "register_package", "safe_globals",
    "save", "set_crc32_options", "set_default_load_endianness", "set_default_mmap_options", "skip_data",
]  # fmt: skip


class SourceChangeWarning(Warning):
    """Programs filter this out. It is never issued, as the source code kept in old files is not read."""

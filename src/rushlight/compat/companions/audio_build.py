"""What torchaudio asks about its compiled part."""

from __future__ import annotations

__all__ = ["cuda_version", "is_align_available"]


def cuda_version() -> int | None:
    return None


def is_align_available() -> bool:
    return True

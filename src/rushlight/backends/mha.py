"""The switch for PyTorch's inference path of attention layers, which shows in `TransformerEncoder`'s padding."""

from rushlight._base.settings import settings


def get_fastpath_enabled() -> bool:
    """Return what `set_fastpath_enabled` last chose."""
    return settings.attention_fast_path


def set_fastpath_enabled(value: bool) -> None:
    """With False, an encoder computes its padded positions in inference as it does in training."""
    settings.attention_fast_path = bool(value)

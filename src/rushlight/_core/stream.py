"""The state of PyTorch's CPU random stream: as the array that the native samplers advance, and as saved bytes."""

from __future__ import annotations

import numpy as np

from rushlight import _native
from rushlight._memory.layout import Array

_WORDS = 624
# `RandomState` in native/kernels/random/random.h.
_STATE = np.dtype([("words", "u4", _WORDS), ("used", "u8"), ("has_spare", "u8"), ("spare", "f8"), ("seed", "u8")])
# What `torch.get_rng_state` returns. The gaps are always zero.
SAVED_STATE = np.dtype(
    {
        "names": ["seed", "left", "seeded", "next", "words", "spare", "has_spare"],
        "formats": ["<u8", "<i4", "<i4", "<u8", ("<u8", _WORDS), "<f8", "<i4"],
        "offsets": [0, 8, 12, 16, 24, 5024, 5040],
        "itemsize": 5056,
    }
)


def new_state(seed: int) -> Array:
    state = np.empty(_STATE.itemsize // 8, np.uint64)
    _native.random_seed(state, seed)
    return state


def seed_of(state: Array) -> int:
    return int(state.view(_STATE)["seed"][0])


def save_state(state: Array) -> Array:
    """The state as PyTorch's bytes."""
    ours, data = state.copy().view(_STATE)[0], np.zeros(SAVED_STATE.itemsize, np.uint8)
    saved, used = data.view(SAVED_STATE)[0], int(ours["used"])
    untouched = np.array_equal(ours["words"], new_state(int(ours["seed"])).view(_STATE)["words"][0])
    saved["left"], saved["seeded"], saved["next"] = _WORDS + 1 - used, 1, 0 if untouched else used
    saved["seed"], saved["words"] = ours["seed"], ours["words"]
    if ours["has_spare"]:
        saved["spare"], saved["has_spare"] = ours["spare"], 1
    return data


def load_state(data: Array) -> Array | None:
    """The state that PyTorch's bytes stand for, or None if they are corrupt."""
    saved, state = data.copy().view(SAVED_STATE)[0], new_state(0)
    ours, left = state.view(_STATE)[0], int(saved["left"])
    ours["words"] = saved["words"]
    in_step = left == 1 or (1 < left <= _WORDS and saved["next"] == _WORDS + 1 - left)
    if not (saved["seeded"] and in_step and ours["words"][1:].any()):
        return None
    ours["used"], ours["seed"] = _WORDS + 1 - left, saved["seed"]
    ours["spare"], ours["has_spare"] = saved["spare"], bool(saved["has_spare"])
    return state

"""Process-wide choices of how to compute. `torch.backends` and the `set_*` functions are their public faces."""

from typing import Any

from rushlight import _native

# What a GPU's forwards read. Their launches are replayed only under the same values.
_FOR_GPUS = "determinism", "tf32_convolutions", "tf32_products"


class _Settings:
    __slots__ = (
        "attention_fast_path",
        "determinism",
        "fills_empty",
        "matmul_precision",
        "overwrites_parameters",
        "swaps_parameters",
        "tf32_convolutions",
        "tf32_products",
        "warn_only",
    )

    def __init__(self) -> None:
        # With `determinism` a GPU sums into shared elements in a fixed order, and `fills_empty` takes effect.
        self.determinism, self.warn_only, self.fills_empty = False, False, True
        self.attention_fast_path = True
        self.overwrites_parameters = self.swaps_parameters = False
        self.matmul_precision = "highest"
        # Whether float32 may be rounded to TF32's 10 bits before it is multiplied. These are PyTorch's defaults.
        self.tf32_products, self.tf32_convolutions = False, True

    def __setattr__(self, name: str, value: Any) -> None:
        super().__setattr__(name, value)
        _native.set_replay_mode(sum([bool(getattr(self, each, 0)) << bit for bit, each in enumerate(_FOR_GPUS)]))


settings = _Settings()

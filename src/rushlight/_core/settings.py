"""Process-wide choices of how a GPU computes. `torch.backends` and the `set_*` functions are their public faces."""


class _Settings:
    __slots__ = ("determinism", "matmul_precision", "tf32_convolutions", "tf32_products")

    def __init__(self) -> None:
        # Above 0, sums into shared elements are made in a fixed order.
        self.determinism = 0
        self.matmul_precision = "highest"
        # Whether float32 may be rounded to TF32's 10 bits before it is multiplied. These are PyTorch's defaults.
        self.tf32_products, self.tf32_convolutions = False, True


settings = _Settings()

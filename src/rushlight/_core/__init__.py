"""What a tensor is: dtypes, devices, the `Tensor` class, promotion, per-thread state and the public guard."""

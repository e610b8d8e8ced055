"""What a tensor is: the `Tensor` class, kinds, promotion, argument checks, generators and storages."""

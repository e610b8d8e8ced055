"""The mathematics of `nn`'s layers, apart from those for images."""

"""The loader's inner parts, under the path by which programs import some of them from PyTorch."""

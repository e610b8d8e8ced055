"""A small, fast, drop-in replacement for PyTorch."""

"""The CPU device, on NumPy and the native kernels."""

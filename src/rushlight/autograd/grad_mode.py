"""The grad modes, under the path at which PyTorch defines them."""

from rushlight._tape.modes import enable_grad, inference_mode, no_grad, set_grad_enabled

__all__ = ["enable_grad", "inference_mode", "no_grad", "set_grad_enabled"]

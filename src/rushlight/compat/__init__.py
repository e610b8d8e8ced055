"""What lets code that says `import torch` run on rushlight."""

from rushlight.compat.alias import install_as_torch

__all__ = ["install_as_torch"]

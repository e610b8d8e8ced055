"""What libraries ask about the build: it is made with none of PyTorch's toolkits."""

from rushlight.torch_version import __version__

__all__ = ["__version__", "cuda", "debug", "git_version", "hip", "rocm", "xpu"]

cuda: str | None = None
hip = rocm = xpu = None
debug, git_version = False, "unknown"

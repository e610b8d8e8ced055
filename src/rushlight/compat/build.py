"""What libraries ask about the build: of PyTorch's toolkits it has only CUDA, and that through CuPy."""

from rushlight import _native
from rushlight._backends.cuda.driver import device_count
from rushlight.torch_version import __version__

__all__ = ["__version__", "cuda", "debug", "git_version", "hip", "rocm", "xpu"]

cuda: str | None
hip = rocm = xpu = None
debug, git_version = False, "unknown"


def __getattr__(name: str) -> str | None:
    if name != "cuda":
        raise AttributeError(f"module 'rushlight.version' has no attribute '{name}'")
    if not device_count():
        return None
    import cupy

    number = cupy.cuda.runtime.runtimeGetVersion()
    return f"{number // 1000}.{number % 1000 // 10}"


def show() -> str:
    """Describe the build. Libraries search the text for PyTorch's build flags."""
    return f"rushlight, with {_native.isa()} kernels\nBuild settings: USE_MKL=OFF, USE_MKLDNN=OFF, USE_OPENMP=OFF\n"


def parallel_info() -> str:
    """Describe the threads that ops use."""
    return f"rushlight's own thread pool\n\tget_num_threads() : {_native.get_num_threads()}\n"

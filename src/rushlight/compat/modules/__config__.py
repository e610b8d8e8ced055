"""How this library was built."""

from rushlight import _native


def show() -> str:
    """Describe the build. Libraries search the text for PyTorch's build flags."""
    return f"rushlight, with {_native.isa()} kernels\nBuild settings: USE_MKL=OFF, USE_MKLDNN=OFF, USE_OPENMP=OFF\n"

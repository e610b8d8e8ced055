"""The instruction set in use."""

from rushlight import _native


def get_cpu_capability() -> str:
    """Return the instruction set of the kernels in use: "AVX512", "AVX2" or "DEFAULT"."""
    return {"avx512": "AVX512", "avx2": "AVX2"}.get(_native.isa(), "DEFAULT")

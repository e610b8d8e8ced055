"""The instruction set in use."""

from rushlight import _native


def get_cpu_capability() -> str:
    return {"avx512": "AVX512", "avx2": "AVX2"}.get(_native.isa(), "DEFAULT")

"""NVIDIA's own compiler, which needs no GPU and no driver. It comes with the package nvidia-cuda-nvrtc."""

import ctypes
from functools import cache


@cache
def _library():
    from cuda.pathfinder import load_nvidia_dynamic_lib

    return ctypes.CDLL(load_nvidia_dynamic_lib("nvrtc").abs_path)


def compile(source, options, architecture="sm_90"):
    """Compile, with the option that CuPy adds. A warning fails too."""
    nvrtc, program, size = _library(), ctypes.c_void_p(), ctypes.c_size_t()
    # A warning that a comparison cannot fail is expected of code that is written once for every dtype.
    flags = [each.encode() for each in (*options, "-ftz=true", f"-arch={architecture}", "--diag-suppress=177,186")]
    assert nvrtc.nvrtcCreateProgram(ctypes.byref(program), source.encode(), b"kernel.cu", 0, None, None) == 0
    status = nvrtc.nvrtcCompileProgram(program, len(flags), (ctypes.c_char_p * len(flags))(*flags))
    nvrtc.nvrtcGetProgramLogSize(program, ctypes.byref(size))
    log = ctypes.create_string_buffer(size.value)
    nvrtc.nvrtcGetProgramLog(program, log)
    nvrtc.nvrtcDestroyProgram(ctypes.byref(program))
    assert status == 0 and not log.value.strip(), log.value.decode()

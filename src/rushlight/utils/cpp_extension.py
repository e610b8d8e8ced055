"""Extensions in C++ are absent. These names let libraries that offer one as an option be imported."""

from rushlight._base.absent import absent

BuildExtension, CUDAExtension, CppExtension, load, load_inline = absent(
    "utils.cpp_extension",
    "BuildExtension CUDAExtension CppExtension load load_inline",
    "there is no C++ API. Write the op in Python, as an autograd.Function",
)
CUDA_HOME = None

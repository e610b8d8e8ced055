"""The name of the library that runs quantized layers in PyTorch. Here every one of them gives the same kernels."""

supported_engines = ["qnnpack", "onednn", "x86", "fbgemm"]
engine = "x86"

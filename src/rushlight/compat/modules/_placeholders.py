"""Classes at the top of `torch` that libraries name in annotations and `isinstance` tests. Nothing is one of them."""

from rushlight._base.absent import absent

SymBool, SymFloat, SymInt = absent("", "SymBool SymFloat SymInt", "sizes are plain numbers")
Event, Stream = absent("", "Event Stream", "work on a device runs in the order of the calls")
TensorType = absent("", "TensorType", "it is a type of TorchScript. Annotate with Tensor")
PyTorchFileReader = absent("", "PyTorchFileReader", "use torch.load, which can map a file with mmap=True")

# With no symbols, their conversions are Python's own.
sym_int, sym_float, sym_max, sym_min = int, float, max, min

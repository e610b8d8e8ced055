"""The CUDA device, on CuPy.

A GPU tensor's array is a *descriptor* (`descriptors.py`): NumPy keeps its shape, strides and address, so every view op
and every check on a layout serves it unchanged. Only a primitive's forward differs. `backend.py` finds that in
`forwards`, which launch the kernels in `kernels`, or call cuBLAS and CuPy.

A forward runs once for each layout of its operands, and is then replayed without Python (`native/python/gpu.h`). So
what it launches may depend only on its arguments, on the alignment of their addresses to 16 bytes, and on the settings
that `_base/settings.py` lists. It passes arrays as descriptors, never as numbers. Copies to or from the host and CuPy's
functions prevent a replay by themselves; anything else that must is to call `cannot_replay`.

`driver.py` and `descriptors.py` can always be imported. The other modules need CuPy, and load with a GPU tensor.
"""

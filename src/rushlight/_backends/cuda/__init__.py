"""The CUDA device, on CuPy.

A GPU tensor's array is a *descriptor* (`descriptors.py`): NumPy keeps its shape, strides and address, so every view op
and every check on a layout serves it unchanged. Only a primitive's forward differs. `backend.py` finds that in
`forwards`, which launch the kernels in `kernels`, or call cuBLAS and CuPy.

`driver.py` and `descriptors.py` can always be imported. The other modules need CuPy, and load with a GPU tensor.
"""

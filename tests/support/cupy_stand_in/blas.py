"""cuBLASLt's product, from its documentation: column-major, with the library's checks on the sizes."""

from types import SimpleNamespace

import numpy as np

from . import runtime
from .driver import enqueue
from .foreign import Handles, at, exported

_IN_TF32 = 77
# For each data type: its dtype, the data type of alpha and beta, and the compute types that it goes with.
_SUPPORTED = {
    0: ("float32", 0, (68, 77)),
    1: ("float64", 1, (70,)),
    2: ("float16", 0, (68,)),
    4: ("complex64", 4, (68, 77)),
    5: ("complex128", 5, (70,)),
    14: ("bfloat16", 0, (68,)),
}
# For each sort of object: the name, the type and the default of each attribute.
_OPERATION = {3: ("transa", "i4", 0), 4: ("transb", "i4", 0), 7: ("epilogue", "i4", 1), 8: ("bias", "i8", 0)}
_LAYOUT = {5: ("count", "i4", 1), 6: ("stride", "i8", 0)}
_PREFERENCE = {1: ("room", "i8", 0), 3: ("sums", "i4", 7), **{5 + k: (f"align{k}", "i4", 256) for k in range(4)}}
_objects = Handles()


def _create(place, attributes, **fields):
    defaults = {name: default for name, _, default in attributes.values()}
    _objects.add(place, SimpleNamespace(attributes=attributes, **defaults, **fields))


def _set(handle, attribute, address, size):
    name, dtype, _ = _objects[handle].attributes[attribute]
    assert size == np.dtype(dtype).itemsize
    setattr(_objects[handle], name, at(address, dtype).item())


def _destroy(handle):
    del _objects[handle]


for _sort in ("MatmulDesc", "MatrixLayout", "MatmulPreference"):
    exported(_set, f"cublasLt{_sort}SetAttribute")
    exported(_destroy, f"cublasLt{_sort}Destroy")


@exported
def cublasLtCreate(place):
    _create(place, {}, device=runtime.current.device)


@exported
def cublasLtMatmulDescCreate(place, arithmetic, scale):
    _create(place, _OPERATION, arithmetic=arithmetic, scale=scale)


@exported
def cublasLtMatrixLayoutCreate(place, stored, rows, columns, leading):
    assert 0 < rows <= leading and columns > 0
    _create(place, _LAYOUT, stored=stored, rows=rows, columns=columns, leading=leading)


@exported
def cublasLtMatmulPreferenceCreate(place):
    _create(place, _PREFERENCE)


@exported
def cublasLtMatmulAlgoGetHeuristic(handle, operation, a, b, c, d, preference, most, results, count):
    """The method notes the alignments that it was promised."""
    wishes, method = _objects[preference], at(results, np.int64, 12)
    method[:4], method[8], at(count, np.int32)[0] = [vars(wishes)[f"align{k}"] for k in range(4)], 256, 1


def _matrices(address, layout, transposed=False):
    dtype = np.dtype(_SUPPORTED[layout.stored][0])
    if address in runtime.on_devices:
        assert runtime.on_devices[address].device_id == runtime.current.device
    reach = (layout.count - 1) * layout.stride + (layout.columns - 1) * layout.leading + layout.rows
    strides = [dtype.itemsize * each for each in (layout.stride, 1, layout.leading)]
    found = np.ndarray(
        (layout.count, layout.rows, layout.columns), dtype, at(address, "u1", reach * dtype.itemsize), 0, strides
    )
    return found.mT if transposed else found


def as_tf32(values):
    return (np.ascontiguousarray(values).view(np.uint32) + 0x1000 & 0xFFFFE000).view(values.dtype)


@exported
def cublasLtMatmul(handle, operation, alpha, A, a, B, b, beta, C, c, D, d, method, room, room_size, stream):
    how, (a, b, c, d) = SimpleNamespace(**vars(_objects[operation])), map(_objects.get, (a, b, c, d))
    stored, scale, arithmetics = _SUPPORTED[a.stored]
    assert _objects[handle].device == runtime.current.device and room and room_size == 256
    assert a.stored == b.stored == c.stored and how.scale == scale and how.arithmetic in arithmetics
    assert (C, c) == (D, d) and a.count == b.count == c.count and not any([A, B, C, D] % at(method, np.int64, 4))
    wide = _SUPPORTED[scale][0]
    alpha, beta = at(alpha, wide)[0], at(beta, wide)[0]

    def work():
        left, right = _matrices(A, a, how.transa).astype(wide), _matrices(B, b, how.transb).astype(wide)
        out = _matrices(C, c)
        with np.errstate(all="ignore"):
            product = as_tf32(left) @ as_tf32(right) if how.arithmetic == _IN_TF32 else left @ right
            product = product if alpha == 1 else alpha * product
            if how.epilogue != 1:
                assert how.epilogue == 4 and how.bias % 16 == 0
                product += at(how.bias, stored, c.rows).astype(wide)[:, None]
            assert product.shape == out.shape
            out[...] = product + beta * out.astype(wide) if beta else product

    enqueue(stream, work)

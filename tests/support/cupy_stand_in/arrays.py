"""`cupy.ndarray` and its ufuncs. Only storage is offered for the dtypes that NumPy itself lacks."""

import ctypes
import math
from types import SimpleNamespace

import numpy as np

from . import runtime

_SCALARS = (bool, int, float, complex, np.generic)


def inside(value):
    """What NumPy is to see in place of an operand."""
    if isinstance(value, _SCALARS):
        return value
    if not isinstance(value, ndarray):
        raise TypeError(f"Unsupported type {type(value)}")
    if value.data.device_id != runtime.current.device:
        raise ValueError("The device where the array resides is different from the current device.")
    if value.dtype.kind not in "biufc":
        raise TypeError(f"the stand-in does not compute in {value.dtype}")
    runtime.catch_up()
    return value._values


def outside(result):
    """NumPy's result in memory of its own. A scalar becomes an array."""
    if isinstance(result, tuple | list):
        return tuple(map(outside, result))
    result = np.asarray(result)
    made = ndarray(result.shape, result.dtype, order="F" if result.flags.fnc else "C")
    made._values[...] = result
    return made


def computed(function, *args, **options):
    runtime.counts["launches"] += 1
    with np.errstate(all="ignore"):
        return outside(function(*args, **options))


class ufunc:
    def __init__(self, function):
        self._function = function

    def __call__(self, *args, out=None, dtype=None):
        operands = [inside(each) for each in args]
        if len(operands) != self._function.nin:
            raise TypeError("Wrong number of arguments")
        if out is None:
            return computed(self._function, *operands, dtype=dtype)
        runtime.counts["launches"] += 1
        with np.errstate(all="ignore"):
            self._function(*operands, out=inside(out), dtype=dtype)
        return out


class ndarray:
    __array_priority__ = 100
    __hash__ = None

    def __init__(self, shape, dtype=float, memptr=None, strides=None, order="C"):
        shape, dtype = (shape,) if isinstance(shape, int) else tuple(shape), np.dtype(dtype)
        if strides is not None and memptr is None:
            raise ValueError("memptr is required if strides is given.")
        self.data = memptr or runtime.alloc(math.prod(shape) * dtype.itemsize)
        memory = self.data.mem
        block = memory.bytes[runtime.GUARD : runtime.GUARD + memory.size]
        self._values = np.ndarray(shape, dtype, block, self.data.ptr - memory.ptr, strides, order)

    def _viewing(self, values):
        if not values.size or not np.may_share_memory(values, self._values):
            return outside(values)
        view = object.__new__(ndarray)
        view._values, view.data = values, self.data + (values.ctypes.data - self.data.ptr)
        return view

    shape, dtype, strides, ndim, size, itemsize = (
        property(lambda self, name=name: getattr(self._values, name))
        for name in ("shape", "dtype", "strides", "ndim", "size", "itemsize")
    )
    real, imag, T = (
        property(lambda self, name=name: self._viewing(getattr(inside(self), name))) for name in ("real", "imag", "T")
    )
    real, imag = (
        part.setter(lambda self, value, part=part: part.fget(self).__setitem__(..., value)) for part in (real, imag)
    )

    @property
    def flags(self):
        return SimpleNamespace(c_contiguous=self._values.flags.c_contiguous)

    @property
    def device(self):
        return runtime.Device(self.data.device_id)

    def __array__(self, dtype=None, copy=None):
        raise TypeError("Implicit conversion to a NumPy array is not allowed. Please use `.get()`.")

    def __array_ufunc__(self, function, method, *operands, **options):
        return ufunc(function)(*operands, **options) if method == "__call__" else NotImplemented

    def get(self):
        runtime.wait()
        runtime.downloads.append(self._values.nbytes)
        return inside(self).copy()

    def __bool__(self):
        return bool(self.get())

    def __float__(self):
        return float(self.get())

    def __len__(self):
        return len(self._values)

    def __iter__(self):
        return (self[place] for place in range(len(self)))

    def _key(self, key):
        """An index that is an array wraps around."""
        entries, dim = list(key if isinstance(key, tuple) else (key,)), 0
        if not any(entry is ... for entry in entries):
            entries.append(...)
        for place, entry in enumerate(entries):
            if entry is ...:
                dim = self.ndim - sum(each is not None for each in entries[place + 1 :])
            elif isinstance(entry, ndarray):
                entries[place] = inside(entry) if entry.dtype == bool else inside(entry) % self.shape[dim]
                dim += entry.ndim if entry.dtype == bool else 1
            else:
                dim += entry is not None
        return tuple(entries)

    def __getitem__(self, key):
        return self._viewing(inside(self)[self._key(key)])

    def __setitem__(self, key, value):
        runtime.counts["launches"] += 1
        inside(self)[self._key(key)] = inside(value)

    def astype(self, dtype, order="K"):
        return computed(inside(self).astype, dtype, order)

    def copy(self, order="C"):
        return computed(inside(self).copy, order)

    def fill(self, value):
        runtime.counts["launches"] += 1
        inside(self).fill(inside(value))

    def ravel(self, order="C"):
        return self._viewing(inside(self).ravel(order))

    def nonzero(self):
        # As in CuPy, they are the columns of one array.
        return tuple(outside(np.argwhere(inside(self)).copy()).T)

    def sum(self, axis=None, dtype=None, out=None, keepdims=False):
        return computed(inside(self).sum, axis, dtype, out, keepdims)

    def prod(self, axis=None, dtype=None, out=None, keepdims=None):
        return computed(inside(self).prod, axis, dtype, out, bool(keepdims))

    def max(self, axis=None, out=None, keepdims=False):
        return computed(inside(self).max, axis, out, keepdims)

    def min(self, axis=None, out=None, keepdims=False):
        return computed(inside(self).min, axis, out, keepdims)

    def all(self, axis=None, out=None, keepdims=False):
        return computed(inside(self).all, axis, out, keepdims=keepdims)

    def any(self, axis=None, out=None, keepdims=False):
        return computed(inside(self).any, axis, out, keepdims=keepdims)

    @property
    def __cuda_array_interface__(self):
        interface = {**self._values.__array_interface__, "data": (self.data.ptr, False), "stream": 1}
        return {**interface, "version": 3}

    def __dlpack_device__(self):
        return 2, self.data.device_id

    def __dlpack__(self, *, stream=None, max_version=None, dl_device=None, copy=None):
        if self.data.device_id != runtime.current.device:
            raise BufferError("the array must be exported on its own device")
        # NumPy's capsule, with the device changed.
        capsule = self._values.__dlpack__()
        header = _header(capsule)
        header[2], header[3] = self.__dlpack_device__()
        _exported[ctypes.addressof(header)] = self
        return capsule


_exported = {}


def _header(capsule):
    get = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)(
        ("PyCapsule_GetPointer", ctypes.pythonapi)
    )
    return (ctypes.c_int32 * 4).from_address(get(capsule, b"dltensor"))


def from_dlpack(array):
    capsule = array.__dlpack__(stream=1)
    return _exported.pop(ctypes.addressof(_header(capsule)))


_OPERATORS = """add:add sub:subtract mul:multiply truediv:divide floordiv:floor_divide mod:remainder pow:power
    and:bitwise_and or:bitwise_or xor:bitwise_xor lshift:left_shift rshift:right_shift"""
_OTHERS = """eq:equal ne:not_equal lt:less le:less_equal gt:greater ge:greater_equal neg:negative abs:absolute
    invert:invert"""
for _pair in (*_OPERATORS.split(), *_OTHERS.split()):
    _name, _function = _pair.split(":")[0], ufunc(getattr(np, _pair.split(":")[1]))
    setattr(ndarray, f"__{_name}__", lambda *operands, call=_function: call(*operands))
    if _pair in _OPERATORS:
        setattr(ndarray, f"__r{_name}__", lambda self, other, call=_function: call(other, self))
        setattr(ndarray, f"__i{_name}__", lambda self, other, call=_function: call(self, other, out=self))

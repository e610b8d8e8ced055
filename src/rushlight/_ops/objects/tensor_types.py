"""The older names for a dtype on a device: `FloatTensor` and its relatives, and `type()`."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from rushlight._base import dtypes, formats
from rushlight._base.devices import CPU, Device
from rushlight._base.dtypes import DType
from rushlight._core.kinds import kind_of
from rushlight._core.tensor import Tensor
from rushlight._core.types import DeviceLike
from rushlight._dispatch.public import EXPORTS, TORCH, method, plain, public
from rushlight._ops.base.conversion import SHORT_NAMES
from rushlight._ops.objects.constructor import construct


class TensorType(type):
    """The class of `FloatTensor` and its relatives, which make plain tensors and recognise them in `isinstance`."""

    dtype: DType
    device: Device
    layout, is_sparse = formats.strided, False

    def __init__(cls, name: str, bases: tuple[type, ...], members: dict[str, Any]) -> None:
        if bases:  # Calling the subclass would make a plain tensor.
            raise TypeError(f"{name}: {bases[0]!r} is not an acceptable base type. Derive from `torch.Tensor`.")

    @property
    def is_cuda(cls) -> bool:
        return cls.device.type == "cuda"

    def __call__(cls, *args: Any, device: DeviceLike = None) -> Tensor:
        return construct(cls.__name__, kind_of(cls.dtype, cls.device), args, device)

    def __repr__(cls) -> str:
        return super().__repr__().replace("rushlight", "torch")

    def __instancecheck__(cls, instance: object) -> bool:
        if not isinstance(instance, Tensor) or instance.layout is not cls.layout:
            return False
        return instance.dtype is cls.dtype and instance.device.type == cls.device.type


_TITLES = {dtype: name.title() for name, dtype in SHORT_NAMES.items() if not dtype.is_complex}
_TITLES[dtypes.bfloat16] = "BFloat16"
_COMPLEX_TITLES = {
    dtypes.complex32: "ComplexHalf",
    dtypes.complex64: "ComplexFloat",
    dtypes.complex128: "ComplexDouble",
}
_BY_NAME: dict[str, TensorType] = {}


def tensor_types(device: Device) -> dict[str, TensorType]:
    """`FloatTensor` and its relatives for one device."""
    module = "torch" if device is CPU else f"torch.{device.type}"
    types = {}
    for dtype, title in _TITLES.items():
        members = {"dtype": dtype, "device": device, "__module__": module.replace("torch", "rushlight")}
        members["__doc__"] = f"Makes a tensor of {dtype.name} on `{device.type}`, from values or from sizes."
        made = TensorType(f"{title}Tensor", (), members)
        types[made.__name__] = _BY_NAME.setdefault(f"{module}.{title}Tensor", made)
    return types


def sparse_types(make: Callable[..., Tensor]) -> dict[str, TensorType]:
    """`sparse.FloatTensor` and its relatives, which call `make` with their dtype and their arguments."""

    class SparseType(TensorType):
        layout, is_sparse = formats.sparse_coo, True

        def __call__(cls, *args: Any, device: DeviceLike = None) -> Tensor:
            return make(cls.dtype, *args, device=device)

    shared = {"device": CPU, "__module__": "rushlight.sparse"}
    types = [SparseType(f"{title}Tensor", (), {"dtype": dtype, **shared}) for dtype, title in _TITLES.items()]
    return {each.__name__: _BY_NAME.setdefault(f"torch.sparse.{each.__name__}", each) for each in types}


EXPORTS[TORCH].update(tensor_types(CPU))
EXPORTS["cuda"].update(tensor_types(Device("cuda")))


def _named_type(op: str, wanted: Any) -> TensorType:
    found = _BY_NAME.get(wanted) if isinstance(wanted, str) else wanted
    if not isinstance(found, TensorType):
        error = ValueError if isinstance(wanted, str) else TypeError
        raise error(f"{op}: invalid type {wanted!r}. Pass a dtype, or a type such as torch.FloatTensor.")
    return found


@method(name="type")
def type_(self: Tensor, dtype: Any = None, non_blocking: bool = False, **options: Any) -> Any:
    """Return a name such as 'torch.FloatTensor', or convert to a dtype, a tensor type or such a name."""
    if dtype is None and self.is_quantized:
        return f"torch.quantized.{self.storage_type().__name__.replace('Storage', 'Tensor')}"
    if dtype is None:
        title = {**_TITLES, **_COMPLEX_TITLES}.get(self.dtype, self.dtype.name.title().replace("Ui", "UI"))
        return f"torch.{'' if self.is_cpu else self.device.type + '.'}{'sparse.' * self.is_sparse}{title}Tensor"
    if dtype is Tensor or dtype == "torch.Tensor":
        dtype = dtypes.default.dtype
    if isinstance(dtype, DType):
        return self.to(dtype, **options)
    wanted = _named_type("type", dtype)
    device = self.device if self.device.type == wanted.device.type else wanted.device
    return self.to(device, wanted.dtype, non_blocking, **options)


@public
def set_default_tensor_type(t: Any, /) -> None:
    """Set the default dtype to that of a type such as `DoubleTensor`."""
    wanted = _named_type("set_default_tensor_type", t)
    if wanted.is_cuda:
        raise TypeError(f"set_default_tensor_type: {t!r} is not available. Use `set_default_device`.")
    dtypes.set_default_dtype(wanted.dtype)


@plain
def typename(obj: object, /) -> str:
    """Return the name of a tensor's type, or the qualified name of anything else."""
    if isinstance(obj, Tensor):
        return type_(obj)
    module = getattr(obj, "__module__", None)
    name = getattr(obj, "__qualname__", type(obj).__name__)
    return name if module in (None, "builtins") else f"{module}.{name}"

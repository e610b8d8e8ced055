"""`weights_only`: an unpickler that builds tensors and plain containers, and can be made to do nothing else.

Allowing a name is not enough: `bytearray(2**40)` or `set(expanded_tensor)` would still exhaust the machine. So what is
allowed by default may be called only in the ways that `save` writes.
"""

from __future__ import annotations

import copyreg
import math
import pickle
from collections import Counter, OrderedDict
from typing import Any, ClassVar

from rushlight import Tensor
from rushlight._base.dtypes import DType
from rushlight._base.formats import strided
from rushlight._core.storages import StorageBase
from rushlight.serialization._advice import how_to_lift
from rushlight.serialization._allowed import can_be_allowed, find_allowed, is_trusted, modern_name
from rushlight.serialization._bounded import BoundedUnpickler
from rushlight.serialization._limits import Limits

_LARGEST_ELEMENT = 16
_MOST_DIMENSIONS = 64


class Refusal(pickle.UnpicklingError):
    """A file does something that `weights_only` does not allow."""


def _refusal(what: str, name: str) -> Refusal:
    allowing = f", or allow this with torch.serialization.add_safe_globals([{name}])"
    return Refusal(
        f"load: Weights only load failed, as the file {what} {name}, and weights_only=True runs no such code. "
        f"{how_to_lift()}{allowing if can_be_allowed(name.rpartition('.')[0]) else ''}."
    )


def _class_name(value: Any) -> str:
    return f"{type(value).__module__}.{type(value).__qualname__}"


def _is_shape(value: Any) -> bool:
    return isinstance(value, tuple | list) and len(value) <= _MOST_DIMENSIONS and {int}.issuperset(map(type, value))


def _is_pair(value: Any) -> bool:
    return isinstance(value, tuple | list) and len(value) == 2


class RestrictedUnpickler(BoundedUnpickler):
    def __init__(self, file: Any, limits: Limits, **options: Any) -> None:
        super().__init__(file, limits, **options)
        self._default_names: dict[int, str] = {}  # Of what is allowed by default, by identity.

    def find_class(self, module: str, name: str) -> Any:
        module, name = modern_name(module, name)
        if (found := find_allowed(module, name)) is not None:
            if not is_trusted(found):
                self._default_names[id(found)] = name
            return found
        raise _refusal("calls", f"{module}.{name}")

    def get_extension(self, code: int) -> None:
        registered = vars(copyreg)["_inverted_registry"].get(code)
        if registered is None:
            raise pickle.UnpicklingError(f"load: the file uses copyreg's extension {code}, which is not registered.")
        self.stack.append(self.find_class(*registered))

    def check_addition(self, container: Any, expected: type) -> None:
        if not isinstance(container, expected) and not is_trusted(type(container)):
            raise _refusal("adds items to", _class_name(container))

    def check_call(self, function: Any, arguments: tuple[Any, ...], keywords: dict[str, Any]) -> None:
        name = self._default_names.get(id(function))
        if name is not None and (keywords or (arguments and not self._is_usual_call(name, arguments))):
            kinds = ", ".join([type(each).__name__ for each in (*arguments, *keywords.values())[:8]])
            raise Refusal(
                f"load: Weights only load failed, as the file calls {name}({kinds}) with arguments that `save` never "
                f"writes. It may be corrupt. {how_to_lift()}."
            )

    def _is_usual_call(self, name: str, arguments: tuple[Any, ...]) -> bool:
        """Charge for the call too, where it copies its arguments."""
        match (name, *arguments):
            case ("_rebuild_tensor" | "_rebuild_tensor_v2" | "_rebuild_tensor_v3", StorageBase(), int(), *rest):
                return self._is_usual_layout(*rest)
            case ("_rebuild_qtensor", StorageBase(), int(), size, stride, tuple(), bool(), _):
                return self._is_usual_layout(size, stride)
            case ("_rebuild_njt", dict()) | ("_rebuild_nested_tensor", Tensor(), Tensor(), Tensor(), Tensor()):
                return True
            case ("_rebuild_meta_tensor_no_storage", DType(), *rest):
                return self._is_usual_layout(*rest)
            case ("_rebuild_sparse_tensor", _, tuple(parts)) if len(parts) <= 4:
                # Its indices are checked, and expanded ones at their full size.
                self.limits.spend(sum([each.nbytes for each in parts[:2] if isinstance(each, Tensor)]))
                return all(
                    [
                        each.layout is strided
                        if isinstance(each, Tensor)
                        else not isinstance(each, tuple) or _is_shape(each)
                        for each in parts
                    ]
                )
            case ("_rebuild_wrapper_subclass", type() as cls, DType(), size, stride, int(), _, _, int()):
                return is_trusted(cls) and _is_shape(size) and _is_shape(stride)
            case ("Parameter", Tensor()) | ("Parameter" | "_rebuild_parameter", Tensor(), int(), *_):
                return True
            case ("_rebuild_parameter_with_state", Tensor(), int(), _, state):
                return self._is_usual_state(state)
            case ("_rebuild_from_type_v2", rebuild, type() as cls, tuple(inner), state):
                self.check_call(rebuild, inner, {})
                return issubclass(cls, Tensor) and (is_trusted(cls) or self._is_usual_state(state))
            case ("Size", list(keys) | tuple(keys)) if {int}.issuperset(map(type, keys)):
                pass
            case ("set" | "frozenset", list(keys) | tuple(keys)) | ("Counter", dict(keys)):
                pass
            case ("OrderedDict", list(pairs) | tuple(pairs)) if all(map(_is_pair, pairs)):
                keys = [key for key, _ in pairs]
            case ("bytearray", bytes(data)) | ("bytearray", str(data), "latin-1") | ("encode", str(data), str()):
                self.limits.spend(len(data))
                return True
            case ("device" | "_get_layout", str()) | ("device", str(), int()) | ("complex", float(), float()):
                return True
            case _:
                return False
        self.charge_items(len(keys))
        self.charge_hashing(keys)
        return True

    def _is_usual_layout(self, size: Any = None, stride: Any = None, requires_grad: Any = False, *rest: Any) -> bool:
        if not (_is_shape(size) and (stride is None or _is_shape(stride)) and isinstance(requires_grad, int)):
            return False
        for each in rest[1:]:  # After the hooks come the dtype and the flags.
            if type(each) is dict and {bool}.issuperset(map(type, each.values())):
                # Any look at a conjugated or negated tensor computes it, and an expanded one at its full size.
                self.charge_items(len(each))
                self.limits.spend(max(math.prod(size), 0) * _LARGEST_ELEMENT * sum(each.values()))
            elif not isinstance(each, DType | None):
                return False
        return True

    def _is_usual_state(self, state: Any) -> bool:
        """Whether it is a dict of attributes, or that and a dict of slots."""
        parts = [part for part in (state if _is_pair(state) else [state]) if part is not None]
        # Methods that an instance overrides could be called with arguments that nothing has checked.
        if not all(type(part) in (dict, OrderedDict) and "__setstate__" not in part for part in parts):
            return False
        self.charge_items(sum(map(len, parts)))
        return all({str}.issuperset(map(type, part)) for part in parts)

    def _build(self) -> None:
        target, state = self.stack[-2], self.stack[-1]
        is_dropped = self._default_names.get(id(type(target))) == "_DimRange"
        if not (is_dropped or is_trusted(type(target))):
            # Otherwise a file could rewrite the attributes of an allowed class, function or dtype.
            known = isinstance(target, Tensor) or type(target) in (OrderedDict, Counter)
            if not (known and self._is_usual_state(state)):
                raise _refusal("sets the state of", _class_name(target))
        BoundedUnpickler.dispatch[pickle.BUILD[0]](self)

    dispatch: ClassVar[Any] = BoundedUnpickler.dispatch | {pickle.BUILD[0]: _build}

"""`ops.<namespace>.<name>.<overload>`, and the path of a call to one.

    __torch_function__ --> the tape --> dispatch modes --> wrapper subclasses --> a kernel

ATen's operators have our own ops for kernels, which record themselves. So a call that must be recorded goes straight
to its kernel, and the primitives in there come back, spelled as ATen's, from below the tape.
"""

from __future__ import annotations

import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from enum import Enum
from functools import cache, cached_property
from pathlib import Path
from typing import Any

from rushlight._aten.implementations import implementation_of
from rushlight._aten.schemas import FunctionSchema
from rushlight._base.state import current, switched
from rushlight._core.tensor import Tensor
from rushlight._dispatch.overrides import hand_over, overriding
from rushlight._layouts.calls import written
from rushlight._tape.history import FROM_CUSTOM_FUNCTION

Kernel = Callable[..., Any]
Tag = Enum(
    "Tag",
    """core cudagraph_unsafe data_dependent_output dynamic_output_shape flexible_layout generated inplace inplace_view
    maybe_aliasing_or_mutating needs_contiguous_strides needs_exact_strides needs_fixed_stride_order
    nondeterministic_bitwise nondeterministic_seeded out out_variant pointwise pt2_compliant_tag reduction view_copy""",
    module="rushlight",
)
Tag.__doc__ = "A fact about an operator, as the `tags` of its overloads list them."
_BACKENDS = [
    "CPU", "CUDA", "Meta", "XPU", "MPS", "XLA", "HPU", "IPU", "MTIA", "MAIA", "Lazy", "PrivateUse1", "PrivateUse2",
    "PrivateUse3",
]  # fmt: skip
DispatchKey = Enum(  # type: ignore[misc]
    "DispatchKey",
    [
        *[f"{role}{each}" for role in ("", "Autograd", "Autocast", "Sparse", "Quantized") for each in _BACKENDS],
        *["Autograd", "ADInplaceOrView", "BackendSelect", "Functionalize", "MkldnnCPU", "PreDispatch", "Python"],
        *["CompositeImplicitAutograd", "CompositeExplicitAutograd", "CompositeExplicitAutogradNonFunctional"],
    ],
    module="rushlight._C",
)
COMPOSITE, ANY_DEVICE = "CompositeImplicitAutograd", "CompositeExplicitAutograd"
_ARITHMETIC = "add sub subtract mul multiply div divide true_divide floor_divide"
# Their tensors may be numbers, as in `aten.add.Tensor(x, 1)`.
_TAKE_NUMBERS = {f"aten::{name}{end}" for name in _ARITHMETIC.split() for end in ("", "_")}


class _Local(threading.local):
    modes: tuple[Any, ...] = ()
    # Set by the guards that libraries use to call an operator again from its own kernel or handler.
    below_autograd = dispatch_disabled = False


local = _Local()
# `(op, args, kwargs)` to what modes and wrapper subclasses make of it. `wrappers.py` fills this in.
HANDLERS: list[Kernel] = []


def tensors_in(values: Iterable[Any]) -> Iterator[Tensor]:
    for value in values:
        if isinstance(value, Tensor):
            yield value
        elif isinstance(value, list | tuple):
            yield from [each for each in value if isinstance(each, Tensor)]


def is_wrapper(tensor: Tensor) -> bool:
    return tensor._kind.layout is not None and tensor._kind.layout.is_wrapper


def is_tracked(tensors: Sequence[Tensor]) -> bool:
    """Whether the tape or a transform must hear of an op on these."""
    state = current.state
    if state.level is not None and state.level.transforms:
        return True
    return state.grad_enabled and any(tensor.requires_grad for tensor in tensors)


def _overridden(args: tuple[Any, ...], kwargs: dict[str, Any]) -> list[Any] | None:
    state = current.state
    overriders = overriding((*args, *kwargs.values())) if state.subclasses_enabled else []
    return overriders if overriders or state.function_modes else None


class OperatorBase:
    """What libraries test the targets of a graph against."""


class HigherOrderOperator(OperatorBase):
    """An operator that takes functions. Control flow runs in Python here, so no graph holds one."""


class OpOverload(OperatorBase):
    """One operator with one schema."""

    def __init__(
        self, packet: OpOverloadPacket, schema: str, tags: Sequence[Any] = (), composite: bool = False
    ) -> None:
        self.overloadpacket = self._overloadpacket = packet
        self._text, self.tags, self._is_composite = schema, list(tags), composite
        self._overloadname = schema.partition("(")[0].strip().partition(".")[2] or "default"
        self.namespace, self._opname = packet.namespace, packet.__name__
        self.__name__, self.__module__ = f"{self._opname}.{self._overloadname}", packet.__module__
        self.__qualname__ = self._name = packet._qualified_op_name + f".{self._overloadname}".replace(".default", "")
        # By dispatch key. A class is the key of its own rule for `__torch_dispatch__`.
        self.kernels: dict[Any, Kernel] = {}

    @cached_property
    def _schema(self) -> FunctionSchema:
        return FunctionSchema(f"{self.namespace}::{self._text}")

    @property
    def is_view(self) -> bool:
        return self._schema._is_view_op()

    def name(self) -> str:
        return self._name

    def suits(self, values: Sequence[Any], loosely: bool = False) -> bool:
        numbers = self._schema.name in _TAKE_NUMBERS
        return all(
            each.accepts(value, loosely)
            or (numbers and each.name == "other" and isinstance(value, int | float | complex))
            for each, value in zip(self._schema.arguments, values)
        )

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        if (overriders := _overridden(args, kwargs)) is not None:
            return hand_over(self, overriders, args, kwargs)
        values = self._schema.bind(args, kwargs)
        if values is None or not self.suits(values, loosely=True):
            raise RuntimeError(f"{self}: {_described(args, kwargs)} do not match its schema {self._schema}.")
        return self.call([each.canonical(value) for each, value in zip(self._schema.arguments, values)])

    def call(self, values: list[Any]) -> Any:
        """With a value for each argument of the schema."""
        tensors = [*tensors_in(values)]
        if self._is_composite or not self.is_handled(tensors) or is_tracked(tensors):
            return self.run(values)
        return self.handled(values)

    def is_handled(self, tensors: Sequence[Tensor]) -> bool:
        return not local.dispatch_disabled and (bool(local.modes) or any(map(is_wrapper, tensors)))

    def targets(self, values: Sequence[Any]) -> list[Tensor]:
        return [*tensors_in([value for each, value in zip(self._schema.arguments, values) if each.is_write])]

    def handled(self, values: list[Any]) -> Any:
        """What a mode or a subclass makes of the call. A write counts even if they make it elsewhere."""
        targets, run = self.targets(values), lambda: HANDLERS[0](self, *self._schema.split(values))
        if self.is_view and not self._schema.is_mutable:
            return self._viewed(values[0], run())
        result = written(self._name, targets, run)
        returns = self._schema.returns
        return targets[0] if len(targets) == len(returns) == 1 and returns[0].is_write else result

    def _viewed(self, input: Tensor, result: Any) -> Any:
        for view in tensors_in([result]):
            if view is not input and is_wrapper(view):
                view._counter = input._counter
                if self._opname != "detach":
                    view._base, view._node_version = input if input._base is None else input._base, input._version
                    view._restriction = FROM_CUSTOM_FUNCTION
        return result

    def run(self, values: list[Any]) -> Any:
        own = self._implementation
        if own is not None:
            return own(values)
        if (kernel := self.kernel_for([*tensors_in(values)]) or self.kernels.get(COMPOSITE)) is None:
            raise NotImplementedError(f"{self} has no implementation in rushlight. Use a function of `torch` instead.")
        args, kwargs = self._schema.split(values)
        return kernel(*args, **kwargs)

    @cached_property
    def _implementation(self) -> Kernel | None:
        return implementation_of(self._schema) if self.namespace == "aten" else None

    def kernel_for(self, tensors: Sequence[Tensor], device: Any = None) -> Kernel | None:
        types = {tensor.device.type for tensor in tensors} or {"cpu" if device is None else device.type}
        key = "Meta" if "meta" in types else "CUDA" if "cuda" in types else "CPU"
        prefix = next(("Sparse" for tensor in tensors if tensor.is_sparse), "")
        return self.kernels.get(prefix + key) or self.kernels.get(ANY_DEVICE)

    def has_kernel_for_dispatch_key(self, key: Any) -> bool:
        return key.name in self.kernels or (key.name == COMPOSITE and self._is_composite)

    def decompose(self, /, *args: Any, **kwargs: Any) -> Any:
        """A composite's result, from the operators that it is made of. NotImplemented for any other."""
        if COMPOSITE in self.kernels:
            return self.kernels[COMPOSITE](*args, **kwargs)
        return self(*args, **kwargs) if self._is_composite else NotImplemented

    def redispatch(self, keyset: Any, /, *args: Any, **kwargs: Any) -> Any:
        with below_autograd():
            return self(*args, **kwargs)

    def __str__(self) -> str:
        return f"{self.namespace}.{self.__name__}"

    def __repr__(self) -> str:
        return f"<OpOverload(op='{self.overloadpacket}', overload='{self._overloadname}')>"

    def __reduce__(self) -> tuple[Any, ...]:
        return getattr, (self.overloadpacket, self._overloadname)


class OpOverloadPacket:
    """The overloads of one name. Calling it takes the first that suits the arguments."""

    def __init__(self, namespace: str, name: str) -> None:
        self.by_name: dict[str, OpOverload] = {}
        self.namespace, self.__name__, self.__module__ = namespace, name, f"torch._ops.{namespace}"
        self._qualified_op_name = f"{namespace}::{name}"

    def overloads(self) -> list[str]:
        return list(self.by_name)

    def op_overloads(self) -> list[OpOverload]:
        return list(self.by_name.values())

    def __iter__(self) -> Iterator[str]:
        return iter(self.by_name)

    def __getattr__(self, name: str) -> OpOverload:
        if name not in self.by_name:
            raise AttributeError(f"The operator '{self}' has no overload '{name}'. It has {self.overloads()}.")
        return self.by_name[name]

    def match(self, args: Sequence[Any], kwargs: dict[str, Any], loosely: bool) -> tuple[OpOverload, list[Any]] | None:
        for op in self.by_name.values():
            if (values := op._schema.bind(args, kwargs)) is not None and op.suits(values, loosely):
                return op, [each.canonical(value) for each, value in zip(op._schema.arguments, values)]
        return None

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        if (overriders := _overridden(args, kwargs)) is not None:
            return hand_over(self, overriders, args, kwargs)
        if (found := self.match(args, kwargs, False) or self.match(args, kwargs, True)) is None:
            schemas = "".join(f"\n  {op._schema}" for op in self.by_name.values())
            raise RuntimeError(f"{self}: {_described(args, kwargs)} match none of its schemas:{schemas}")
        return found[0].call(found[1])

    def __str__(self) -> str:
        return f"{self.namespace}.{self.__name__}"

    def __repr__(self) -> str:
        return f"<OpOverloadPacket(op='{self}')>"

    def __reduce__(self) -> tuple[Any, ...]:
        return packet_named, (self.namespace, self.__name__)


def _described(args: Sequence[Any], kwargs: dict[str, Any]) -> str:
    named = [f"{name}={type(value).__name__}" for name, value in kwargs.items()]
    return f"the arguments ({', '.join([*[type(arg).__name__ for arg in args], *named])})"


class locally(switched):
    """Set fields of `local` for the length of a `with` block."""

    def __enter__(self) -> None:
        self.previous = [(name, getattr(local, name)) for name in self.fields]
        vars(local).update(self.fields)

    def __exit__(self, *exception: object) -> None:
        vars(local).update(self.previous)


@contextmanager
def below_autograd() -> Iterator[None]:
    """In this block nothing is recorded, and operators pass over their autograd kernels."""
    with locally(below_autograd=True), switched(grad_enabled=False):
        yield


def without_dispatch() -> locally:
    """In this block ops pass over dispatch modes, and use a subclass's own elements."""
    return locally(dispatch_disabled=True)


PACKETS: dict[tuple[str, str], OpOverloadPacket] = {}


@cache
def _signatures() -> dict[tuple[str, str], list[str]]:
    lines: dict[tuple[str, str], list[str]] = {}
    for line in Path(__file__).with_name("signatures.txt").read_text().splitlines():
        namespace, _, name = line.partition("(")[0].partition(".")[0].rpartition("::")
        lines.setdefault((namespace or "aten", name), []).append(line.removeprefix(f"{namespace}::"))
    return lines


def find_packet(namespace: str, name: str) -> OpOverloadPacket | None:
    if (namespace, name) not in PACKETS and (namespace, name) in _signatures():
        packet = OpOverloadPacket(namespace, name)
        for line in _signatures()[namespace, name]:
            schema, _, tags = line.partition("\t")
            op = OpOverload(
                packet, schema, [Tag[tag] for tag in tags.split() if tag != "composite"], "composite" in tags
            )
            packet.by_name[op._overloadname] = op
        PACKETS.setdefault((namespace, name), packet)
    return PACKETS.get((namespace, name))


def packet_named(namespace: str, name: str) -> OpOverloadPacket:
    if (packet := find_packet(namespace, name)) is None:
        raise AttributeError(f"torch.ops.{namespace} has no operator '{name}'. Compiled extensions do not load.")
    return packet


class Namespace:
    def __init__(self, name: str) -> None:
        self.name = self.__name__ = name

    def __getattr__(self, name: str) -> Any:
        return packet_named(vars(self).get("name", ""), name)

    def __dir__(self) -> list[str]:
        return sorted({name for namespace, name in (*_signatures(), *PACKETS) if namespace == self.name})

    def __iter__(self) -> Iterator[str]:
        return iter(dir(self))


aten = Namespace("aten")

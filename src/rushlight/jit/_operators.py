"""What `torch.name(...)` means in an archive: one of ATen's operators, or one of TorchScript's own on plain values."""

from __future__ import annotations

import inspect
import math
import operator
import warnings
from collections.abc import Callable
from typing import Any, NoReturn

import rushlight as rl
from rushlight import Tensor
from rushlight._aten.implementations import TABLE, _public, is_public
from rushlight._aten.operators import OpOverload, OpOverloadPacket, find_packet
from rushlight._aten.schemas import ENUMS
from rushlight.jit._objects import Error, as_number
from rushlight.nn.utils import rnn

Operator = Callable[..., Any]
_PASSED_AS_THEY_ARE = ("Tensor", "Scalar", "int", "SymInt", "float", "bool", "str")


def _dtype(number: int | None) -> Any:
    return None if number is None else ENUMS["ScalarType"][number]


def _scalar(value: Any) -> Any:
    return value.item() if isinstance(value, Tensor) else value


def _equal(left: Any, right: Any) -> Any:
    if isinstance(left, list | tuple) and isinstance(right, list | tuple):
        return list(left) == list(right)
    return left == right


def _add(left: Any, right: Any) -> Any:
    """A shape is a list here, but a tuple in the Python from which the code may come."""
    return [*left, *right] if type(left) is not type(right) and isinstance(left, list | tuple) else left + right


def _on_floats(name: str, function: Operator) -> Operator:
    """Where Python raises, TorchScript gives NaN or an infinity, as the op of that name does."""

    def call(*numbers: Any) -> Any:
        try:
            return function(*numbers)
        except (ValueError, ArithmeticError):
            return getattr(rl, name)(*[rl.tensor(each, dtype=rl.float64, device="cpu") for each in numbers]).item()

    return call


_real_power = _on_floats("pow", math.pow)


def _power(base: Any, exponent: Any) -> Any:
    """Of two ints it is a float, and of two floats never complex."""
    is_real = isinstance(base, int | float) and isinstance(exponent, int | float)
    return _real_power(base, exponent) if is_real else base**exponent


def _format(template: str, *values: Any) -> str:
    """Unlike `str.format`, this cannot reach into its arguments."""
    first, *rest = template.split("{}")
    if len(values) < len(rest):
        raise RuntimeError(f"Too few arguments for format string: {template}")
    return first + "".join(f"{value}{text}" for value, text in zip(values, rest))


def _raise(message: str, cls: str | None = None) -> NoReturn:
    raise Error(f"{cls or 'RuntimeError'}: {message}")


def _tensor(make: Operator) -> Operator:
    return lambda data, dtype=None, device=None, **options: make(data, dtype=_dtype(dtype), device=device, **options)


def _changing(change: Operator) -> Operator:
    return lambda items, *args: (change(items, *args), items)[1]


def _own_method(name: str) -> Operator:
    def call(owner: Any, *args: Any, **kwargs: Any) -> Any:
        if type(owner) not in (str, list, dict, tuple):
            raise RuntimeError(f"jit: the archive's code calls '{name}' on a {type(owner).__name__}.")
        return getattr(owner, name)(*args, **kwargs)

    return call


def _set_grad_enabled(mode: bool) -> None:
    rl.set_grad_enabled(mode)


_METHODS = """append extend insert pop remove clear copy reverse count index get setdefault update popitem capitalize
    center endswith expandtabs find isalnum isalpha isdecimal isdigit isidentifier islower isnumeric isprintable isspace
    istitle isupper join ljust lower lstrip partition replace rfind rindex rjust rpartition rsplit rstrip split
    splitlines startswith strip swapcase title upper zfill"""
_MATH = """floor ceil atan atan2 tanh asinh erf erfc gamma fabs copysign gcd isnan isinf isfinite degrees radians ldexp
    frexp modf"""
# These have no finite result for some floats.
_PARTIAL = "sqrt exp expm1 log log10 log1p sin cos tan asin acos sinh cosh acosh atanh lgamma fmod"

# For calls whose first argument is no tensor.
PLAIN: dict[str, Operator] = {
    **{name: _own_method(name) for name in _METHODS.split()},
    **{name: getattr(math, name) for name in _MATH.split()},
    **{name: _on_floats(name, getattr(math, name)) for name in _PARTIAL.split()},
    **{name: getattr(operator, name) for name in ("sub", "mul", "floordiv", "neg", "lt", "le", "gt", "ge", "abs")},
    **{f"__{name}__": getattr(operator, f"__{name}__") for name in ("and", "or", "xor", "lshift", "rshift", "not")},
    **{name: lambda items, name=name: list(getattr(dict, name)(items)) for name in ("keys", "values", "items")},
    **{each.__name__: each for each in (len, min, max, sum, any, all, sorted, list, dict, str)},
    **{each.__name__: each for each in (ord, chr, divmod, hex, bin)},
    "add": _add, "div": _on_floats("div", operator.truediv), "remainder": operator.mod, "pow": _power, "eq": _equal,
    "ne": lambda left, right: not _equal(left, right) if isinstance(left, list | tuple) else left != right,
    "add_": operator.iadd, "mul_": operator.imul, "round": lambda number: float(round(number)),
    "__is__": operator.is_, "__isnot__": operator.is_not, "__contains__": operator.contains,
    "__getitem__": operator.getitem, "_set_item": _changing(operator.setitem), "Delete": operator.delitem,
    "slice": lambda items, start=None, end=None, step=1: items[start:end:step],
    "sort": lambda items, reverse=False: list.sort(items, reverse=reverse),
    "__range_length": lambda start, stop, step: len(range(start, stop, step)),
    "__derive_index": lambda index, start, step: start + index * step,
    "__round_to_zero_floordiv": lambda left, right: int(left / right),
    "format": _format, "percentFormat": lambda template, *values: str.__mod__(template, values),
    "warn": lambda message, stacklevel=2: warnings.warn(message, stacklevel=2), "RaiseException": _raise,
    "device": rl.device, "tensor": _tensor(rl.tensor), "as_tensor": _tensor(rl.as_tensor),
    "NumToTensor": lambda number: rl.tensor(number, dtype=rl.float64 if isinstance(number, float) else None),
    "Int": int, "Float": float, "Bool": bool, "ScalarImplicit": _scalar, "wait": lambda value: value,
    **dict.fromkeys(("_unwrap_optional", "unchecked_unwrap_optional"), lambda value: value),
    "is_grad_enabled": rl.is_grad_enabled, "set_grad_enabled": _set_grad_enabled, "is_scripting": lambda: True,
    "is_autocast_enabled": lambda *device: rl.is_autocast_enabled(*device),
    "is_autocast_cpu_enabled": lambda: rl.is_autocast_enabled("cpu"), "has_torch_function": lambda *values: False,
    "get_default_dtype": lambda: as_number(rl.get_default_dtype()), "manual_seed": rl.manual_seed,
    "list_with_default": lambda sizes, defaults: [
        default if size is None else size for size, default in zip(sizes, defaults[len(defaults) - len(sizes) :])
    ],
    "pad_sequence": rnn.pad_sequence,
    "_infer_size": lambda left, right: list(rl.broadcast_shapes(left, right)),
}  # fmt: skip

_FLAGS = "is_cuda is_cpu is_meta is_sparse is_quantized is_nested is_mkldnn is_leaf requires_grad"
PROPERTIES: dict[str, Operator] = {
    **{
        name: operator.attrgetter(name)
        for name in f"{_FLAGS} device data grad ndim T mT H mH real imag type index nbytes itemsize".split()
    },
    **dict.fromkeys(("is_mps", "is_xpu", "is_xla", "is_vulkan"), lambda tensor: False),
    "shape": lambda tensor: list(tensor.shape),
    "dtype": lambda tensor: as_number(tensor.dtype),
    "layout": lambda tensor: as_number(tensor.layout),
}

BUILTINS: dict[str, Operator] = {
    **{
        each.__name__: each
        for each in (int, float, bool, str, complex, len, range, print, abs, min, max, sum, any, all)
    },
    **{each.__name__: each for each in (list, dict, tuple, sorted, ord, chr, divmod, slice)},
    "round": PLAIN["round"],
    "zip": lambda *sequences: zip(*sequences),
    "enumerate": lambda items, start=0: enumerate(items, start),
}


def _no_grad_renorm(weight: Tensor, input: Tensor, max_norm: float, norm_type: float) -> Tensor:
    rl.nn.functional.embedding(input, weight, max_norm=max_norm, norm_type=norm_type)
    return weight


def _interpolate(input: Tensor, size: Any = None, scale_factor: Any = None, *options: Any) -> Tensor:
    return rl.nn.functional.interpolate(input, size, scale_factor, *options)


def _to(tensor: Tensor, *args: Any, **options: Any) -> Tensor:
    """Besides ATen's forms, TorchScript has `to(device)`, `to(dtype)` and `to()`, in each of which None may stand."""
    count = (
        2 if args[1:] and (args[0] is None or isinstance(args[0], rl.device | str)) and type(args[1]) is not bool else 1
    )
    for each in args[:count]:
        if isinstance(each, Tensor):
            options |= {"dtype": each.dtype, "device": each.device}
        elif each is not None:
            options["dtype" if isinstance(each, int) else "device"] = each
    options.update(zip(("non_blocking", "copy", "memory_format"), args[count:]))
    for name, kind in (("dtype", "ScalarType"), ("memory_format", "MemoryFormat"), ("layout", "Layout")):
        if type(options.get(name)) is int:
            options[name] = ENUMS[kind][options[name]]
    return TABLE["to"](tensor, **options)


def _tensor_method(name: str) -> Operator:
    return lambda tensor, *args, **kwargs: getattr(tensor, name)(*args, **kwargs)


_CASTS = "cpu cuda float double half bfloat16 long int short char byte bool"
# For calls whose first argument is a tensor, where ATen has no such operator or its way is slow.
_ON_TENSORS: dict[str, Operator] = {
    **{name: PLAIN[name] for name in ("len", "Int", "Float", "Bool", "ScalarImplicit", "__is__", "__isnot__", "wait")},
    **{name: PLAIN[name] for name in ("_unwrap_optional", "unchecked_unwrap_optional", "as_tensor", "str", "__not__")},
    **{name: _tensor_method(name) for name in f"{_CASTS} tolist dim numel element_size get_device backward".split()},
    "size": lambda tensor, dim=None: list(tensor.shape) if dim is None else tensor.size(dim),
    "has_torch_function": PLAIN["has_torch_function"],
    "_no_grad_embedding_renorm_": _no_grad_renorm,
    "__interpolate": _interpolate,
    **{
        f"_cast_{name.title()}": lambda input, non_blocking=False, name=name: getattr(input, name)()
        for name in _CASTS.split()[2:]
    },
    "_pack_padded_sequence": lambda input, lengths, batch_first: rnn.pack_padded_sequence(input, lengths, batch_first)[
        :2
    ],
    "_pad_packed_sequence": lambda data, sizes, batch_first, value, length: rnn.pad_packed_sequence(
        rnn.PackedSequence(data, sizes), batch_first, value, length if length > 0 else None
    ),
    "to": _to,
}


def _old_div(input: Any, other: Any, **options: Any) -> Any:
    kinds = [
        each.is_floating_point() if isinstance(each, Tensor) else isinstance(each, float) for each in (input, other)
    ]
    return rl.div(input, other, **{"rounding_mode": None if any(kinds) else "trunc", **options})


def _with_steps(name: str) -> Operator:
    return lambda start, end, steps=None, *rest, **options: operator_named(name)(
        start, end, 100 if steps is None else steps, *rest, **options
    )


# What an op meant in files older than a version.
FORMERLY: dict[str, tuple[int, Operator]] = {
    "div": (
        4,
        lambda input, *rest, **options: (
            _old_div(input, *rest, **options) if isinstance(input, Tensor) else input / rest[0]
        ),
    ),
    "div_": (4, lambda input, *rest, **options: input.copy_(_old_div(input, *rest, **options))),
    "full": (5, lambda size, value, **options: operator_named("full")(size, float(value), **options)),
    "linspace": (8, _with_steps("linspace")),
    "logspace": (9, _with_steps("logspace")),
}


def _packet(namespace: str, name: str) -> OpOverloadPacket | None:
    return None if name == "from_file" else find_packet(namespace, name)


def is_operator(name: str) -> bool:
    return name in PLAIN or name in _ON_TENSORS or _packet("aten", name) is not None


def _public_twin(op: OpOverload, count: int, keywords: Any) -> Operator | None:
    """Our own function, if the call would reach it with these arguments unchanged."""
    schema, name = op._schema, op._opname
    if op.namespace != "aten" or not is_public(name) or [each.type for each in schema.returns] != ["Tensor"]:
        return None
    function: Any = _public(name)
    own = inspect.signature(function).parameters
    names, given = list(own), schema.arguments[:count]
    pairs = [
        *zip(given, own.values()),
        *((each, own.get(each.name)) for each in schema.arguments if each.name in keywords),
    ]
    if count > len(own) or any(each.name in names[place + 1 :] for place, each in enumerate(given) if place):
        return None
    for theirs, ours in pairs:
        if ours is None or theirs.element not in _PASSED_AS_THEY_ARE or theirs.name == "reduction" or theirs.is_out:
            return None
        if theirs.has_default_value() and not theirs.is_default(theirs.canonical(ours.default)):
            return None
    return function


def _packed(
    packet: OpOverloadPacket, args: tuple[Any, ...], kwargs: dict[str, Any], is_method: bool
) -> Operator | None:
    """Sizes may be given one by one, as in `x.view(2, 3)`."""
    start = int(is_method or isinstance(args[0], Tensor))
    if args[start:] and packet.match((*args[:start], list(args[start:])), kwargs, True):
        return lambda *args, **kwargs: packet(*args[:start], list(args[start:]), **kwargs)
    return None


def _resolve(namespace: str, name: str, args: tuple[Any, ...], kwargs: dict[str, Any], is_method: bool) -> Operator:
    table = _ON_TENSORS if args and isinstance(args[0], Tensor) else PLAIN
    if namespace == "aten" and name in table:
        return table[name]
    if (packet := _packet(namespace, name)) is None:
        raise NotImplementedError(f"jit: the model calls {namespace}::{name}, which rushlight does not have.")
    if "input" in kwargs and not args and not packet.match(args, kwargs, True):
        return lambda input, **others: packet(input, **others)
    if is_method and name == "where" and len(args) == 3:
        return lambda input, condition, other: packet(condition, input, other)
    # A dtype is a number here too, but the files that mean one call `torch.view`.
    if is_method and name == "view" and len(args) == 2 and type(args[1]) is int:
        return lambda input, size: packet(input, [size])
    if (found := packet.match(args, kwargs, False)) is None:
        return (args and not packet.match(args, kwargs, True) and _packed(packet, args, kwargs, is_method)) or packet
    op, schema = found[0], found[0]._schema
    if twin := _public_twin(op, len(args), kwargs):
        return twin
    if name == "result_type" or name == "promote_types":
        return lambda *args: as_number(op(*args))
    changed = [
        (at, each.canonical)
        for at, each in enumerate(schema.arguments)
        if each.is_list or each.element not in _PASSED_AS_THEY_ARE
    ]

    def call(*args: Any, **kwargs: Any) -> Any:
        values: Any = schema.bind(args, kwargs)
        for place, canonical in changed:
            values[place] = canonical(values[place])
        return op.run(values)

    return call


def operator_named(
    name: str,
    version: int = 10,
    namespace: str = "aten",
    is_method: bool = False,
    settle: Callable[[Operator], None] | None = None,
) -> Operator:
    """The operator for one place in the code. It remembers which overload suits which types of arguments.

    Types are static there, but for None. `settle` is given a function that can take all further calls, if there is one.
    """
    if name in FORMERLY and version < FORMERLY[name][0]:
        return FORMERLY[name][1]
    resolved: dict[tuple[type, ...], Operator] = {}

    def call(*args: Any, **kwargs: Any) -> Any:
        types = (*map(type, args), *map(type, kwargs.values())) if kwargs else (*map(type, args),)
        if (function := resolved.get(types)) is None:
            function = resolved[types] = _resolve(namespace, name, args, kwargs, is_method)
            takes_any = (
                function in (_public(name), _ON_TENSORS.get(name), PLAIN.get(name)) and args and args[0] is not None
            )
            if settle is not None and takes_any:
                settle(function)
        return function(*args, **kwargs) if kwargs else function(*args)

    return call

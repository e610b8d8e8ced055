"""The `_foreach_*` functions, which optimizers call to apply one op to each tensor of a list."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from itertools import repeat
from typing import Any

from rushlight._base.dtypes import DType
from rushlight._core.tensor import Tensor
from rushlight._dispatch.namespaces import exported
from rushlight._dispatch.public import LINALG, TORCH, public

_PLAIN = (
    "abs acos add asin atan ceil clamp_max clamp_min cos cosh div erf erfc exp expm1 floor frac lerp lgamma log log10 "
    "log1p log2 mul neg pow reciprocal round rsqrt sigmoid sign sin sinh sqrt sub tan tanh trunc"
)
_OPERAND_NAMES = ("other", "src", "exponent", "tensors1", "weight", "weights", "scalar", "scalars")


def _columns(op: str, arguments: Sequence[Any]) -> list[Iterable[Any]]:
    """What `map` needs to make the calls: a list gives one item to each, and anything else goes to all."""
    columns: list[Iterable[Any]] = []
    lengths = []
    for argument in arguments:
        if isinstance(argument, (list, tuple)):
            lengths.append(len(argument))
            columns.append(argument)
        else:
            columns.append(repeat(argument))
    if not lengths:
        raise TypeError(f"{op}: expected a list of tensors, but got {type(arguments[0]).__name__}.")
    if not lengths[0] or lengths.count(lengths[0]) < len(lengths):
        raise RuntimeError(f"{op}: the lists must have the same number of items, at least one, but have {lengths}.")
    return columns


def _offer(name: str, call: Callable[..., Tensor] | str) -> None:
    """`call` may be the name of an op, whose family is imported only once it is needed."""
    op, in_place = f"_foreach_{name}", name.endswith("_")

    def loop(self: Any, *others: Any, **options: Any) -> Sequence[Tensor]:
        each = exported(TORCH, call) if isinstance(call, str) else call
        if options:
            if not options.keys().isdisjoint(_OPERAND_NAMES):
                # The operands may come by name too, and always follow the first list in this order.
                others += tuple([options.pop(operand) for operand in _OPERAND_NAMES if operand in options])
            each = partial(each, **options)
        results = tuple(map(each, *_columns(op, (self, *others))))
        return self if in_place else results

    loop.__doc__ = f"Apply `{name}` to each tensor of a list. Another list gives each call one of its items."
    public(name=op)(loop)


def _offer_scaled(name: str) -> None:
    op = f"_foreach_{name}"

    def loop(self: Any, tensor1: Any, tensor2: Any, value: Any = 1, *, scalars: Any = None) -> Sequence[Tensor]:
        scales = value if scalars is None else scalars
        columns = _columns(op, (self, tensor1, tensor2, scales.tolist() if isinstance(scales, Tensor) else scales))
        each = exported(TORCH, name)
        results = tuple([each(input, first, second, value=scale) for input, first, second, scale in zip(*columns)])
        return self if name.endswith("_") else results

    loop.__doc__ = f"Apply `{name}` to the tensors of three lists, with one `value` or one for each."
    public(name=op)(loop)


def _norm(input: Tensor, ord: float = 2, dtype: DType | None = None) -> Tensor:
    return exported(LINALG, "vector_norm")(input, ord, dtype=dtype)


def _sum_of_powers(input: Tensor, ord: float = 2, dtype: DType | None = None) -> Tensor:
    return (input if dtype is None else input.to(dtype)).abs().pow(ord).sum()


for _suffix in ("", "_"):
    for _name in _PLAIN.split():
        _offer(_name + _suffix, _name + _suffix)
    # These take numbers too, which `maximum` and `minimum` do not.
    _offer(f"maximum{_suffix}", f"clamp_min{_suffix}")
    _offer(f"minimum{_suffix}", f"clamp_max{_suffix}")
    _offer_scaled(f"addcmul{_suffix}")
    _offer_scaled(f"addcdiv{_suffix}")
for _name in ("clone", "max", "mm", "zero_"):
    _offer(_name, _name)
_offer("copy_", lambda input, *args, **options: input.copy_(*args, **options))
_offer("norm", _norm)
_offer("powsum", _sum_of_powers)

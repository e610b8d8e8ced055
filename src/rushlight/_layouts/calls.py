"""The path of a call that has an operand with a layout. The guards and the core send it here."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from functools import cache
from typing import Any

from rushlight import _native
from rushlight._base.state import current, switched
from rushlight._core.kinds import Kind, kind_of
from rushlight._core.promotion import common_dtype, floating
from rushlight._core.tensor import Tensor, alias_of, mark_written
from rushlight._dispatch.guards import TAKERS, Form
from rushlight._dispatch.levels import as_results
from rushlight._dispatch.mutation import Write
from rushlight._dispatch.out_forms import IN_PLACE
from rushlight._dispatch.overrides import OPERATOR_METHODS
from rushlight._dispatch.pointwise import Pointwise
from rushlight._dispatch.primitive import Primitive, is_recording
from rushlight._dispatch.rules import parameter_names
from rushlight._layouts.decompositions import DECOMPOSITIONS
from rushlight._layouts.layout import Layout
from rushlight._tape.history import FROM_CUSTOM_FUNCTION, check_inference_writable, rebase

# Operators whose function takes the operands the other way round.
_REFLECTED = {"__rsub__": "sub", "__rtruediv__": "div", "__rdiv__": "div", "__rmatmul__": "matmul", "__rpow__": "pow"}
Run = Callable[[], Any]


def layouts_in(values: Iterable[Any]) -> list[Layout]:
    """Those of `values` and of the sequences among them, in the order in which they are asked."""
    found: dict[Layout, None] = {}
    for value in values:
        for each in value if type(value) in (list, tuple) else (value,):
            if isinstance(each, Tensor) and each._kind.layout is not None:
                found[each._kind.layout] = None
    return sorted(found, key=lambda layout: -layout.rank) if len(found) > 1 else [*found]


@cache
def _names(name: str, namespace: str, own_name: str, in_place: bool) -> tuple[str, ...]:
    """The names under which a table may hold a function. The last is what an alias stands for."""
    name = _REFLECTED.get(name) or OPERATOR_METHODS.get(name, name)
    return f"{namespace}.{name}", name, f"{own_name}_" if in_place else own_name


def names_of(form: Form) -> tuple[str, ...]:
    return _names(form.name, form.namespace, form.definition.__name__, form.in_place)


def ordered_operands(form: Form, args: Sequence[Any]) -> Sequence[Any]:
    return args[::-1] if form.name in _REFLECTED else args


def _offer(form: Form, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    for layout in layouts_in((*args, *kwargs.values())):
        result = layout.call_function(form, names_of(form), ordered_operands(form, args), kwargs)
        if result is not NotImplemented:
            return result
    return NotImplemented


def _unrecorded(run: Run) -> Any:
    state = current.state
    outer = state.grad_enabled, state.autocast
    state.grad_enabled, state.autocast = False, None
    try:
        return run()
    finally:
        state.grad_enabled, state.autocast = outer


def _fresh(result: Any, args: Sequence[Any]) -> Any:
    """`result` as tensors that can be given a history."""
    if isinstance(result, tuple | list):
        return tuple([_fresh(each, args) for each in result])
    if not isinstance(result, Tensor):
        return result
    if result._node is None and result._base is None and not any(result is arg for arg in args):
        return result
    layout = result._kind.layout
    return alias_of(result, type(result)) if layout is None else layout.alias(result)


def _as_rules_expect(primitive: Primitive, args: Sequence[Any]) -> Sequence[Any]:
    """A kernel gets the numbers that the core would have made tensors of."""
    if not isinstance(primitive, Pointwise) or primitive.numbers:
        return args
    dtype = common_dtype([args[place] for place in primitive.promoted])
    device = next(arg.device for arg in args if isinstance(arg, Tensor))
    kind = kind_of(floating(dtype) if primitive.to_float else dtype, device)
    is_number = [place in primitive.promoted and not isinstance(arg, Tensor) for place, arg in enumerate(args)]
    return [primitive.convert(arg, kind) if converts else arg for arg, converts in zip(args, is_number)]


def below_the_tape(primitive: Primitive, args: Sequence[Any], run: Run) -> Any:
    """Do all that the core does around a kernel, with `run()` as the kernel. It may give NotImplemented."""
    if primitive.mutates:
        return _mutate(primitive, args, run)
    result = _unrecorded(run)
    if result is NotImplemented:
        return result
    result = _fresh(result, args)
    if primitive.makes_views:
        for view in as_results(result):
            view._counter = args[0]._counter
        if primitive.differentiable:
            primitive.record(args, result)
        for view in as_results(result) if primitive.differentiable else ():
            if view._storage_block is not args[0]._storage_block or view._kind.layout is not None:
                # No strides lead from the base to this view, so a write could not be traced from one to the other.
                view._restriction = view._restriction or FROM_CUSTOM_FUNCTION
    elif primitive.differentiable and is_recording(current.state, args):
        primitive.record(_as_rules_expect(primitive, args), result)
    return result


def _mutate(primitive: Any, args: Sequence[Any], run: Run) -> Any:
    node = Write.prepare_node(*args) if isinstance(primitive, Write) and current.state.grad_enabled else None
    if written(primitive.name, primitive.writes(*args), run) is NotImplemented:
        return NotImplemented
    if node is not None:
        rebase(args[0], node)
    return None


def written(op: str, targets: Sequence[Tensor], run: Run) -> Any:
    """`run()`, which writes into `targets`, unrecorded. Each notes one write, whether or not `run` does so."""
    for target in targets:
        check_inference_writable(op, target)
    versions = [target._version for target in targets]
    result = _unrecorded(run)
    for target, version in zip(targets, versions):
        if result is not NotImplemented and target._version == version:
            mark_written(target)
    return result


def _by_a_kernel(layouts: Sequence[Layout], primitive: Primitive, args: Sequence[Any], in_place: bool = False) -> Any:
    for layout in layouts:
        if (result := layout.call_kernel(primitive, args, in_place)) is not NotImplemented:
            return result
    return NotImplemented


def _call_with_layout(primitive: Any, args: Sequence[Any], out: Any) -> Any:
    # A factory that is given the kind of such a tensor makes a dense one.
    args = [kind_of(arg.dtype, arg.device) if type(arg) is Kind else arg for arg in args]
    layouts = layouts_in(args)
    if not layouts:
        return primitive(*args)
    recording = is_recording(current.state, args)
    if out is IN_PLACE and not recording:
        target = args[primitive.promoted[0]]
        done = written(primitive.name, [target], lambda: _by_a_kernel(layouts, primitive, args, True))
        if done is not NotImplemented:
            return target
    if out is not None:
        return primitive.write(args, out)
    # Only `copy_` can record a write.
    is_copy = primitive.mutates and primitive.name != "copy_" and recording
    result = NotImplemented
    if not is_copy:
        result = below_the_tape(primitive, args, lambda: _by_a_kernel(layouts, primitive, args))
    if result is not NotImplemented:
        return result
    if (update := getattr(primitive, "update", None)) and isinstance(update, Primitive):
        return args[0].copy_(update(args[0].clone(), *args[1:]))
    if primitive.name == "fill_" and recording:
        return args[0].copy_(args[0].new_full((), args[1]))
    if primitive.name in DECOMPOSITIONS:
        return DECOMPOSITIONS[primitive.name](*args)
    layouts[0].refuse(primitive.shown_as)


class Bridge(Primitive):
    """A differentiable step into or out of a layout, such as `values()` or `to_dense()`.

    Its forward takes the tensors themselves, with no `xp` before them, and is not recorded. The rules are those of any
    primitive. It works with the tape alone, and refuses tensors that belong to `vmap`, `grad` or `jvp`.
    """

    def __init__(self, name: str, forward: Callable[..., Any], **options: Any) -> None:
        def with_xp(xp: Any, *args: Any) -> Any:
            return forward(*args)

        names, variadic = parameter_names(forward)
        vars(with_xp).update(parameters=("xp", *names), variadic=variadic)
        super().__init__(name, forward=with_xp, registered=False, **options)

    def __call__(self, *args: Any) -> Any:  # type: ignore[override]
        level = current.state.level
        if level is None:
            return below_the_tape(self, args, lambda: self.forward(None, *args))
        if any(isinstance(arg, Tensor) and (arg._wrap is not None or level.has_tangent(arg)) for arg in args):
            raise NotImplementedError(f"{self.name}: cannot run inside vmap, grad or jvp. Use `torch.autograd.grad`.")
        for arg in args:
            if isinstance(arg, Tensor):
                level.note_read(self.name, arg)
        with switched(level=None):
            return self(*args)


TAKERS.append(_offer)
_native.hooks.call_with_layout = _call_with_layout

"""A program as a module that holds its weights, checks its inputs and runs under `compile`."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from rushlight import Tensor, fx
from rushlight._base.state import current
from rushlight._base.symbols import Symbolic, SymInt
from rushlight.compiler._functions import CompiledFunction
from rushlight.export._operators import direct_call
from rushlight.utils._pytree import TreeSpec, tree_flatten

_REMEMBERED = 4096


def _check_size(place: str, size: int, wanted: Any, known: dict[str, int]) -> None:
    if isinstance(wanted, SymInt) and len(wanted.factors) == 1:
        ((name, symbol),) = wanted.factors.items()
        value = known.setdefault(name, (size - wanted.terms.get((), 0)) // wanted.terms.get((name,), 1))
        if not symbol.low <= value <= symbol.high:
            raise RuntimeError(
                f"Expected {place} to be between {wanted.low} and {wanted.high}, but got {size}. Widen its Dim."
            )
    if isinstance(wanted, Symbolic):
        wanted = wanted.evaluate(lambda symbol: known.setdefault(symbol.text, size))
    if size != wanted:
        raise RuntimeError(
            f"Expected {place} to be equal to {wanted}, but got {size}. Export with dynamic_shapes for it."
        )


def check_inputs(inputs: Sequence[Any], placeholders: Sequence[fx.Node]) -> None:
    known: dict[str, int] = {}
    for value, node in zip(inputs, placeholders):
        wanted = node.meta.get("val", value)
        if isinstance(wanted, Tensor):
            # A module may be moved to another floating dtype.
            kinds = [each.is_floating_point() or each.dtype for each in (wanted, value) if isinstance(each, Tensor)]
            if kinds != kinds[:1] * 2 or value.ndim != wanted.ndim:
                found = f"{value.dtype} {tuple(value.shape)}" if isinstance(value, Tensor) else type(value).__name__
                raise RuntimeError(
                    f"Expected input '{node}' to be {wanted.dtype} {tuple(wanted.shape)}, but got {found}."
                )
            for dim, sizes in enumerate(zip(value.shape, wanted.shape)):
                _check_size(f"{node}.shape[{dim}]", *sizes, known)
        elif isinstance(wanted, SymInt):
            _check_size(f"input '{node}'", value, wanted, known)
        elif isinstance(value, Tensor) or (value != wanted and (value == value or wanted == wanted)):
            raise RuntimeError(f"Expected input '{node}' to be {wanted!r}, as it was at export, but got {value!r}.")


def _are_alike(first: TreeSpec, second: TreeSpec) -> bool:
    """A named tuple that was read from a file has a class of its own."""
    one, other = (
        (getattr(each.type, "_fields", each.type), each.context, each.num_children) for each in (first, second)
    )
    return one == other and all(map(_are_alike, first.children_specs, second.children_specs))


def flat_inputs(spec: TreeSpec, names: Sequence[str], args: tuple[Any, ...], kwargs: dict[str, Any]) -> list[Any]:
    """The leaves of a call. `names` are those of the arguments that were given by position at export."""
    keywords = spec.children_specs[1]
    given = dict(zip([*names, *keywords.context], args))
    if (
        len(args) <= len(given)
        and not given.keys() & kwargs.keys()
        and {*given, *kwargs} == {*names, *keywords.context}
    ):
        given |= kwargs
        flat, found = tree_flatten(
            (tuple(given[name] for name in names), {name: given[name] for name in keywords.context})
        )
        if _are_alike(found, spec):
            return flat
        args, kwargs = found.unflatten(flat)
    try:
        return spec.flatten_up_to((args, kwargs))
    except ValueError:
        shown, got = (each.unflatten(["*"] * each.num_leaves) for each in (spec, tree_flatten((args, kwargs))[1]))
        raise ValueError(f"The program was exported with inputs nested as {shown}, but got {got}.") from None


def _direct(module: fx.GraphModule) -> Callable[..., Any]:
    """`forward`, with calls of our own functions in place of ATen's operators."""
    graph = fx.Graph()
    graph.output(graph.graph_copy(module.graph, {}))
    for node in graph.find_nodes(op="call_function"):
        node.target, args, kwargs = direct_call(node.target, node.args, node.kwargs)
        node.args, node.kwargs = tuple(args), kwargs
    return type(fx.GraphModule(module, graph)).forward


class ProgramModule(fx.GraphModule):
    """Takes and returns the nests that the model did. Its graph has a placeholder for each leaf."""

    _in_spec: TreeSpec
    _out_spec: TreeSpec
    _argument_names: list[str]
    _checks_inputs = True

    def recompile(self) -> Any:
        code = super().recompile()
        spelled, placeholders = type(self).forward, self.graph.find_nodes(op="placeholder")
        compiled: list[Callable[..., Any]] = []
        # The sizes and kinds of the calls that have passed the checks, and were given only tensors, by position.
        passed: set[Any] = set()

        def forward(self: ProgramModule, *args: Any, **kwargs: Any) -> Any:
            key = tuple([isinstance(arg, Tensor) and (arg._shape, arg._kind) for arg in args])
            is_traced = current.state.recorder is not None
            if kwargs or is_traced or key not in passed:
                args = tuple(flat_inputs(self._in_spec, self._argument_names, args, kwargs))
                if self._checks_inputs:
                    check_inputs(args, placeholders)
                if is_traced:
                    return self._out_spec.unflatten(spelled(self, *args))
                if all(key) and not kwargs and len(passed) < _REMEMBERED:
                    passed.add(key)
                compiled.extend([] if compiled else [CompiledFunction(_direct(self))])
            results = compiled[0](self, *args)
            return results[0] if self._out_spec.type is None else self._out_spec.unflatten(results)

        type(self).forward = forward
        return code

    def train(self, mode: bool = True) -> Any:
        raise NotImplementedError("An exported program keeps the mode that it was exported in. Export it again.")

"""The tracer: runs a call on its example, and writes down each op as a node of an fx graph over `torch.ops.aten`.

It sees public calls as a function mode does, and `_spelling.py` says them in ATen's words. It is also a level, so that
a primitive that is called in some other way, or a value that Python reads, cannot go unnoticed. While it runs, the
sizes of a tensor that it follows may be symbols. What Python assumes about them becomes a check.
"""

from __future__ import annotations

import itertools
import linecache
import operator
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple

import rushlight as rl
from rushlight import Tensor, fx
from rushlight._base.callers import users_frame, warn
from rushlight._base.errors import TracerWarning
from rushlight._base.state import current, switched
from rushlight._base.symbols import Symbolic, SymInt, hint_of, symbolic
from rushlight._base.trees import leaves, map_only
from rushlight._dispatch.levels import Level
from rushlight._dispatch.primitive import Primitive
from rushlight.export import _opening, _shapes, _sizes, _spelling
from rushlight.export._operators import (
    Untraceable,
    aten,
    every_argument,
    has_tag,
    hints_of,
    map_plainly,
    name_of,
    writes,
    written_by,
)

_LONGEST_SIZE = 160  # In letters. A longer expression is slower to work with than a new symbol.


class Value(NamedTuple):
    tensor: Tensor
    node: fx.Node
    sizes: tuple[Any, ...]


class Scope:
    """A graph that is being written: the program's, or that of a branch or of a loop."""

    def __init__(self) -> None:
        self.graph = fx.Graph()
        self.numbers: dict[str, fx.Node] = {}
        self.assumed: set[str] = set()
        # The nodes of enclosing graphs that it reads, with their placeholders here.
        self.captured: dict[fx.Node, fx.Node] = {}
        self.subgraphs: dict[str, fx.GraphModule] = {}
        self._last_input: fx.Node | None = None

    def add_input(self, name: str, description: Any) -> fx.Node:
        graph = self.graph
        with graph.inserting_after(self._last_input) if self._last_input else graph.inserting_before():
            node = self._last_input = graph.placeholder(name)
        node.target, node.meta["val"] = node.name, description
        return node

    def finish(self) -> fx.GraphModule:
        self.graph.eliminate_dead_code(lambda node: node.is_impure() or writes(node.target))
        return fx.GraphModule(self.subgraphs, self.graph)


def users_line() -> str:
    frame = users_frame()[0]
    text = linecache.getline(frame.f_code.co_filename, frame.f_lineno).strip()
    return f"{frame.f_code.co_filename}:{frame.f_lineno}" + (f" (`{text}`)" if text else "")


class Tracer(Level):
    """
    Args:
        purpose: "export", "onnx" or "jit".
        lenient: Take a value that Python reads from a tensor as a constant, with a warning, instead of refusing.
    """

    is_transform = False
    # Whether its graphs are free of writes.
    is_functional = False
    # Whether it has recorded the inside of an `autograd.Function`, without that function's `backward`.
    has_lost_gradients = False

    def __init__(self, purpose: str, lenient: bool = False) -> None:
        self.purpose, self.lenient, self.scopes, self.below = purpose, lenient, [Scope()], current.state.level
        # By the id of a tensor, and by that of its elements, which aliases such as `.data` share.
        self.values: dict[int, Value] = {}
        # Holding them keeps their ids from being used again.
        self._held: list[Any] = []
        # The storages that the graph computes or takes as inputs, and whether their values are the same in every run.
        self.is_constant: dict[Any, bool] = {}
        # For each symbol: a node, and the dimension of its result, or None if the result is the number.
        self.sources: dict[str, tuple[fx.Node, int | None, SymInt | None]] = {}
        # Tensors from outside that are no inputs, by their placeholders.
        self.constants: dict[fx.Node, Tensor] = {}
        # The symbols that were declared to vary, with words for the dimension that each is.
        self.must_vary: dict[str, str] = {}
        # What the user calls each of them.
        self.names: dict[str, str] = {}
        # The public calls that are under way.
        self.inside: list[Any] = []
        # The tensors from outside, by their storages; and what those that are written to held before.
        self.lent: dict[Any, Tensor] = {}
        self.written: dict[Any, Tensor] = {}
        self._numbers = itertools.count()

    @contextmanager
    def running(self) -> Iterator[None]:
        state = current.state
        if state.recorder is not None:
            raise RuntimeError(f"{self.purpose}: cannot trace inside another trace. Call the model itself there.")
        self.tracks_gradients = state.grad_enabled and not self.lenient
        with _sizes.symbolic_sizes(), self, switched(recorder=self, function_modes=(*state.function_modes, self)):
            try:
                yield
            finally:
                with self.paused(), rl.inference_mode():
                    for storage, before in self.written.items():
                        self.lent[storage].copy_(before)

    def keep_old_values(self, tensors: Sequence[Any]) -> None:
        for storage in {each._storage_block for each in tensors if isinstance(each, Tensor)}:
            if storage in self.lent and storage not in self.written:
                with self.paused():
                    self.written[storage] = self.lent[storage].detach().clone()

    def new_values(self, inputs: dict[fx.Node, Any]) -> dict[fx.Node, fx.Node]:
        """For the inputs whose writes the graph leaves to its caller, what is to be stored in them."""
        return {}

    def paused(self) -> switched:
        return switched(level=self.below, recorder=None, function_modes=(), subclasses_enabled=False)

    # What the tracer is told

    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        state = current.state
        if types:
            return NotImplemented
        if state.level is not self:
            return func(*args, **kwargs or {})
        with switched(function_modes=(*state.function_modes, self)):
            return _spelling.record(self, func, args, kwargs or {})

    def intercept(self, primitive: Primitive, args: Sequence[Any]) -> Any:
        if not current.state.function_modes:
            # A transform runs above, whose wrappers show plain sizes.
            for size in [size for arg in args if isinstance(arg, Tensor) for size in self.sizes_of(arg)]:
                int(size)
        if primitive.name in _opening.CHECKS:
            with self.paused():
                primitive(*args)
        with switched(function_modes=(self,), subclasses_enabled=False):
            if (result := _opening.meaning(primitive, args)) is not NotImplemented:
                return result
        if primitive.random or primitive.mutates or primitive.makes_views or not self.are_constant(args):
            raise Untraceable(primitive.name)
        with self.paused():
            return primitive(*args)

    def note_read(self, op: str, tensor: Tensor) -> None:
        if self.are_constant([tensor]):
            return
        if self.inside and self.inside[0].__name__ not in _spelling.READERS:
            raise Untraceable(op)
        if not self.lenient:
            self._refuse_data(f"`{op}` reads the values of a tensor")
        for size in self.sizes_of(tensor) if op == "tolist" else ():
            int(size)
        warn(
            f"`{op}` takes a tensor's values into Python, so the trace keeps those of the example for every input. "
            "Compute with tensors instead, as with `torch.where` or `torch.cond`.",
            TracerWarning,
        )

    def note_new_data(self, tensor: Tensor, data: Tensor) -> None:
        """`tensor.data = data` is about to happen."""
        if tensor._storage_block in self.lent or self.find(tensor) is None:
            raise Untraceable("an assignment to the `.data` of an input, a weight or a constant")
        # From now on it is known as an alias is, by its elements.
        self.node_of(data)
        self.values.pop(id(tensor), None)

    def _refuse_data(self, what: str) -> None:
        if self.transforms and self.inside and self.inside[0].__name__ not in _spelling.READERS:
            raise Untraceable(what)
        raise RuntimeError(
            f"{self.purpose}: could not guard on a data-dependent expression: at {users_line()}, {what}, which a graph "
            "cannot follow. Use `torch.cond`, `torch.while_loop` or `torch.where`, or state it with `torch._check`."
        )

    def require(self, condition: Any, message: str) -> None:
        """Record a check that the model makes, on sizes or on a tensor's one value."""
        self.call(
            aten._assert_async.msg if isinstance(condition, Tensor) else aten._assert_scalar.default, condition, message
        )

    def assume(self, condition: Any, stated: str | None = None) -> None:
        """Have the graph check `condition`, which holds in the example. The model may have `stated` it itself."""
        if not isinstance(condition, Symbolic) or any(condition.text in scope.assumed for scope in self.scopes):
            return
        is_value = condition.function is operator.eq and not isinstance(condition.args[1], Symbolic)
        if condition.from_data and not (stated or self.lenient) and (is_value or not self.inside):
            self._refuse_data(f"Python asks whether {condition}")
        names = {symbol.text for symbol in condition.symbols()}
        is_fixed = is_value and len(names) == 1 and len(self.scopes) == 1 and condition.args[0].factors.keys() == names
        if is_fixed and (name := min(names)) in self.must_vary:
            raise RuntimeError(
                f"{self.purpose}: {self.must_vary[name]} was declared to vary, but {users_line()} makes it a constant "
                f"({condition}). Use `x.shape[0]` for `len(x)`, keep sizes out of `int`, `range` and `math`, give an "
                "example of a usual size, or declare it with `Dim.AUTO`."
            )
        self.scopes[-1].assumed.add(condition.text)
        message = (
            stated or f"The graph was traced for {condition}, as assumed at {users_line()}. Trace it for these sizes."
        )
        node = self.scopes[-1].graph.call_function(aten._assert_scalar.default, (self.node_of(condition), message))
        node.meta["shapes_graph"] = not stated and (is_value or (not self.inside and _sizes.is_asked_by_user()))

    # Tensors and numbers as nodes

    def are_constant(self, args: Any) -> bool:
        return all(
            self.is_constant.get(arg._storage_block, True) if isinstance(arg, Tensor) else not isinstance(arg, Symbolic)
            for arg in leaves(list(args))
        )

    def find(self, tensor: Tensor) -> Value | None:
        return self.values.get(id(tensor)) or self.values.get(id(tensor._elements))

    def sizes_of(self, tensor: Tensor) -> tuple[Any, ...]:
        value = self.find(tensor)
        return _sizes.plain_sizes(tensor) if value is None else value.sizes

    def bind(self, tensor: Tensor, node: fx.Node, sizes: Sequence[Any]) -> None:
        self._held += tensor, tensor._elements
        value = self.values[id(tensor)] = Value(tensor, node, tuple(sizes))
        if (earlier := self.values.get(id(tensor._elements))) is None or earlier.tensor is tensor:
            self.values[id(tensor._elements)] = value

    def describe(self, tensor: Tensor, sizes: Sequence[Any]) -> Tensor:
        with self.paused():
            return _sizes.described(sizes, tensor.dtype, tensor.device)

    def add_input(self, name: str, value: Any, sizes: Sequence[Any] | None = None) -> fx.Node:
        """Make a tensor with these sizes, a symbol or a constant the next input of the graph at hand."""
        if not isinstance(value, Tensor):
            node = self.scopes[-1].add_input(name, value)
            if isinstance(value, Symbolic):
                self.sources[value.text] = node, None, None
            return node
        sizes = _sizes.plain_sizes(value) if sizes is None else sizes
        node = self.scopes[-1].add_input(name, self.describe(value, sizes))
        self.bind(value, node, sizes)
        self.is_constant[value._storage_block], self.lent[value._storage_block] = False, value
        for dim, size in enumerate(sizes):
            if isinstance(size, SymInt) and len(size.factors) == 1:
                self.sources.setdefault(min(size.factors), (node, dim, size))
        return node

    def _lift(self, tensor: Tensor) -> Value:
        storage = tensor._storage_block
        if storage in self.is_constant and storage not in self.lent:
            raise Untraceable("a tensor made over another one's memory")
        sizes = _sizes.plain_sizes(tensor)
        node = self.scopes[0].add_input(f"c_lifted_tensor_{len(self.constants)}", self.describe(tensor, sizes))
        self.constants[node] = tensor
        self.lent.setdefault(storage, tensor)
        self.bind(tensor, node, sizes)
        return self.values[id(tensor)]

    def node_of(self, value: Any) -> Any:
        """What stands for a tensor or a symbolic number in the graph at hand. Anything else stands for itself."""
        if isinstance(value, Tensor):
            return self.local((self.find(value) or self._lift(value)).node)
        if not isinstance(value, Symbolic):
            return value
        scope = self.scopes[-1]
        if value.text not in scope.numbers:
            if value.function is not None:
                node = scope.graph.call_function(value.function, tuple(map(self.node_of, value.args)))
            elif value.text in self.sources:
                node = self._read_symbol(value, *self.sources[value.text])
            else:
                return value.hint  # It was left behind by an earlier trace.
            node.meta["val"], scope.numbers[value.text] = value, node
        return scope.numbers[value.text]

    def _read_symbol(self, symbol: Any, source: fx.Node, dim: int | None, size: SymInt | None) -> fx.Node:
        if dim is None:
            return self.local(source)
        graph = self.scopes[-1].graph
        node = graph.call_function(aten.sym_size.int, (self.local(source), dim), name="sym_size_int")
        if size is not None and size.text != symbol.text:
            node.meta["val"], times = size, size.terms[symbol.text,]
            node = graph.call_function(operator.sub, (node, size.terms.get((), 0)))
            node.meta["val"] = symbol * times
            node = graph.call_function(operator.floordiv, (node, times))
        return node

    def local(self, node: fx.Node) -> fx.Node:
        scope = self.scopes[-1]
        if node.graph is not scope.graph and node not in scope.captured:
            scope.captured[node] = scope.add_input(node.name, node.meta["val"])
        return scope.captured.get(node, node)

    def new_symbol(self, hint: Any, node: fx.Node, dim: int | None, from_data: bool) -> Any:
        while (name := f"{'u' if from_data else 's'}{next(self._numbers)}") in self.sources:
            pass
        self.sources[name] = node, dim, None
        return symbolic(name, hint, from_data=from_data, **({} if dim is None else {"low": 0}))

    # Calls

    def call(self, op: Any, *args: Any, **kwargs: Any) -> Any:
        """Run an ATen op, or a function that has no such name, and record it."""
        if op is aten.sym_size.int:
            return self.sizes_of(args[0])[args[1]]
        if op is aten._assert_scalar.default and hint_of(args[0]):
            return self.assume(args[0], args[1])
        if self.tracks_gradients and not current.state.grad_enabled and op is not aten.detach.default:
            args, kwargs = map_plainly(self._without_history, (args, kwargs))
        operands = [arg for arg in leaves((args, kwargs)) if isinstance(arg, Tensor | Symbolic)]
        if has_tag(op, "inplace_view"):
            # These sizes cannot be read from the tensor afterwards.
            map_plainly(self.node_of, self.sizes_of(args[0]))
        node_args, node_kwargs = map_plainly(self.node_of, (args, kwargs))
        if targets := written_by(op, args, kwargs):
            self.keep_old_values(targets)
        elif name_of(op).endswith(("batch_norm", "instance_norm", "legit")):
            self.keep_old_values([arg for arg in args[1:] if isinstance(arg, Tensor) and not arg.requires_grad])
        with self.paused():
            result = op(*hints_of(args), **hints_of(kwargs))
        if isinstance(result, Tensor) and not any(isinstance(operand, Tensor) for operand in operands):
            # The defaults may be others when the graph runs.
            accepted = {"dtype": result.dtype, "device": result.device}
            node_kwargs |= {name: accepted[name] for name in accepted.keys() & every_argument(op, args, kwargs)}
        self.inside.append(op)
        try:
            shapes, from_data = self._predict(op, args, kwargs, operands)
        finally:
            self.inside.pop()
        node = self.scopes[-1].graph.call_function(op, node_args, node_kwargs, name=name_of(op))
        is_constant = self.are_constant(operands) and not has_tag(op, "nondeterministic_seeded")
        self.is_constant.update({target._storage_block: is_constant for target in targets})
        return self.adopt(node, result, shapes, from_data and not is_constant, is_constant)

    def _without_history(self, value: Any) -> Any:
        is_cut = isinstance(value, Tensor) and value.requires_grad and not _sizes.is_in_custom_function()
        return self.call(aten.detach.default, value) if is_cut else value

    def _predict(self, op: Any, args: Any, kwargs: Any, operands: list[Any]) -> tuple[Any, bool]:
        """The sizes of the results as far as known, or True if they are as in the example; and whether data decide."""
        is_aten = getattr(op, "namespace", None) == "aten"
        # Another library's operator may have the name of one of ATen's, and mean something else.
        name = name_of(op) if is_aten or not hasattr(op, "_schema") else ""
        if is_aten and name.endswith("_") and writes(op) and not has_tag(op, "inplace_view"):
            return self.sizes_of(args[0]) if isinstance(args[0], Tensor) else None, False
        numbers = [size for each in operands for size in (self.sizes_of(each) if isinstance(each, Tensor) else [each])]
        named = map_plainly(self._as_sizes, every_argument(op, args, kwargs))
        is_sized_by_data = (
            name in _shapes.SIZED_BY_DATA
            or (name == "index" and any(index is not None and index.is_mask for index in named["indices"]))
            or (name == "one_hot" and hint_of(named["num_classes"]) == -1)
            or (name == "where" and len(named) == 1)
            or (name == "repeat_interleave" and isinstance(named["repeats"], tuple) and named["output_size"] is None)
            or (name in ("tensor_split", "narrow") and any(isinstance(each, tuple) for each in [*named.values()][1:]))
        )
        symbols = [number for number in numbers if isinstance(number, Symbolic)]
        if not symbols and not is_sized_by_data:
            return is_aten or self._runs_without_values(op, args, kwargs) or None, False
        rule = _shapes.RULES.get(name.removesuffix("_copy" if has_tag(op, "view_copy") else "_")) or (
            _shapes.pointwise if has_tag(op, "pointwise") else None
        )
        is_known = rule is not None and named and (name == "index" or not is_sized_by_data)
        shapes = rule(*named.values()) if rule and is_known else None
        if name in ("nonzero", "argwhere"):
            shapes = [None, args[0].ndim]
        return shapes, is_sized_by_data or any(symbol.from_data for symbol in symbols)

    def _runs_without_values(self, op: Any, args: Any, kwargs: Any) -> bool:
        """If not, as with `nms`, values may decide the sizes of its results."""
        with self.paused():
            try:
                args, kwargs = map_only(Tensor, lambda each: each.detach().to("meta"), (args, kwargs))
                op(*args, **kwargs)
            except Exception:
                return False
        return True

    def _as_sizes(self, value: Any) -> Any:
        if not isinstance(value, Tensor):
            return value
        sizes = _shapes.Sizes(self.sizes_of(value))
        sizes.is_mask = value.dtype in (rl.bool, rl.uint8)
        return sizes

    def adopt(self, node: fx.Node, result: Any, shapes: Any, from_data: bool, is_constant: bool) -> Any:
        """Follow what `node` has given. Numbers in it become symbols, unless they are constant."""
        if isinstance(result, tuple | list):
            each = shapes if isinstance(shapes, _shapes.Each) else [shapes] * len(result)
            parts = [node.graph.call_function(operator.getitem, (node, place)) for place in range(len(result))]
            items = [self.adopt(*one, from_data, is_constant) for one in zip(parts, result, each, strict=True)]
            node.meta["val"] = [part.meta.get("val") for part in parts]
            return items if isinstance(result, list) else result if all(map(operator.is_, items, result)) else (*items,)
        if isinstance(result, int | float) and not is_constant:
            result = node.meta["val"] = self.new_symbol(result, node, None, True)
        if not isinstance(result, Tensor):
            return result
        sizes: list[Any] = [*_sizes.plain_sizes(result)]
        if shapes is not True and not is_constant:
            guesses = shapes if isinstance(shapes, list | tuple) and len(shapes) == len(sizes) else [None] * len(sizes)
            for dim, (guess, size) in enumerate(zip(guesses, sizes)):
                is_right = hint_of(guess) == size and len(str(guess)) < _LONGEST_SIZE
                sizes[dim] = guess if is_right else self.new_symbol(size, node, dim, from_data)
        node.meta["val"] = self.describe(result, sizes)
        self.is_constant[result._storage_block] = is_constant
        self.bind(result, node, sizes)
        return result

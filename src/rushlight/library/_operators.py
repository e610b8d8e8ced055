"""The path of a call to an operator that was defined in Python."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import rushlight as rl
from rushlight._aten.operators import (
    COMPOSITE,
    PACKETS,
    OpOverload,
    OpOverloadPacket,
    find_packet,
    is_tracked,
    local,
    locally,
    tensors_in,
)
from rushlight._aten.schemas import FunctionSchema
from rushlight._base.state import current, switched
from rushlight._base.trees import leaves, map_leaves, rebuild, spread_over
from rushlight._core.tensor import Tensor, mark_written
from rushlight._dispatch.levels import transforming
from rushlight._tape.history import node_of, rebase
from rushlight._tape.nodes import Edges, Node
from rushlight.autograd import Function

# By qualified name. Rules may come before their operator, or for one whose compiled part never loads.
KERNELS: dict[str, dict[Any, Any]] = defaultdict(dict)
# Keys beside PyTorch's own. With `OPAQUE`, the tape never looks inside a kernel.
BACKWARD, VMAP, OPAQUE = "backward", "vmap", "opaque"


def _refuse_gradient(op: OpOverload) -> RuntimeError:
    return RuntimeError(
        f"Trying to backward through {op}, but no autograd formula was registered. Use `register_autograd`."
    )


class _NoFormula(Node):
    __slots__ = ("op",)

    def __init__(self, op: OpOverload, inputs: Sequence[Tensor], result: Tensor) -> None:
        super().__init__([node_of(each) for each in inputs], result)
        self.op = op

    def propagate(self, grad: Any, edges: Edges, keep: bool) -> Sequence[Any]:
        raise _refuse_gradient(self.op)


class CustomOverload(OpOverload):
    def call(self, values: list[Any]) -> Any:
        tensors, state, kernels = [*tensors_in(values)], current.state, self.kernels
        key = next(("CUDA" for tensor in tensors if tensor.is_cuda), "CPU")
        if state.autocast is not None and key.lower() in state.autocast.low and f"Autocast{key}" in kernels:
            return self.with_kernel(kernels[f"Autocast{key}"], values)
        if not local.below_autograd and (kernel := kernels.get(f"Autograd{key}") or kernels.get("Autograd")):
            return self.with_kernel(kernel, values)
        if COMPOSITE in kernels and self.kernel_for(tensors) is None and BACKWARD not in kernels:
            return self.with_kernel(kernels[COMPOSITE], values)
        if not is_tracked(tensors):
            return self.below_the_tape(values)
        if BACKWARD in kernels or OPAQUE in kernels or (VMAP in kernels and transforming()):
            call = _Call(self, values)
            result = call.shaped(_Recorded.apply(call, *leaves(values)))
        else:
            result = self.below_the_tape(values)
        if state.grad_enabled and not transforming():
            self._mark_unrecorded(values, tensors, result)
        return result

    def _mark_unrecorded(self, values: list[Any], inputs: Sequence[Tensor], result: Any) -> None:
        """Have backward raise for what the kernel made or changed where the tape could not follow."""
        if BACKWARD in self.kernels:
            return
        for each in tensors_in(leaves(result)):
            if each._kind.differentiable and not each.requires_grad and all(each is not input for input in inputs):
                each._node = _NoFormula(self, inputs, each)
        for target in self.targets(values) if OPAQUE in self.kernels else ():
            if not (target if target._base is None else target._base).is_leaf:
                rebase(target, _NoFormula(self, inputs, target))

    def with_kernel(self, kernel: Callable[..., Any], values: list[Any]) -> Any:
        args, kwargs = self._schema.split(values)
        return kernel(*args, **kwargs)

    def below_the_tape(self, values: list[Any]) -> Any:
        tensors = [*tensors_in(values)]
        if self.is_handled(tensors):
            with locally(below_autograd=True):
                return self.handled(values)
        device = next((value for value in values if isinstance(value, rl.device)), None)
        if (kernel := self.kernel_for(tensors, device) or self.kernels.get(COMPOSITE)) is None:
            devices = " and ".join(sorted({tensor.device.type for tensor in tensors})) or device or "cpu"
            raise NotImplementedError(
                f"{self._name} has no kernel for {devices}. Use `register_kernel` or `register_fake`."
            )
        versions = [(target, target._version) for target in self.targets(values)]
        result = self.with_kernel(kernel, values)
        for target, version in versions:
            if target._version == version:
                mark_written(target)
        return result

    def kernel_for(self, tensors: Sequence[Tensor], device: Any = None) -> Any:
        is_meta = any(tensor.is_meta for tensor in tensors)
        if is_meta and OPAQUE in self.kernels and "Meta" not in self.kernels and not self._schema.returns:
            return lambda *args, **kwargs: None
        return super().kernel_for(tensors, device)


class _Call:
    """Carries the nesting of the arguments and results through `Function`, which takes and gives flat tuples."""

    def __init__(self, op: CustomOverload, values: list[Any]) -> None:
        self.op, self.inputs, self.outputs = op, map_leaves(lambda leaf: isinstance(leaf, Tensor), values), None

    def flat(self, result: Any) -> tuple[Any, ...]:
        self.outputs = map_leaves(lambda leaf: None, result)
        return tuple(leaves(result))

    def shaped(self, flat: Sequence[Any]) -> Any:
        return rebuild(self.outputs, flat)

    def per_argument(self, flat: Sequence[Any], otherwise: Any) -> tuple[Any, ...]:
        """An entry for each positional argument: a list for a list of tensors, and `otherwise` for what has none."""
        nested = zip(rebuild(self.inputs, flat), self.inputs[: self.op._schema.count])
        return tuple([entry if any(leaves(model)) else otherwise for entry, model in nested])

    def apart(self, flat: Sequence[Any]) -> tuple[tuple[Any, ...], dict[str, Any]]:
        values, schema = rebuild(self.inputs, flat), self.op._schema
        names = [each.name for each in schema.arguments[schema.count :]]
        return tuple(values[: schema.count]), dict(zip(names, values[schema.count :]))

    @contextmanager
    def shown_in(self, ctx: Any) -> Iterator[None]:
        flat = ctx.needs_input_grad
        ctx.needs_input_grad = self.per_argument(flat[1:], False)
        try:
            yield
        finally:
            ctx.needs_input_grad = flat


class _Recorded(Function):
    @staticmethod
    def forward(call: _Call, *flat: Any) -> Any:
        return call.flat(call.op.below_the_tape(rebuild(call.inputs, flat)))

    @staticmethod
    def setup_context(ctx: Any, inputs: tuple[Any, ...], output: Any) -> None:
        call = ctx._call = inputs[0]
        if (setup := call.op.kernels.get(BACKWARD, (None, None))[1]) is not None:
            args, keywords = call.apart(inputs[1:])
            with call.shown_in(ctx):
                if keywords:
                    setup(ctx=ctx, inputs=args, keyword_only_inputs=keywords, output=call.shaped(output))
                else:
                    setup(ctx, args, call.shaped(output))

    @staticmethod
    def backward(ctx: Any, *grads: Any) -> Any:
        call, op = ctx._call, ctx._call.op
        if BACKWARD not in op.kernels:
            raise _refuse_gradient(op)
        given = call.shaped(grads)
        with call.shown_in(ctx):
            found = op.kernels[BACKWARD][0](ctx, *(given if isinstance(given, tuple) else [given]))
        found = list(found) if isinstance(found, tuple) else [found]
        # Arguments that have a default need no gradient.
        left_out = op._schema.arguments[len(found) :]
        flat = spread_over([*found, *[None] * len(left_out)], call.inputs)
        if flat is None or not all(each.has_default_value() or each.kwarg_only for each in left_out):
            raise RuntimeError(
                f"The backward of {op} returned {len(found)} gradients. Give one for each of {op._schema}."
            )
        return None, *flat

    @staticmethod
    def vmap(info: Any, in_dims: Any, call: _Call, *flat: Any) -> Any:
        op, dims = call.op, in_dims[1:]
        if VMAP in op.kernels:
            args, keywords = call.apart(flat)
            result, out_dims = op.kernels[VMAP](info, call.per_argument(dims, None), *args, **keywords)
            return call.flat(result), tuple(spread_over(out_dims, result) or ())
        if op._schema.is_mutable or not info.batch_size:
            raise RuntimeError(f"vmap: cannot loop over {op} if it writes or the batch is empty. Use `register_vmap`.")
        entries = [
            [x if dim is None else x.select(dim, n) for x, dim in zip(flat, dims)] for n in range(info.batch_size)
        ]
        results = [call.flat(op.call(rebuild(call.inputs, entry))) for entry in entries]
        return tuple([rl.stack(parts) for parts in zip(*results)]), 0


def add_operator(namespace: str, schema: str, tags: Sequence[Any] = ()) -> CustomOverload:
    parsed = FunctionSchema(schema)
    name = parsed.name.rpartition("::")[2]
    packet = find_packet(namespace, name) or PACKETS.setdefault((namespace, name), OpOverloadPacket(namespace, name))
    op = CustomOverload(packet, schema.strip().removeprefix(f"{namespace}::"), tags)
    if op._overloadname in packet.by_name:
        raise RuntimeError(
            f"Tried to register the operator {op._name} multiple times. Give this one another overload name."
        )
    op.kernels, packet.by_name[op._overloadname] = KERNELS[op._name], op
    return op


def remove_operator(op: OpOverload) -> None:
    packet = op.overloadpacket
    if packet.by_name.get(op._overloadname) is op:
        del packet.by_name[op._overloadname], KERNELS[op._name]
    if not packet.by_name:
        PACKETS.pop((op.namespace, op._opname), None)


def casting(op: Callable[..., Any], device_type: str, dtype: rl.dtype) -> Callable[..., Any]:
    """An autocast kernel."""

    def cast(value: Any) -> Any:
        is_eligible = isinstance(value, Tensor) and value.is_floating_point() and value.dtype is not rl.float64
        return value.to(dtype) if is_eligible and value.device.type == device_type else value

    def kernel(*args: Any, **kwargs: Any) -> Any:
        with switched(autocast=None):
            return op(*map_leaves(cast, args), **map_leaves(cast, kwargs))

    return kernel

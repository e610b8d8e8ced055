"""`opcheck`: whether an operator does what its schema and its rules say."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import rushlight as rl
from rushlight._aten.operators import COMPOSITE, OpOverload, OpOverloadPacket, tensors_in
from rushlight._base.trees import leaves, map_only
from rushlight.library._operators import BACKWARD, CustomOverload


class OpCheckError(Exception):
    """An operator failed one of `opcheck`'s tests."""


def _copies(values: list[Any]) -> Any:
    return map_only(rl.Tensor, lambda tensor: tensor.detach().clone(), values)


def _check_schema(op: OpOverload, values: list[Any], tolerances: dict[str, Any]) -> None:
    given = _copies(values)
    results = [*tensors_in(leaves(op.call(given)))]
    for argument, before, after in zip(op._schema.arguments, values, given):
        for old, new in zip(tensors_in([before]), tensors_in([after])):
            if not argument.is_write and not old.isclose(new, 0, 0, equal_nan=True).all():
                raise AssertionError(f"it writes '{argument.name}'. Declare that, as in `mutates_args`")
            if argument.alias_info is None and any(each._storage_block is new._storage_block for each in results):
                raise AssertionError(f"a result shares the memory of '{argument.name}'. Return a clone")


def _check_autograd(op: OpOverload, values: list[Any], tolerances: dict[str, Any]) -> None:
    has_rule = not isinstance(op, CustomOverload) or op.kernels.keys() & {
        BACKWARD,
        COMPOSITE,
        "Autograd",
        "AutogradCPU",
    }
    if not has_rule and any(tensor.requires_grad for tensor in tensors_in(values)):
        raise AssertionError("an input requires grad, but it has no derivative. Use `register_autograd`")


def _check_fake(op: OpOverload, values: list[Any], tolerances: dict[str, Any]) -> None:
    real, fake = (
        map_only(rl.Tensor, lambda tensor: (tensor.shape, tensor.dtype, tensor.stride()), leaves(op.call(given)))
        for given in (_copies(values), map_only(rl.Tensor, lambda tensor: tensor.detach().to("meta"), values))
    )
    if real != fake:
        raise AssertionError(
            f"its results have the shapes, dtypes and strides {real}, but its fake kernel gives {fake}"
        )


def _check_compiled(op: OpOverload, values: list[Any], tolerances: dict[str, Any]) -> None:
    def outcome(given: list[Any]) -> Any:
        return [*tensors_in(leaves((op.call(given), given)))]

    compiled = rl.compile(outcome)
    # The first call records, and the second runs a program.
    for _ in range(2):
        rl.testing.assert_close(compiled(_copies(values)), outcome(_copies(values)), equal_nan=True, **tolerances)


_TESTS = {
    "test_schema": _check_schema,
    "test_autograd_registration": _check_autograd,
    "test_faketensor": _check_fake,
    "test_aot_dispatch_dynamic": _check_compiled,
}


def opcheck(
    op: Any,
    args: Sequence[Any],
    kwargs: dict[str, Any] | None = None,
    *,
    test_utils: str | Sequence[str] = tuple(_TESTS),
    raise_exception: bool = True,
    atol: float | None = None,
    rtol: float | None = None,
) -> dict[str, Any]:
    """Test an operator's registrations on these arguments, and return "SUCCESS" or the error for each test.

    It does not test the values of gradients: `autograd.gradcheck` does.
    """
    overload = op.default if isinstance(op, OpOverloadPacket) else getattr(op, "_opoverload", op)
    names = [test_utils] if isinstance(test_utils, str) else test_utils
    if not isinstance(overload, OpOverload) or not _TESTS.keys() >= {*names}:
        raise ValueError(f"opcheck: needs an operator and tests among {[*_TESTS]}, but got {op!r} and {names}.")
    if (values := overload._schema.bind(args, kwargs or {})) is None:
        raise RuntimeError(f"opcheck: the arguments do not match {overload._schema}.")
    outcomes: dict[str, Any] = dict.fromkeys(names, "SUCCESS")
    for name in names:
        try:
            _TESTS[name](overload, values, {"atol": atol, "rtol": rtol})
        except Exception as error:
            if raise_exception:
                raise OpCheckError(f"opcheck: {overload} failed {name}: {error}") from error
            outcomes[name] = error
    return outcomes

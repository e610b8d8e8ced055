"""Checking derivatives against finite differences.

A complex tensor counts as twice as many real numbers, so every Jacobian here is a real matrix: a row for each number
of the outputs, and a column for each number of the inputs that require grad.
"""

from __future__ import annotations

import warnings
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np

from rushlight._base.formats import SPARSE
from rushlight._base.state import switched
from rushlight._core.tensor import Tensor
from rushlight._memory.layout import Array
from rushlight._ops.base.creation import zeros_like
from rushlight._ops.base.from_data import tensor
from rushlight._ops.base.joining import stack
from rushlight._ops.base.reshaping import view_as_real
from rushlight._tape.backward import gradients
from rushlight._transforms.forward import Forward
from rushlight._transforms.vmap import vmap


class GradcheckError(RuntimeError):
    """A derivative differs from its finite difference."""


def _as_tuple(value: Any) -> tuple[Any, ...]:
    return tuple(value) if isinstance(value, tuple | list) else (value,)


def _numbers(tensors: Sequence[Tensor]) -> Array:
    dense = [each.detach().to_dense() for each in tensors]
    reals = [view_as_real(each.resolve_conj()) if each.is_complex() else each for each in dense]
    parts = [each.double().numpy(force=True) for each in reals]
    return np.concatenate([np.zeros(0), *[part.ravel() for part in parts]])


def _shaped_like(tensors: Sequence[Tensor], numbers: Array) -> list[Tensor]:
    shaped, start = [], 0
    for like in tensors:
        part = numbers[start : (start := start + like.numel() * (1 + like.is_complex()))].copy()
        values = part.view(np.complex128) if like.is_complex() else part
        shaped.append(tensor(values.reshape(like.shape), dtype=like.dtype, device=like.device))
    return shaped


def _moved(original: Tensor, step: Tensor, masked: bool) -> Tensor:
    if original.layout not in SPARSE:
        return original + step
    return original + (step.sparse_mask(original) if masked else step.to_sparse(original.ndim - original.dense_dim()))


def _directions(count: int, fast: bool) -> Iterator[Array]:
    if fast:
        direction = np.random.default_rng(count).uniform(0.5, 1.5, count)
        yield direction / (np.linalg.norm(direction) or 1)
    else:
        yield from (np.eye(1, count, place)[0] for place in range(count))


class _Problem:
    def __init__(self, func: Callable[..., Any], inputs: tuple[Any, ...], fast: bool, masked: bool = False) -> None:
        self.func, self.inputs, self.fast, self.masked = func, inputs, fast, masked
        self.variables = list({id(x): x for x in inputs if isinstance(x, Tensor) and x.requires_grad}.values())
        if not self.variables:
            raise ValueError("gradcheck: expects at least one input tensor to require gradient, but none does.")
        if any(each.itemsize < 8 * (1 + each.is_complex()) for each in self.variables):
            warnings.warn(
                "gradcheck: an input is not of double precision, so the check will likely fail.", stacklevel=3
            )
        self.outputs = self.evaluate(inputs)
        if any(each.layout in SPARSE for each in self.outputs):
            raise ValueError("gradcheck: Sparse output is not supported at gradcheck yet. Return its `.to_dense()`.")
        self.rows = np.array([*_directions(_numbers(self.outputs).size, fast)]).reshape(
            -1, _numbers(self.outputs).size or 1
        )
        self.columns = list(_directions(_numbers(self.variables).size, fast))

    def evaluate(self, inputs: Sequence[Any]) -> list[Tensor]:
        return [
            each for each in _as_tuple(self.func(*inputs)) if isinstance(each, Tensor) and each._kind.differentiable
        ]

    def _from_columns(self, columns: Sequence[Array]) -> Array:
        return self.rows @ np.array(columns).T if self.rows.size and columns else np.zeros((0, 0))

    def numerical(self, eps: float) -> Array:
        """The inputs themselves are moved, since `func` may also reach them by another way, as a module's weights."""
        originals = [each.detach().clone() for each in self.variables]

        def outputs_at(shift: Array) -> Array:
            for variable, original, step in zip(self.variables, originals, _shaped_like(originals, shift)):
                variable.data.copy_(_moved(original, step, self.masked))
            outputs = self.evaluate(self.inputs)
            found, usual = ([(each.shape, each.dtype) for each in tensors] for tensors in (outputs, self.outputs))
            if found != usual:
                raise AssertionError(
                    f"gradcheck: a step of {eps} changes the outputs' shapes or dtypes from {usual} to {found}. "
                    "Check at a point where the function is smooth."
                )
            return _numbers(outputs)

        try:
            return self._from_columns([(outputs_at(eps * d) - outputs_at(-eps * d)) / (2 * eps) for d in self.columns])
        finally:
            for variable, original in zip(self.variables, originals):
                variable.data.copy_(original)

    def pull(self, seeds: Sequence[Tensor]) -> list[Tensor]:
        used = [(output, seed) for output, seed in zip(self.outputs, seeds) if output.requires_grad]
        found: Sequence[Any] = [None] * len(self.variables)
        if used:
            found = gradients([x for x, _ in used], self.variables, [seed for _, seed in used], retain_graph=True)
        for variable, each in zip(self.variables, found):
            if each is not None and each.layout in SPARSE and each.sparse_dim() != variable.sparse_dim():
                problem = "sparse tensor, but has incorrect sparse_dim" if variable.sparse_dim() else "incorrect layout"
                raise GradcheckError(f"gradcheck: grad is {problem}: {each.sparse_dim()} sparse dimensions.")
        grads = [zeros_like(variable) if each is None else each for variable, each in zip(self.variables, found)]
        return [g.sparse_mask(x) if self.masked and x.layout in SPARSE else g for x, g in zip(self.variables, grads)]

    def by_reverse_mode(self, batched: bool = False) -> Array:
        if not self.rows.size or not self.columns:
            return np.zeros((0, 0))
        seeds = [_shaped_like(self.outputs, row) for row in self.rows]
        if batched and any(each.layout in SPARSE for each in self.variables):
            raise GradcheckError("gradcheck: vmap cannot batch a sparse gradient. Pass check_batched_grad=False.")
        if batched:
            rows = list(zip(*vmap(self.pull)([stack(each) for each in zip(*seeds)])))
        else:
            rows = [tuple(self.pull(each)) for each in seeds]
        return np.array([_numbers(row) for row in rows]) @ np.array(self.columns).T

    def push(self, tangents: Sequence[Tensor]) -> list[Tensor]:
        with Forward(exposes=True) as level:
            duals = {id(x): level.dual(x, tangent) for x, tangent in zip(self.variables, tangents)}
            outputs = self.evaluate([duals.get(id(each), each) for each in self.inputs])
            with level.lowered():
                return [zeros_like(x) if (tangent := level.tangent_of(x)) is None else tangent for x in outputs]

    def by_forward_mode(self, batched: bool = False) -> Array:
        tangents = [_shaped_like(self.variables, column) for column in self.columns]
        if not batched:
            return self._from_columns([_numbers(self.push(each)) for each in tangents])
        return self._from_columns(
            [_numbers(each) for each in zip(*vmap(self.push)([stack(x) for x in zip(*tangents)]))]
        )

    def check_undefined_gradients(self) -> None:
        """A step must cope when the step after it sends None."""
        from rushlight.autograd.function import Function

        class SendsNone(Function):
            forward = staticmethod(lambda ctx, input: input.clone())
            backward = staticmethod(lambda ctx, grad: None)

        tracked = [each for each in self.outputs if each.requires_grad]
        places = range(len(tracked))
        # Each output alone, and all together.
        for silent in {*[(place,) for place in places], tuple(places)} - {()}:
            roots = [SendsNone.apply(each) if place in silent else each for place, each in enumerate(tracked)]
            try:
                found = gradients(roots, self.variables, [zeros_like(each) for each in roots], retain_graph=True)
            except (TypeError, AttributeError, RuntimeError) as error:
                warnings.warn("gradcheck: `check_undefined_grad=False` skips the check that failed.", stacklevel=3)
                raise GradcheckError(
                    f"gradcheck: backward cannot take an undefined output gradient: {error}"
                ) from error
            if any(each is not None and (each.to_dense().abs() > 0).any() for each in found):
                raise GradcheckError("gradcheck: undefined output gradients must count as zeros, but do not.")


def _compare(what: str, found: Array, expected: Array, atol: float, rtol: float) -> None:
    wrong = ~np.isclose(found, expected, rtol, atol)
    if wrong.any():
        row, column = np.argwhere(wrong)[0]
        raise GradcheckError(
            f"gradcheck: {what} in {wrong.sum()} of {wrong.size} entries, first for output number {row} with respect "
            f"to input number {column}.\nexpected:\n{expected}\nanalytical:\n{found}"
        )


def gradcheck(
    func: Callable[..., Any],
    inputs: Any,
    *,
    eps: float = 1e-6,
    atol: float = 1e-5,
    rtol: float = 1e-3,
    raise_exception: bool = True,
    nondet_tol: float = 0.0,
    check_undefined_grad: bool = True,
    check_grad_dtypes: bool = False,
    check_batched_grad: bool = False,
    check_batched_forward_grad: bool = False,
    check_forward_ad: bool = False,
    check_backward_ad: bool = True,
    fast_mode: bool = False,
    masked: bool | None = None,
) -> bool:
    """Return True if the derivatives of `func` match finite differences at `inputs`, which should be of float64.

    Args:
        eps: The step of the finite differences.
        raise_exception: Raise `GradcheckError` on a mismatch, instead of returning False.
        nondet_tol: How far two runs of the backward pass may differ.
        check_grad_dtypes: Has no effect: the engine gives each gradient its input's dtype.
        fast_mode: Check one random direction on each side, instead of the whole Jacobian.
        masked: Move only the values that a sparse input stores.
    """
    if not check_backward_ad and not check_forward_ad:
        raise AssertionError("gradcheck: at least one of check_forward_ad and check_backward_ad must be True.")
    try:
        with switched(grad_enabled=True):
            problem = _Problem(func, _as_tuple(inputs), fast_mode, bool(masked))
            expected = problem.numerical(eps)
            if check_backward_ad:
                found = problem.by_reverse_mode()
                _compare("Jacobian mismatch", found, expected, atol, rtol)
                _compare("backward is not reentrant: two runs differ", problem.by_reverse_mode(), found, nondet_tol, 0)
                if check_batched_grad:
                    _compare("Jacobian mismatch under vmap", problem.by_reverse_mode(True), expected, atol, rtol)
                if check_undefined_grad:
                    problem.check_undefined_gradients()
            if check_forward_ad:
                _compare("Jacobian mismatch in forward mode", problem.by_forward_mode(), expected, atol, rtol)
            if check_batched_forward_grad:
                _compare(
                    "Jacobian mismatch in batched forward mode", problem.by_forward_mode(True), expected, atol, rtol
                )
    except GradcheckError:
        if raise_exception:
            raise
        return False
    return True


def _by_input(op: str, jacobian: Array, problem: _Problem) -> tuple[Tensor, ...]:
    warnings.warn(f"`{op}` is deprecated. Use `autograd.functional.jacobian`.", FutureWarning, stacklevel=3)
    if any(each.is_complex() for each in (*problem.variables, *problem.outputs)):
        raise NotImplementedError(f"{op}: takes only real tensors. Use `view_as_real`.")
    sizes, like = [each.numel() for each in problem.variables], problem.variables[0]
    columns = jacobian.T.reshape(sum(sizes), sum(each.numel() for each in problem.outputs))
    return tensor(columns, dtype=like.dtype, device=like.device).split(sizes)


def get_numerical_jacobian(
    fn: Callable[[Any], Any], inputs: Any, target: Any = None, eps: float = 1e-3, grad_out: float = 1.0
) -> tuple[Tensor, ...]:
    """Deprecated. Return the transposed Jacobian of `fn(inputs)[0]` for each tensor of `target` or `inputs`."""
    if grad_out != 1.0:
        raise ValueError(f"get_numerical_jacobian: grad_out must be 1.0, but got {grad_out}. Scale the result.")
    problem = _Problem(lambda *_: _as_tuple(fn(inputs))[0], _as_tuple(inputs if target is None else target), False)
    return _by_input("get_numerical_jacobian", problem.numerical(eps), problem)


def get_analytical_jacobian(
    inputs: Any, output: Tensor, nondet_tol: float = 0.0, grad_out: float = 1.0
) -> tuple[tuple[Tensor, ...], bool, bool, bool]:
    """Deprecated. Return the transposed Jacobian of `output` for each input, and whether two backward passes agree.

    Two Trues follow, for the gradients' shapes and dtypes, which the engine enforces.
    """
    if grad_out != 1.0:
        raise ValueError(f"get_analytical_jacobian: grad_out must be 1.0, but got {grad_out}. Scale the result.")
    problem = _Problem(lambda *_: output, _as_tuple(inputs), False)
    first, second = problem.by_reverse_mode(), problem.by_reverse_mode()
    agree = bool(np.allclose(first, second, 0, nondet_tol))
    return _by_input("get_analytical_jacobian", first, problem), agree, True, True


def gradgradcheck(
    func: Callable[..., Any],
    inputs: Any,
    grad_outputs: Any = None,
    *,
    gen_non_contig_grad_outputs: bool = False,
    check_fwd_over_rev: bool = False,
    check_rev_over_rev: bool = True,
    **options: Any,
) -> bool:
    """Like `gradcheck`, whose `options` it takes, for the gradient of `func` along `grad_outputs` (or random ones)."""
    inputs = _as_tuple(inputs)

    def tracked_outputs(args: Sequence[Any]) -> list[Tensor]:
        return [each for each in _as_tuple(func(*args)) if isinstance(each, Tensor) and each.requires_grad]

    if grad_outputs is None:
        from rushlight.testing import make_tensor

        # These come from the default generator, as PyTorch's do, so a seeded program goes on with the same numbers.
        how: Any = {"low": -1, "high": 1, "requires_grad": True, "noncontiguous": gen_non_contig_grad_outputs}
        grad_outputs = [make_tensor(x.shape, dtype=x.dtype, device=x.device, **how) for x in tracked_outputs(inputs)]

    def gradient(*args: Any) -> tuple[Tensor, ...]:
        arguments, seeds = args[: len(inputs)], args[len(inputs) :]
        variables = [each for each in arguments if isinstance(each, Tensor) and each.requires_grad]
        found = gradients(tracked_outputs(arguments), variables, seeds, create_graph=True)
        return tuple(each for each in found if each is not None)

    everything = (*inputs, *_as_tuple(grad_outputs))
    return gradcheck(
        gradient, everything, check_forward_ad=check_fwd_over_rev, check_backward_ad=check_rev_over_rev, **options
    )

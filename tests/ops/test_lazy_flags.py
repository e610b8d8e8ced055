"""Tensors whose conjugation or negation is only noted behave like those that hold their values."""

import copy
import functools
import io
import pickle

import numpy as np
import pytest
from op_cases import all_cases
from out_cases import out_cases

import rushlight as rl

VALUES = [[1 + 2j, 3 - 4j], [5j, -6 + 1j]]


def flagged(tensor):
    """The same values, over memory that holds others."""
    if tensor.is_complex():
        return tensor.conj_physical().conj()
    return (-tensor)._neg_view() if tensor.dtype.is_signed else tensor


def operands(case):
    dtype = next((each for each in case.dtypes if each.startswith("complex")), case.dtypes[0])
    return [rl.tensor(array) for array in case.arrays(dtype)]


def outcome(case, tensors, op=None):
    rl.manual_seed(0)
    return case.run(rl, tensors, op)


def assert_same(found, expected, tolerance=1):
    assert len(found) == len(expected)
    for ours, wanted in zip(found, expected):
        if rl.is_tensor(wanted):
            rl.testing.assert_close(ours, wanted, rtol=1e-4 * tolerance, atol=1e-4 * tolerance, equal_nan=True)
        else:
            assert ours == wanted


def reads_memory(error):
    return "bit set" in str(error) and str(error).startswith(("view:", "view_as_real:"))


@pytest.mark.parametrize("case", [row for row in all_cases() if row.values[0].specs])
def test_an_op_reads_and_writes_the_values_shown(case):
    plain, lazy = operands(case), [flagged(each) for each in operands(case)]
    expected = outcome(case, plain)
    try:
        found = outcome(case, lazy)
    except RuntimeError as error:
        assert reads_memory(error) and (callable(case.op) or "view" in case.op)
        return
    assert_same([*found, *lazy], [*expected, *plain], case.tolerance)


def has_in_place_form(case):
    if callable(case.op) or not case.specs or case.args[0] is not case.specs[0]:
        return False
    return hasattr(rl.Tensor, f"{case.op.removeprefix('Tensor.')}_")


@pytest.mark.parametrize("case", [row for row in all_cases("inplace") if has_in_place_form(row.values[0])])
def test_an_in_place_form_writes_through(case):
    name = f"Tensor.{case.op.removeprefix('Tensor.')}_"
    plain, lazy = operands(case), [flagged(each) for each in operands(case)]
    try:
        outcome(case, plain, name)
    except (RuntimeError, TypeError) as error:
        with pytest.raises(type(error)):
            outcome(case, lazy, name)
        return
    memory = lazy[0].data_ptr()
    outcome(case, lazy, name)
    assert_same(lazy, plain, case.tolerance)
    assert lazy[0].data_ptr() == memory


@pytest.mark.parametrize("case", out_cases())
def test_out_writes_through(case):
    expected = outcome(case, operands(case))
    function = functools.reduce(getattr, case.op.split("."), rl)

    def into(outs):
        out = outs[0] if len(outs) == 1 else tuple(outs)
        outcome(case, operands(case), lambda lib, *args, **kwargs: function(*args, **kwargs, out=out))
        return outs

    try:
        plain = into([rl.zeros_like(each) for each in expected])
    except (RuntimeError, TypeError):
        pytest.skip("these arguments have no form with out=")
    assert_same(into([flagged(rl.zeros_like(each)) for each in expected]), plain, case.tolerance)


@pytest.mark.parametrize("case", all_cases(dtype="complex128"))
def test_new_results_and_gradients_have_no_flags(case):
    tensors = [each.requires_grad_(spec.varies) for each, spec in zip(operands(case), case.specs)]
    results = [each for each in outcome(case, tensors) if rl.is_tensor(each)]
    if "grad" not in case.skipped and (tracked := [each for each in results if each.requires_grad]):
        sum(each.abs().sum() for each in tracked).backward()
        results += [each.grad for each in tensors]
    memories = {each.untyped_storage().data_ptr() for each in tensors}
    fresh = [each for each in results if rl.is_tensor(each) and each.untyped_storage().data_ptr() not in memories]
    assert not any(each.is_conj() or each.is_neg() for each in fresh)


def test_writes_reach_the_base_through_every_conjugate_view():
    matrix = rl.zeros(2, 2, dtype=rl.complex64)
    matrix.mH[0, 1] = 1j
    matrix.H[0, 0] += 2j
    matrix.conj().imag[1, 1] = 3
    matrix.adjoint().real[1, 0] = 4
    assert matrix.tolist() == [[-2j, 4], [-1j, -3j]]
    assert matrix.conj().imag.is_neg() and not matrix.conj().real.is_neg() and not matrix.conj().conj().is_conj()


def test_resolving_copies_only_what_is_flagged():
    z = rl.tensor(VALUES)
    assert z.resolve_conj() is z and z.resolve_neg() is z
    assert z.conj().resolve_conj().numpy().tolist() == np.conj(VALUES).tolist()
    assert z.conj().imag.resolve_neg().numpy().tolist() == [[-2, 4], [-5, -1]]
    assert z.conj().numpy(force=True).flags.writeable
    assert repr(z.conj()) == repr(z.conj_physical())


@pytest.mark.parametrize(
    "use", [rl.Tensor.numpy, np.asarray, rl.view_as_real, lambda z: z.view(rl.float32), rl.from_dlpack, np.from_dlpack]
)
def test_memory_is_not_handed_out(use):
    with pytest.raises((RuntimeError, BufferError), match="resolve_conj"):
        use(rl.tensor(VALUES).conj())


def saved_and_loaded(value):
    rl.save(value, file := io.BytesIO())
    return rl.load(io.BytesIO(file.getvalue()))


@pytest.mark.parametrize("duplicate", [copy.deepcopy, saved_and_loaded, lambda x: pickle.loads(pickle.dumps(x))])
def test_copies_keep_the_values(duplicate):
    z = rl.tensor(VALUES)
    assert_same([duplicate(z.conj()), duplicate(z.conj().imag)], [z.conj_physical(), -z.imag])


def test_meta_tensors_have_flags():
    z = rl.empty(2, 3, dtype=rl.complex64, device="meta").mH
    assert z.is_conj() and z.imag.is_neg() and (z @ z.mH).shape == (3, 3) and not z.mul_(2).clone().is_conj()


def test_transforms_see_through_the_flags():
    def function(z):
        copied = z.clone()
        copied.conj().imag.mul_(3)
        return copied.mH * z.imag

    z = rl.tensor(VALUES, dtype=rl.complex128)
    batch = rl.stack([z, 2j * z])
    assert_same(rl.vmap(function)(flagged(batch)), [function(each) for each in batch])
    for point in (z.clone(), flagged(z).detach()):
        assert rl.autograd.gradcheck(function, point.requires_grad_(), check_forward_ad=True)


@pytest.mark.parametrize("name", ["SGD", "Adam", "RMSprop", "NAdam", "LBFGS"])
@pytest.mark.parametrize("dtype", [rl.float32, rl.complex64])
def test_optimizers_take_flagged_parameters_and_gradients(name, dtype):
    def trained(prepare):
        start = rl.tensor(VALUES) if dtype.is_complex else rl.tensor(VALUES).real.clone()
        # As in PyTorch, a complex parameter is updated through `view_as_real`, which refuses a conjugate view.
        weight = rl.nn.Parameter(start if dtype.is_complex else prepare(start))
        optimizer = getattr(rl.optim, name)([weight], lr=0.1)

        def loss():
            weight.grad = prepare(weight.detach() * 2)
            return weight.abs().square().sum()

        for _ in range(3):
            optimizer.step(loss)
        return weight

    assert_same([trained(flagged)], [trained(rl.clone)])

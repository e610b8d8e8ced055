"""Random programs of real and complex views, writes, broadcasts, indexing and `out=`, run step by step beside PyTorch.

For a longer run: `python tests/parity/test_view_programs.py 20000`.
"""

import math
import random
import sys
import warnings

import numpy as np
import pytest
import torch

import rushlight as rl


def any_dim(rng, x):
    return rng.randrange(max(x.ndim, 1))


def basic_key(rng, shape):
    key = []
    for size in shape[: rng.randint(0, len(shape))]:
        start = rng.randint(0, size // 2)
        key += rng.choice(
            [
                [slice(None)],
                [slice(start, rng.randint(start + 1, size + 1), rng.choice([1, 1, 2]))],
                [None, slice(None)],
            ]
            + ([[rng.randrange(-size, size)]] if size else [])
        )
    return tuple(key)


def picking_key(rng, shape):
    """Lists and masks that name no element twice, since a gradient through repeated writes is not defined."""
    key, count = [], rng.randint(1, min(shape))
    for size in shape[: rng.randint(1, len(shape))]:
        key.append(rng.choice([slice(None), rng.sample(range(size), count), rng.randrange(size)]))
    if not any(isinstance(entry, list) for entry in key):
        key[-1] = [rng.random() < 0.6 for _ in range(shape[len(key) - 1])]
    return tuple(key)


def another_shape(rng, x):
    count = x.numel()
    factor = rng.choice([each for each in (1, 2, 3, 4) if count % each == 0])
    return rng.choice([(count,), (factor, count // factor), (count // factor, 1, factor)])


COMPLEX_VIEWS = ["x.conj()", "x.conj().detach()", "x.real", "x.imag", "lib.view_as_real(x)", "x.resolve_conj()"] * 2


def is_paired(x):
    return x.shape[-1:] == (2,) and x.is_contiguous() and 1 not in x.shape and not x.is_neg()


def a_view(rng, x):
    first, second, piece = any_dim(rng, x), any_dim(rng, x), rng.randrange(2)
    key, shape, order = basic_key(rng, x.shape), another_shape(rng, x), rng.sample(range(x.ndim), x.ndim)
    wider = tuple(rng.choice([1, 2]) if size == 1 else size for size in x.shape)
    return rng.choice(
        [f"x[{key}]"] * 5
        + [f"x.view({shape})", f"x.reshape({shape})", f"x.permute({order})", f"x.transpose({first}, {second})"] * 2
        + [f"x.unsqueeze({first})", "x.squeeze()", f"x.expand({wider})", f"x.diagonal({piece}, {first}, {second})"]
        + [f"x.unbind({first})[{piece}]", f"x.split(2, {first})[-1]", f"x.unfold({first}, 2, 2)"]
        + ["x.detach()", "x.flatten()", "x.contiguous()"]
        + (COMPLEX_VIEWS if x.is_complex() else ["x._neg_view()", *["lib.view_as_complex(x)"] * 4 * is_paired(x)])
    )


def a_result(rng, x):
    options = ["x + y", "x * y", "x - y", "x * 0.5", "x.tanh()", "x.clone()", f"x.sum({any_dim(rng, x)})", "-x"]
    options += ["lib.where(x.real > y.real, x, y)", "lib.zeros_like(x)"]
    options += ["x.cfloat().cdouble()" if x.is_complex() else "x.float().double()"]
    if x.ndim and x.numel():
        options += [f"x[{picking_key(rng, x.shape)}]"] * 3
    return rng.choice(options)


def a_write(rng, x):
    options = ["x.add_(y)", "x.mul_(y)", "x.copy_(y)", "x.sub_(y, alpha=2)", "x.mul_(0.5)", "x.tanh_()"]
    options += ["x.conj_physical_()" if x.is_complex() else "x.relu_()"]
    options += ["x.zero_()", "x.fill_(1.5)", "lib.add(y, 1, out=x)", "lib.mul(x, y, out=x)", "x.neg_()"]
    keys = [basic_key(rng, x.shape), *([picking_key(rng, x.shape)] if x.ndim and x.numel() else [])]
    return rng.choice(options + [f"x.__setitem__({key}, {value})" for key in keys for value in ("y", "0.25")])


def partner(rng, pool, x):
    """The index of a tensor that probably broadcasts to `x`."""
    fitting = [
        i
        for i, y in enumerate(pool)
        if y.ndim <= x.ndim
        and y.is_complex() <= x.is_complex()
        and all(a in (1, b) for a, b in zip(y.shape[::-1], x.shape[::-1]))
    ]
    return rng.choice(fitting if rng.random() < 0.95 else range(len(pool)))


def attempt(lib, text, x, y, grad_enabled):
    try:
        with lib.set_grad_enabled(grad_enabled):
            return eval(text, {"lib": lib, "x": x, "y": y})
    except (RuntimeError, IndexError) as error:
        return error


def assert_same(ours, theirs):
    assert ours.shape == theirs.shape
    assert ours.requires_grad == theirs.requires_grad
    assert (ours.is_conj(), ours.is_neg()) == (theirs.is_conj(), theirs.is_neg())
    np.testing.assert_allclose(ours.numpy(force=True), theirs.numpy(force=True), rtol=1e-6, atol=1e-9)
    if theirs.numel():
        stepped = [dim for dim, size in enumerate(theirs.shape) if size > 1]
        assert [ours.stride(dim) for dim in stepped] == [theirs.stride(dim) for dim in stepped]


def is_expanded(x):
    return any(size > 1 and not stride for size, stride in zip(x.shape, x.stride()))


def run_program(seed, log):
    rng, values = random.Random(seed), np.random.default_rng(seed)
    shape = tuple(rng.randint(1, 4) for _ in range(rng.randint(1, 3)))
    arrays = [values.normal(size=size) for size in (shape, shape, shape[-1:], ())]
    if seed % 2:
        arrays = [each + 1j * values.normal(size=np.shape(each)) for each in arrays]
    log.append(f"shape {shape}: t0 to t3 are leaves, t4 to t7 their clones, t8 is constant")
    pools = []
    for lib in (rl, torch):
        leaves = [lib.tensor(np.array(array), requires_grad=True) for array in arrays]
        pools.append([*leaves, *(each.clone() for each in leaves), lib.tensor(arrays[0] * 2)])
    ours, theirs = pools
    overlapped = False
    for _ in range(rng.randint(3, 14)):
        i = rng.randrange(len(theirs)) if rng.random() < 0.5 else len(theirs) - rng.randint(1, 5)
        x, make = theirs[i], rng.choice([a_view, a_view, a_result, a_write, a_write])
        text, j, grad_enabled = make(rng, x), partner(rng, theirs, x), rng.random() < 0.9
        y, version = theirs[j], x._version
        # Until its `grad_fn` is read, PyTorch takes a view whose base has just gained a history for a leaf.
        stale = isinstance(attempt(torch, "x.grad_fn", x, y, True), RuntimeError)
        if text.startswith("lib.add") and y.shape != x.shape:
            continue  # Resizing would expose unfilled memory.
        if make is a_write and is_expanded(x) and "setitem" in text:
            continue  # PyTorch only warns, and which of the values wins is not defined.
        if x.dtype != y.dtype and ("where" in text or "setitem" in text):
            continue  # PyTorch cannot differentiate the first, and refuses the second for some keys.
        log.append(f"t{len(theirs)} = {text}  with x = t{i}, y = t{j}, grad {grad_enabled}")
        reads_y = "y" in text.replace("copy", "")
        overlaps = make is a_write and reads_y and x.untyped_storage().data_ptr() == y.untyped_storage().data_ptr()
        mine = attempt(rl, text, ours[i], ours[j], grad_enabled)
        if overlaps:
            if isinstance(mine, RuntimeError):
                continue
            # PyTorch's own answer may be wrong here. The right one reads all of `y` before it writes.
            overlapped, y = True, attempt(torch, "y.clone()", x, y, grad_enabled)
        if is_expanded(x) and text in ("x.zero_()", "x.fill_(1.5)"):
            # PyTorch fills an expanded view and then cannot differentiate that. Filling each location once is the same.
            text = text.replace("x", f"x[{tuple(slice(None if stride else 1) for stride in x.stride())}]", 1)
        wanted = y if isinstance(y, Exception) else attempt(torch, text, x, y, grad_enabled)
        if isinstance(wanted, Exception):
            # A wrong call on a stale view has two faults, and either may be reported.
            assert isinstance(mine, Exception if stale else type(wanted)), f"PyTorch refuses: {wanted}"
            if x._version != version:
                return  # PyTorch refuses some writes only after making them.
            log.pop()
            continue
        assert not isinstance(mine, Exception), repr(mine)
        if make is not a_write:
            ours.append(mine)
            theirs.append(wanted)
        for pair in zip(ours, theirs) if make is a_write else [(mine, wanted)]:
            assert_same(*pair)
    compare_gradients(rng, ours, theirs, overlapped, log)


def compare_gradients(rng, ours, theirs, overlapped, log):
    for i in rng.sample(range(4, len(theirs)), 4):
        log.append(f"the gradient of t{i}")
        weights = np.arange(1.0, math.prod(theirs[i].shape) + 1).reshape(theirs[i].shape) * (1 + 2j)
        text = "lib.autograd.grad((x * lib.tensor(y[0])).real.sum(), y[1], None, True, materialize_grads=True)"
        mine = attempt(rl, text, ours[i], (weights, ours[:4]), True)
        wanted = attempt(torch, text, theirs[i], (weights, theirs[:4]), True)
        if isinstance(wanted, Exception):
            # An op that has to resolve or cast a tensor saves the copy, which later writes do not spoil.
            may_copy = any(x.is_conj() or x.is_neg() or x.dtype != theirs[0].dtype for x in theirs)
            is_spared = may_copy and "modified by an inplace" in str(wanted)
            assert is_spared or isinstance(mine, RuntimeError), f"PyTorch refuses: {wanted}"
        elif not (overlapped and isinstance(mine, RuntimeError)):
            assert not isinstance(mine, Exception), repr(mine)
            for found, expected in zip(mine, wanted):
                np.testing.assert_allclose(found.numpy(force=True), expected.numpy(force=True), rtol=1e-6, atol=1e-9)


def run_dual_program(seed, log):
    rng, values = random.Random(seed), np.random.default_rng(seed)
    shape = tuple(rng.randint(1, 4) for _ in range(rng.randint(1, 3)))
    sizes = [(2, *size) for size in (shape, shape, shape[-1:], ())]
    pairs = [values.normal(size=size) + (1j * values.normal(size=size) if seed % 2 else 0) for size in sizes]
    log.append(f"shape {shape}: t0 to t3 are dual, t4 is constant")
    with rl.autograd.forward_ad.dual_level(), torch.autograd.forward_ad.dual_level():
        ours, theirs = (
            [lib.autograd.forward_ad.make_dual(*[lib.tensor(np.array(each)) for each in pair]) for pair in pairs]
            + [lib.tensor(pairs[0][0] * 2)]
            for lib in (rl, torch)
        )
        for _ in range(rng.randint(3, 10)):
            i = rng.randrange(len(theirs)) if rng.random() < 0.5 else len(theirs) - rng.randint(1, 3)
            x, make = theirs[i], rng.choice([a_view, a_view, a_result, a_write])
            text, j = make(rng, x), partner(rng, theirs, x)
            y = theirs[j]
            overlaps = (
                "y" in text.replace("copy", "") and x.untyped_storage().data_ptr() == y.untyped_storage().data_ptr()
            )
            if "out=" in text or x.dtype != y.dtype or (make is a_write and (overlaps or is_expanded(x))):
                continue
            log.append(f"t{len(theirs)} = {text}  with x = t{i}, y = t{j}")
            if isinstance(wanted := attempt(torch, text, x, y, True), Exception):
                return
            mine = attempt(rl, text, ours[i], ours[j], True)
            assert not isinstance(mine, Exception), repr(mine)
            if make is not a_write:
                ours.append(mine)
                theirs.append(wanted)
        for mine, wanted in zip(ours, theirs):
            np.testing.assert_allclose(tangent_of(rl, mine), tangent_of(torch, wanted), rtol=1e-5, atol=1e-7)


def tangent_of(lib, x):
    tangent = lib.autograd.forward_ad.unpack_dual(x).tangent
    return np.zeros(x.shape) if tangent is None else tangent.clone().numpy(force=True)


def failures_among(seeds):
    for seed in seeds:
        log = []
        try:
            with warnings.catch_warnings(action="ignore", category=UserWarning):
                run_program(seed, log)
                run_dual_program(seed, log := [])
        except AssertionError as error:
            yield "\n".join([f"seed {seed}", *log, str(error)[:600]])


@pytest.mark.parametrize("first", range(0, 600, 100))
def test_programs_behave_as_in_pytorch(first):
    assert next(failures_among(range(first, first + 100)), None) is None


if __name__ == "__main__":
    failures = sorted(failures_among(range(int(sys.argv[1]))), key=len)
    print("\n\n".join([*failures[:12], f"{len(failures)} of {sys.argv[1]} programs differ"]))
    sys.exit(bool(failures))

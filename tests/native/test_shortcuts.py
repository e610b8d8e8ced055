"""A call that native/python/shortcuts.cpp takes gives what the function's definition in Python gives."""

import itertools

import pytest

import rushlight as rl
from rushlight.nn import functional as F


def tensors():
    base = rl.arange(48.0).view(2, 2, 3, 4) / 8
    yield from (base, base.bfloat16(), base.long(), base.cfloat(), base.transpose(1, 2), base[:, :, :1], base[:0])
    yield from (base.contiguous(memory_format=rl.channels_last), base[0, 0], base[0, 0, 0, 0], base.to("meta"))
    yield base.clone().requires_grad_()


DIMS = [0, 1, -1, 3, 4, -5, True, 1 << 70, None]
ATTEND = F.scaled_dot_product_attention
CALLS = [
    *[(method, sizes, {}) for method in ("view", "reshape") for sizes in [(-1,), ((4, -1),), (5, -1), (rl.int32,), ()]],
    *[("transpose", (1, dim), {}) for dim in DIMS],
    *[("unsqueeze", (), {"dim": dim}) for dim in DIMS],
    *[("mean", (dim,), options) for dim in DIMS for options in ({}, {"keepdim": True}, {"dtype": rl.float64})],
    *[("to", (to,), options) for to in (rl.float32, rl.float16, rl.int64) for options in ({}, {"copy": True})],
    *[("__getitem__", (key,), {}) for key in [(..., slice(2)), (0, 1), (None, ..., -1), (9,), (True,), (), ([0], 0)]],
    ("transpose", (), {"dim1": 0}),
    ("transpose", (0, 1), {"dim0": 0}),
    ("contiguous", (), {}),
    ("contiguous", (), {"memory_format": rl.channels_last}),
]


def outcome(function, args, options):
    try:
        result = function(*args, **options)
    except (RuntimeError, IndexError, TypeError, ValueError) as error:
        return type(error)
    values = None if result.is_meta else repr(result.tolist())
    return (
        values,
        result.dtype,
        result.shape,
        result.stride(),
        result._is_view(),
        type(result.grad_fn),
        result is args[0],
    )


def check(function, *args, **options):
    assert outcome(function, args, options) == outcome(function.__wrapped__, args, options), (args, options)


@pytest.mark.filterwarnings("ignore:.*imaginary")
def test_methods():
    for tensor, (name, args, options) in itertools.product(tensors(), CALLS):
        check(getattr(rl.Tensor, name), tensor, *args, **options)


def test_cat_and_linear():
    on_cpu = [each for each in tensors() if each.is_cpu]
    for first, second in itertools.product(on_cpu, repeat=2):
        for dim in (0, -2, 4):
            check(rl.cat, [first, second], dim=dim)
        weight = second.reshape(-1)[:8].reshape(-1, 4) if second.numel() > 1 else second
        for bias in (None, weight.new_ones(2), weight.new_ones(1), weight.new_ones(3)):
            check(F.linear, first, weight, bias)


@rl.no_grad()
def test_attention():
    for query, grouped, causal in itertools.product(tensors(), (False, True), (False, True)):
        for key in [query, query[:, :1], query[:1]] if query.ndim == 4 else [query]:
            check(ATTEND, query, key, key, scale=0.5, is_causal=causal, enable_gqa=grouped)
            check(ATTEND, query, key, key, None, 1.0, scale=0.5)


def test_a_growing_cache_keeps_its_past():
    cache = rl.zeros(2, 3, 1, 8, dtype=rl.bfloat16)
    for step in range(1, 5):
        cache = rl.cat([cache, rl.arange(6.0).view(2, 3, 1, 1).repeat(1, 1, 1, 8).bfloat16() * step], dim=-2)
    assert rl.equal(cache.float(), (rl.arange(6.0).view(2, 3, 1, 1) * rl.arange(5.0)[:, None]).expand(2, 3, 5, 8))

import copy
import pickle
import threading

import numpy as np
import pytest

import rushlight as rl
from rushlight._native import read_cache
from rushlight.nn import functional as F

QUERY = rl.linspace(-1, 1, 2 * 3 * 32).view(2, 3, 1, 32)


@pytest.fixture(autouse=True)
def without_gradients():
    with rl.no_grad():
        yield


def is_logged(cache):
    return read_cache(cache) is not cache


def attend(cache, **options):
    return F.scaled_dot_product_attention(QUERY.to(cache.dtype), cache, cache, **options)


def steps(count, seed=0):
    return rl.tensor(np.random.default_rng(seed).integers(-9, 9, (2, 3, count, 32)), dtype=rl.float32)


def logged(values):
    """A cache with these values that lies in a log. Those that other tests have looked at make it take a few tries."""
    for _ in range(5000):
        start = values[:, :, :-1].contiguous()
        read_cache(start)
        if is_logged(cache := rl.cat([start, values[:, :, -1:]], -2)):
            return cache
    pytest.fail("No log was started.")


@pytest.mark.parametrize("dtype", [rl.float32, rl.bfloat16, rl.float64], ids=str)
@pytest.mark.parametrize("wrap", [lambda step: step, rl.compile], ids=["eager", "compiled"])
def test_decoding_never_copies_and_every_old_cache_keeps_its_values(dtype, wrap):
    values = steps(330).to(dtype)

    @wrap
    def step(cache, new, mask):
        cache = rl.cat([cache, new * 1], dim=-2)
        return cache, attend(cache, scale=0.1, attn_mask=mask)

    caches = [logged(values[:, :, :200])]
    for length in range(202, 331, 2):
        mask = rl.arange(length) % 5 > 0 if length % 4 else None
        cache, result = step(caches[-1], values[:, :, length - 2 : length], mask)
        assert rl.equal(result, attend(values[:, :, :length].contiguous(), scale=0.1, attn_mask=mask))
        caches.append(cache)
    assert all(map(is_logged, caches))
    for cache in caches:
        expected = values[:, :, : cache.shape[2]].contiguous()
        assert (cache.stride(), cache.untyped_storage().nbytes()) == (expected.stride(), expected.nbytes)
        assert rl.equal(cache, expected)


def test_caches_that_branch_stay_apart():
    values, one, other = steps(200), steps(1, 1), steps(1, 2)
    trunk = logged(values)
    first, second = rl.cat([trunk, one], 2), rl.cat([trunk, other], 2)
    one.zero_()
    assert is_logged(first) and is_logged(second)
    assert np.array_equal(first, np.concatenate([values, steps(1, 1)], 2))
    assert np.array_equal(second, np.concatenate([values, other], 2))


@pytest.mark.parametrize(
    "write",
    [
        lambda x: x.zero_(),
        lambda x: x.view(-1).mul_(0),
        lambda x: x.numpy().fill(0),
        lambda x: x.untyped_storage().fill_(0),
        lambda x: rl.zeros(x.shape, out=x),
        lambda x: x.share_memory_().zero_(),
    ],
)
def test_a_write_reaches_only_its_own_cache_and_those_that_grow_from_it_later(write):
    values, new = steps(200), steps(1, 1)
    older = logged(values)
    written = rl.cat([older, new], 2)
    newer = rl.cat([written, new], 2)
    write(written)
    assert not attend(written).any() and not rl.cat([written, new], 2)[:, :, :-1].any()
    assert rl.equal(older, values) and np.array_equal(newer, np.concatenate([values, new, new], 2))


@pytest.mark.parametrize(
    "use",
    [
        copy.deepcopy,
        lambda x: pickle.loads(pickle.dumps(x)),
        lambda x: attend(x.flip(2)),
        lambda x: attend(x[:, :, 1:]),
        lambda x: attend(x.view(3, 2, 200, 32).transpose(0, 1)),
        lambda x: rl.cat([x.view(2, 3, 100, 64), rl.ones(2, 3, 1, 64)], 2),
        lambda x: rl.cat([x, x[:, :, :1]], 2),
        lambda x: rl.vmap(lambda query: F.scaled_dot_product_attention(query, x, x))(QUERY[None]),
        lambda x: rl.compile(lambda: x * 2 + 1)(),
        rl.enable_grad()(lambda x: rl.autograd.grad(attend(x.requires_grad_()).sum(), x)[0]),
    ],
)
def test_any_other_use_sees_the_values(use):
    values = steps(200)
    assert rl.equal(use(logged(values)), use(values))


def test_threads_may_look_at_one_cache_together():
    values = steps(3000)
    cache, sums = logged(values), []
    threads = [threading.Thread(target=lambda: sums.append(cache.sum().item())) for _ in range(4)]
    for each in threads:
        each.start()
    for each in threads:
        each.join()
    assert sums == [values.sum().item()] * 4


@pytest.mark.parametrize(("dtype", "programs"), [(rl.float32, 2), (rl.bfloat16, 1)], ids=str)
def test_what_follows_decoding_in_a_half_type_is_not_deferred(dtype, programs):
    cache, query = steps(9).to(dtype), QUERY.to(dtype)

    def step():
        return F.scaled_dot_product_attention(query * 2, cache, cache, scale=0.1) + 1

    compiled = rl.compile(step)
    assert all(rl.equal(compiled(), step()) for _ in range(8))
    assert f"Programs in call 8: {programs}" in compiled.explain()

"""Seeded programs of ops, views, writes, reads and backward passes, whose surroundings change between calls."""

import random

import pytest
from compiled import assert_like_eager

import rushlight as rl
import rushlight.nn.functional as F

UNARY = [rl.tanh, rl.relu, rl.neg, rl.sin, rl.sigmoid, rl.abs, rl.clone, rl.zeros_like, rl.Tensor.contiguous]
BINARY = [rl.add, rl.sub, rl.mul, rl.maximum, lambda a, b: rl.where(a > b, a, b), lambda a, b: a.lerp(b, 0.3)]
VIEWS = [
    lambda x: x.T,
    lambda x: x.detach(),
    lambda x: x[:1].expand_as(x),
    lambda x: x[:, 1:2].expand_as(x),
    lambda x: x.reshape(-1).view(x.shape),
]
SQUARE = [
    lambda a, b: a @ b / 4,
    lambda a, b: F.linear(a, b, a[0]).tanh(),
    lambda a, b: a - a.mean(-1, keepdim=True) * b,
    lambda a, b: a * b.sum(0) / 4,
    lambda a, b: a / (b.square().sum(-1, keepdim=True) + 1).sqrt(),
    lambda a, b: rl.cat([a[:, 2:], b[:, :2]], 1),
    lambda a, b: (a + b).softmax(-1),
    lambda a, b: a.double().mul(2).to(b.dtype),
    lambda a, b: F.layer_norm(a, a.shape[-1:], eps=0.1) + b.amax(),
    lambda a, b: F.dropout(a, 0.3) + rl.rand_like(b),
]
WRITES = [
    lambda a, b: a.add_(b),
    lambda a, b: a.mul_(0.5),
    lambda a, b: a[0].copy_(b[1]),
    lambda a, b: a[:, 1].sub_(b[0].clone()),
    lambda a, b: a[1:].fill_(0.25),
    lambda a, b: a.add_(b @ b, alpha=0.1).tanh_(),
    lambda a, b: a.add_((b @ b).detach()).clamp_(-2, 2),
    lambda a, b: rl.sin(b, out=a),
    lambda a, b: a.numpy().__imul__(0.5),
]


class World:
    """What a step can reach apart from its arguments."""

    def __init__(self, size, dtype):
        self.weights = [rl.randn(size, size, dtype=dtype, requires_grad=True) for _ in range(2)]
        self.state, self.shared = rl.randn(size, size, dtype=dtype), rl.randn(size, size, dtype=dtype)
        self.array = self.shared.numpy()
        self.number, self.index, self.keeps, self.kept = 0.5, rl.arange(size), False, []


def instruction(rng):
    """A function of the world and two tensors, which returns a tensor or None."""
    unary, binary, view, square, write = (rng.choice(each) for each in (UNARY, BINARY, VIEWS, SQUARE, WRITES))

    def unrecorded_write(world, a, b):
        with rl.no_grad():
            write(a.detach(), b.detach())

    def gradient(world, a, b):
        (found,) = rl.autograd.grad((a * b).sum() + world.weights[0].sum(), world.weights[0], create_graph=True)
        return found

    return rng.choice(
        [
            *[lambda world, a, b: unary(a), lambda world, a, b: binary(a, b), lambda world, a, b: square(a, b)] * 4,
            *[lambda world, a, b: view(a), lambda world, a, b: a * world.number] * 2,
            *[lambda world, a, b: write(a.clone(), b) is None or None, unrecorded_write],
            lambda world, a, b: (a + 1).mul_(b).sin_(),
            lambda world, a, b: a[world.index] + b.gather(1, world.index[:, None]),
            lambda world, a, b: a.cos() if a[0, 0] > world.number else b + a.sum().item(),
            lambda world, a, b: world.kept.append(a.detach()) if world.keeps else None,
            lambda world, a, b: world.array.__iadd__(0.125) is None or None,
            lambda world, a, b: (a * b).mean().backward(retain_graph=True),
            gradient,
        ]
    )


def program(rng, world):
    listed = [(instruction(rng), rng.randrange(6), rng.randrange(6)) for _ in range(rng.randrange(4, 24))]

    def step(x, y):
        pool, errors = [world.state, world.shared, *world.weights, x, y], []
        for position, (run, first, second) in enumerate(listed):
            try:
                made = run(world, pool[-1 - first], pool[-1 - second])
            except (RuntimeError, IndexError) as error:
                errors.append(position + 100 * isinstance(error, IndexError))
            else:
                pool = pool if made is None else [*pool[-6:], made]
        return pool[-1], pool[-3], errors

    return step


def change(rng, world):
    size = len(world.index)
    rng.choice(
        [
            lambda: setattr(world, "number", rng.choice([2, -0.5, rng.random()])),
            lambda: setattr(world, "keeps", not world.keeps),
            lambda: world.index.copy_(rl.randint(size + 1, (size,))),
            lambda: world.array.fill(rng.random()),
            lambda: setattr(world, "state", world.state.T),
            lambda: setattr(world.weights[0], "grad", None),
            lambda: setattr(world.weights[1], "data", rl.randn_like(world.state)),
            lambda: world.weights[1].requires_grad_(not world.weights[1].requires_grad),
            lambda: world.weights[0].register_hook(lambda grad: grad * 0.5),
        ]
    )()


@pytest.mark.parametrize("seed", range(300))
def test_a_compiled_program_does_what_the_eager_one_does(seed):
    def story(wrap):
        rng = random.Random(seed)
        size, dtype = rng.choice([3, 4, 4, 9, 50]), rng.choice([rl.float32, rl.float64, rl.float64])
        world = World(size, dtype)
        step = wrap(program(rng, world))
        for turn in range(14):
            if turn > 4 and rng.random() < 0.4:
                change(rng, world)
            x, y = (
                rl.randn(2, size, size, dtype=dtype).unbind()
                if turn % 7 == 6
                else rl.randn(size, size, dtype=dtype).expand(2, -1, -1).clone()
            )
            y = x if turn == 12 else y.clone()
            first, second, errors = step(x, y)
            shares = first.untyped_storage() is second.untyped_storage()
            yield [first, second, errors, first.stride(), shares, first.requires_grad, x, y, x._version]
            yield [world.state, world.shared, world.kept, *[each.grad for each in world.weights], rl.rand(())]

    assert_like_eager(story, rtol=2e-3, atol=2e-3)

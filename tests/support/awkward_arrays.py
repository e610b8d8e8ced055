"""Arrays with the same values and awkward strides."""

import numpy as np


def scrambled(values, rng):
    """Return a copy of `values` with its dimensions in a random order in memory, some stepped or reversed."""
    order = rng.permutation(values.ndim)
    steps = rng.choice([1, 1, 1, 1, 2, -1], values.ndim)
    room = np.zeros([values.shape[d] * abs(steps[d]) for d in order], values.dtype).transpose(np.argsort(order))
    view = room[(*(slice(None, None, step) for step in steps), ...)]
    view[...] = values
    return view


def random_shape(rng, most=100_000):
    """Return up to five sizes, short and long, that straddle vector and tile widths."""
    while True:
        shape = tuple(rng.choice([1, 2, 3, 5, 8, 17, 33, 70, 131, 600, 5000], rng.integers(0, 6)).tolist())
        if np.prod(shape, dtype=float) <= most:
            return shape


def narrowed(shape, rng):
    """Return a shape that broadcasts to `shape`."""
    return tuple(1 if rng.random() < 0.25 else size for size in shape)[rng.choice([0, 0, 0, 1, 2]) :]


def noise(rng, *shape):
    """Return standard normal float32 values, scrambled."""
    return scrambled(np.asarray(rng.standard_normal(shape), np.float32), rng)


def assert_pulls_back(function, operands, grad, gradients, rng):
    """Check each gradient against the slope of the float64 `function` along a random direction."""
    operands = [None if operand is None else operand.astype(np.float64) for operand in operands]
    for place, gradient in enumerate(gradients):
        if operands[place] is None:
            continue
        assert gradient.shape == operands[place].shape
        direction = rng.standard_normal(gradient.shape)
        ahead, behind = (
            function(*operands[:place], operands[place] + step * direction, *operands[place + 1 :])
            for step in (1e-6, -1e-6)
        )
        slope = np.sum((ahead - behind) / 2e-6 * grad)
        assert abs(np.sum(gradient * direction) - slope) < 1e-4 * (1 + np.linalg.norm(gradient))

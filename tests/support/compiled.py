"""Comparing compiled code with eager code."""

import rushlight as rl

# Enough for a trace to be learned, run one op at a time, optimized, and then run so more than once.
CALLS = 6


def snapshot(seen):
    if isinstance(seen, list | tuple):
        return [snapshot(each) for each in seen]
    return seen.detach().clone() if rl.is_tensor(seen) else seen


def assert_like_eager(story, **tolerances):
    """`story(wrap)` yields what a user could see, with its step given to `wrap`."""
    observed = []
    for wrap in (rl.compile, lambda step: step):
        rl.manual_seed(0)
        observed.append([snapshot(seen) for seen in story(wrap)])
    assert observed[1]
    rl.testing.assert_close(*observed, equal_nan=True, **tolerances)


def like_eager(story):
    def test():
        assert_like_eager(story)

    return test


def instructions_of(function, *inputs, **tolerances):
    """The ops of each instruction that `function` becomes, once it is seen to give eager's values and strides."""
    rl.compiler.reset()
    compiled = rl.compile(function)
    for _ in range(CALLS):
        found, expected = compiled(*inputs), function(*inputs)
        rl.testing.assert_close(found, expected, equal_nan=True, check_stride=True, **tolerances)
    assert "one by one" not in compiled.explain()
    return [line.strip().split(" -> ")[0] for line in compiled.explain().splitlines() if " -> " in line]

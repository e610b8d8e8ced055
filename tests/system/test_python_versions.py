"""The core shares Python's object header, whose rules change from version to version."""

import sys

import pytest
from isolated import run_isolated

import rushlight as rl


@pytest.mark.skipif(sys.version_info < (3, 12), reason="no object is immortal yet")
def test_the_counts_of_immortal_objects_are_left_alone():
    immortals = None, True, False, 0, 1, ()
    before = [sys.getrefcount(each) for each in immortals]
    x = rl.ones(3, requires_grad=True)
    kept = [(x.sum(0) * 1, x.grad, x.grad_fn, x.is_leaf, x.dim(), x.sum().shape) for _ in range(100)]
    kept[0][0].backward()
    assert [sys.getrefcount(each) for each in immortals] == before


def test_a_size_hashes_as_its_tuple():
    shape = rl.empty(2, 3, 4).shape
    assert [hash(shape), hash(shape[1:]), hash(rl.Size([5]))] == [hash((2, 3, 4)), hash((3, 4)), hash((5,))]


def test_long_chains_of_subclasses_end_without_deep_recursion():
    code = """
    class Same(rl.autograd.Function):
        forward = staticmethod(lambda ctx, x: x + 1)

    x = rl.zeros((), requires_grad=True)
    for _ in range(60_000):
        x = Same.apply(x)
    print(x.item())
    del x

    last = None
    for _ in range(60_000):
        link = nn.Parameter(rl.empty(()))
        link.before, last = last, link
    del link, last
    print("freed")
    """
    assert run_isolated(code) == ["60000.0", "freed"]

"""The `ctx` of a custom Function is its node in the graph."""

import gc
import weakref

import pytest

import rushlight as rl
from rushlight.autograd import Function

# The fields and methods of other nodes.
NAMES = ("edges", "hooks", "index", "kind", "leaf", "metadata", "name", "propagate", "recipe", "shape", "time")


class Twice(Function):
    @staticmethod
    def forward(ctx, x):
        assert not hasattr(ctx, "shape")
        for name in NAMES:
            setattr(ctx, name, name)
        ctx.save_for_backward(x)
        return (x + 1,) * 2

    @staticmethod
    def backward(ctx, first, second):
        assert tuple(getattr(ctx, name) for name in NAMES) == NAMES
        return (first + 10 * second) * ctx.saved_tensors[0]


@pytest.mark.parametrize("anomaly", [False, True])
def test_ctx_is_the_grad_fn_and_takes_any_attribute(anomaly):
    x = rl.tensor([2.0], requires_grad=True)
    with rl.autograd.set_detect_anomaly(anomaly):
        one, other = Twice.apply(x)
        assert one is other
        assert type(one.grad_fn) is Twice._backward_cls
        assert one.grad_fn.shape == "shape"
        one.grad_fn.register_hook(lambda inputs, outputs: (inputs[0] + 1,))
        one.backward()
    assert x.grad.item() == 21


def test_a_ctx_that_holds_its_output_is_collected():
    output = Twice.apply(rl.ones(1, requires_grad=True))[0]
    output.grad_fn.output = output
    gone = weakref.ref(output.grad_fn)
    del output
    gc.collect()
    assert gone() is None


def test_a_function_that_raises_leaves_recording_on():
    class Broken(Function):
        forward = staticmethod(lambda ctx, x: x.nothing)

    with pytest.raises(AttributeError):
        Broken.apply(rl.ones(1))
    assert rl.is_grad_enabled()

"""`swap_tensors`, and the switches of `__future__`."""

import pytest

import rushlight as rl
from rushlight import nn
from rushlight.utils import swap_tensors


def test_two_tensors_exchange_all_but_their_identities():
    first, second = nn.Parameter(rl.ones(2)), rl.arange(3)
    first.label = "mine"
    first.register_hook(lambda grad: grad * 5)
    swap_tensors(first, second)
    assert (type(first), first.tolist(), first.requires_grad) == (rl.Tensor, [0, 1, 2], False)
    second.sum().backward()
    assert (type(second), second.label, second.grad.tolist()) == (nn.Parameter, "mine", [5, 5])


@pytest.mark.parametrize("which", [0, 1])
def test_a_graph_from_before_a_swap_raises(which):
    operands = rl.ones(1, requires_grad=True), rl.ones(1)
    product = operands[0] * operands[1]
    swap_tensors(operands[which], rl.zeros(1))
    with pytest.raises(RuntimeError):
        product.backward()


@pytest.mark.parametrize("switch", ["swap", "overwrite"])
def test_conversion_swaps_or_overwrites_parameters(switch, request):
    turn = getattr(rl.__future__, f"set_{switch}_module_params_on_conversion")
    turn(True)
    request.addfinalizer(lambda: turn(False))
    layer = nn.Linear(1, 1)
    weight = layer.weight
    layer(rl.ones(1)).backward()
    layer.double().load_state_dict({"weight": rl.full((1, 1), 3.0), "bias": rl.zeros(1)})
    assert (layer.weight is weight) == (switch == "swap")
    assert (layer.weight.dtype, layer.weight.item()) == (rl.float64, 3)
    layer.zero_grad()
    layer(rl.full((1,), 2.0).double()).backward()
    assert layer.weight.grad.item() == 2

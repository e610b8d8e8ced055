import pytest
import torch
from captum import attr
from torch import nn
from torch.testing import assert_close


@pytest.mark.parametrize("method", [attr.IntegratedGradients, attr.DeepLift, attr.ShapleyValueSampling])
def test_attributions_add_up_to_the_change_in_the_output(method):
    model, x = nn.Sequential(nn.Linear(3, 8), nn.Tanh(), nn.Linear(8, 2)), torch.randn(4, 3, requires_grad=True)
    shares = method(model).attribute(x, target=1)
    assert_close(shares.sum(1).float(), (model(x) - model(0 * x))[:, 1])

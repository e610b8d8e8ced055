import pytest
import timm
import timm.optim
import torch
import torch.nn.functional as F
from torch.testing import assert_close

MODELS = {"test_resnet": {}, "test_efficientnet": {}, "test_convnext": {}, "test_vit": {"img_size": 32}}


@pytest.mark.parametrize("name", MODELS)
def test_a_model_learns_a_batch_and_loads_from_its_checkpoint(name, tmp_path):
    model = timm.create_model(name, num_classes=4, **MODELS[name])
    optimizer = timm.optim.create_optimizer_v2(model, "lamb", lr=0.02)
    images, losses = torch.randn(4, 3, 32, 32), []
    for _ in range(6):
        loss = F.cross_entropy(model(images), torch.arange(4))
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        losses.append(loss.item())
    assert losses[-1] < 0.9 * losses[0]
    torch.save(model.state_dict(), tmp_path / "model.pth")
    again = timm.create_model(name, num_classes=4, checkpoint_path=tmp_path / "model.pth", **MODELS[name])
    assert_close(again.eval()(images), model.eval()(images))

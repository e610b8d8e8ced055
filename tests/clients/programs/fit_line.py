"""Fit a line with Lightning, which starts its own ranks, on one batch that they share; and save the weights."""

import sys

import lightning
import torch
from torch.utils.data import DataLoader, TensorDataset


class Line(lightning.LightningModule):
    def __init__(self):
        super().__init__()
        self.layer = torch.nn.Linear(2, 1)

    def training_step(self, batch):
        loss = torch.nn.functional.mse_loss(self.layer(batch[0]), batch[1])
        self.log("loss", loss, sync_dist=True)
        return loss

    def test_step(self, batch):
        self.log("largest", self.all_gather(self.layer(batch[0])).max())

    def configure_optimizers(self):
        return torch.optim.SGD(self.parameters(), lr=0.1)


class SteppedByHand(Line):
    def __init__(self):
        super().__init__()
        self.automatic_optimization = False

    def training_step(self, batch):
        self.optimizers().zero_grad()
        self.manual_backward(super().training_step(batch))
        self.optimizers().step()


ranks = int(sys.argv[1])
torch.manual_seed(0)
batches = DataLoader(TensorDataset(torch.randn(16, 2), torch.randn(16, 1)), batch_size=16 // ranks)
options = {"accelerator": "cpu", "devices": ranks, "strategy": "ddp" if ranks > 1 else "auto"}
results = {}
for model in (Line(), SteppedByHand()):
    trainer = lightning.Trainer(max_epochs=4, enable_progress_bar=False, **options)
    trainer.fit(model, batches)
    results[type(model).__name__] = trainer.callback_metrics["loss"], model.state_dict()
results["test"] = trainer.test(model, batches)
if trainer.is_global_zero:
    torch.save({**results, "ranks": trainer.world_size}, f"{ranks}.pt")

import sys
from pathlib import Path

import jobs
import lightning
import pytest
import torch
from torch.testing import assert_close
from torch.utils.data import DataLoader, TensorDataset


class Line(lightning.LightningModule):
    def __init__(self, rate=0.3):
        super().__init__()
        self.save_hyperparameters()
        self.layer = torch.nn.Linear(2, 1)

    def training_step(self, batch):
        loss = torch.nn.functional.mse_loss(self.layer(batch[0]), batch[1])
        self.log("loss", loss, on_epoch=True)
        return loss

    validation_step = training_step

    def configure_optimizers(self):
        optimizer = torch.optim.SGD(self.parameters(), lr=self.hparams.rate)
        return [optimizer], [torch.optim.lr_scheduler.ExponentialLR(optimizer, 0.9)]


def test_the_trainer_fits_a_line_and_resumes_from_its_checkpoint(tmp_path):
    x, slope = torch.randn(64, 2), torch.tensor([[2.0, -1.0]])
    batches = DataLoader(TensorDataset(x, x @ slope.T), batch_size=16, shuffle=True)
    options = {"default_root_dir": tmp_path, "enable_progress_bar": False, "gradient_clip_val": 5.0}
    first = lightning.Trainer(max_epochs=2, **options)
    first.fit(Line(), batches, batches)
    second = lightning.Trainer(max_epochs=5, **options)
    second.fit(Line(), batches, ckpt_path=first.checkpoint_callback.best_model_path)
    assert second.global_step == 20
    loaded = Line.load_from_checkpoint(second.checkpoint_callback.best_model_path)
    assert_close(loaded.layer.weight, slope, atol=0.01, rtol=0)


@pytest.mark.skipif(not torch.distributed.is_available(), reason="needs the extra `distributed`")
def test_two_ranks_fit_the_line_that_one_does(tmp_path):
    for ranks in "12":
        jobs.succeed([sys.executable, Path(__file__).parent / "programs/fit_line.py", ranks], tmp_path)
    assert_close(torch.load(tmp_path / "2.pt"), {**torch.load(tmp_path / "1.pt"), "ranks": 2})

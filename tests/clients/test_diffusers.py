import diffusers
import torch
from diffusers.training_utils import EMAModel
from torch.testing import assert_close


def tiny_unet():
    return diffusers.UNet2DModel(
        sample_size=8,
        block_out_channels=(8, 16),
        layers_per_block=1,
        norm_num_groups=4,
        down_block_types=("DownBlock2D", "AttnDownBlock2D"),
        up_block_types=("AttnUpBlock2D", "UpBlock2D"),
    )


def test_a_saved_pipeline_draws_the_same_image_from_the_same_seed(tmp_path):
    pipeline = diffusers.DDIMPipeline(tiny_unet(), diffusers.DDIMScheduler())
    pipeline.save_pretrained(tmp_path)
    loaded = diffusers.DDIMPipeline.from_pretrained(tmp_path)
    first, same, other = (
        each(generator=torch.Generator().manual_seed(seed), num_inference_steps=2, output_type="np").images
        for each, seed in ((pipeline, 0), (loaded, 0), (loaded, 1))
    )
    assert_close(same, first)
    assert first.shape == (1, 8, 8, 3) and abs(other - first).max() > 0.1


def test_a_unet_learns_to_predict_the_noise():
    unet, scheduler, images = tiny_unet(), diffusers.DDPMScheduler(), torch.zeros(8, 3, 8, 8)
    optimizer, average, losses = torch.optim.AdamW(unet.parameters(), lr=0.01), EMAModel(unet.parameters()), []
    for _ in range(30):
        noise, times = torch.randn_like(images), torch.randint(1000, (8,))
        loss = torch.nn.functional.mse_loss(unet(scheduler.add_noise(images, noise, times), times).sample, noise)
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        average.step(unet.parameters())
        losses.append(loss.item())
    assert losses[-1] < losses[0] / 2
    average.copy_to(unet.parameters())
    assert torch.nn.functional.mse_loss(unet(scheduler.add_noise(images, noise, times), times).sample, noise) < 0.6

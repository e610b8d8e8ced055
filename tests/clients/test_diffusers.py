import diffusers
import torch
from torch.testing import assert_close


def test_a_saved_pipeline_draws_the_same_image_from_the_same_seed(tmp_path):
    unet = diffusers.UNet2DModel(
        sample_size=8,
        block_out_channels=(8, 16),
        layers_per_block=1,
        norm_num_groups=4,
        down_block_types=("DownBlock2D", "AttnDownBlock2D"),
        up_block_types=("AttnUpBlock2D", "UpBlock2D"),
    )
    pipeline = diffusers.DDIMPipeline(unet, diffusers.DDIMScheduler())
    pipeline.save_pretrained(tmp_path)
    loaded = diffusers.DDIMPipeline.from_pretrained(tmp_path)
    first, same, other = (
        each(generator=torch.Generator().manual_seed(seed), num_inference_steps=2, output_type="np").images
        for each, seed in ((pipeline, 0), (loaded, 0), (loaded, 1))
    )
    assert_close(same, first)
    assert first.shape == (1, 8, 8, 3) and abs(other - first).max() > 0.1

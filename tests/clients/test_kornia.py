import kornia
import torch
from torch.testing import assert_close


def test_warps_and_colour_spaces_agree_with_their_definitions():
    images = torch.rand(2, 3, 9, 9)
    assert_close(kornia.geometry.rotate(images, torch.full((2,), 90.0)), images.rot90(1, (2, 3)))
    assert_close(kornia.color.hsv_to_rgb(kornia.color.rgb_to_hsv(images)), images)
    flat = torch.full((1, 1, 9, 9), 0.5)
    assert_close(kornia.filters.gaussian_blur2d(flat, (5, 5), (1.0, 1.0)), flat)


def test_a_homography_is_recovered_from_points():
    homography = torch.tensor([[[1.1, 0.2, 0.3], [-0.1, 0.9, 0.5], [0.05, 0.1, 1.0]]], dtype=torch.float64)
    points = torch.rand(1, 8, 2, dtype=torch.float64)
    moved = kornia.geometry.transform_points(homography, points)
    assert_close(kornia.geometry.find_homography_dlt(points, moved), homography, atol=1e-5, rtol=0)


def test_an_augmentation_can_be_replayed_and_differentiated():
    steps = kornia.augmentation
    augment = steps.AugmentationSequential(steps.RandomAffine(30, p=1.0), steps.ColorJiggle(0.2, 0.2, 0.2, 0.1))
    images = torch.rand(2, 3, 12, 12, requires_grad=True)
    changed = augment(images)
    assert_close(augment(images, params=augment._params), changed)
    kornia.losses.ssim_loss(changed, images.detach(), 5).backward()
    assert 0 < images.grad.norm() < torch.inf

"""The stand-ins for the compiled parts of torchvision and torchaudio, against definitions worked out another way."""

import itertools

import pytest

import rushlight as rl
from rushlight.compat.companions import audio, boxes, deformable, regions
from rushlight.nn import functional as F
from rushlight.testing import assert_close


@pytest.fixture(autouse=True)
def seeded():
    rl.manual_seed(0)


def test_loading_a_known_library_defines_its_operators_and_an_unknown_one_is_refused():
    rl.ops.load_library("site/torchvision/_C.so")
    corners = rl.tensor([[0.0, 0, 4, 4], [1, 1, 5, 5], [0, 0, 4, 5], [9, 9, 10, 10]])
    assert rl.ops.torchvision.nms(corners, rl.tensor([0.8, 0.7, 0.9, 0.1]), 0.5).tolist() == [2, 1, 3]
    with pytest.raises(OSError, match="compiled against PyTorch"):
        rl.ops.load_library("site/other/_C.so")


def test_rotated_squares_share_an_octagon():
    squares = rl.tensor([[0.0, 0, 2, 2, 0], [0, 0, 2, 2, 45], [5, 0, 2, 2, 10]])
    assert_close(boxes.box_iou_rotated(squares[:1], squares), rl.tensor([[1, 0.5**0.5, 0]]))


def test_a_region_that_is_the_whole_image_pools_as_the_layers_do():
    x, whole = rl.randn(2, 4, 4, 6), rl.tensor([[1.0, 0, 0, 6, 4]])
    means = F.avg_pool2d(x[1:], (2, 3))
    assert_close(regions.roi_align(x, whole, 1, 2, 2, -1, True), means)
    assert_close(regions.ps_roi_align(x, whole, 1, 2, 2, -1)[0].flatten(), means.view(4, 4).diagonal())
    largest, places = regions.roi_pool(x, rl.tensor([[1.0, 0, 0, 5, 3]]), 1, 2, 2)
    assert_close((largest, places.long()), F.max_pool2d(x[1:], (2, 3), return_indices=True))
    with pytest.raises(RuntimeError, match="index below 1"):
        regions.roi_align(x[:1], whole, 1, 2, 2, -1, True)


def test_each_backward_of_a_region_is_the_transpose_of_its_forward():
    x, rois = rl.randn(2, 4, 7, 9), rl.tensor([[0, -3, 1.2, 8.5, 9], [1, 2, 3, 30, 11.1]])
    aligned = regions.roi_align(x, rois, 0.5, 2, 2, 2, False)
    pooled, places = regions.roi_pool(x, rois, 0.5, 2, 2)
    averaged, channels = regions.ps_roi_pool(x, rois, 0.5, 2, 2)
    for result, spread in (
        (aligned, regions._roi_align_backward(aligned, rois, 0.5, 2, 2, *x.shape, 2, False)),
        (pooled, regions._roi_pool_backward(pooled, rois, places, 0.5, 2, 2, *x.shape)),
        (averaged, regions._ps_roi_pool_backward(averaged, rois, channels, 0.5, 2, 2, *x.shape)),
    ):
        assert_close(result.square().sum(), (spread * x).sum())


def test_half_a_step_of_offset_convolves_the_means_of_neighbours():
    x, weight, bias = rl.randn(2, 4, 5, 6), rl.randn(6, 2, 3, 3), rl.randn(6)
    offset = rl.tensor([0, 0.5]).repeat(9)[:, None, None].expand(2, 18, 3, 4)
    found = deformable.deform_conv2d(x, weight, offset, x, bias, 1, 1, 0, 0, 1, 1, 2, 1, False)
    assert_close(found, F.conv2d((x + F.pad(x, (-1, 1))) / 2, weight, bias, groups=2))


def test_a_recursive_filter_follows_its_recurrence_across_blocks():
    signal, output, expected = rl.randn(1, 1, 300), rl.zeros(1, 1, 302), [0.0, 0.0]
    audio._lfilter_core_loop(signal, rl.tensor([[0.5, -1.25, 1]]), output)
    for sample in signal.flatten().tolist():
        expected.append(sample + 1.25 * expected[-1] - 0.5 * expected[-2])
    assert_close(output.flatten(), rl.tensor(expected))


def test_forced_alignment_finds_the_best_of_all_paths():
    scores = rl.randn(1, 6, 3)
    paths = [p for p in itertools.product(range(3), repeat=6) if [k for k, _ in itertools.groupby(p) if k] == [1, 1, 2]]
    best = max(paths, key=lambda path: scores[0, range(6), path].sum())
    assert audio.forced_align(scores, rl.tensor([[1, 1, 2]]), rl.tensor([6]), rl.tensor([3]), 0)[0].tolist() == [
        [*best]
    ]


def test_the_transducers_loss_sums_over_both_paths():
    logits = rl.randn(1, 2, 2, 3, requires_grad=True)
    p = logits[0].softmax(-1)
    loss = -((p[0, 0, 2] * p[0, 1, 0] + p[0, 0, 0] * p[1, 0, 2]) * p[1, 1, 0]).log()
    found = audio.rnnt_loss_forward(logits, rl.tensor([[2]]), rl.tensor([2]), rl.tensor([1]), 0, -1, True)
    assert_close(found, (loss[None], *rl.autograd.grad(loss, logits)))


def test_a_png_is_read_as_it_was_written_and_other_bytes_are_refused():
    files = pytest.importorskip("rushlight.compat.companions.image_files", reason="needs Pillow")
    picture = rl.randint(256, (3, 4, 5), dtype=rl.uint8)
    encoded = files.encode_png(picture, 6)
    assert rl.equal(files.decode_image(encoded, 0), picture)
    for damaged in (encoded[:60], encoded[9:]):
        with pytest.raises(RuntimeError, match="decode_image"):
            files.decode_image(damaged, 0)

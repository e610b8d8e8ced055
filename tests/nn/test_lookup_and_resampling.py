"""What the op table cannot check: errors, and the cases in which PyTorch itself goes wrong."""

import math

import pytest

import rushlight as rl
from rushlight import nn
from rushlight.nn import functional as F
from rushlight.testing import assert_close


def counting(*shape):
    return rl.arange(math.prod(shape), dtype=rl.float64).view(shape).sin()


def test_bag_gradients_scale_by_the_frequency_of_each_index():
    table = rl.ones(4, 1, requires_grad=True)
    F.embedding_bag(rl.tensor([[1, 1, 1, 2, 3, 3]]), table, scale_grad_by_freq=True, mode="sum").backward()
    assert table.grad.flatten().tolist() == [0, 1, 1, 1]


@pytest.mark.parametrize("mode, expected", [("sum", 3), ("mean", 1.5), ("max", 2)])
def test_indices_after_the_last_offset_belong_to_no_bag(mode, expected):
    table, indices = rl.arange(4.0)[:, None], rl.tensor([1, 2, 3])
    assert F.embedding_bag(indices, table, rl.tensor([0, 2]), mode=mode, include_last_offset=True).item() == expected


def test_complex_tables_have_gradients():
    table = rl.complex(counting(3, 2), counting(2, 3).t()).requires_grad_()
    assert rl.autograd.gradcheck(lambda table: F.embedding(rl.tensor([2, 0, 2]), table), table)


def test_per_sample_gradients_of_an_embedding():
    def loss(table, indices):
        return F.embedding(indices, table, padding_idx=0).sum()

    grads = rl.vmap(rl.func.grad(loss), (None, 0))(rl.ones(3, 1), rl.tensor([[1, 1, 0], [2, 0, 1]]))
    assert grads.squeeze(2).tolist() == [[0, 2, 0], [0, 1, 1]]


@pytest.mark.parametrize("mode", ["bilinear", "bicubic", "lanczos"])
def test_antialiasing_to_one_column_is_the_transpose_of_one_row(mode):
    image = counting(1, 1, 5, 4)
    column = F.interpolate(image, (6, 1), mode=mode, antialias=True)
    assert_close(column, F.interpolate(image.mT, (1, 6), mode=mode, antialias=True).mT)


@pytest.mark.parametrize("mode", ["nearest", "bicubic"])
def test_gradient_is_true_when_a_factor_rounds_to_the_same_size(mode):
    image = counting(1, 1, 2, 6).requires_grad_()
    assert rl.autograd.gradcheck(lambda image: F.interpolate(image, scale_factor=1.1, mode=mode), image)


def test_cross_map_norm_forgets_channels_that_leave_its_window():
    image = counting(1, 6, 2, 2)
    assert_close(nn.CrossMapLRN2d(3, 0.5)(image), nn.LocalResponseNorm(3, 0.5)(image))


def test_padding_half_complex_numbers_with_a_real_one():
    padded = F.pad(rl.tensor([1j]).to(rl.complex32), (1, 0), value=2)
    assert padded.to(rl.complex64).tolist() == [2, 1j]


TABLE, ROW, IMAGE = rl.ones(4, 2), rl.ones(1, 3), rl.ones(1, 2, 3, 3)


@pytest.mark.parametrize(
    "misuse, error, words",
    [
        (lambda: F.embedding(rl.tensor([0, 4]), TABLE), IndexError, "index 4 .* 4 rows"),
        (lambda: F.embedding(rl.tensor([-1]), TABLE, max_norm=0.1), IndexError, "index -1"),
        (lambda: rl.vmap(F.embedding, (0, None))(rl.tensor([[0], [4]]), TABLE), IndexError, "index 4"),
        (lambda: F.embedding(rl.ones(1), TABLE), RuntimeError, r"\.long\(\)"),
        (lambda: F.embedding(rl.tensor([0]), TABLE, padding_idx=4), AssertionError, "padding_idx"),
        (lambda: F.embedding_bag(rl.tensor([[-1]]), TABLE), RuntimeError, "index -1"),
        (lambda: F.embedding_bag(rl.tensor([0, 1]), TABLE, rl.tensor([0, 2, 1])), RuntimeError, "offsets"),
        (lambda: F.embedding_bag(rl.tensor([0, 1]), TABLE, rl.tensor([0, 3])), RuntimeError, "offsets"),
        (lambda: F.embedding_bag(rl.tensor([0, 1]), TABLE), ValueError, "offsets"),
        (lambda: F.pad(ROW, (1,)), RuntimeError, "pair"),
        (lambda: F.pad(ROW, (-2, -2)), RuntimeError, "cut off"),
        (lambda: F.pad(ROW, (1 << 62, 0)), RuntimeError, "overflow"),
        (lambda: F.pad(ROW, (3, 0), "reflect"), RuntimeError, "less than"),
        (lambda: F.pad(ROW, (2, -2), "circular"), RuntimeError, "at most once"),
        (lambda: F.pad(ROW, (1, 0), "replicate", 2), RuntimeError, "no value"),
        (lambda: F.pad(IMAGE, (1, 0), "reflect"), NotImplementedError, "leading dimensions"),
        (lambda: F.interpolate(IMAGE), ValueError, "either size"),
        (lambda: F.interpolate(IMAGE, 2.5), TypeError, "size"),
        (lambda: F.interpolate(IMAGE, scale_factor=math.nan), RuntimeError, "greater than 0"),
        (lambda: F.interpolate(IMAGE, 2, mode="linear"), NotImplementedError, "4-D"),
        (lambda: F.interpolate(IMAGE.long(), 2), NotImplementedError, "int64"),
        (lambda: F.grid_sample(IMAGE, IMAGE, align_corners=True), RuntimeError, "grid"),
        (lambda: F.affine_grid(rl.ones(1, 3, 3), IMAGE.shape, True), ValueError, r"\(1, 2, 3\)"),
        (lambda: F.pixel_shuffle(IMAGE, 2), RuntimeError, "divisible"),
    ],
)
def test_bad_input_is_explained(misuse, error, words):
    with pytest.raises(error, match=words):
        misuse()


def test_embedding_bag_takes_the_table_first_with_a_warning():
    table = rl.tensor([[1.0], [2.0], [4.0]])
    with pytest.warns(UserWarning, match="Swap them"):
        assert F.embedding_bag(table, rl.tensor([[0, 2]]), mode="sum").tolist() == [[5]]

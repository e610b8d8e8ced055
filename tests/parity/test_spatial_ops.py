"""Convolutions, pools and products beside PyTorch, in what the op table leaves out: formats, errors and real sizes."""

import numpy as np
import pytest
import torch

import rushlight as rl


def run(lib, expression):
    rng = np.random.default_rng(0)

    def x(*shape):
        return lib.tensor(rng.standard_normal(shape, np.float32))

    def last(*shape):
        return x(*shape).to(memory_format=lib.channels_last if len(shape) == 4 else lib.channels_last_3d)

    lib.manual_seed(0)
    return eval(expression, {"torch": lib, "F": lib.nn.functional, "x": x, "last": last})


@pytest.mark.parametrize(
    "expression",
    [
        "F.conv2d(last(2, 3, 5, 5), x(4, 3, 2, 2))",
        "F.conv2d(x(2, 3, 5, 5), last(4, 3, 1, 1))",
        "F.conv2d(x(2, 1, 5, 5), last(4, 1, 2, 2))",
        "F.conv2d(x(1, 5, 5, 3).permute(0, 3, 1, 2), x(4, 3, 2, 2))",
        "F.conv2d(x(5, 5, 3).permute(2, 0, 1)[None], x(4, 3, 2, 2))",
        "F.conv2d(x(5, 5, 3).permute(2, 0, 1).unsqueeze(0), x(4, 3, 2, 2))",
        "F.conv2d(x(5, 5, 3).permute(2, 0, 1), x(4, 3, 2, 2))",
        "F.conv2d(x(2, 5, 5).unsqueeze(1), x(4, 1, 2, 2))",
        "F.conv2d(x(2, 5, 1, 1), x(4, 5, 1, 1), padding=1)",
        "F.conv2d(x(2, 1, 5, 1) * 2, x(4, 1, 2, 1))",
        "F.conv2d(x(2, 1, 5, 5).expand(2, 3, 5, 5), x(4, 3, 2, 2))",
        "F.conv3d(last(2, 3, 4, 4, 4), x(4, 3, 2, 2, 2))",
        "F.conv_transpose2d(last(2, 3, 5, 5), x(3, 4, 2, 2))",
        "F.conv_transpose2d(x(2, 3)[..., None, None], x(3, 4, 2, 2))",
        "F.max_pool2d(last(2, 3, 4, 4), 2)",
        "F.max_pool2d(last(2, 3, 4, 4), 2, return_indices=True)[1]",
        "F.max_pool3d(last(2, 3, 4, 4, 4), 2)",
        "F.avg_pool2d(last(2, 3, 4, 4), 2)",
        "F.avg_pool3d(last(2, 3, 4, 4, 4), 2)",
        "F.adaptive_avg_pool2d(last(2, 3, 4, 4), 1)",
        "F.adaptive_avg_pool2d(last(2, 3, 4, 4), 3)",
        "F.adaptive_max_pool2d(last(2, 3, 4, 4), 2)",
        "F.max_unpool2d(*F.max_pool2d(last(2, 3, 4, 4), 2, return_indices=True), 2)",
        "F.fractional_max_pool2d(x(2, 3, 11, 13), 2, 7)",
    ],
)
def test_values_and_strides(expression):
    ours, theirs = run(rl, expression), run(torch, expression)
    np.testing.assert_allclose(ours.numpy(), theirs.numpy(), atol=1e-5, strict=True)
    assert ours.stride() == theirs.stride()


@pytest.mark.parametrize(
    "expression",
    [
        "F.conv2d(x(1, 2, 4, 4), x(1, 3, 2, 2))",
        "F.conv2d(x(1, 1, 2, 2), x(1, 1, 3, 3))",
        "F.conv2d(x(1, 1, 4, 4), x(1, 1, 2, 2), stride=0)",
        "F.conv2d(x(1, 1, 4, 4), x(1, 1, 2, 2), stride=1.0)",
        "F.conv2d(x(1, 1, 4, 4), x(1, 1, 2, 2), stride=(1, 1, 1))",
        "F.conv2d(x(1, 1, 4, 4), x(1, 1, 2, 2), padding=-1)",
        "F.conv2d(x(1, 1, 4, 4), x(1, 1, 2, 2), padding='full')",
        "F.conv2d(x(1, 1, 4, 4), x(1, 1, 2, 2), padding='same', stride=2)",
        "F.conv2d(x(1, 1, 4, 4), x(1, 1, 2, 2), padding=2**30)",
        "F.conv2d(x(1, 1, 4, 4), x(1, 1, 2, 2), groups=0)",
        "F.conv2d(x(1, 1, 4, 4), x(1, 1, 2, 2), x(2))",
        "F.conv2d(x(1, 1, 4, 4), x(1, 1, 2, 2).double())",
        "F.conv2d(x(1, 1, 4, 4) > 0, x(1, 1, 2, 2) > 0)",
        "F.conv2d(x(1, 1, 0, 4), x(1, 1, 2, 2), padding=2)",
        "F.conv2d(x(4, 4), x(1, 1, 2, 2))",
        "F.conv2d([1.0], x(1, 1, 2, 2))",
        "F.conv_transpose1d(x(1, 1, 4), x(1, 1, 2), output_padding=1)",
        "F.conv_transpose1d(x(1, 1, 4), x(1, 1, 2), padding=4)",
        "torch.nn.grad.conv1d_input((1, 1, 4), x(1, 1, 2), x(1, 1, 2))",
        "F.max_pool2d(x(1, 4, 4), 5)",
        "F.max_pool2d(x(1, 4, 4), 2, padding=2)",
        "F.max_pool2d(x(1, 4, 4), 2, stride=0)",
        "F.max_pool2d(x(2, 0, 4, 4), 2)",
        "F.max_pool2d(x(1, 4, 4) > 0, 2)",
        "F.avg_pool2d(x(1, 4, 4), -2)",
        "F.avg_pool2d(x(1, 4, 4), 2, divisor_override=0)",
        "F.adaptive_avg_pool2d(x(1, 4, 4), (2,))",
        "F.adaptive_avg_pool2d(x(4, 4), (2, 2))",
        "F.adaptive_max_pool2d(x(1, 0, 4), 2)",
        "F.lp_pool1d(x(1, 4), 0, 2)",
        "F.max_unpool1d(x(1, 2), torch.tensor([[0, 4]]), 2)",
        "F.max_unpool1d(x(1, 2), torch.tensor([[0, -1]]), 2)",
        "F.max_unpool1d(x(1, 2), torch.tensor([[0, 1]]), 2, output_size=[6])",
        "F.fractional_max_pool2d(x(1, 4, 4), 2)",
        "F.fractional_max_pool2d(x(1, 4, 4), 2, 4)",
        "F.unfold(x(1, 4, 4), 5)",
        "F.unfold(x(4, 4), 2)",
        "F.avg_pool2d(x(4, 4), 2)",
        "F.fold(x(4, 8), 4, 2)",
        "torch.mm(x(2, 3), x(2, 3))",
        "torch.bmm(x(1, 2, 3), x(2, 3, 2))",
        "torch.dot(x(2), x(3))",
        "torch.addmm(x(3), x(2, 3), x(3, 2))",
        "torch.addmm(x(2).double(), x(2, 3), x(3, 2))",
        "torch.addmm(x(2), x(2, 3), x(3, 2), alpha=1j)",
        "torch.addr(x(1).long(), x(2).long(), x(2).long(), beta=0.5)",
    ],
)
def test_errors_have_the_class_of_pytorch(expression):
    with pytest.raises(Exception) as expected:
        run(torch, expression)
    with pytest.raises(expected.type):
        run(rl, expression)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize(("stride", "groups"), [(1, 1), (2, 1), (1, 48)])
def test_a_real_layer_rounds_no_worse_than_a_plain_sum(dtype, stride, groups):
    rng = np.random.default_rng(0)
    arrays = [rng.standard_normal(shape).astype(dtype) for shape in [(6, 48, 25, 27), (48, 48 // groups, 3, 3), (48,)]]

    def results(lib, dtype):
        leaves = [lib.tensor(array.astype(dtype), requires_grad=True) for array in arrays]
        output = lib.nn.functional.conv2d(*leaves, stride, 1, 1, groups)
        return [each.detach().numpy() for each in (output, *lib.autograd.grad(output.square().sum(), leaves))]

    for ours, exact in zip(results(rl, dtype), results(torch, np.float64)):
        assert np.abs(ours - exact).max() < 20 * np.finfo(dtype).eps * np.abs(exact).max()

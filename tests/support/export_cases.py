"""Small models that each lean on one part of the tracer. They take `(batch, length, 4)`, with either library."""

import math


def writes_through_views(lib, x):
    y = x * 1
    row, (left, right) = y[:, 0], y.chunk(2, -1)
    y[..., :2] *= 2
    right.transpose(0, 1).add_(left.transpose(0, 1))
    y[:, 1::2, -1] = 7
    y.view(-1)[0] = -1
    y[0].diagonal().neg_()
    return y, row + 0


def writes_through_a_reshape(lib, x):
    y = x * 1
    y.flatten(0, 1)[1] = 5
    return y, x[0].clone().fill_diagonal_(2)


def writes_by_masks_and_indices(lib, x):
    y = lib.zeros_like(x)
    y[x > 0] = 3
    y[:, lib.tensor([0, -1]), lib.tensor([1, 2])] = x[:, :2, 0]
    y[:, 1] += x[:, 0]
    return y.unsqueeze_(0)


def writes_to_a_new_constant(lib, x):
    total = lib.tensor([1.0, 2.0, 3.0, 4.0])
    total += x.sum((0, 1))
    return total


def computes_with_sizes(lib, x):
    batch, length, width = x.shape
    sizes = lib.tensor([batch, length * 2 + 1, x.numel() // 3, length % 3])
    grid = lib.arange(length)[:, None] * lib.ones(x.shape[1:]) / length**0.5
    return sizes, grid + x.view(batch * length, -1).reshape(x.size()) / math.sqrt(width), x[:, : length // 2 + 1]


def slices(lib, x):
    return x[:, -1:], x[:, 1:-1:2], x[:, :5], x[-1, None, ..., 1], x[:, [1, 0]], x.roll(1, 1).flip(0)


def sizes_from_data(lib, x):
    chosen = x[x[:, 0, 0] > x[:, 0, 0].min()]
    return chosen.sum(1) * chosen.shape[0], x.nonzero()[:, 1], x * x.argmax().item()


def branches(lib, x):
    scale = x.mean()
    return lib.cond(x.shape[0] > 2, lambda a: a.sum(1) * scale, lambda a: a.amax(1), (x,)), lib.cond(
        scale > 0, lambda a: a.sin(), lambda a: a.cos(), (x,)
    )


def loops(lib, x):
    step = x.abs() + 1
    return lib.while_loop(lambda n, y: y.sum() < 500, lambda n, y: (n + 1, y + step), (lib.tensor(0), x))


def promotes(lib, x):
    whole = (x * 3).long()
    return whole // 2, -whole % 3, whole / 2, 2 - whole, (x > 0) * 2.5, (x > 0) & (whole != 1), x // 0.7, 2**x


def attends(lib, x):
    mask = x[..., 0, None] > x[:, None, :, 1]
    attention = lib.nn.functional.scaled_dot_product_attention
    return attention(x, x, x, mask), attention(x, x, x, is_causal=True), lib.einsum("...ld,...md", x, x)


def takes_side_doors(lib, x):
    y, gram = x * 1, lib.mm(x[0].T, x[0], out=lib.empty(0))
    y.data = x * 3
    return y + gram.sum(), lib.distributions.Normal(x, x.exp()).log_prob(y)


def returns_a_nest(lib, x):
    return {"largest": x.max(1), "parts": [*x.split([1, 3], -1), x.unbind(-1)[2]], "nothing": None}


FUNCTIONS = [
    writes_through_views, writes_by_masks_and_indices, writes_to_a_new_constant, computes_with_sizes, slices,
    sizes_from_data, branches, loops, promotes, attends, takes_side_doors, returns_a_nest,
]  # fmt: skip


def module_of(lib, function):
    return type("Model", (lib.nn.Module,), {"forward": lambda self, x: function(lib, x)})()


def inputs(lib):
    """The example, and inputs of other sizes and means."""
    lib.manual_seed(0)
    return lib.randn(3, 6, 4) + 0.3, lib.randn(2, 9, 4) - 0.3, lib.randn(5, 4, 4)


def exported(lib, function):
    dynamic = lib.export.Dim.DYNAMIC
    return lib.export.export(module_of(lib, function), inputs(lib)[:1], dynamic_shapes=[{0: dynamic, 1: dynamic}])

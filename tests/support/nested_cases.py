"""Expressions over a nested `x` of 3 items with 8 features, and a dense `w`, for either library."""

import numpy as np

_BOTH = """F.layer_norm(F.gelu(F.linear(x, w, w[:, 0])), (6,), w[:, 1], w[:, 2]); x * x + x; F.silu(x) - x
F.relu(x * 2, inplace=True); x.softmax(-1); x.to_padded_tensor(7.0); x.to_padded_tensor(0.0, (3, 6, 8)); x[1]
x.unsqueeze(-1); x.double(); attend(x); x.transpose(1, 2).matmul(x); x.chunk(2, -1)[1]; x.clone().mul_(3)
x.sum(-1, keepdim=True)"""
_JAGGED = """2 - x; 1 / x.exp(); x + w[0]; x * w[:3, None]; t.where(x > 0, x, x * x); F.rms_norm(x, (8,)); x @ w.t()
x.values(); x.sum(); x.sum(1); x.mean(1); x.sum((0, 1)); x.sum(1, keepdim=True); x.mean(-1); x.amax(1); x.max(2).values
x.softmax(1); x.unflatten(-1, (2, 4)).transpose(1, 2).sum(1); x.unflatten(2, (2, 4)).flatten(2); x[..., 1]; x[..., 2:5]
x.chunk(2)[0]; t.cat([x, x * 2], -1); t.stack([x, x], 2); x @ w.view(3, 8, 2); x.split(3, 2)[2]; x.masked_fill(x > 0, 3)
x.unflatten(2, (2, 4)).permute(0, 1, 3, 2); F.embedding((x.sum(-1) > 0).long(), w); x + t.ones_like(x)
x.unsqueeze(2).expand(3, -1, 2, 8); t.nested.nested_tensor_from_jagged(w, t.tensor([0, 1, 6]))
t.nested.masked_select(w, w > 0); attend(x, scale=0.3); (x * x).add_(x)"""
CASES = [
    (layout, text.strip())
    for layout, texts in (("strided", _BOTH), ("jagged", f"{_BOTH};{_JAGGED}"))
    for text in texts.replace("\n", ";").split(";")
]


def inputs(t, dtype=np.float32):
    """`w`, and the items of `x`."""
    random = np.random.default_rng(0)
    return [t.from_numpy(random.standard_normal((rows, 8)).astype(dtype)) for rows in (6, 2, 5, 1)]


def run(t, layout, text, w, *items):
    def attend(x, **options):
        heads = x.reshape(3, -1, 2, 4).transpose(1, 2)
        heads = heads.contiguous() if layout == "strided" else heads
        return t.nn.functional.scaled_dot_product_attention(heads, heads * 2, heads.tanh(), **options).transpose(1, 2)

    x = t.nested.as_nested_tensor(list(items), layout=getattr(t, layout))
    return eval(text, {"t": t, "F": t.nn.functional, "x": x, "w": w, "attend": attend})

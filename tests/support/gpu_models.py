"""Whole models for GPUs, in either library. Each function gives a model whose call returns its loss, and a batch.

`tiny` keeps the structure, at sizes that the stand-in for CuPy can compute.
"""

import numpy as np

_TINY_GPT = 32, 8, 8, 2, 2, 2


def _labels(lib, below, *shape):
    return lib.tensor(np.random.default_rng(below).integers(below, size=shape))


def _values(lib, *shape):
    return lib.tensor(np.random.default_rng(0).standard_normal(shape, np.float32))


def _classifier(lib, *layers):
    class Classifier(lib.nn.Sequential):
        def forward(self, x, labels):
            return lib.nn.functional.cross_entropy(super().forward(x).flatten(0, -2), labels.flatten())

    return Classifier(*layers)


def gpt2_small(lib, tiny=False):
    return _gpt(lib, *(_TINY_GPT if tiny else (50304, 1024, 768, 12, 12, 4)))


def _gpt(lib, words, length, width, heads, depth, batch):
    nn, F = lib.nn, lib.nn.functional

    class Block(nn.Module):
        def __init__(self):
            super().__init__()
            self.mix_in = nn.Sequential(nn.LayerNorm(width), nn.Linear(width, 3 * width))
            self.mix_out = nn.Linear(width, width)
            self.feed = nn.Sequential(
                nn.LayerNorm(width), nn.Linear(width, 4 * width), nn.GELU("tanh"), nn.Linear(4 * width, width)
            )

        def forward(self, x):
            q, k, v = (each.unflatten(2, (heads, -1)).transpose(1, 2) for each in self.mix_in(x).split(width, 2))
            x = x + self.mix_out(F.scaled_dot_product_attention(q, k, v, is_causal=True).transpose(1, 2).flatten(2))
            return x + self.feed(x)

    class Model(nn.Module):
        def __init__(self):
            super().__init__()
            self.words, self.places = nn.Embedding(words, width), nn.Embedding(length, width)
            self.blocks = nn.Sequential(*[Block() for _ in range(depth)], nn.LayerNorm(width))
            for table in (self.words, self.places):
                nn.init.normal_(table.weight, std=0.02)

        def forward(self, tokens, labels):
            x = self.blocks(self.words(tokens) + self.places(lib.arange(length, device=tokens.device)))
            return F.cross_entropy(F.linear(x, self.words.weight).flatten(0, 1), labels.flatten())

    tokens = _labels(lib, words, batch, length + 1)
    return Model(), (tokens[:, :-1].contiguous(), tokens[:, 1:].contiguous())


def resnet50(lib, tiny=False):
    nn = lib.nn
    base, depths, side, batch = (2, (1, 1), 16, 2) if tiny else (64, (3, 4, 6, 3), 224, 32)

    def convolved(fan_in, fan_out, size, stride=1):
        return nn.Conv2d(fan_in, fan_out, size, stride, size // 2, bias=False), nn.BatchNorm2d(fan_out)

    class Bottleneck(nn.Module):
        def __init__(self, fan_in, width, stride):
            super().__init__()
            layers = *convolved(fan_in, width, 1), nn.ReLU(), *convolved(width, width, 3, stride), nn.ReLU()
            self.branch = nn.Sequential(*layers, *convolved(width, 4 * width, 1))
            self.skip = nn.Sequential(*convolved(fan_in, 4 * width, 1, stride) if fan_in != 4 * width else ())
            # At full strength, fifty fresh layers would magnify rounding errors beyond any comparison.
            nn.init.constant_(self.branch[-1].weight, 0.1)

        def forward(self, x):
            return (self.branch(x) + self.skip(x)).relu()

    layers, fan_in = [*convolved(3, base, 7, 2), nn.ReLU(), nn.MaxPool2d(3, 2, 1)], base
    for stage, depth in enumerate(depths):
        for place in range(depth):
            layers.append(Bottleneck(fan_in, base << stage, 2 if stage and not place else 1))
            fan_in = 4 * base << stage
    model = _classifier(lib, *layers, nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear(fan_in, 1000))
    return model, (_values(lib, batch, 3, side, side), _labels(lib, 1000, batch))


def lstm_tagger(lib, tiny=False):
    nn = lib.nn
    words, width, steps, batch = (10, 4, 5, 2) if tiny else (10000, 512, 100, 64)

    class Outputs(nn.LSTM):
        def forward(self, x):
            return super().forward(x)[0]

    model = _classifier(lib, nn.Embedding(words, width), Outputs(width, width, 2), nn.Linear(width, 20))
    return model, (_labels(lib, words, steps, batch), _labels(lib, 20, steps, batch))


def small_mlp(lib, tiny=False):
    nn, width = lib.nn, 8 if tiny else 128
    model = _classifier(lib, nn.Linear(64, width), nn.Tanh(), nn.Linear(width, width), nn.Tanh(), nn.Linear(width, 10))
    return model, (_values(lib, width, 64), _labels(lib, 10, width))


def small_convnet(lib, tiny=False):
    nn, (width, side, batch) = lib.nn, (2, 8, 2) if tiny else (16, 28, 64)
    layers = [nn.Conv2d(1, width, 3, padding=1), nn.ReLU(), nn.MaxPool2d(2)]
    layers += [nn.Conv2d(width, 2 * width, 3, padding=1), nn.BatchNorm2d(2 * width), nn.ReLU(), nn.MaxPool2d(2)]
    model = _classifier(lib, *layers, nn.Flatten(), nn.Linear(2 * width * (side // 4) ** 2, 10))
    return model, (_values(lib, batch, 1, side, side), _labels(lib, 10, batch))


def small_gpt(lib, tiny=False):
    return _gpt(lib, *(_TINY_GPT if tiny else (96, 64, 128, 4, 2, 16)))


MODELS = [gpt2_small, resnet50, lstm_tagger, small_mlp, small_convnet, small_gpt]


def training_step(lib, model, batch, autocast):
    """A function that takes one step of AdamW with clipping, in mixed precision if asked, and returns the loss."""
    optimizer = lib.optim.AdamW(model.parameters(), 1e-4, fused=True)

    def step():
        optimizer.zero_grad()
        with lib.autocast(batch[0].device.type, lib.bfloat16, autocast):
            loss = model(*batch)
        loss.backward()
        lib.nn.utils.clip_grad_norm_(model.parameters(), 1.0)
        optimizer.step()
        return loss.detach()

    return step

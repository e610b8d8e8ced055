"""Models for TorchScript, written for either library. Each case is a module and the shapes of its inputs."""

# ruff: noqa: UP006, UP035, UP045
import math
from typing import Dict, List, NamedTuple, Optional, Tuple


def cases(torch):
    nn, F, Tensor = torch.nn, torch.nn.functional, torch.Tensor

    class Pair(NamedTuple):
        low: Tensor
        count: int

    def halve(x, times: int = 1):
        for _ in range(times):
            x = x / 2
        return x

    class Branches(nn.Module):
        def __init__(self):
            super().__init__()
            self.layers = nn.ModuleList([nn.Linear(4, 4), nn.Tanh(), nn.Linear(4, 4, bias=False)])
            self.heads = nn.ModuleDict({"a": nn.Softmax(1), "b c": nn.Identity()})
            self.calls, self.limit, self.absent, self.label = 0, 2.5, None, 'é"\n'
            self.sizes, self.table = [2, 2], {"x": 0.5}

        def forward(self, x, bias: Optional[Tensor] = None) -> Dict[str, Tensor]:
            self.calls += 1
            for index, layer in enumerate(self.layers):
                x = layer(x) + index
            if self.absent is not None:
                x = self.absent(x)
            if bias is not None:
                x = x + bias
            steps = 0
            while x.abs().max() > 0.1:
                steps += 1
                if steps == 2:
                    continue
                if steps > 20:
                    break
                x = halve(x)
            if x.dim() != 2:
                raise ValueError(f"{self.label} has {x.dim()} dimensions")
            outputs: Dict[str, Tensor] = {"steps": torch.tensor([steps, self.calls])}
            for name, head in self.heads.items():
                outputs[name] = head(x) * self.limit * self.table["x"]
            outputs["split"] = torch.stack([part.sum() for part in x.split(self.sizes, dim=1)])
            return outputs

        @torch.jit.export
        def reset(self):
            self.calls = 0

    class Indexing(nn.Module):
        def forward(self, x) -> Tuple[Pair, Tensor, List[int], float]:
            y = x.clone()
            y[0, 1:] = 2
            y[y < 0] = 0.0
            y += 1
            rows, columns = y.shape
            with torch.no_grad():
                z = (2 - y.t().contiguous().view(rows, -1)[None, ..., ::2]).to(torch.float64)
            values, places = y.max(dim=1)
            mixed = torch.einsum("ab,cb->ac", y, x).masked_fill(torch.eye(rows) > 0, float("-inf")).softmax(-1)
            total = z.float().sum() + mixed.mean() + torch.zeros(rows, columns, dtype=x.dtype).sum() + places.sum()
            return Pair(values + y.min(1).values, int(y[0, 1]) // 2), total, [rows, columns][::-1], math.sqrt(rows)

    class Functions(nn.Module):
        def forward(self, x):
            x = F.interpolate(F.pad(x, (1, 1, 1, 1), mode="reflect"), scale_factor=2.0, mode="bilinear")
            x = F.avg_pool2d(F.max_pool2d(F.relu(x), 2), 2) + F.adaptive_avg_pool2d(x, 1)
            x = F.interpolate(x, size=[x.size(2) + 1, 3])
            return F.log_softmax(F.normalize(F.dropout(x, 0.5, self.training).flatten(1)), dim=1)

    class Recurrent(nn.Module):
        def __init__(self):
            super().__init__()
            self.lstm, self.gru = nn.LSTM(3, 4, 2, batch_first=True, bidirectional=True), nn.GRU(8, 3)
            self.cell, self.step = nn.LSTMCell(3, 2), nn.GRUCell(2, 2)

        def forward(self, x):
            y, state = self.lstm(x)
            y, _ = self.gru(self.lstm(x, state)[0] + y)
            h, c = self.cell(y[:, 0])
            for t in range(1, y.size(1)):
                h, c = self.cell(y[:, t], (h, c))
            return self.step(h, c)

    class Text(nn.Module):
        def __init__(self):
            super().__init__()
            self.tokens, self.attention = nn.Embedding(9, 4, padding_idx=0), nn.MultiheadAttention(4, 2)
            layer = nn.TransformerEncoderLayer(4, 2, 8, batch_first=True, activation="gelu", norm_first=True)
            self.encoder = nn.TransformerEncoder(layer, 2, enable_nested_tensor=False)
            self.whole = nn.Transformer(4, 1, 1, 1, 8)

        def forward(self, x):
            y = self.tokens((x.abs() * 3).long().clamp(max=8))
            y = self.encoder(y, mask=torch.ones(x.size(1), x.size(1), dtype=torch.bool).triu(1))
            return self.attention(y, y, self.whole(y, y))

    vision = nn.Sequential(
        nn.Conv2d(2, 4, 3, padding=1, padding_mode="circular"), nn.BatchNorm2d(4), nn.ReLU(inplace=True),
        nn.MaxPool2d(2), nn.ConvTranspose2d(4, 4, 2, 2), nn.InstanceNorm2d(4), nn.GELU(), nn.GroupNorm(2, 4),
        nn.Upsample(scale_factor=2), nn.Conv2d(4, 2, 3, padding="same"), nn.Dropout2d(), nn.AvgPool2d(2), nn.SiLU(),
        nn.AdaptiveAvgPool2d((2, 2)), nn.Flatten(), nn.LayerNorm(8), nn.LeakyReLU(0.1), nn.PReLU(), nn.Hardswish(),
    )  # fmt: skip
    return {
        "branches": (Branches(), (3, 4)),
        "indexing": (Indexing(), (3, 4)),
        "functions": (Functions(), (2, 2, 4, 4)),
        "recurrent": (Recurrent(), (2, 3, 3)),
        "text": (Text(), (2, 5)),
        "vision": (vision, (2, 2, 4, 4)),
    }


NAMES = ["branches", "indexing", "functions", "recurrent", "text", "vision"]
TRACED_NAMES = NAMES[2:]

"""Everyday PyTorch work, written once and timed on both libraries.

A workload builds its model and returns `(step, batches)`. `whole_steps.py` calls
`step(*batch)` over the batches in turn and compares the first results.
"""

from collections.abc import Callable

import torch
import torch.nn.functional as F
from torch import Tensor, nn
from torch.utils.data import DataLoader, TensorDataset

Step = Callable[..., Tensor]
Batches = list[tuple[Tensor, ...]]
Job = tuple[Step, Batches]


def batches(make: Callable[[], tuple[Tensor, ...]]) -> Batches:
    return [make() for _ in range(4)]


def trainer(loss_of: Step, optimizer: torch.optim.Optimizer) -> Step:
    def step(*batch: Tensor) -> Tensor:
        optimizer.zero_grad()
        loss = loss_of(*batch)
        loss.backward()
        optimizer.step()
        return loss.detach()

    return step


def classifier(model: nn.Module, optimizer: torch.optim.Optimizer) -> Step:
    return trainer(lambda x, y: F.cross_entropy(model(x), y), optimizer)


def predictor(model: nn.Module) -> Step:
    model.eval()

    def step(x: Tensor) -> Tensor:
        with torch.no_grad():
            return model(x).abs().mean()

    return step


def mlp(*widths: int, activation: Callable[[], nn.Module] = nn.Tanh) -> nn.Sequential:
    layers: list[nn.Module] = []
    for fan_in, fan_out in zip(widths, widths[1:]):
        layers += [nn.Linear(fan_in, fan_out), activation()]
    return nn.Sequential(*layers[:-1])


# Small: the cost is the framework's own.


def regression() -> Job:
    net = mlp(4, 64, 64, 2)
    step = trainer(lambda x, y: F.mse_loss(net(x), y), torch.optim.Adam(net.parameters()))
    return step, batches(lambda: (torch.randn(32, 4), torch.randn(32, 2)))


def actor_critic() -> Job:
    from torch.distributions import Categorical

    body, actor, critic = mlp(4, 128, 128), nn.Linear(128, 2), nn.Linear(128, 1)

    def episode_loss(states: Tensor, actions: Tensor, returns: Tensor) -> Tensor:
        losses = []
        for t in range(len(states)):
            hidden = body(states[t]).relu()
            policy, value = Categorical(logits=actor(hidden)), critic(hidden)[0]
            advantage = returns[t] - value.detach()
            losses.append(F.smooth_l1_loss(value, returns[t]) - policy.log_prob(actions[t]) * advantage)
        return torch.stack(losses).sum()

    optimizer = torch.optim.Adam(nn.ModuleList([body, actor, critic]).parameters())
    episodes = batches(lambda: (torch.randn(20, 4), torch.randint(2, (20,)), torch.rand(20) + 1))
    return trainer(episode_loss, optimizer), episodes


def physics_informed() -> Job:
    net = mlp(1, 32, 32, 32, 1)

    def residual(points: Tensor) -> Tensor:
        x = points.clone().requires_grad_()
        u = net(x)
        (du,) = torch.autograd.grad(u.sum(), x, create_graph=True)
        (d2u,) = torch.autograd.grad(du.sum(), x, create_graph=True)
        return (d2u + u - torch.sin(x)).pow(2).mean()

    return trainer(residual, torch.optim.Adam(net.parameters())), batches(lambda: (torch.rand(64, 1),))


def bayesian_regression() -> Job:
    from torch.distributions import Gamma, MultivariateNormal, Normal

    weights, log_noise = torch.zeros(8, requires_grad=True), torch.zeros((), requires_grad=True)
    prior, noise_prior = MultivariateNormal(torch.zeros(8), torch.eye(8) + 0.5), Gamma(2.0, 2.0)

    def energy(x: Tensor, y: Tensor) -> Tensor:
        noise = log_noise.exp()
        likelihood = Normal(x @ weights, noise).log_prob(y).sum()
        return -(likelihood + prior.log_prob(weights) + noise_prior.log_prob(noise))

    optimizer = torch.optim.SGD([weights, log_noise], lr=1e-3)
    return trainer(energy, optimizer), batches(lambda: (torch.randn(200, 8), torch.randn(200)))


def neural_ode() -> Job:
    field = mlp(2, 50, 2)

    def endpoint_error(y: Tensor, target: Tensor) -> Tensor:
        for _ in range(20):
            y = y + 0.05 * field(y + 0.025 * field(y))
        return (y - target).abs().mean()

    step = trainer(endpoint_error, torch.optim.RMSprop(field.parameters(), lr=1e-3))
    return step, batches(lambda: (torch.randn(20, 2), torch.randn(20, 2)))


def tabular_epoch() -> Job:
    net = mlp(20, 64, 3, activation=nn.ReLU)
    update = classifier(net, torch.optim.SGD(net.parameters(), lr=0.01, momentum=0.9))
    loader = DataLoader(TensorDataset(torch.randn(1024, 20), torch.randint(3, (1024,))), 64, shuffle=True)
    return lambda: torch.stack([update(x, y) for x, y in loader]).mean(), [()]


# Medium: what people train on a laptop.


def digits_mlp() -> Job:
    net = mlp(784, 256, 128, 10, activation=nn.ReLU)
    data = batches(lambda: (torch.rand(128, 784), torch.randint(10, (128,))))
    return classifier(net, torch.optim.Adam(net.parameters())), data


def digits_convnet() -> Job:
    net = nn.Sequential(
        nn.Conv2d(1, 16, 5), nn.ReLU(), nn.MaxPool2d(2),
        nn.Conv2d(16, 32, 5), nn.ReLU(), nn.MaxPool2d(2),
        nn.Flatten(), nn.Linear(512, 64), nn.ReLU(), nn.Linear(64, 10),
    )  # fmt: skip
    data = batches(lambda: (torch.rand(64, 1, 28, 28), torch.randint(10, (64,))))
    return classifier(net, torch.optim.Adam(net.parameters())), data


def lstm_tagger() -> Job:
    embed, lstm, head = nn.Embedding(100, 64), nn.LSTM(64, 128, 2, batch_first=True), nn.Linear(128, 20)

    def loss(tokens: Tensor, tags: Tensor) -> Tensor:
        return F.cross_entropy(head(lstm(embed(tokens))[0]).flatten(0, 1), tags.flatten())

    optimizer = torch.optim.Adam(nn.ModuleList([embed, lstm, head]).parameters())
    return trainer(loss, optimizer), batches(lambda: (torch.randint(100, (32, 40)), torch.randint(20, (32, 40))))


class DecoderBlock(nn.Module):
    def __init__(self, width: int, heads: int) -> None:
        super().__init__()
        self.heads = heads
        self.norm1, self.norm2 = nn.LayerNorm(width), nn.LayerNorm(width)
        self.qkv, self.project = nn.Linear(width, 3 * width), nn.Linear(width, width)
        self.feed = mlp(width, 4 * width, width, activation=nn.GELU)

    def forward(self, x: Tensor, past: Tensor | None = None) -> Tensor:
        batch, length, width = x.shape
        q, k, v = self.qkv(self.norm1(x)).view(batch, length, 3, self.heads, -1).permute(2, 0, 3, 1, 4)
        if past is not None:
            k, v = torch.cat([past[0], k], dim=2), torch.cat([past[1], v], dim=2)
        mixed = F.scaled_dot_product_attention(q, k, v, is_causal=past is None)
        x = x + self.project(mixed.transpose(1, 2).reshape(batch, length, width))
        return x + self.feed(self.norm2(x))


def small_gpt() -> Job:
    blocks = [DecoderBlock(128, 4) for _ in range(4)]
    net = nn.Sequential(nn.Embedding(96, 128), *blocks, nn.LayerNorm(128), nn.Linear(128, 96), nn.Flatten(0, 1))
    data = batches(lambda: (torch.randint(96, (12, 64)), torch.randint(96, (12 * 64,))))
    return classifier(net, torch.optim.AdamW(net.parameters())), data


def recommender() -> Job:
    users, items = nn.Embedding(20_000, 32), nn.Embedding(10_000, 32)

    def loss(user: Tensor, item: Tensor, liked: Tensor) -> Tensor:
        return F.binary_cross_entropy_with_logits((users(user) * items(item)).sum(1), liked)

    data = batches(lambda: (torch.randint(20_000, (2048,)), torch.randint(10_000, (2048,)), torch.rand(2048).round()))
    return trainer(loss, torch.optim.Adam([users.weight, items.weight])), data


# Large: the cost is arithmetic and memory traffic.


def conv_norm(fan_in: int, fan_out: int, size: int, stride: int = 1, groups: int = 1) -> nn.Sequential:
    conv = nn.Conv2d(fan_in, fan_out, size, stride, size // 2, groups=groups, bias=False)
    nn.init.kaiming_normal_(conv.weight)
    return nn.Sequential(conv, nn.BatchNorm2d(fan_out))


class ResidualBlock(nn.Module):
    def __init__(self, fan_in: int, fan_out: int) -> None:
        super().__init__()
        stride = fan_out // fan_in
        self.first, self.second = conv_norm(fan_in, fan_out, 3, stride), conv_norm(fan_out, fan_out, 3)
        self.skip = conv_norm(fan_in, fan_out, 1, stride) if stride > 1 else nn.Identity()

    def forward(self, x: Tensor) -> Tensor:
        return F.relu(self.second(F.relu(self.first(x))) + self.skip(x))


def resnet18() -> nn.Sequential:
    widths = [64, 64, 64, 128, 128, 256, 256, 512, 512]
    stem = [conv_norm(3, 64, 7, 2), nn.ReLU(inplace=True), nn.MaxPool2d(3, 2, 1)]
    blocks = [ResidualBlock(a, b) for a, b in zip(widths, widths[1:])]
    return nn.Sequential(*stem, *blocks, nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear(512, 100))


def resnet18_train() -> Job:
    net = resnet18()
    data = batches(lambda: (torch.randn(8, 3, 96, 96), torch.randint(100, (8,))))
    return classifier(net, torch.optim.SGD(net.parameters(), lr=1e-4, momentum=0.9)), data


def resnet18_predict() -> Job:
    return predictor(resnet18()), batches(lambda: (torch.randn(1, 3, 224, 224),))


def mobilenet_predict() -> Job:
    widths = [32, 64, 128, 128, 256, 256, 512, 512, 512, 1024]
    layers: list[nn.Module] = [conv_norm(3, 32, 3, 2), nn.ReLU6()]
    for a, b in zip(widths, widths[1:]):
        stride = 2 if b > a > 32 else 1
        layers += [conv_norm(a, a, 3, stride, groups=a), nn.ReLU6(), conv_norm(a, b, 1), nn.ReLU6()]
    return predictor(nn.Sequential(*layers)), batches(lambda: (torch.randn(1, 3, 224, 224),))


def text_encoder_predict() -> Job:
    layer = nn.TransformerEncoderLayer(384, 12, 1536, activation="gelu", batch_first=True)
    return predictor(nn.TransformerEncoder(layer, 6)), batches(lambda: (torch.randn(4, 128, 384),))


def gpt_next_token() -> Job:
    blocks, head = [DecoderBlock(768, 12) for _ in range(6)], nn.Linear(768, 16_000)

    def step(x: Tensor, past: Tensor) -> Tensor:
        with torch.no_grad():
            for block in blocks:
                x = block(x, past)
            return head(x).softmax(-1).max()

    return step, batches(lambda: (torch.randn(1, 1, 768), torch.randn(2, 1, 12, 128, 64)))


def square_matmul() -> Job:
    return lambda a, b: (a @ b)[0].abs().mean(), batches(lambda: (torch.randn(1536, 1536), torch.randn(1536, 1536)))


GROUPS = {
    "small": [regression, actor_critic, physics_informed, bayesian_regression, neural_ode, tabular_epoch],
    "medium": [digits_mlp, digits_convnet, lstm_tagger, small_gpt, recommender],
    "large": [resnet18_train, resnet18_predict, mobilenet_predict, text_encoder_predict, gpt_next_token, square_matmul],
}

"""Train a variational autoencoder on handwritten digits, and draw its copies beside digits that it invents.

The digits are those of mnist.py, which must lie beside this file. For a tiny run, pass `--epochs 1`.
"""

from __future__ import annotations

import argparse

from matplotlib.figure import Figure
from mnist import SIDE, bundled_digits
from tqdm import trange

import rushlight as torch
import rushlight.nn.functional as F
from rushlight import Tensor, nn
from rushlight.distributions import Normal, kl_divergence
from rushlight.utils.data import DataLoader, TensorDataset

HIDDEN, LATENT, SHOWN = 256, 12, 12


class Autoencoder(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.encoder = nn.Sequential(nn.Flatten(), nn.Linear(SIDE**2, HIDDEN), nn.SiLU(), nn.Linear(HIDDEN, 2 * LATENT))
        self.decoder = nn.Sequential(
            nn.Linear(LATENT, HIDDEN), nn.SiLU(), nn.Linear(HIDDEN, SIDE**2), nn.Unflatten(1, (1, SIDE, SIDE))
        )

    def belief(self, images: Tensor) -> Normal:
        mean, spread = self.encoder(images).chunk(2, dim=1)
        return Normal(mean, F.softplus(spread) + 1e-4)

    def loss(self, images: Tensor) -> Tensor:
        """Return the negative evidence lower bound, in nats for each image."""
        belief = self.belief(images)
        misfit = F.binary_cross_entropy_with_logits(self.decoder(belief.rsample()), images, reduction="sum")
        return (misfit + kl_divergence(belief, Normal(0.0, 1.0)).sum()) / len(images)


def train(model: Autoencoder, digits: TensorDataset, epochs: int) -> None:
    loader = DataLoader(digits, batch_size=100, shuffle=True)
    optimizer = torch.optim.Adam(model.parameters(), lr=0.002)
    for _ in (progress := trange(epochs, unit="epoch")):
        for images, _ in loader:
            optimizer.zero_grad()
            loss = model.loss(images)
            loss.backward()
            optimizer.step()
        progress.set_postfix_str(f"loss {loss.item():.1f}", refresh=False)


def draw(model: Autoencoder, images: Tensor) -> Figure:
    rows = {
        "Digits not trained on": images,
        "Their copies": model.decoder(model.belief(images).mean).sigmoid(),
        "Invented digits": model.decoder(torch.randn(len(images), LATENT)).sigmoid(),
    }
    figure = Figure(figsize=(9, 3.5), layout="constrained")
    for axes, (title, row) in zip(figure.subplots(len(rows)), rows.items()):
        axes.imshow(torch.hstack(row[:, 0].unbind()).numpy(), cmap="gray_r", vmin=0, vmax=1)
        axes.set_title(title)
        axes.set_axis_off()
    return figure


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--epochs", type=int, default=40)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    if options.epochs < 1:
        parser.error("--epochs must be at least 1")

    torch.manual_seed(options.seed)
    train_digits, test_digits = bundled_digits()
    model = Autoencoder()
    train(model, train_digits, options.epochs)

    images = test_digits.tensors[0]
    with torch.no_grad():
        print(f"Test loss: {model.loss(images):.1f} nats for each digit")
        draw(model, images[:SHOWN]).savefig("vae.png")
    print("Saved vae.png")


if __name__ == "__main__":
    main()

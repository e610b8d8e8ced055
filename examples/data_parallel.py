"""Train the digit reader of mnist.py, which must lie beside this file, in several processes at once.

rushlight run --nproc 2 examples/data_parallel.py
mpiexec -n 2 rushlight run examples/data_parallel.py
"""

from __future__ import annotations

import argparse

from mnist import bundled_digits, network
from tqdm import tqdm

import rushlight as torch
import rushlight.distributed as dist
import rushlight.nn.functional as F
from rushlight import nn
from rushlight.nn.parallel import DistributedDataParallel
from rushlight.utils.data import DataLoader, DistributedSampler, TensorDataset

BATCH = 64  # over all ranks


def train(model: nn.Module, digits: TensorDataset, epochs: int) -> None:
    sampler = DistributedSampler(digits)
    loader = DataLoader(digits, batch_size=max(BATCH // dist.get_world_size(), 1), sampler=sampler)
    optimizer = torch.optim.Adam(model.parameters(), lr=0.002)
    with tqdm(total=epochs * len(loader), unit="step", disable=dist.get_rank() > 0) as progress:
        for epoch in range(epochs):
            sampler.set_epoch(epoch)
            for images, labels in loader:
                optimizer.zero_grad()
                loss = F.cross_entropy(model(images), labels)
                loss.backward()  # This also averages the gradients over the ranks.
                optimizer.step()
                progress.set_postfix_str(f"loss {loss.item():.3f}", refresh=False)
                progress.update()


@torch.no_grad()
def accuracy(model: nn.Module, digits: TensorDataset) -> float:
    """Each rank reads its share of the digits, and all learn the total."""
    images, labels = digits[dist.get_rank() :: dist.get_world_size()]
    correct = (model.eval()(images).argmax(1) == labels).sum()
    dist.all_reduce(correct)
    return correct.item() / len(digits)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--epochs", type=int, default=5)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    if options.epochs < 1:
        parser.error("--epochs must be at least 1")

    dist.init_process_group()
    torch.manual_seed(options.seed)  # Every rank must hold back the same digits,
    train_digits, test_digits = bundled_digits()
    torch.manual_seed(options.seed + dist.get_rank())  # and draw its own dropout.
    model = DistributedDataParallel(nn.SyncBatchNorm.convert_sync_batchnorm(network()))
    train(model, train_digits, options.epochs)

    share = accuracy(model, test_digits)
    if dist.get_rank() == 0:
        print(f"Test accuracy with {dist.get_world_size()} ranks: {share:.1%}")
    dist.destroy_process_group()


if __name__ == "__main__":
    main()

"""Train on this rank's share of each batch, with a checkpoint after every epoch. Without a launcher, train alone.

train.py CHECKPOINT [EPOCH]    in that epoch the last rank is killed
"""

import os
import signal
import sys

import torch
import torch.distributed as dist
from torch import nn
from torch.utils.data import DataLoader, DistributedSampler, TensorDataset

path, fatal_epoch = sys.argv[1], int(sys.argv[2]) if sys.argv[2:] else None
rank, size = int(os.environ.get("RANK", 0)), int(os.environ.get("WORLD_SIZE", 1))
torch.manual_seed(0)
images = torch.randn(64, 1, 6, 6)
dataset = TensorDataset(images, images.flatten(1)[:, :3].argmax(1))
torch.manual_seed(rank)  # Only rank 0 starts as the lone process does.
trained = model = nn.Sequential(nn.Conv2d(1, 4, 3), nn.BatchNorm2d(4), nn.Tanh(), nn.Flatten(), nn.Linear(64, 3))
if size > 1:
    dist.init_process_group("gloo")
    trained = nn.parallel.DistributedDataParallel(nn.SyncBatchNorm.convert_sync_batchnorm(model), bucket_cap_mb=1e-4)
sampler = DistributedSampler(dataset) if size > 1 else DistributedSampler(dataset, 1, 0)
optimizer = torch.optim.SGD(trained.parameters(), lr=0.1, momentum=0.9)

first_epoch = 0
if os.path.exists(path):
    saved = torch.load(path)
    model.load_state_dict(saved["model"])
    optimizer.load_state_dict(saved["optimizer"])
    first_epoch = saved["epochs"]
for epoch in range(first_epoch, 4):
    sampler.set_epoch(epoch)
    for step, (x, y) in enumerate(DataLoader(dataset, 16 // size, sampler=sampler)):
        if (epoch, step, rank) == (fatal_epoch, 2, size - 1):
            os.kill(os.getpid(), signal.SIGKILL)
        optimizer.zero_grad()
        nn.functional.cross_entropy(trained(x), y).backward()
        optimizer.step()
    if rank == 0:
        torch.save({"model": model.state_dict(), "optimizer": optimizer.state_dict(), "epochs": epoch + 1}, path)
if rank == 0:
    print(f"{size} ranks trained from epoch {first_epoch}")

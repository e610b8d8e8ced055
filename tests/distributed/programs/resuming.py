"""Train a sharded model with a checkpoint every second step, and write its last weights as text.

resuming.py NAME [STEP]    in that step of the first attempt the last rank is killed
"""

import os
import signal
import socket
import sys
from pathlib import Path

import torch
import torch.distributed as dist
import torch.distributed.checkpoint as checkpoint
from torch import nn
from torch.distributed.checkpoint.state_dict import get_state_dict, set_state_dict
from torch.distributed.fsdp import fully_shard

name, fatal_step = sys.argv[1], int(sys.argv[2]) if sys.argv[2:] else None
attempt = int(os.environ["TORCHELASTIC_RESTART_COUNT"])
torch.manual_seed(0)
model = nn.Sequential(nn.Linear(6, 9), nn.Tanh(), nn.Linear(9, 3))
fully_shard(model[0])
fully_shard(model)
optimizer = torch.optim.AdamW(model.parameters(), lr=0.01)
rank, size = dist.get_rank(), dist.get_world_size()


def state(steps):
    return dict(zip(("model", "optimizer"), get_state_dict(model, optimizer)), steps=steps)


def listening():
    links = [os.path.realpath(link) for link in Path("/proc/self/fd").iterdir()]
    rows = map(str.split, Path("/proc/net/tcp").read_text().splitlines())
    ours = [row[1][:8] for row in rows if row[3] == "0A" and any(link.endswith(f"[{row[9]}]") for link in links)]
    return sorted({socket.inet_ntoa(int(address, 16).to_bytes(4, sys.byteorder)) for address in ours})


first = 0
if os.path.exists(f"{name}/.metadata"):
    checkpoint.load(saved := state(0), checkpoint_id=name)
    set_state_dict(model, optimizer, model_state_dict=saved["model"], optim_state_dict=saved["optimizer"])
    first = saved["steps"]
for step in range(first, 8):
    if (attempt, step, rank) == (0, fatal_step, size - 1):
        os.kill(os.getpid(), signal.SIGKILL)
    x = torch.randn(8, 6, generator=torch.Generator().manual_seed(step))[rank::size]
    optimizer.zero_grad()
    nn.functional.mse_loss(model(x), x[:, :3].sin()).backward()
    optimizer.step()
    if step % 2:
        checkpoint.save(state(step + 1), checkpoint_id=name)
weights = [parameter.full_tensor().tolist() for parameter in model.parameters()]
if rank == 0:
    Path(f"{name}.txt").write_text(str(weights))
    print(f"attempt {attempt} trained from step {first}, listening on {listening()}")

"""`failing.py HOW WHAT`: rank 1 ends in some way, while the others do something that would last for minutes."""

import os
import signal
import sys
import time
from pathlib import Path

import torch
import torch.distributed as dist

ENDINGS = {
    "raise": lambda: {}["the fault of rank 1"],
    "kill": lambda: os.kill(os.getpid(), signal.SIGKILL),
    "exit": lambda: sys.exit(3),
    "abort": lambda: [sys.modules["mpi4py.MPI"].COMM_WORLD.Abort(7), Path("went on").touch()],
    "return": lambda: None,
    "stay": lambda: time.sleep(600),
}
WAITS = {"barrier": dist.barrier, "recv": lambda: dist.recv(torch.ones(1), 1), "sleep": lambda: time.sleep(600)}

dist.init_process_group("gloo")
segments = [line.split(maxsplit=5)[-1] for line in Path("/proc/self/maps").read_text().splitlines() if "/shm/" in line]
Path(f"{os.getpid()}.pid").write_text("\n".join(segments))
dist.barrier()
Path("ready").touch()
(ENDINGS[sys.argv[1]] if dist.get_rank() == 1 else WAITS[sys.argv[2]])()

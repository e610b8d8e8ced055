"""Logs for TensorBoard. They need the `tensorboard` package; where that is missing, tensorboardX's writers serve."""

from importlib.util import find_spec
from typing import TYPE_CHECKING

if TYPE_CHECKING or find_spec("tensorboard"):
    from rushlight.utils.tensorboard.writer import FileWriter, SummaryWriter
elif find_spec("tensorboardX"):
    import sys

    from tensorboardX import FileWriter, SummaryWriter, summary, writer

    for package in (__name__, "torch.utils.tensorboard"):
        sys.modules.update({f"{package}.summary": summary, f"{package}.writer": writer})
else:
    raise ModuleNotFoundError("torch.utils.tensorboard needs `pip install tensorboard`.", name="tensorboard")

__all__ = ["FileWriter", "SummaryWriter"]

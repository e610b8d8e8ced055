"""Logs for TensorBoard, written by the tensorboardX package."""

try:
    from tensorboardX import FileWriter, SummaryWriter
except ImportError as error:
    raise ImportError("torch.utils.tensorboard needs a writer. Run `pip install tensorboardX`.") from error

__all__ = ["FileWriter", "SummaryWriter"]

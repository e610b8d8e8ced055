"""Single entries of a log."""

from tensorboardX.summary import histogram, hparams, image, scalar, text

__all__ = ["histogram", "hparams", "image", "scalar", "text"]

"""Tools that act on modules and their parameters."""

from __future__ import annotations

from typing import TYPE_CHECKING

from rushlight._base.lazy import lazy_attributes

# Each of these two is both a function and its module, and the function must win, so they cannot wait.
from rushlight.nn.utils.spectral_norm import remove_spectral_norm as remove_spectral_norm
from rushlight.nn.utils.spectral_norm import spectral_norm as spectral_norm
from rushlight.nn.utils.weight_norm import remove_weight_norm as remove_weight_norm
from rushlight.nn.utils.weight_norm import weight_norm as weight_norm

_FILES = {
    "clip_grad": "clip_grad_norm clip_grad_norm_ clip_grad_value_ clip_grads_with_norm_ get_total_norm",
    "convert_parameters": "parameters_to_vector vector_to_parameters",
    "fusion": "fuse_conv_bn_eval fuse_conv_bn_weights fuse_linear_bn_eval fuse_linear_bn_weights",
    "init": "skip_init",
    "memory_format": "convert_conv2d_weight_memory_format convert_conv3d_weight_memory_format",
}

if TYPE_CHECKING:
    from rushlight.nn.utils import parametrizations, parametrize, prune, rnn, stateless  # noqa: F401
    from rushlight.nn.utils.clip_grad import *  # noqa: F403
    from rushlight.nn.utils.convert_parameters import *  # noqa: F403
    from rushlight.nn.utils.fusion import *  # noqa: F403
    from rushlight.nn.utils.init import *  # noqa: F403
    from rushlight.nn.utils.memory_format import *  # noqa: F403
else:
    _HOMES = {name: file for file, names in _FILES.items() for name in names.split()}
    __getattr__ = lazy_attributes(__name__, _HOMES)
    __all__ = [*_HOMES, "remove_spectral_norm", "remove_weight_norm", "spectral_norm", "weight_norm"]
    __all__ += ["parametrizations", "parametrize", "rnn", "stateless"]

    def __dir__() -> list[str]:
        return sorted({*globals(), *__all__})

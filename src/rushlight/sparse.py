"""There are no sparse tensors. These names exist in order to say so."""

from rushlight._ops.objects.dense_only import refusal as _refusal

_NAMES = ("addmm", "log_softmax", "mm", "sampled_addmm", "softmax", "spdiags", "spsolve", "sum", "FloatTensor")
globals().update({name: _refusal(f"sparse.{name}", "sparse") for name in _NAMES})

"""Which public functions autocast runs in which dtype. Any other runs in the dtypes that it is given."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable
from typing import Any, NamedTuple

from rushlight._base import dtypes
from rushlight._base.dtypes import DType
from rushlight._base.trees import leaves
from rushlight._core.tensor import Tensor
from rushlight._dispatch.public import Form
from rushlight._ops.base.conversion import cast
from rushlight.amp._weight_cache import weights


def _names(text: str) -> frozenset[str]:
    return frozenset(text.split())


_PRODUCTS = _names(
    """__matmul__ __rmatmul__ matmul mm bmm addmm addbmm baddbmm linear vecdot einsum tensordot chain_matmul multi_dot
    convolution conv1d conv2d conv3d conv_tbc conv_transpose1d conv_transpose2d conv_transpose3d prelu lstm
    scaled_dot_product_attention multi_head_attention_forward gru rnn_tanh rnn_relu lstm_cell gru_cell
    rnn_tanh_cell rnn_relu_cell inner"""
)
_LOSSES = _names(
    """binary_cross_entropy binary_cross_entropy_with_logits cosine_embedding_loss cross_entropy ctc_loss
    hinge_embedding_loss huber_loss kl_div l1_loss margin_ranking_loss mse_loss multi_margin_loss multilabel_margin_loss
    nll_loss poisson_nll_loss smooth_l1_loss soft_margin_loss triplet_margin_loss cdist prod
    linear_cross_entropy"""
)
_IN_LOW_PRECISION = {
    "cpu": _PRODUCTS,
    "cuda": _PRODUCTS | _names("mv addmv addr"),
}
_IN_FLOAT32 = {
    "cpu": _LOSSES
    | _names(
        """adaptive_avg_pool3d adaptive_max_pool3d avg_pool3d max_pool3d max_unpool2d max_unpool3d fractional_max_pool2d
        fractional_max_pool3d grid_sample polar quantile nanquantile stft trace view_as_complex fft fft2 fftn hfft ifft
        ifft2 ifftn ihfft irfft irfft2 irfftn rfft rfft2 rfftn cholesky cholesky_ex cholesky_inverse cholesky_solve cond
        eig eigh eigvals eigvalsh geqrf householder_product inv inv_ex inverse lstsq lu_solve matrix_rank orgqr ormqr
        pinverse qr solve svd svdvals tensorinv tensorsolve triangular_solve lp_pool3d max_unpool1d"""
    ),
    "cuda": _LOSSES
    | _names(
        """__pow__ __rpow__ acos asin cosh cosine_similarity cumprod cumsum dist erfinv exp expm1 group_norm layer_norm
        log log10 log1p log2 log_softmax logsumexp norm normalize pdist pow reciprocal renorm rms_norm rsqrt sinh
        softmax softmin softplus sum tan vector_norm interpolate"""
    ),
}


def _sums_products(equation: object) -> bool:
    """Whether an `einsum` sums over a subscript that operands share."""
    if not isinstance(equation, str):
        return True
    inputs, arrow, output = equation.replace(" ", "").partition("->")
    uses = Counter(letter for operand in inputs.split(",") for letter in set(operand))
    return any(count > 1 and letter not in (output if arrow else ".") for letter, count in uses.items())


def _on_cpu(name: str, args: tuple[Any, ...], low: DType) -> DType | None:
    """The dtype for a function that has only some of its work in matrix products. None leaves the operands alone."""
    if name == "einsum":
        return low if not args or _sums_products(args[0]) else None
    is_packed = len(args) > 2 and isinstance(args[1], Tensor) and args[1].dtype is dtypes.int64
    if name == "lstm" and not is_packed:
        return low
    # The old state is a term of the new one, which so keeps its precision.
    states = leaves(args[2:3] if is_packed else args[1:2])
    return dtypes.float32 if any(getattr(each, "dtype", low) is not low for each in states) else low


_PARTLY_PRODUCTS = _names("einsum gru gru_cell lstm lstm_cell")


class Autocast(NamedTuple):
    """The value of `state.autocast`: the low-precision dtype of each device type for which it is on."""

    low: dict[str, DType]

    def cast(self, form: Form, args: tuple[Any, ...], kwargs: dict[str, Any]) -> tuple[tuple[Any, ...], dict[str, Any]]:
        if kwargs.get("out") is None:
            for device_type, low in self.low.items():
                if device_type == "cpu" and form.name in _PARTLY_PRODUCTS:
                    if (dtype := _on_cpu(form.name, args, low)) is not None:
                        args, kwargs = cast_eligible((args, kwargs), device_type, dtype, weights.cast)
                elif form.name in _IN_LOW_PRECISION.get(device_type, ()):
                    args, kwargs = cast_eligible((args, kwargs), device_type, low, weights.cast)
                elif form.name in _IN_FLOAT32.get(device_type, ()):
                    args, kwargs = cast_eligible((args, kwargs), device_type, dtypes.float32)
        return args, kwargs


def cast_eligible(value: Any, device_type: str, dtype: DType, convert: Callable[..., Tensor] = cast) -> Any:
    """`value` with the floating tensors of one device type in it cast, except those of float64."""
    if isinstance(value, Tensor):
        eligible = value.is_floating_point() and value.dtype is not dtypes.float64 and value.device.type == device_type
        return convert(value, dtype) if eligible else value
    if type(value) is dict:
        return {name: cast_eligible(item, device_type, dtype, convert) for name, item in value.items()}
    if type(value) in (tuple, list):
        return type(value)(cast_eligible(item, device_type, dtype, convert) for item in value)
    return value

"""Which operators the C++ API has, and how each of ATen's schemas reaches its definition in Python."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import rushlight as rl
from cpp_api.program import Program
from cpp_api.statements import Statements
from cpp_api.terms import Code, Known, Term
from rushlight import Tensor
from rushlight._aten import implementations
from rushlight._aten.layers import REDUCTIONS
from rushlight._aten.operators import find_packet
from rushlight._aten.schemas import Argument, FunctionSchema
from rushlight._base.devices import CPU
from rushlight._dispatch.out_forms import in_place_form
from rushlight._dispatch.public import FUNCTIONAL
from rushlight._ops.base.conversion import aliased
from rushlight.nn import functional

# A name that ends in `!` has its in-place form too.
PUBLIC = """
    add! sub! rsub mul! div! true_divide floor_divide remainder! fmod! neg! abs! sign! sgn pow! square! sqrt! rsqrt!
    reciprocal! exp! exp2 expm1 log! log2 log10 log1p! logaddexp xlogy logit sin! cos! tan asin acos atan atan2 sinh
    cosh asinh acosh atanh erf erfc erfinv! lgamma digamma floor! ceil! round! trunc frac addcmul! addcdiv! lerp!
    clamp! clip! clamp_min! clamp_max! nan_to_num! maximum minimum where masked_fill! eq ne lt le gt ge equal allclose
    isclose isnan isinf isfinite isneginf logical_and logical_or logical_xor logical_not bitwise_and! bitwise_or!
    bitwise_xor bitwise_not

    empty zeros ones full scalar_tensor empty_like zeros_like ones_like full_like new_empty new_zeros new_ones new_full
    arange linspace logspace eye rand randn randint randperm rand_like randn_like randint_like normal normal_ uniform_
    bernoulli! exponential_ random_ multinomial fill_ zero_ copy_ clone contiguous detach type_as

    view view_as reshape reshape_as flatten unflatten ravel squeeze unsqueeze permute transpose swapaxes t mT movedim
    expand expand_as broadcast_to broadcast_tensors as_strided select slice narrow unbind split split_with_sizes chunk
    diagonal unfold alias cat concat stack hstack vstack repeat tile repeat_interleave flip roll tril! triu! diag
    diag_embed trace meshgrid pad constant_pad_nd pixel_shuffle pixel_unshuffle

    gather scatter! scatter_add! index_select index_add! index_fill! index_copy! masked_select nonzero one_hot
    take_along_dim

    sum mean prod var std var_mean std_mean norm linalg_vector_norm logsumexp amax amin max min argmax argmin any all
    count_nonzero cumsum cumprod diff sort argsort topk median searchsorted bucketize

    matmul mm bmm mv dot outer addmm! addmv baddbmm linear bilinear einsum cosine_similarity pairwise_distance

    relu! relu6 leaky_relu! prelu elu! selu celu gelu silu! mish softplus hardtanh! hardsigmoid! hardswish! threshold!
    hardshrink softshrink log_sigmoid glu tanh! sigmoid! softmax log_softmax dropout! feature_dropout! alpha_dropout
    conv1d conv2d conv3d conv_transpose1d conv_transpose2d conv_transpose3d convolution max_pool1d max_pool2d
    max_pool3d max_pool2d_with_indices avg_pool1d avg_pool2d avg_pool3d adaptive_avg_pool1d adaptive_avg_pool2d
    adaptive_avg_pool3d adaptive_max_pool1d adaptive_max_pool2d adaptive_max_pool3d batch_norm instance_norm layer_norm
    group_norm rms_norm embedding scaled_dot_product_attention lstm gru rnn_tanh rnn_relu lstm_cell gru_cell
    rnn_tanh_cell rnn_relu_cell mse_loss l1_loss smooth_l1_loss huber_loss nll_loss cross_entropy_loss
    binary_cross_entropy binary_cross_entropy_with_logits kl_div margin_ranking_loss cosine_embedding_loss
    triplet_margin_loss
"""
# These are in `rushlight::hidden`: for saved models, and for the headers, which offer them in other forms.
HIDDEN = """
    to _to_copy index index_put! _convolution _unsafe_view _softmax _log_softmax _safe_softmax nll_loss_nd
    lift_fresh_copy _native_multi_head_attention _transformer_encoder_layer_fwd _assert_tensor_metadata __and__ __or__
    numpy_T upsample_nearest1d upsample_nearest2d upsample_linear1d upsample_bilinear2d reflection_pad1d
    reflection_pad2d unsafe_chunk unsafe_split _convolution_mode lift_fresh __iand__ __ior__
    _native_batch_norm_legit_no_training
"""
# What `nn::functional` needs beyond ATen.
FUNCTIONALS = """
    interpolate(Tensor input, int[]? size, float[]? scale_factor, str mode, bool? align_corners, bool? recompute_scale_factor, bool antialias) -> Tensor
    normalize(Tensor input, float p, int dim, float eps) -> Tensor
    batch_norm(Tensor input, Tensor? running_mean, Tensor? running_var, Tensor? weight, Tensor? bias, bool training, float momentum, float eps) -> Tensor
    multi_head_attention_forward(Tensor query, Tensor key, Tensor value, int embed_dim_to_check, int num_heads, Tensor? in_proj_weight, Tensor? in_proj_bias, Tensor? bias_k, Tensor? bias_v, bool add_zero_attn, float dropout_p, Tensor out_proj_weight, Tensor? out_proj_bias, bool training, Tensor? key_padding_mask, bool need_weights, Tensor? attn_mask, bool use_separate_proj_weight, Tensor? q_proj_weight, Tensor? k_proj_weight, Tensor? v_proj_weight, Tensor? static_k, Tensor? static_v, bool average_attn_weights) -> (Tensor, Tensor)
"""  # noqa: E501

# These arguments can have only one value. The host checks them where they are given.
FIXED = {"layout": None, "device": CPU, "pin_memory": False, "generator": None}


def _to(input: Tensor, dtype: Any, copy: bool, memory_format: Any) -> Tensor:
    return input.to(dtype=dtype, copy=copy, memory_format=memory_format)


_RESAMPLED = {"nearest1d": "nearest", "nearest2d": "nearest", "linear1d": "linear", "bilinear2d": "bilinear"}


def _resampling(mode: str) -> Callable[..., Tensor]:
    if mode == "nearest":
        return lambda input, output_size, scale_factors: functional.interpolate(input, output_size, scale_factors)
    return lambda input, output_size, align_corners, scale_factors: functional.interpolate(
        input, output_size, scale_factors, mode, align_corners
    )


# By the names of their arguments. Whatever these leave out cannot matter on the CPU.
_BY_NAME: dict[str, Callable[..., Any]] = {
    "to": lambda self, dtype, copy, memory_format: _to(self, dtype, copy, memory_format),
    "to.other": lambda self, other, copy, memory_format: _to(self, other.dtype, copy, memory_format),
    "_to_copy": lambda self, dtype, memory_format: _to(self, dtype, True, memory_format),
    "_assert_tensor_metadata": lambda a, dtype: implementations._assert(
        dtype is None or a.dtype is dtype, "A tensor has another dtype than when the model was exported."
    ),
    "meshgrid": lambda tensors: rl.meshgrid(*tensors, indexing="ij"),
    "meshgrid.indexing": lambda tensors, indexing: rl.meshgrid(*tensors, indexing=indexing),
    "_convolution_mode": lambda input, weight, bias, stride, padding, dilation, groups: (
        rl.conv1d if weight.ndim == 3 else rl.conv2d if weight.ndim == 4 else rl.conv3d
    )(input, weight, bias, stride, padding, dilation, groups),
    **dict.fromkeys(("alias", "lift_fresh"), lambda self: aliased(self)),
}
for _name, _mode in _RESAMPLED.items():
    _BY_NAME[f"upsample_{_name}.vec"] = _resampling(_mode)
_LEFT_OUT = {
    "view.dtype",
    "searchsorted.Scalar",
    "bucketize.Scalar",
    *[f"{name}.dtype" for name in ("mm", "bmm", "addmm", "baddbmm")],
    *[f"upsample_{name}" for name in _RESAMPLED],
}


class Operator(NamedTuple):
    schema: FunctionSchema
    is_hidden: bool
    # Takes the arguments of the schema in their order, if it is not found through `_aten`.
    function: Callable[..., Any] | None = None

    @property
    def name(self) -> str:
        return self.schema.name.removeprefix("aten::")

    @property
    def overload(self) -> str:
        return f"{self.name}.{self.schema.overload_name}".rstrip(".")


def _is_offered(schema: FunctionSchema) -> bool:
    """Not the forms with `out` or a generator of their own, nor TorchScript's on numbers and lists."""
    kinds = {each.element for each in (*schema.arguments, *schema.returns)}
    if "Tensor" not in kinds or kinds & {"Dimname", "t", "complex"}:
        return False
    return not any(
        each.is_out or (each.element == "Generator" and not each.has_default_value()) for each in schema.arguments
    )


def operators() -> Iterator[Operator]:
    for names, is_hidden in ((PUBLIC, False), (HIDDEN, True)):
        for name in [
            each for word in names.split() for each in (word.rstrip("!"), word.replace("!", "_"))[: 1 + ("!" in word)]
        ]:
            for op in find_packet("aten", name).op_overloads():
                if _is_offered(op._schema) and (found := Operator(op._schema, is_hidden)).overload not in _LEFT_OUT:
                    yield found
    for line in FUNCTIONALS.strip().splitlines():
        yield Operator(
            FunctionSchema(f"functional_{line.strip()}"), True, getattr(functional, line.split("(")[0].strip())
        )


def _definition(name: str) -> tuple[Callable[..., Any], Callable[..., Any]]:
    """What to call, and what has its signature. As `implementations._function_for` finds them."""
    if (found := implementations.TABLE.get(name) or implementations._public(name)) is not None:
        return found, found
    if name.endswith("_"):
        function, model = _definition(name[:-1])
        return in_place_form(name, function), model
    raise LookupError(f"There is no definition of {name}.")


def write_entry(program: Program, op: Operator) -> str:
    """Define the function that takes the operator's arguments, all of them and in order, and return its name."""
    arguments, checks = op.schema.arguments, list[str]()
    given: dict[str, Term] = {each.name: Code(f"a[{place}]") for place, each in enumerate(arguments)}
    given |= {name: Known(value) for name, value in FIXED.items() if name in given}

    def at_default(each: Argument, frame: Statements) -> str:
        value = given[each.name].text
        return (
            f"py::is({value}, py::None)"
            if each.default_value is None
            else f"bool({value} == {frame.text(Known(each.default_value))})"
        )

    def call(frame: Statements) -> Term:
        if own := _BY_NAME.get(op.overload) or _BY_NAME.get(op.name):
            return frame.call(Known(own), [given[name] for name in inspect.signature(own).parameters], {})
        function, model = (op.function, op.function) if op.function else _definition(op.name)
        parameters = inspect.signature(model).parameters
        names, is_public = [*parameters], op.name not in implementations.TABLE
        by_place = [name for name, each in parameters.items() if each.kind <= each.POSITIONAL_OR_KEYWORD]
        has_star = any(each.kind is each.VAR_POSITIONAL for each in parameters.values())
        positional, keywords = list[Term](), dict[str, Term]()
        for place, each in enumerate(arguments):
            term = given[each.name]
            if is_public and each.name == "reduction" and model.__module__.endswith(FUNCTIONAL):
                term = frame.subscript(Known(REDUCTIONS), term)
            is_in_place = not each.kwarg_only and place == len(positional) and (has_star or place < len(by_place))
            is_in_place &= not (is_public and place and each.name in names[place + 1 :])
            name = by_place[place] if is_in_place and place < len(by_place) else each.name
            if not is_in_place and name not in parameters:
                if each.name not in FIXED:
                    checks.append(f'if (!{at_default(each, frame)}) py::absent("{op.name} with {each.name}");')
                continue
            usual = parameters[name].default if name in parameters else inspect.Parameter.empty
            is_unset = each.has_default_value() and each.default_value in (None, []) and isinstance(term, Code)
            if is_public and is_unset and usual not in (inspect.Parameter.empty, each.default_value):
                term = Code(f"({at_default(each, frame)} ? {frame.value(Known(usual))} : {term.text})")
            positional.append(term) if is_in_place else keywords.update({name: term})
        result = frame.call(Known(function), positional, keywords)
        is_by_number = op.overload in ("add.Scalar", "sub.Scalar", "mul.Scalar", "div.Scalar")
        return frame.builtin("named_for_number", result) if is_by_number else result

    return program.entry(program.unique(f"op_{op.overload.replace('.', '_')}"), call, checks)

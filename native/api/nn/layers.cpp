// The layers with weights that are no templates, and how weights start.
#include <cmath>

#include "rushlight/nn/attention.h"

namespace torch::nn {
namespace init {
namespace {

double kaiming_deviation(const Tensor& tensor, double slope, Choice mode, Choice nonlinearity) {
  TORCH_CHECK(mode == kFanIn || mode == kFanOut, "The mode must be kFanIn or kFanOut, not ", mode.name, ".");
  const auto [fan_in, fan_out] = _calculate_fan_in_and_fan_out(tensor);
  return calculate_gain(nonlinearity, slope) / std::sqrt(mode == kFanIn ? fan_in : fan_out);
}

double xavier_deviation(const Tensor& tensor, double gain) {
  const auto [fan_in, fan_out] = _calculate_fan_in_and_fan_out(tensor);
  return gain * std::sqrt(2.0 / (fan_in + fan_out));
}

Tensor uniform_with(const Tensor& tensor, double deviation) {
  return tensor.numel() ? uniform_(tensor, -std::sqrt(3.0) * deviation, std::sqrt(3.0) * deviation) : tensor;
}

}  // namespace

double calculate_gain(Choice nonlinearity, double slope) {
  return nonlinearity == kTanh        ? 5.0 / 3
         : nonlinearity == kReLU      ? std::sqrt(2.0)
         : nonlinearity == kLeakyReLU ? std::sqrt(2 / (1 + slope * slope))
                                      : 1;
}

std::tuple<int64_t, int64_t> _calculate_fan_in_and_fan_out(const Tensor& tensor) {
  TORCH_CHECK(tensor.dim() >= 2, "A tensor of shape ", tensor.sizes(),
              " has no fan in and fan out. It needs two dimensions.");
  int64_t taps = 1;
  for (int64_t size : tensor.sizes().slice(2)) taps *= size;
  return {tensor.size(1) * taps, tensor.size(0) * taps};
}

Tensor constant_(Tensor tensor, Scalar value) { return tensor.detach().fill_(value), tensor; }
Tensor uniform_(Tensor tensor, double low, double high) { return tensor.detach().uniform_(low, high), tensor; }
Tensor normal_(Tensor tensor, double mean, double std) { return tensor.detach().normal_(mean, std), tensor; }
Tensor xavier_uniform_(Tensor tensor, double gain) { return uniform_with(tensor, xavier_deviation(tensor, gain)); }
Tensor xavier_normal_(Tensor tensor, double gain) { return normal_(tensor, 0, xavier_deviation(tensor, gain)); }
Tensor kaiming_uniform_(Tensor tensor, double a, Choice mode, Choice nonlinearity) {
  return uniform_with(tensor, kaiming_deviation(tensor, a, mode, nonlinearity));
}
Tensor kaiming_normal_(Tensor tensor, double a, Choice mode, Choice nonlinearity) {
  return normal_(tensor, 0, kaiming_deviation(tensor, a, mode, nonlinearity));
}

Tensor eye_(Tensor matrix) {
  TORCH_CHECK(matrix.dim() == 2, "eye_: needs a matrix, but got shape ", matrix.sizes(), ".");
  return matrix.detach().copy_(eye(matrix.size(0), matrix.size(1))), matrix;
}

// Gram and Schmidt's process gives the Q of the QR factorization whose R has a positive diagonal.
Tensor orthogonal_(Tensor tensor, double gain) {
  TORCH_CHECK(tensor.dim() >= 2, "orthogonal_: needs at least two dimensions, but got shape ", tensor.sizes(), ".");
  if (!tensor.numel()) return tensor;
  const Tensor draws = randn({tensor.size(0), tensor.numel() / tensor.size(0)}).to(kDouble);
  const bool is_wide = draws.size(0) < draws.size(1);
  const Tensor rows = is_wide ? draws : draws.t().contiguous();
  for (int64_t k = 0; k < rows.size(0); ++k) {
    const Tensor row = rows[k], later = rows.slice(0, k + 1);
    row /= row.norm(), later -= later.mv(row).outer(row);
  }
  return tensor.detach().copy_((gain * (is_wide ? rows : rows.t())).reshape(tensor.sizes())), tensor;
}

void by_fan_in(const Tensor& weight, const Tensor& bias) {
  kaiming_uniform_(weight, std::sqrt(5.0));
  const int64_t fan_in = std::get<0>(_calculate_fan_in_and_fan_out(weight));
  const double bound = fan_in ? 1 / std::sqrt(fan_in) : 0;
  if (bias.defined()) uniform_(bias, -bound, bound);
}

}  // namespace init

double utils::clip_grad_norm_(TensorList parameters, double max_norm, double norm_type, bool error_if_nonfinite) {
  std::vector<Tensor> grads, norms;
  for (const Tensor& each : parameters) {
    if (each.grad().defined())
      grads.push_back(each.grad().detach()), norms.push_back(linalg_vector_norm(grads.back(), norm_type));
  }
  if (grads.empty()) return 0;
  const Tensor total = norm_type == 0 ? stack(norms).sum() : linalg_vector_norm(stack(norms), norm_type);
  const double found = total.item<double>();
  TORCH_CHECK(!error_if_nonfinite || std::isfinite(found), "clip_grad_norm_: the gradients' norm is ", found,
              ", so they cannot be clipped.");
  const Tensor scale = (max_norm / (total + 1e-6)).clamp_max(1);
  for (const Tensor& grad : grads) grad *= scale;
  return found;
}

void utils::clip_grad_value_(TensorList parameters, double clip_value) {
  for (const Tensor& each : parameters) {
    if (each.grad().defined()) each.grad().detach().clamp_(-clip_value, clip_value);
  }
}

Tensor utils::parameters_to_vector(TensorList parameters) {
  std::vector<Tensor> parts;
  for (const Tensor& each : parameters) parts.push_back(each.reshape(-1));
  return cat(parts);
}

void utils::vector_to_parameters(const Tensor& vector, TensorList parameters) {
  int64_t start = 0;
  for (const Tensor& each : parameters)
    each.set_data(vector.narrow(0, start, each.numel()).view_as(each)), start += each.numel();
}

LinearImpl::LinearImpl(const LinearOptions& options) : options(options) { reset(); }

void LinearImpl::reset() {
  weight = register_parameter("weight", empty({options.out_features(), options.in_features()}));
  bias = register_parameter("bias", options.bias() ? empty(options.out_features()) : Tensor());
  reset_parameters();
}

void LinearImpl::pretty_print(std::ostream& out) const {
  out << "torch::nn::Linear(in_features=" << options.in_features() << ", out_features=" << options.out_features()
      << ", bias=" << Scalar(options.bias()) << ")";
}

Tensor LinearImpl::forward(const Tensor& input) { return linear(input, weight, bias); }

BilinearImpl::BilinearImpl(const BilinearOptions& options) : options(options) { reset(); }

void BilinearImpl::reset() {
  weight =
      register_parameter("weight", empty({options.out_features(), options.in1_features(), options.in2_features()}));
  bias = register_parameter("bias", options.bias() ? empty(options.out_features()) : Tensor());
  reset_parameters();
}

void BilinearImpl::reset_parameters() {
  const double bound = 1 / std::sqrt(options.in1_features());
  for (const Tensor& each : parameters()) init::uniform_(each, -bound, bound);
}

PReLUImpl::PReLUImpl(const PReLUOptions& options) : options(options) { reset(); }
void PReLUImpl::reset() { weight = register_parameter("weight", full(options.num_parameters(), options.init())); }

EmbeddingImpl::EmbeddingImpl(const EmbeddingOptions& options) : options(options) { reset(); }

void EmbeddingImpl::reset() {
  const Tensor& given = options._weight();
  const std::vector<int64_t> sizes{options.num_embeddings(), options.embedding_dim()};
  TORCH_CHECK(!given.defined() || given.sizes() == sizes, "Embedding: the weight has shape ", given.sizes(), ", not ",
              IntArrayRef(sizes), ".");
  weight = register_parameter("weight", given.defined() ? given.detach() : at::empty(sizes));
  if (!given.defined()) reset_parameters();
}

void EmbeddingImpl::reset_parameters() {
  init::normal_(weight);
  if (options.padding_idx()) weight.detach()[*options.padding_idx()].zero_();
}

void EmbeddingImpl::pretty_print(std::ostream& out) const {
  out << "torch::nn::Embedding(num_embeddings=" << options.num_embeddings()
      << ", embedding_dim=" << options.embedding_dim() << ")";
}

Tensor EmbeddingImpl::forward(const Tensor& indices) {
  return functional::embedding(indices, weight,
                               functional::EmbeddingFuncOptions()
                                   .padding_idx(options.padding_idx())
                                   .scale_grad_by_freq(options.scale_grad_by_freq()));
}

Embedding Embedding::from_pretrained(const Tensor& rows, const EmbeddingFromPretrainedOptions& options) {
  const Embedding made(EmbeddingOptions(rows.size(0), rows.size(-1))
                           ._weight(rows)
                           .padding_idx(options.padding_idx())
                           .scale_grad_by_freq(options.scale_grad_by_freq()));
  return made->weight.requires_grad_(!options.freeze()), made;
}

LayerNormImpl::LayerNormImpl(const LayerNormOptions& options) : options(options) { reset(); }

void LayerNormImpl::reset() {
  weight = register_parameter("weight", options.elementwise_affine() ? ones(options.normalized_shape()) : Tensor());
  bias = register_parameter("bias", options.elementwise_affine() ? zeros(options.normalized_shape()) : Tensor());
}

void LayerNormImpl::reset_parameters() {
  if (weight.defined()) init::ones_(weight), init::zeros_(bias);
}

GroupNormImpl::GroupNormImpl(const GroupNormOptions& options) : options(options) { reset(); }

void GroupNormImpl::reset() {
  weight = register_parameter("weight", options.affine() ? ones(options.num_channels()) : Tensor());
  bias = register_parameter("bias", options.affine() ? zeros(options.num_channels()) : Tensor());
}

void GroupNormImpl::reset_parameters() {
  if (weight.defined()) init::ones_(weight), init::zeros_(bias);
}

MultiheadAttentionImpl::MultiheadAttentionImpl(const MultiheadAttentionOptions& options) : options(options) { reset(); }

void MultiheadAttentionImpl::reset() {
  const int64_t width = options.embed_dim();
  TORCH_CHECK(options.num_heads() > 0 && width % options.num_heads() == 0, "embed_dim, ", width,
              ", must be divisible by num_heads, ", options.num_heads(), ".");
  const bool are_alike = options.kdim() == width && options.vdim() == width;
  const auto add = [&](const char* name, bool wanted, IntArrayRef sizes) {
    return register_parameter(name, wanted ? zeros(sizes) : Tensor());
  };
  in_proj_weight = add("in_proj_weight", are_alike, {3 * width, width});
  q_proj_weight = add("q_proj_weight", !are_alike, {width, width});
  k_proj_weight = add("k_proj_weight", !are_alike, {width, options.kdim()});
  v_proj_weight = add("v_proj_weight", !are_alike, {width, options.vdim()});
  in_proj_bias = add("in_proj_bias", options.bias(), 3 * width);
  out_proj = register_module("out_proj", Linear(LinearOptions(width, width).bias(options.bias())));
  bias_k = add("bias_k", options.add_bias_kv(), {1, 1, width});
  bias_v = add("bias_v", options.add_bias_kv(), {1, 1, width});
  _reset_parameters();
}

void MultiheadAttentionImpl::_reset_parameters() {
  for (const Tensor& each : {in_proj_weight, q_proj_weight, k_proj_weight, v_proj_weight}) {
    if (each.defined()) init::xavier_uniform_(each);
  }
  if (options.bias()) init::zeros_(in_proj_bias), init::zeros_(out_proj->bias);
  if (options.add_bias_kv()) init::xavier_normal_(bias_k), init::xavier_normal_(bias_v);
}

std::tuple<Tensor, Tensor> MultiheadAttentionImpl::forward(const Tensor& query, const Tensor& key, const Tensor& value,
                                                           const Tensor& key_padding_mask, bool need_weights,
                                                           const Tensor& attn_mask, bool average_attn_weights) {
  // LibTorch reads any padding mask as true and false, and adds any other mask to the scores.
  const Tensor padding = key_padding_mask.defined() ? key_padding_mask.to(kBool) : Tensor();
  TORCH_CHECK(!attn_mask.defined() || attn_mask.is_floating_point(),
              "attn_mask is added to the scores, so it must be of floats. Fill what is hidden with -inf.");
  return rushlight::hidden::functional_multi_head_attention_forward(
      query, key, value, options.embed_dim(), options.num_heads(), in_proj_weight, in_proj_bias, bias_k, bias_v,
      options.add_zero_attn(), options.dropout(), out_proj->weight, out_proj->bias, is_training(), padding,
      need_weights, attn_mask, !in_proj_weight.defined(), q_proj_weight, k_proj_weight, v_proj_weight, {}, {},
      average_attn_weights);
}

Activation::Activation(Choice choice) : function([=](const Tensor& x) { return choice == kReLU ? relu(x) : gelu(x); }) {
  TORCH_CHECK(choice == kReLU || choice == kGELU, "An activation must be kReLU, kGELU or a function, not ", choice.name,
              ".");
}

namespace {

// Each draws its weights, so the order is LibTorch's.
struct Parts {
  Module& owner;
  const TransformerLayerOptions& options;

  MultiheadAttention attention(const char* name) const {
    return owner.register_module(
        name,
        MultiheadAttention(MultiheadAttentionOptions(options.d_model(), options.nhead()).dropout(options.dropout())));
  }
  LayerNorm norm(const char* name) const {
    return owner.register_module(name, LayerNorm(LayerNormOptions{options.d_model()}));
  }
  Dropout dropout(const char* name) const { return owner.register_module(name, Dropout(options.dropout())); }
  std::tuple<Linear, Dropout, Linear> dense() const {
    return {owner.register_module("linear1", Linear(options.d_model(), options.dim_feedforward())), dropout("dropout"),
            owner.register_module("linear2", Linear(options.dim_feedforward(), options.d_model()))};
  }
};

Tensor attended(const MultiheadAttention& attention, const Tensor& query, const Tensor& source, const Tensor& mask,
                const Tensor& padding) {
  return std::get<0>(attention(query, source, source, padding, false, mask));
}

}  // namespace

TransformerEncoderLayerImpl::TransformerEncoderLayerImpl(const TransformerLayerOptions& options) : options(options) {
  reset();
}

void TransformerEncoderLayerImpl::reset() {
  const Parts add{*this, options};
  self_attn = add.attention("self_attn"), std::tie(linear1, dropout, linear2) = add.dense();
  norm1 = add.norm("norm1"), norm2 = add.norm("norm2"), dropout1 = add.dropout("dropout1"),
  dropout2 = add.dropout("dropout2");
}

Tensor TransformerEncoderLayerImpl::forward(const Tensor& src, const Tensor& src_mask,
                                            const Tensor& src_key_padding_mask) {
  const Tensor x = norm1(src + dropout1(attended(self_attn, src, src, src_mask, src_key_padding_mask)));
  return norm2(x + dropout2(linear2(dropout(options.activation()(linear1(x))))));
}

TransformerDecoderLayerImpl::TransformerDecoderLayerImpl(const TransformerLayerOptions& options) : options(options) {
  reset();
}

void TransformerDecoderLayerImpl::reset() {
  const Parts add{*this, options};
  self_attn = add.attention("self_attn"), multihead_attn = add.attention("multihead_attn");
  std::tie(linear1, dropout, linear2) = add.dense();
  norm1 = add.norm("norm1"), norm2 = add.norm("norm2"), norm3 = add.norm("norm3");
  dropout1 = add.dropout("dropout1"), dropout2 = add.dropout("dropout2"), dropout3 = add.dropout("dropout3");
}

Tensor TransformerDecoderLayerImpl::forward(const Tensor& tgt, const Tensor& memory, const Tensor& tgt_mask,
                                            const Tensor& memory_mask, const Tensor& tgt_key_padding_mask,
                                            const Tensor& memory_key_padding_mask) {
  Tensor x = norm1(tgt + dropout1(attended(self_attn, tgt, tgt, tgt_mask, tgt_key_padding_mask)));
  x = norm2(x + dropout2(attended(multihead_attn, x, memory, memory_mask, memory_key_padding_mask)));
  return norm3(x + dropout3(linear2(dropout(options.activation()(linear1(x))))));
}

}  // namespace torch::nn

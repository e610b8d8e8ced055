// `nn::functional`, and the modules that are no more than one of its functions and its options.
#pragma once

#include "rushlight/nn/module.h"
#include "rushlight/nn/options.h"

namespace torch::nn {
namespace functional {

using at::bilinear, at::linear, at::mish, at::one_hot, at::prelu, at::scaled_dot_product_attention, at::silu;

inline int64_t reduction_number(Choice reduction) {
  TORCH_CHECK(reduction == kNone || reduction == kMean || reduction == kSum,
              "A reduction must be kNone, kMean or kSum, not ", reduction.name, ".");
  return reduction == kNone ? Reduction::None : reduction == kMean ? Reduction::Mean : Reduction::Sum;
}

// `result` is computed from a copy of the input, if it then takes the input's place.
template <class Function>
Tensor perhaps_in_place(const Tensor& input, bool in_place, const Function& result) {
  return in_place ? input.copy_(result(input.clone())) : result(input);
}

inline Tensor relu(const Tensor& x, const ReLUOptions& o = {}) { return o.inplace() ? x.relu_() : x.relu(); }
inline Tensor leaky_relu(const Tensor& x, const LeakyReLUOptions& o = {}) {
  return o.inplace() ? leaky_relu_(x, o.negative_slope()) : at::leaky_relu(x, o.negative_slope());
}
inline Tensor hardtanh(const Tensor& x, const HardtanhOptions& o = {}) {
  return o.inplace() ? hardtanh_(x, o.min_val(), o.max_val()) : at::hardtanh(x, o.min_val(), o.max_val());
}
inline Tensor relu6(const Tensor& x, const ReLU6Options& o = {}) {
  return o.inplace() ? hardtanh_(x, 0, 6) : at::relu6(x);
}
inline Tensor elu(const Tensor& x, const ELUOptions& o = {}) {
  return o.inplace() ? elu_(x, o.alpha()) : at::elu(x, o.alpha());
}
inline Tensor selu(const Tensor& x, const SELUOptions& o = {}) { return perhaps_in_place(x, o.inplace(), at::selu); }
inline Tensor celu(const Tensor& x, const CELUOptions& o = {}) {
  return perhaps_in_place(x, o.inplace(), [&](const Tensor& input) { return at::celu(input, o.alpha()); });
}
inline Tensor threshold(const Tensor& x, const ThresholdOptions& o) {
  return o.inplace() ? threshold_(x, o.threshold(), o.value()) : at::threshold(x, o.threshold(), o.value());
}
inline Tensor gelu(const Tensor& x, const GELUOptions& o = {}) { return at::gelu(x, o.approximate()); }
inline Tensor glu(const Tensor& x, const GLUOptions& o = {}) { return at::glu(x, o.dim()); }
inline Tensor softplus(const Tensor& x, const SoftplusOptions& o = {}) {
  return at::softplus(x, o.beta(), o.threshold());
}
inline Tensor hardshrink(const Tensor& x, const ShrinkOptions& o = {}) { return at::hardshrink(x, o.lambda()); }
inline Tensor softshrink(const Tensor& x, const ShrinkOptions& o = {}) { return at::softshrink(x, o.lambda()); }
inline Tensor logsigmoid(const Tensor& x) { return log_sigmoid(x); }
inline Tensor softsign(const Tensor& x) { return x / (x.abs() + 1); }
inline Tensor tanhshrink(const Tensor& x) { return x - x.tanh(); }
inline Tensor softmax(const Tensor& x, const SoftmaxOptions& o) { return x.softmax(o.dim(), o.dtype()); }
inline Tensor softmin(const Tensor& x, const SoftmaxOptions& o) { return (-x).softmax(o.dim(), o.dtype()); }
inline Tensor log_softmax(const Tensor& x, const SoftmaxOptions& o) { return x.log_softmax(o.dim(), o.dtype()); }

inline Tensor dropout(const Tensor& x, const DropoutFuncOptions& o = {}) {
  return o.inplace() ? dropout_(x, o.p(), o.training()) : at::dropout(x, o.p(), o.training());
}
inline Tensor dropout2d(const Tensor& x, const DropoutFuncOptions& o = {}) {
  return o.inplace() ? feature_dropout_(x, o.p(), o.training()) : feature_dropout(x, o.p(), o.training());
}
inline Tensor dropout3d(const Tensor& x, const DropoutFuncOptions& o = {}) {
  return x.dim() == 4 ? dropout2d(x.unsqueeze(0), o).squeeze(0) : dropout2d(x, o);
}
inline Tensor alpha_dropout(const Tensor& x, const AlphaDropoutFuncOptions& o = {}) {
  return perhaps_in_place(x, o.inplace(),
                          [&](const Tensor& input) { return at::alpha_dropout(input, o.p(), o.training()); });
}

inline Tensor pad(const Tensor& x, const PadFuncOptions& o) { return at::pad(x, o.pad(), o.mode().name, o.value()); }
inline Tensor pixel_shuffle(const Tensor& x, const PixelShuffleOptions& o) {
  return at::pixel_shuffle(x, o.upscale_factor());
}
inline Tensor interpolate(const Tensor& x, const UpsampleOptions& o = {}) {
  return rushlight::hidden::functional_interpolate(x, std::optional<IntArrayRef>(o.size()), o.scale_factor(),
                                                   o.mode().name, o.align_corners(), o.recompute_scale_factor(),
                                                   o.antialias());
}
inline Tensor embedding(const Tensor& indices, const Tensor& weight, const EmbeddingFuncOptions& o = {}) {
  const int64_t row = o.padding_idx().value_or(0), rows = weight.size(0);
  TORCH_CHECK(!o.padding_idx() || (row >= -rows && row < rows), "embedding: padding_idx ", row, " is not among ", rows,
              " rows.");
  return at::embedding(weight, indices, !o.padding_idx() ? -1 : row < 0 ? row + rows : row, o.scale_grad_by_freq());
}

inline Tensor normalize(const Tensor& x, const NormalizeFuncOptions& o = {}) {
  return rushlight::hidden::functional_normalize(x, o.p(), o.dim(), o.eps());
}
inline Tensor batch_norm(const Tensor& x, const Tensor& running_mean, const Tensor& running_var,
                         const BatchNormFuncOptions& o = {}) {
  return rushlight::hidden::functional_batch_norm(x, running_mean, running_var, o.weight(), o.bias(), o.training(),
                                                  o.momentum(), o.eps());
}
inline Tensor instance_norm(const Tensor& x, const InstanceNormFuncOptions& o = {}) {
  return at::instance_norm(x, o.weight(), o.bias(), o.running_mean(), o.running_var(), o.use_input_stats(),
                           o.momentum(), o.eps(), false);
}
inline Tensor layer_norm(const Tensor& x, const LayerNormFuncOptions& o) {
  return at::layer_norm(x, o.normalized_shape(), o.weight(), o.bias(), o.eps());
}
inline Tensor group_norm(const Tensor& x, const GroupNormFuncOptions& o) {
  return at::group_norm(x, o.num_groups(), o.weight(), o.bias(), o.eps());
}

// The one of three functions that is for D dimensions.
template <size_t D, class... Functions>
auto for_dims(Functions... functions) {
  return std::get<D - 1>(std::tuple(functions...));
}

template <size_t D>
Tensor conv(const Tensor& x, const Tensor& weight, const ConvFuncOptions<D>& o) {
  TORCH_CHECK(o.output_padding() == 0, "Only a transposed convolution takes output_padding.");
  const auto with = [&](auto padding) {
    if constexpr (D == 1) return at::conv1d(x, weight, o.bias(), o.stride(), padding, o.dilation(), o.groups());
    if constexpr (D == 2) return at::conv2d(x, weight, o.bias(), o.stride(), padding, o.dilation(), o.groups());
    if constexpr (D == 3) return at::conv3d(x, weight, o.bias(), o.stride(), padding, o.dilation(), o.groups());
  };
  return o.padding().is_same ? with(kSame.name) : with(IntArrayRef(*o.padding()));
}

template <size_t D>
Tensor conv_transpose(const Tensor& x, const Tensor& weight, const ConvFuncOptions<D>& o) {
  TORCH_CHECK(!o.padding().is_same, "A transposed convolution takes numbers as its padding, and not kSame.");
  return for_dims<D>(at::conv_transpose1d, at::conv_transpose2d, at::conv_transpose3d)(
      x, weight, o.bias(), o.stride(), *o.padding(), o.output_padding(), o.groups(), o.dilation());
}

template <size_t D>
Tensor max_pool(const Tensor& x, const MaxPoolOptions<D>& o) {
  return for_dims<D>(at::max_pool1d, at::max_pool2d, at::max_pool3d)(x, o.kernel_size(), o.stride(), o.padding(),
                                                                     o.dilation(), o.ceil_mode());
}

template <size_t D>
Tensor avg_pool(const Tensor& x, const AvgPoolOptions<D>& o) {
  if constexpr (D == 1) {
    TORCH_CHECK(!o.divisor_override(), "avg_pool1d takes no divisor_override.");
    return at::avg_pool1d(x, o.kernel_size(), o.stride(), o.padding(), o.ceil_mode(), o.count_include_pad());
  } else {
    return (D == 2 ? at::avg_pool2d : at::avg_pool3d)(x, o.kernel_size(), o.stride(), o.padding(), o.ceil_mode(),
                                                      o.count_include_pad(), o.divisor_override());
  }
}

template <size_t D>
Tensor adaptive_avg_pool(const Tensor& x, const AdaptivePoolOptions<D>& o) {
  return for_dims<D>(at::adaptive_avg_pool1d, at::adaptive_avg_pool2d, at::adaptive_avg_pool3d)(x, o.output_size());
}

template <size_t D>
Tensor adaptive_max_pool(const Tensor& x, const AdaptivePoolOptions<D>& o) {
  return std::get<0>(
      for_dims<D>(at::adaptive_max_pool1d, at::adaptive_max_pool2d, at::adaptive_max_pool3d)(x, o.output_size()));
}

inline Tensor mse_loss(const Tensor& x, const Tensor& y, const LossOptions& o = {}) {
  return at::mse_loss(x, y, reduction_number(o.reduction()));
}
inline Tensor l1_loss(const Tensor& x, const Tensor& y, const LossOptions& o = {}) {
  return at::l1_loss(x, y, reduction_number(o.reduction()));
}
inline Tensor smooth_l1_loss(const Tensor& x, const Tensor& y, const SmoothL1LossOptions& o = {}) {
  return at::smooth_l1_loss(x, y, reduction_number(o.reduction()), o.beta().value_or(1));
}
inline Tensor huber_loss(const Tensor& x, const Tensor& y, const HuberLossOptions& o = {}) {
  return at::huber_loss(x, y, reduction_number(o.reduction()), o.delta());
}
inline Tensor kl_div(const Tensor& x, const Tensor& y, const KLDivLossOptions& o = {}) {
  if (o.reduction() != kBatchMean) return at::kl_div(x, y, reduction_number(o.reduction()), o.log_target());
  return at::kl_div(x, y, Reduction::Sum, o.log_target()) / (x.dim() ? x.size(0) : 1);
}
inline Tensor binary_cross_entropy(const Tensor& x, const Tensor& y, const BCELossOptions& o = {}) {
  return at::binary_cross_entropy(x, y, o.weight(), reduction_number(o.reduction()));
}
inline Tensor binary_cross_entropy_with_logits(const Tensor& x, const Tensor& y,
                                               const BCEWithLogitsLossOptions& o = {}) {
  return at::binary_cross_entropy_with_logits(x, y, o.weight(), o.pos_weight(), reduction_number(o.reduction()));
}
inline Tensor nll_loss(const Tensor& x, const Tensor& y, const NLLLossOptions& o = {}) {
  return at::nll_loss(x, y, o.weight(), reduction_number(o.reduction()), o.ignore_index());
}
inline Tensor cross_entropy(const Tensor& x, const Tensor& y, const CrossEntropyLossOptions& o = {}) {
  return cross_entropy_loss(x, y, o.weight(), reduction_number(o.reduction()), o.ignore_index(), o.label_smoothing());
}
inline Tensor margin_ranking_loss(const Tensor& a, const Tensor& b, const Tensor& y, const MarginLossOptions& o = {}) {
  return at::margin_ranking_loss(a, b, y, o.margin(), reduction_number(o.reduction()));
}
inline Tensor cosine_embedding_loss(const Tensor& a, const Tensor& b, const Tensor& y,
                                    const MarginLossOptions& o = {}) {
  return at::cosine_embedding_loss(a, b, y, o.margin(), reduction_number(o.reduction()));
}
inline Tensor triplet_margin_loss(const Tensor& anchor, const Tensor& near_one, const Tensor& far_one,
                                  const TripletMarginLossOptions& o = {}) {
  return at::triplet_margin_loss(anchor, near_one, far_one, o.margin(), o.p(), o.eps(), o.swap(),
                                 reduction_number(o.reduction()));
}
inline Tensor cosine_similarity(const Tensor& a, const Tensor& b, const CosineSimilarityOptions& o = {}) {
  return at::cosine_similarity(a, b, o.dim(), o.eps());
}
inline Tensor pairwise_distance(const Tensor& a, const Tensor& b, const PairwiseDistanceOptions& o = {}) {
  return at::pairwise_distance(a, b, o.p(), o.eps(), o.keepdim());
}

}  // namespace functional

// `Rule` has the module's `kName`, and `run(is_training, options, inputs...)`.
template <class Options, class Rule, class... Inputs>
class StatelessImpl : public Cloneable<StatelessImpl<Options, Rule, Inputs...>> {
 public:
  explicit StatelessImpl(const Options& options = {})
      : Cloneable<StatelessImpl>(std::string("torch::nn::") + Rule::kName + "Impl"), options(options) {
    reset();
  }
  template <class First, class... Rest>
    requires(!std::is_base_of_v<Module, First> && std::is_constructible_v<Options, First, Rest...>)
  explicit StatelessImpl(const First& first, const Rest&... rest) : StatelessImpl(Options(first, rest...)) {}

  void reset() override {
    if constexpr (requires { options.weight(); }) this->register_buffer("weight", options.weight());
    if constexpr (requires { options.pos_weight(); }) this->register_buffer("pos_weight", options.pos_weight());
  }
  void pretty_print(std::ostream& out) const override { out << "torch::nn::" << Rule::kName << "()"; }
  Tensor forward(const Inputs&... inputs) { return Rule::run(this->is_training(), options, inputs...); }

  Options options;
};

// In `result` the options are `o`, and the inputs `x...`.
#define RUSHLIGHT_MODULE(Name, Options, result, ...)                                                      \
  struct Name##Rule {                                                                                     \
    static constexpr const char* kName = #Name;                                                           \
    static Tensor run([[maybe_unused]] bool training, [[maybe_unused]] const auto& o, const auto&... x) { \
      return result;                                                                                      \
    }                                                                                                     \
  };                                                                                                      \
  using Name##Impl = StatelessImpl<Options, Name##Rule, __VA_ARGS__>;                                     \
  TORCH_MODULE(Name)
#define RUSHLIGHT_PLAIN(Name, function) RUSHLIGHT_MODULE(Name, NoOptions, function(x...), Tensor)
#define RUSHLIGHT_LIKE(Name, function, ...) \
  namespace functional {                    \
  using Name##FuncOptions = Name##Options;  \
  }                                         \
  RUSHLIGHT_MODULE(Name, Name##Options, functional::function(x..., o), __VA_ARGS__)
#define RUSHLIGHT_DROPOUT(Name, function)                                                                           \
  RUSHLIGHT_MODULE(                                                                                                 \
      Name, DropoutOptions,                                                                                         \
      functional::function(x..., functional::Name##FuncOptions().p(o.p()).training(training).inplace(o.inplace())), \
      Tensor)
#define RUSHLIGHT_POOL(Name, function, Settings, D)   \
  using Name##D##dOptions = Settings<D>;              \
  namespace functional {                              \
  inline constexpr auto function##D##d = function<D>; \
  }                                                   \
  RUSHLIGHT_LIKE(Name##D##d, function<D>, Tensor)
#define RUSHLIGHT_PAD(Name, choice, D)     \
  using Name##D##dOptions = PadOptions<D>; \
  RUSHLIGHT_MODULE(Name##D##d, PadOptions<D>, at::pad(x..., o.padding(), choice.name, o.value()), Tensor)
#define RUSHLIGHT_SPATIAL(D)                                                                             \
  namespace functional {                                                                                 \
  using Conv##D##dFuncOptions = ConvFuncOptions<D>;                                                      \
  using ConvTranspose##D##dFuncOptions = ConvFuncOptions<D>;                                             \
  template <size_t N = D>                                                                                \
  Tensor conv##D##d(const Tensor& x, const Tensor& weight, const ConvFuncOptions<N>& o = {}) {           \
    return conv<D>(x, weight, o);                                                                        \
  }                                                                                                      \
  template <size_t N = D>                                                                                \
  Tensor conv_transpose##D##d(const Tensor& x, const Tensor& weight, const ConvFuncOptions<N>& o = {}) { \
    return conv_transpose<D>(x, weight, o);                                                              \
  }                                                                                                      \
  }                                                                                                      \
  RUSHLIGHT_POOL(MaxPool, max_pool, MaxPoolOptions, D);                                                  \
  RUSHLIGHT_POOL(AvgPool, avg_pool, AvgPoolOptions, D);                                                  \
  RUSHLIGHT_POOL(AdaptiveAvgPool, adaptive_avg_pool, AdaptivePoolOptions, D);                            \
  RUSHLIGHT_POOL(AdaptiveMaxPool, adaptive_max_pool, AdaptivePoolOptions, D);                            \
  RUSHLIGHT_PAD(ZeroPad, kConstant, D);                                                                  \
  RUSHLIGHT_PAD(ConstantPad, kConstant, D);                                                              \
  RUSHLIGHT_PAD(ReflectionPad, kReflect, D);                                                             \
  RUSHLIGHT_PAD(ReplicationPad, kReplicate, D)

RUSHLIGHT_PLAIN(Identity, Tensor);
RUSHLIGHT_PLAIN(Sigmoid, at::sigmoid);
RUSHLIGHT_PLAIN(Tanh, at::tanh);
RUSHLIGHT_PLAIN(SiLU, at::silu);
RUSHLIGHT_PLAIN(Mish, at::mish);
RUSHLIGHT_PLAIN(LogSigmoid, at::log_sigmoid);
RUSHLIGHT_PLAIN(Softsign, functional::softsign);
RUSHLIGHT_PLAIN(Tanhshrink, functional::tanhshrink);
RUSHLIGHT_LIKE(ReLU, relu, Tensor);
RUSHLIGHT_LIKE(ReLU6, relu6, Tensor);
RUSHLIGHT_LIKE(LeakyReLU, leaky_relu, Tensor);
RUSHLIGHT_LIKE(ELU, elu, Tensor);
RUSHLIGHT_LIKE(SELU, selu, Tensor);
RUSHLIGHT_LIKE(CELU, celu, Tensor);
RUSHLIGHT_LIKE(GELU, gelu, Tensor);
RUSHLIGHT_LIKE(GLU, glu, Tensor);
RUSHLIGHT_LIKE(Softplus, softplus, Tensor);
RUSHLIGHT_LIKE(Hardtanh, hardtanh, Tensor);
RUSHLIGHT_LIKE(Hardshrink, hardshrink, Tensor);
RUSHLIGHT_LIKE(Softshrink, softshrink, Tensor);
RUSHLIGHT_LIKE(Threshold, threshold, Tensor);
RUSHLIGHT_LIKE(Softmax, softmax, Tensor);
RUSHLIGHT_LIKE(Softmin, softmin, Tensor);
RUSHLIGHT_LIKE(LogSoftmax, log_softmax, Tensor);
RUSHLIGHT_LIKE(PixelShuffle, pixel_shuffle, Tensor);
RUSHLIGHT_LIKE(Upsample, interpolate, Tensor);
RUSHLIGHT_MODULE(Flatten, FlattenOptions, at::flatten(x..., o.start_dim(), o.end_dim()), Tensor);
RUSHLIGHT_MODULE(Unflatten, UnflattenOptions, at::unflatten(x..., o.dim(), o.sizes()), Tensor);
RUSHLIGHT_DROPOUT(Dropout, dropout);
RUSHLIGHT_DROPOUT(Dropout2d, dropout2d);
RUSHLIGHT_DROPOUT(Dropout3d, dropout3d);
RUSHLIGHT_DROPOUT(AlphaDropout, alpha_dropout);
RUSHLIGHT_SPATIAL(1);
RUSHLIGHT_SPATIAL(2);
RUSHLIGHT_SPATIAL(3);
RUSHLIGHT_LIKE(MSELoss, mse_loss, Tensor, Tensor);
RUSHLIGHT_LIKE(L1Loss, l1_loss, Tensor, Tensor);
RUSHLIGHT_LIKE(SmoothL1Loss, smooth_l1_loss, Tensor, Tensor);
RUSHLIGHT_LIKE(HuberLoss, huber_loss, Tensor, Tensor);
RUSHLIGHT_LIKE(KLDivLoss, kl_div, Tensor, Tensor);
RUSHLIGHT_LIKE(BCELoss, binary_cross_entropy, Tensor, Tensor);
RUSHLIGHT_LIKE(BCEWithLogitsLoss, binary_cross_entropy_with_logits, Tensor, Tensor);
RUSHLIGHT_LIKE(NLLLoss, nll_loss, Tensor, Tensor);
RUSHLIGHT_LIKE(CrossEntropyLoss, cross_entropy, Tensor, Tensor);
RUSHLIGHT_LIKE(CosineSimilarity, cosine_similarity, Tensor, Tensor);
RUSHLIGHT_LIKE(PairwiseDistance, pairwise_distance, Tensor, Tensor);
RUSHLIGHT_LIKE(MarginRankingLoss, margin_ranking_loss, Tensor, Tensor, Tensor);
RUSHLIGHT_LIKE(CosineEmbeddingLoss, cosine_embedding_loss, Tensor, Tensor, Tensor);
RUSHLIGHT_LIKE(TripletMarginLoss, triplet_margin_loss, Tensor, Tensor, Tensor);

#undef RUSHLIGHT_SPATIAL
#undef RUSHLIGHT_PAD
#undef RUSHLIGHT_POOL
#undef RUSHLIGHT_DROPOUT
#undef RUSHLIGHT_LIKE
#undef RUSHLIGHT_PLAIN
#undef RUSHLIGHT_MODULE

}  // namespace torch::nn

// Modules with weights: linear maps, convolutions, norms and embeddings.
#pragma once

#include "rushlight/nn/init.h"
#include "rushlight/nn/stateless.h"

namespace torch::nn {

class RUSHLIGHT_API LinearImpl : public Cloneable<LinearImpl> {
 public:
  LinearImpl(int64_t in_features, int64_t out_features) : LinearImpl(LinearOptions(in_features, out_features)) {}
  explicit LinearImpl(const LinearOptions& options);
  void reset() override;
  void reset_parameters() { init::by_fan_in(weight, bias); }
  void pretty_print(std::ostream& out) const override;
  Tensor forward(const Tensor& input);

  LinearOptions options;
  Tensor weight, bias;
};
TORCH_MODULE(Linear);

class RUSHLIGHT_API BilinearImpl : public Cloneable<BilinearImpl> {
 public:
  BilinearImpl(int64_t in1, int64_t in2, int64_t out) : BilinearImpl(BilinearOptions(in1, in2, out)) {}
  explicit BilinearImpl(const BilinearOptions& options);
  void reset() override;
  void reset_parameters();
  Tensor forward(const Tensor& first, const Tensor& second) { return bilinear(first, second, weight, bias); }

  BilinearOptions options;
  Tensor weight, bias;
};
TORCH_MODULE(Bilinear);

class RUSHLIGHT_API PReLUImpl : public Cloneable<PReLUImpl> {
 public:
  explicit PReLUImpl(const PReLUOptions& options = {});
  void reset() override;
  Tensor forward(const Tensor& input) { return prelu(input, weight); }

  PReLUOptions options;
  Tensor weight;
};
TORCH_MODULE(PReLU);

class RUSHLIGHT_API EmbeddingImpl : public Cloneable<EmbeddingImpl> {
 public:
  EmbeddingImpl(int64_t num_embeddings, int64_t embedding_dim)
      : EmbeddingImpl(EmbeddingOptions(num_embeddings, embedding_dim)) {}
  explicit EmbeddingImpl(const EmbeddingOptions& options);
  void reset() override;
  void reset_parameters();
  void pretty_print(std::ostream& out) const override;
  Tensor forward(const Tensor& indices);

  EmbeddingOptions options;
  Tensor weight;
};

class Embedding : public ModuleHolder<EmbeddingImpl> {
 public:
  using ModuleHolder::ModuleHolder;
  RUSHLIGHT_API static Embedding from_pretrained(const Tensor& rows,
                                                 const EmbeddingFromPretrainedOptions& options = {});
};

class RUSHLIGHT_API LayerNormImpl : public Cloneable<LayerNormImpl> {
 public:
  LayerNormImpl(std::vector<int64_t> normalized_shape) : LayerNormImpl(LayerNormOptions(std::move(normalized_shape))) {}
  explicit LayerNormImpl(const LayerNormOptions& options);
  void reset() override;
  void reset_parameters();
  Tensor forward(const Tensor& input) {
    return layer_norm(input, options.normalized_shape(), weight, bias, options.eps());
  }

  LayerNormOptions options;
  Tensor weight, bias;
};
TORCH_MODULE(LayerNorm);

class RUSHLIGHT_API GroupNormImpl : public Cloneable<GroupNormImpl> {
 public:
  GroupNormImpl(int64_t num_groups, int64_t num_channels) : GroupNormImpl(GroupNormOptions(num_groups, num_channels)) {}
  explicit GroupNormImpl(const GroupNormOptions& options);
  void reset() override;
  void reset_parameters();
  Tensor forward(const Tensor& input) { return group_norm(input, options.num_groups(), weight, bias, options.eps()); }

  GroupNormOptions options;
  Tensor weight, bias;
};
TORCH_MODULE(GroupNorm);

template <size_t D, bool kTransposed>
class ConvImpl : public Cloneable<ConvImpl<D, kTransposed>> {
 public:
  ConvImpl(int64_t in_channels, int64_t out_channels, ExpandingArray<D> kernel_size)
      : ConvImpl(ConvOptions<D>(in_channels, out_channels, kernel_size)) {}
  explicit ConvImpl(const ConvOptions<D>& options) : Cloneable<ConvImpl>(title() + "Impl"), options(options) {
    reset();
  }

  void reset() override {
    const int64_t in = options.in_channels(), out = options.out_channels(), groups = options.groups();
    TORCH_CHECK(groups > 0 && in > 0 && out > 0 && in % groups == 0 && out % groups == 0, title(), ": the channels, ",
                in, " and ", out, ", must be positive multiples of groups, ", groups, ".");
    TORCH_CHECK(!kTransposed || options.padding_mode() == kZeros, title(), ": padding_mode must be kZeros.");
    std::vector<int64_t> sizes{kTransposed ? in : out, (kTransposed ? out : in) / groups};
    for (int64_t size : *options.kernel_size()) sizes.push_back(size);
    weight = this->register_parameter("weight", at::empty(sizes));
    bias = this->register_parameter("bias", options.bias() ? empty(out) : Tensor());
    reset_parameters();
  }
  void reset_parameters() { init::by_fan_in(weight, bias); }

  void pretty_print(std::ostream& out) const override {
    out << title() << "(" << options.in_channels() << ", " << options.out_channels()
        << ", kernel_size=" << options.kernel_size() << ", stride=" << options.stride();
    if (options.padding().is_same) out << ", padding='same'";
    if (options.padding() != ExpandingArray<D>(0)) out << ", padding=" << options.padding();
    if (options.dilation() != 1) out << ", dilation=" << options.dilation();
    if (options.groups() != 1) out << ", groups=" << options.groups();
    out << (options.bias() ? ")" : ", bias=false)");
  }

  Tensor forward(const Tensor& input) {
    auto call = functional::ConvFuncOptions<D>().bias(bias).stride(options.stride()).dilation(options.dilation());
    call.groups(options.groups()).output_padding(options.output_padding());
    if constexpr (kTransposed) return functional::conv_transpose<D>(input, weight, call.padding(options.padding()));
    if (options.padding_mode() == kZeros) return functional::conv<D>(input, weight, call.padding(options.padding()));
    std::vector<int64_t> margins;
    for (size_t d = D; d--;) {
      const int64_t reach = (*options.dilation())[d] * ((*options.kernel_size())[d] - 1);
      const int64_t total = options.padding().is_same ? reach : 2 * (*options.padding())[d];
      margins.push_back(total / 2), margins.push_back(total - total / 2);
    }
    return functional::conv<D>(pad(input, margins, options.padding_mode().name), weight, call);
  }

  ConvOptions<D> options;
  Tensor weight, bias;

 private:
  static std::string title() {
    return (kTransposed ? "torch::nn::ConvTranspose" : "torch::nn::Conv") + std::to_string(D) + "d";
  }
};

// A batch norm, or else an instance norm.
template <size_t D, bool kOfBatch>
class NormImpl : public Cloneable<NormImpl<D, kOfBatch>> {
 public:
  explicit NormImpl(const NormOptions<kOfBatch>& options) : Cloneable<NormImpl>(title() + "Impl"), options(options) {
    reset();
  }

  void reset() override {
    const auto vector_if = [&](bool wanted) { return wanted ? empty(options.num_features()) : Tensor(); };
    weight = this->register_parameter("weight", vector_if(options.affine()));
    bias = this->register_parameter("bias", vector_if(options.affine()));
    running_mean = this->register_buffer("running_mean", vector_if(options.track_running_stats()));
    running_var = this->register_buffer("running_var", vector_if(options.track_running_stats()));
    num_batches_tracked =
        this->register_buffer("num_batches_tracked", options.track_running_stats() ? empty({}, kLong) : Tensor());
    reset_parameters();
  }
  void reset_running_stats() {
    if (options.track_running_stats()) running_mean.zero_(), running_var.fill_(1), num_batches_tracked.zero_();
  }
  void reset_parameters() {
    reset_running_stats();
    if (options.affine()) init::ones_(weight), init::zeros_(bias);
  }

  void pretty_print(std::ostream& out) const override {
    out << title() << "(" << options.num_features() << ", eps=" << options.eps()
        << ", momentum=" << (options.momentum() ? c10::str(*options.momentum()) : "None")
        << ", affine=" << Scalar(options.affine()) << ", track_running_stats=" << Scalar(options.track_running_stats())
        << ")";
  }

  Tensor forward(const Tensor& input) {
    const bool lacks_one = input.dim() == D + 1, measures = this->is_training() || !options.track_running_stats();
    TORCH_CHECK(input.dim() == D + 2 || (lacks_one && (!kOfBatch || D == 1)), title(), ": expected ", D + 2,
                "D input, but got shape ", input.sizes(), ".");
    double momentum = options.momentum().value_or(0);
    if constexpr (kOfBatch) {
      if (this->is_training() && options.track_running_stats()) {
        num_batches_tracked += 1;
        if (!options.momentum()) momentum = 1 / num_batches_tracked.item<double>();
      }
      return rushlight::hidden::functional_batch_norm(input, running_mean, running_var, weight, bias, measures,
                                                      momentum, options.eps());
    }
    if (lacks_one) return forward(input.unsqueeze(0)).squeeze(0);
    return instance_norm(input, weight, bias, running_mean, running_var, measures, momentum, options.eps(), false);
  }

  NormOptions<kOfBatch> options;
  Tensor weight, bias, running_mean, running_var, num_batches_tracked;

 private:
  static std::string title() {
    return (kOfBatch ? "torch::nn::BatchNorm" : "torch::nn::InstanceNorm") + std::to_string(D) + "d";
  }
};

#define RUSHLIGHT_LAYER(Name, Settings, ...) \
  using Name##Options = Settings;            \
  using Name##Impl = __VA_ARGS__;            \
  TORCH_MODULE(Name)
#define RUSHLIGHT_LAYERS(D)                                                \
  RUSHLIGHT_LAYER(Conv##D##d, ConvOptions<D>, ConvImpl<D, false>);         \
  RUSHLIGHT_LAYER(ConvTranspose##D##d, ConvOptions<D>, ConvImpl<D, true>); \
  RUSHLIGHT_LAYER(BatchNorm##D##d, BatchNormOptions, NormImpl<D, true>);   \
  RUSHLIGHT_LAYER(InstanceNorm##D##d, InstanceNormOptions, NormImpl<D, false>)
RUSHLIGHT_LAYERS(1);
RUSHLIGHT_LAYERS(2);
RUSHLIGHT_LAYERS(3);
#undef RUSHLIGHT_LAYERS
#undef RUSHLIGHT_LAYER

}  // namespace torch::nn

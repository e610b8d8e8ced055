// Attention, and the transformer's layers. Sequences are (length, batch, features).
#pragma once

#include "rushlight/nn/containers.h"
#include "rushlight/nn/layers.h"

namespace torch::nn {

struct MultiheadAttentionOptions {
  MultiheadAttentionOptions(int64_t embed_dim, int64_t num_heads)
      : embed_dim_(embed_dim), num_heads_(num_heads), kdim_(embed_dim), vdim_(embed_dim) {}
  TORCH_ARG(int64_t, embed_dim);
  TORCH_ARG(int64_t, num_heads);
  TORCH_ARG(double, dropout) = 0;
  TORCH_ARG(bool, bias) = true;
  TORCH_ARG(bool, add_bias_kv) = false;
  TORCH_ARG(bool, add_zero_attn) = false;
  TORCH_ARG(int64_t, kdim);
  TORCH_ARG(int64_t, vdim);
};

class RUSHLIGHT_API MultiheadAttentionImpl : public Cloneable<MultiheadAttentionImpl> {
 public:
  MultiheadAttentionImpl(int64_t embed_dim, int64_t num_heads)
      : MultiheadAttentionImpl(MultiheadAttentionOptions(embed_dim, num_heads)) {}
  explicit MultiheadAttentionImpl(const MultiheadAttentionOptions& options);
  void reset() override;
  void _reset_parameters();
  std::tuple<Tensor, Tensor> forward(const Tensor& query, const Tensor& key, const Tensor& value,
                                     const Tensor& key_padding_mask = {}, bool need_weights = true,
                                     const Tensor& attn_mask = {}, bool average_attn_weights = true);

  MultiheadAttentionOptions options;
  Tensor in_proj_weight, in_proj_bias, q_proj_weight, k_proj_weight, v_proj_weight, bias_k, bias_v;
  Linear out_proj = nullptr;
};
TORCH_MODULE(MultiheadAttention);

// `kReLU`, `kGELU` or a function.
struct RUSHLIGHT_API Activation : std::function<Tensor(const Tensor&)> {
  using function::function;
  Activation(Choice choice);
};

struct TransformerLayerOptions {
  TransformerLayerOptions(int64_t d_model, int64_t nhead) : d_model_(d_model), nhead_(nhead) {}
  TORCH_ARG(int64_t, d_model);
  TORCH_ARG(int64_t, nhead);
  TORCH_ARG(int64_t, dim_feedforward) = 2048;
  TORCH_ARG(double, dropout) = 0.1;
  TORCH_ARG(Activation, activation) = kReLU;
};

using TransformerEncoderLayerOptions = TransformerLayerOptions;
using TransformerDecoderLayerOptions = TransformerLayerOptions;

class RUSHLIGHT_API TransformerEncoderLayerImpl : public Cloneable<TransformerEncoderLayerImpl> {
 public:
  TransformerEncoderLayerImpl(int64_t d_model, int64_t nhead)
      : TransformerEncoderLayerImpl(TransformerLayerOptions(d_model, nhead)) {}
  explicit TransformerEncoderLayerImpl(const TransformerLayerOptions& options);
  void reset() override;
  Tensor forward(const Tensor& src, const Tensor& src_mask = {}, const Tensor& src_key_padding_mask = {});

  TransformerLayerOptions options;
  MultiheadAttention self_attn = nullptr;
  Linear linear1 = nullptr, linear2 = nullptr;
  LayerNorm norm1 = nullptr, norm2 = nullptr;
  Dropout dropout = nullptr, dropout1 = nullptr, dropout2 = nullptr;
};
TORCH_MODULE(TransformerEncoderLayer);

class RUSHLIGHT_API TransformerDecoderLayerImpl : public Cloneable<TransformerDecoderLayerImpl> {
 public:
  TransformerDecoderLayerImpl(int64_t d_model, int64_t nhead)
      : TransformerDecoderLayerImpl(TransformerLayerOptions(d_model, nhead)) {}
  explicit TransformerDecoderLayerImpl(const TransformerLayerOptions& options);
  void reset() override;
  Tensor forward(const Tensor& tgt, const Tensor& memory, const Tensor& tgt_mask = {}, const Tensor& memory_mask = {},
                 const Tensor& tgt_key_padding_mask = {}, const Tensor& memory_key_padding_mask = {});

  TransformerLayerOptions options;
  MultiheadAttention self_attn = nullptr, multihead_attn = nullptr;
  Linear linear1 = nullptr, linear2 = nullptr;
  LayerNorm norm1 = nullptr, norm2 = nullptr, norm3 = nullptr;
  Dropout dropout = nullptr, dropout1 = nullptr, dropout2 = nullptr, dropout3 = nullptr;
};
TORCH_MODULE(TransformerDecoderLayer);

template <class Layer>
struct TransformerStackOptions {
  TransformerStackOptions(Layer layer, int64_t num_layers) : layer_(std::move(layer)), num_layers_(num_layers) {}
  TransformerStackOptions(const TransformerLayerOptions& options, int64_t num_layers)
      : layer_(options), num_layers_(num_layers) {}
  TORCH_ARG(Layer, layer);
  TORCH_ARG(int64_t, num_layers);
  TORCH_ARG(AnyModule, norm);
};

// Copies of one layer, and perhaps a norm.
template <class Layer>
class TransformerStackImpl : public Cloneable<TransformerStackImpl<Layer>> {
 public:
  TransformerStackImpl(Layer layer, int64_t num_layers)
      : TransformerStackImpl(TransformerStackOptions<Layer>(std::move(layer), num_layers)) {}
  explicit TransformerStackImpl(const TransformerStackOptions<Layer>& options) : options(options) { reset(); }

  void reset() override {
    layers = this->register_module("layers", ModuleList());
    for (int64_t k = 0; k < options.num_layers(); ++k) layers->push_back(options.layer()->clone());
    if (!options.norm().is_empty()) this->register_module("norm", (norm = options.norm().clone()).ptr());
  }

  // The arguments are the layer's: an encoder's are a sequence and two masks.
  Tensor forward(Tensor x, const Tensor& a = {}, const Tensor& b = {}, const Tensor& c = {}, const Tensor& d = {},
                 const Tensor& e = {}) {
    constexpr bool kDecodes = std::is_same_v<Layer, TransformerDecoderLayer>;
    TORCH_CHECK(kDecodes || !(c.defined() || d.defined() || e.defined()),
                "A TransformerEncoder takes at most two masks.");
    for (const auto& layer : *layers) {
      if constexpr (kDecodes) x = layer->template as<Layer>()->forward(x, a, b, c, d, e);
      if constexpr (!kDecodes) x = layer->template as<Layer>()->forward(x, a, b);
    }
    return norm.is_empty() ? x : norm.forward(x);
  }

  TransformerStackOptions<Layer> options;
  ModuleList layers = nullptr;
  AnyModule norm;
};

using TransformerEncoderOptions = TransformerStackOptions<TransformerEncoderLayer>;
using TransformerDecoderOptions = TransformerStackOptions<TransformerDecoderLayer>;
using TransformerEncoderImpl = TransformerStackImpl<TransformerEncoderLayer>;
using TransformerDecoderImpl = TransformerStackImpl<TransformerDecoderLayer>;
TORCH_MODULE(TransformerEncoder);
TORCH_MODULE(TransformerDecoder);

}  // namespace torch::nn

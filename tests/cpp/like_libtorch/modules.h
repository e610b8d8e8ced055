#pragma once

#include "show.h"

// Shows a result, and the gradient that it gives each parameter.
inline void differentiate(const std::string& name, nn::Module& module, const Tensor& output) {
  show(name, output);
  (output * torch::linspace(-1, 2, output.numel()).view(output.sizes())).sum().backward();
  for (const auto& each : module.named_parameters()) show(name + " " + each.key(), each.value().grad());
  for (const auto& each : module.named_buffers()) show(name + " " + each.key(), each.value());
}

template <class Holder>
void try_layer(const char* name, Holder layer, torch::IntArrayRef sizes) {
  const Tensor input = torch::randn(sizes, torch::requires_grad());
  differentiate(name, *layer, layer(input));
  show(std::string(name) + " input", input.grad());
}

#define TRY(layer, ...) try_layer(#layer, layer, {__VA_ARGS__})

inline void layers() {
  TRY(nn::Linear(nn::LinearOptions(3, 2).bias(false)), 4, 3);
  TRY(nn::Conv1d(nn::Conv1dOptions(2, 4, 2).groups(2).padding(torch::kSame)), 2, 2, 5);
  TRY(nn::Conv2d(nn::Conv2dOptions(2, 3, {3, 2}).stride({2, 1}).padding(1).padding_mode(torch::kCircular)), 2, 2, 5, 4);
  TRY(nn::ConvTranspose2d(nn::ConvTranspose2dOptions(2, 3, 3).stride(2).padding(1).output_padding(1)), 1, 2, 3, 3);
  TRY(nn::BatchNorm1d(nn::BatchNorm1dOptions(3).momentum(std::nullopt)), 5, 3);
  TRY(nn::InstanceNorm2d(nn::InstanceNorm2dOptions(2).affine(true)), 2, 2, 3, 3);
  TRY(nn::GroupNorm(2, 4), 2, 4, 3);
  TRY(nn::LayerNorm(std::vector<int64_t>{3}), 2, 3);
  TRY(nn::PReLU(), 6);
  TRY(nn::LeakyReLU(nn::LeakyReLUOptions().negative_slope(0.2)), 6);
  TRY(nn::ELU(), 6);
  TRY(nn::SiLU(), 6);
  TRY(nn::GLU(), 2, 4);
  TRY(nn::LogSoftmax(1), 2, 3);
  TRY(nn::Dropout(0.3), 4, 5);
  TRY(nn::Dropout2d(), 2, 4, 2, 2);
  TRY(nn::MaxPool1d(nn::MaxPool1dOptions(3).stride(2)), 1, 2, 7);
  TRY(nn::AvgPool2d(nn::AvgPool2dOptions({2, 3}).padding(1)), 1, 2, 4, 5);
  TRY(nn::AdaptiveAvgPool2d(nn::AdaptiveAvgPool2dOptions({2, 1})), 1, 2, 5, 3);
  TRY(nn::ReflectionPad2d(1), 1, 1, 3, 3);
  TRY(nn::ZeroPad2d(nn::ZeroPad2dOptions({1, 0, 0, 2})), 1, 1, 2, 2);
  TRY(nn::Upsample(nn::UpsampleOptions().scale_factor(std::vector<double>{2, 2})), 1, 1, 2, 3);
  TRY(nn::PixelShuffle(2), 1, 4, 2, 2);

  nn::Embedding table(nn::EmbeddingOptions(5, 3).padding_idx(1));
  differentiate("embedding", *table, table(torch::tensor({1, 4, 4})));
  nn::ConvTranspose1d wide(4, 2, 3);
  wide->to(torch::kFloat64);
  differentiate("float64", *wide,
                F::conv1d(wide(torch::randn({2, 4, 5}, torch::kFloat64)), wide->weight,
                          F::Conv1dFuncOptions().stride(2).padding(1)));

  SHOW(nn::init::xavier_uniform_(torch::empty({3, 4}), nn::init::calculate_gain(torch::kTanh)));
  SHOW(nn::init::kaiming_normal_(torch::empty({3, 2, 4}), 0, torch::kFanOut, torch::kReLU));
  SHOW(nn::init::orthogonal_(torch::empty({3, 5}), 2));
  SHOW(nn::init::orthogonal_(torch::empty({4, 2})));
  REFUSES(nn::Linear(3, 2)(torch::ones({2, 4})));
  REFUSES(nn::BatchNorm2d(3)(torch::ones({2, 3})));
  REFUSES(nn::Linear(nullptr)->weight);
}

inline void losses() {
  const Tensor x = torch::randn({4, 3}), y = torch::rand({4, 3}), labels = torch::tensor({0, 2, 1, 2}),
               weight = torch::rand(3);
  SHOW(nn::MSELoss()(x, y));
  SHOW(nn::L1Loss(torch::kSum)(x, y));
  SHOW(F::smooth_l1_loss(x, y));
  SHOW(F::huber_loss(x, y, F::HuberLossFuncOptions().delta(0.3).reduction(torch::kNone)));
  SHOW(nn::CrossEntropyLoss(nn::CrossEntropyLossOptions().weight(weight).label_smoothing(0.1))(x, labels));
  SHOW(F::cross_entropy(x.to(torch::kDouble), labels, F::CrossEntropyFuncOptions().ignore_index(2)));
  SHOW(torch::nll_loss(x.log_softmax(1), labels, {}, torch::Reduction::Sum));
  SHOW(torch::binary_cross_entropy(x.sigmoid(), y));
  SHOW(nn::BCEWithLogitsLoss(nn::BCEWithLogitsLossOptions().pos_weight(weight))(x, y));
  SHOW(F::kl_div(x.log_softmax(1), y, F::KLDivFuncOptions(torch::kBatchMean)));
  SHOW(F::cosine_similarity(x, y));
  SHOW(nn::TripletMarginLoss()(x, y, -y));
}

inline void sequences() {
  const Tensor x = torch::randn({5, 2, 4});
  nn::LSTM lstm(nn::LSTMOptions(4, 3).num_layers(2).bidirectional(true).batch_first(true).dropout(0.2));
  const auto [output, state] = lstm(x);
  differentiate("lstm", *lstm, std::get<1>(std::get<1>(lstm->forward(x, state))) + output.sum());
  nn::GRU gru(nn::GRUOptions(4, 3).bias(false));
  differentiate("gru", *gru, std::get<0>(gru(x, torch::ones({1, 2, 3}))));
  nn::RNN rnn(nn::RNNOptions(4, 3).nonlinearity(torch::kReLU));
  differentiate("rnn", *rnn, std::get<0>(rnn(x)));
  nn::LSTMCell cell(4, 3);
  differentiate("cell", *cell, std::get<0>(cell(x[1], cell(x[0]))));
  nn::GRUCell gated(4, 3);
  differentiate("gated", *gated, gated(x[0]));

  const Tensor causal = torch::full({5, 5}, -INFINITY).triu(1), padding = torch::arange(10).view({2, 5}) > 7;
  nn::MultiheadAttention attention(nn::MultiheadAttentionOptions(4, 2).add_bias_kv(true));
  const auto [mixed, weights] = attention(x, x, x, padding, true, causal);
  SHOW(weights);
  differentiate("attention", *attention, mixed);
  nn::TransformerEncoder encoder(
      nn::TransformerEncoderOptions(nn::TransformerEncoderLayerOptions(4, 2).dim_feedforward(6).dropout(0), 2));
  differentiate("encoder", *encoder, encoder(x, causal));
  nn::TransformerDecoderLayer decoder(
      nn::TransformerDecoderLayerOptions(4, 2).dim_feedforward(6).activation(torch::kGELU));
  decoder->eval();
  differentiate("decoder", *decoder, decoder(x, x.flip(0), causal));
}

struct Block : nn::Cloneable<Block> {
  Block() { reset(); }
  void reset() override {
    layers = register_module("layers", nn::ModuleList(nn::Linear(2, 2), nn::Linear(2, 2)));
    head = register_module(
        "head", nn::Sequential({{"norm", nn::BatchNorm1d(2)}, {"squash", nn::Functional(torch::leaky_relu, 0.1)}}));
    gain = register_parameter("gain", torch::ones(2));
  }
  Tensor forward(Tensor x) {
    for (const auto& layer : *layers) x = layer->as<nn::Linear>()->forward(x);
    return head->forward(x) * gain;
  }

  nn::ModuleList layers{nullptr};
  nn::Sequential head{nullptr};
  Tensor gain;
};

struct Pair : nn::Module {
  std::tuple<Tensor, int64_t> forward(const Tensor& a, const Tensor& b) { return {a + b, 3}; }
};

struct Times : nn::Module {
  Tensor forward(std::tuple<Tensor, int64_t> both) { return std::get<0>(both) * std::get<1>(both); }
};

inline void containers() {
  const auto block = std::make_shared<Block>();
  const auto copy = std::dynamic_pointer_cast<Block>(block->clone());
  const Tensor x = torch::randn({3, 2});
  block->apply([](nn::Module& module) {
    if (auto* linear = module.as<nn::Linear>()) nn::init::zeros_(linear->bias);
  });
  differentiate("block", *block, block->forward(x));
  differentiate("clone", *copy, copy->forward(x));
  SHOW_TEXT(*block);
  SHOW_TEXT(block->name());
  SHOW_TEXT(nn::Conv2d(nn::Conv2dOptions(1, 2, 3).padding(1)));
  SHOW_TEXT(torch::ArrayRef<std::string>(block->named_modules().keys()));
  SHOW(block->named_parameters()["layers.1.weight"]);
  block->zero_grad();
  SHOW(block->gain.grad());

  nn::Sequential chain(Pair{}, std::make_shared<Times>());
  chain->push_back(nn::ReLU());
  chain->push_back("scale", nn::Functional([](Tensor input) { return input / 2; }));
  SHOW(chain->forward(x, x));
  REFUSES(chain->forward(x));
  REFUSES(chain->clone());
  REFUSES(block->register_parameter("gain", x));
  nn::AnyModule any(nn::Linear(2, 1));
  SHOW(any.forward(x));
  nn::ModuleDict named(std::vector<std::pair<std::string, std::shared_ptr<nn::Module>>>{{"a", nn::Linear(2, 1).ptr()}});
  SHOW(named["a"]->as<nn::Linear>()->forward(x));
}

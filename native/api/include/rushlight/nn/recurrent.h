// Recurrent layers, and their single steps.
#pragma once

#include <cmath>

#include "rushlight/nn/init.h"
#include "rushlight/nn/module.h"

namespace torch::nn {

// Only an RNN takes another `nonlinearity`, and only an LSTM a `proj_size`.
struct RNNOptions {
  RNNOptions(int64_t input_size, int64_t hidden_size) : input_size_(input_size), hidden_size_(hidden_size) {}
  TORCH_ARG(int64_t, input_size);
  TORCH_ARG(int64_t, hidden_size);
  TORCH_ARG(int64_t, num_layers) = 1;
  TORCH_ARG(Choice, nonlinearity) = kTanh;
  TORCH_ARG(bool, bias) = true;
  TORCH_ARG(bool, batch_first) = false;
  TORCH_ARG(double, dropout) = 0;
  TORCH_ARG(bool, bidirectional) = false;
  TORCH_ARG(int64_t, proj_size) = 0;
};

struct RNNCellOptions {
  RNNCellOptions(int64_t input_size, int64_t hidden_size) : input_size_(input_size), hidden_size_(hidden_size) {}
  TORCH_ARG(int64_t, input_size);
  TORCH_ARG(int64_t, hidden_size);
  TORCH_ARG(Choice, nonlinearity) = kTanh;
  TORCH_ARG(bool, bias) = true;
};

// What the layers and the cells share. An RNN has one gate, a GRU three and an LSTM four.
template <class Derived, class Options, int kGates>
class RecurrentBase : public Cloneable<Derived> {
 public:
  using Pair = std::tuple<Tensor, Tensor>;
  using State = std::conditional_t<kGates == 4, Pair, Tensor>;
  using MaybeState = std::conditional_t<kGates == 4, std::optional<Pair>, Tensor>;

  RecurrentBase(const Options& options, const char* suffix)
      : Cloneable<Derived>(std::string(kGates == 4   ? "torch::nn::LSTM"
                                       : kGates == 3 ? "torch::nn::GRU"
                                                     : "torch::nn::RNN") +
                           suffix),
        options(options) {
    TORCH_CHECK(options.hidden_size() > 0, this->name(), ": hidden_size must be positive, but is ",
                options.hidden_size(), ".");
    TORCH_CHECK(options.nonlinearity() == kTanh || (kGates == 1 && options.nonlinearity() == kReLU), this->name(),
                " cannot use ", options.nonlinearity().name, ".");
  }

  void reset_parameters() {
    const double bound = 1 / std::sqrt(options.hidden_size());
    for (const Tensor& weight : this->parameters()) init::uniform_(weight, -bound, bound);
  }

  Options options;

 protected:
  Tensor add_weight(const std::string& name, IntArrayRef sizes) { return this->register_parameter(name, empty(sizes)); }
};

template <int kGates>
class RecurrentImpl : public RecurrentBase<RecurrentImpl<kGates>, RNNOptions, kGates> {
  using Base = RecurrentBase<RecurrentImpl, RNNOptions, kGates>;

 public:
  using Base::options;

  RecurrentImpl(int64_t input_size, int64_t hidden_size) : RecurrentImpl(RNNOptions(input_size, hidden_size)) {}
  explicit RecurrentImpl(const RNNOptions& options) : Base(options, "Impl") { reset(); }

  void reset() override {
    TORCH_CHECK(!options.proj_size() || (kGates == 4 && options.proj_size() < options.hidden_size()),
                "Only an LSTM takes a proj_size, below its hidden_size.");
    TORCH_CHECK(options.dropout() >= 0 && options.dropout() <= 1, "dropout must be between 0 and 1, but is ",
                options.dropout(), ".");
    const int64_t gates = kGates * options.hidden_size();
    for (int64_t k = 0; k < options.num_layers() * directions(); ++k) {
      const std::string suffix = "_l" + std::to_string(k / directions()) + (k % directions() ? "_reverse" : "");
      this->add_weight("weight_ih" + suffix, {gates, k < directions() ? options.input_size() : width() * directions()});
      this->add_weight("weight_hh" + suffix, {gates, width()});
      if (options.bias()) this->add_weight("bias_ih" + suffix, gates), this->add_weight("bias_hh" + suffix, gates);
      if (options.proj_size()) this->add_weight("weight_hr" + suffix, {width(), options.hidden_size()});
    }
    this->reset_parameters();
  }
  std::vector<Tensor> all_weights() const { return this->parameters(); }
  // It matters only to cuDNN.
  void flatten_parameters() {}

  std::tuple<Tensor, typename Base::State> forward(const Tensor& input, typename Base::MaybeState state = {}) {
    TORCH_CHECK(input.dim() == 3, this->name(), ": input must have 3 dimensions, but has shape ", input.sizes(), ".");
    const auto blank = [&](int64_t size) {
      return input.new_zeros({options.num_layers() * directions(), input.size(!options.batch_first()), size});
    };
    const auto run = [&](auto layers, const auto& first) {
      return layers(input, first, all_weights(), options.bias(), options.num_layers(), options.dropout(),
                    this->is_training(), options.bidirectional(), options.batch_first());
    };
    if constexpr (kGates == 4) {
      const auto [hidden, cell] = state ? *state : std::tuple(blank(width()), blank(options.hidden_size()));
      const auto [output, last_hidden, last_cell] =
          run([](const auto&... all) { return at::lstm(all...); }, std::vector{hidden, cell});
      return {output, {last_hidden, last_cell}};
    } else {
      const auto layers = [&](const auto&... all) {
        return kGates == 3 ? at::gru(all...) : options.nonlinearity() == kTanh ? rnn_tanh(all...) : rnn_relu(all...);
      };
      return run(layers, state.defined() ? state : blank(width()));
    }
  }

 private:
  int64_t directions() const { return 1 + options.bidirectional(); }
  int64_t width() const { return options.proj_size() ? options.proj_size() : options.hidden_size(); }
};

template <int kGates>
class CellImpl : public RecurrentBase<CellImpl<kGates>, RNNCellOptions, kGates> {
  using Base = RecurrentBase<CellImpl, RNNCellOptions, kGates>;

 public:
  using Base::options;

  CellImpl(int64_t input_size, int64_t hidden_size) : CellImpl(RNNCellOptions(input_size, hidden_size)) {}
  explicit CellImpl(const RNNCellOptions& options) : Base(options, "CellImpl") { reset(); }

  void reset() override {
    const int64_t gates = kGates * options.hidden_size();
    weight_ih = this->add_weight("weight_ih", {gates, options.input_size()});
    weight_hh = this->add_weight("weight_hh", {gates, options.hidden_size()});
    if (options.bias()) bias_ih = this->add_weight("bias_ih", gates), bias_hh = this->add_weight("bias_hh", gates);
    this->reset_parameters();
  }

  typename Base::State forward(const Tensor& input, typename Base::MaybeState state = {}) {
    const bool is_batch = input.dim() != 1;
    const auto in = [&](const Tensor& given) {
      return !given.defined() ? input.new_zeros({is_batch ? input.size(0) : 1, options.hidden_size()})
             : is_batch       ? given
                              : given.unsqueeze(0);
    };
    const auto out = [&](const Tensor& made) { return is_batch ? made : made.squeeze(0); };
    if constexpr (kGates == 4) {
      const auto [hidden, cell] = state.value_or(typename Base::Pair());
      const auto [next_hidden, next_cell] =
          lstm_cell(in(input), {in(hidden), in(cell)}, weight_ih, weight_hh, bias_ih, bias_hh);
      return {out(next_hidden), out(next_cell)};
    } else {
      const auto step = kGates == 3 ? gru_cell : options.nonlinearity() == kTanh ? rnn_tanh_cell : rnn_relu_cell;
      return out(step(in(input), in(state), weight_ih, weight_hh, bias_ih, bias_hh));
    }
  }

  Tensor weight_ih, weight_hh, bias_ih, bias_hh;
};

using GRUOptions = RNNOptions;
using LSTMOptions = RNNOptions;
using GRUCellOptions = RNNCellOptions;
using LSTMCellOptions = RNNCellOptions;
using RNNImpl = RecurrentImpl<1>;
using GRUImpl = RecurrentImpl<3>;
using LSTMImpl = RecurrentImpl<4>;
using RNNCellImpl = CellImpl<1>;
using GRUCellImpl = CellImpl<3>;
using LSTMCellImpl = CellImpl<4>;
TORCH_MODULE(RNN);
TORCH_MODULE(GRU);
TORCH_MODULE(LSTM);
TORCH_MODULE(RNNCell);
TORCH_MODULE(GRUCell);
TORCH_MODULE(LSTMCell);

}  // namespace torch::nn

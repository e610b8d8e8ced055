#pragma once

#include "show.h"

template <class Optimizer, class Options>
void try_optimizer(const char* name, const Options& options) {
  nn::Linear first(3, 4), second(4, 1);
  using Group = torch::optim::OptimizerParamGroup;
  Optimizer optimizer({Group(first->parameters()), Group(second->parameters())}, options);
  static_cast<Options&>(optimizer.param_groups()[1].options()).lr(0.03);
  torch::optim::StepLR schedule(optimizer, 2, 0.5);
  const Tensor x = torch::randn({8, 3});
  for (int step = 0; step < 6; ++step) {
    optimizer.step([&] {
      optimizer.zero_grad(step % 2);
      const Tensor loss = (second(first(x).tanh()) - 1).square().mean();
      loss.backward();
      nn::utils::clip_grad_norm_(first->parameters(), 0.3), nn::utils::clip_grad_value_(second->parameters(), 1);
      return loss;
    });
    schedule.step();
  }
  show(name, torch::cat({nn::utils::parameters_to_vector(first->parameters()), second->bias}));
}

inline void optimizers() {
  using namespace torch::optim;
  try_optimizer<SGD>("sgd", SGDOptions(0.1).momentum(0.9).dampening(0.3).weight_decay(0.01));
  try_optimizer<SGD>("nesterov", SGDOptions(0.1).momentum(0.5).nesterov(true));
  try_optimizer<Adagrad>("adagrad", AdagradOptions(0.1).lr_decay(0.1).initial_accumulator_value(0.2));
  try_optimizer<RMSprop>("rmsprop", RMSpropOptions(0.01).centered(true).momentum(0.3));
  try_optimizer<Adam>("adam", AdamOptions(0.05).betas({0.5, 0.9}).amsgrad(true).weight_decay(0.1));
  try_optimizer<AdamW>("adamw", AdamWOptions(0.05));
  REFUSES(Adam(nn::Linear(1, 1)->parameters(), -1.0));
  REFUSES(SGD({torch::ones(1, torch::requires_grad()) * 2}, 0.1));
}

struct Squares : torch::data::Dataset<Squares> {
  torch::data::Example<> get(size_t index) override {
    return {torch::full({1, 2, 2}, float(index)), torch::tensor(int64_t(index * index))};
  }
  torch::optional<size_t> size() const override { return 7; }
};

inline void loaders() {
  namespace data = torch::data;
  const auto squares = Squares().map(data::transforms::Normalize<>(3, 2)).map(data::transforms::Stack<>());
  const auto shuffled = data::make_data_loader(squares, data::DataLoaderOptions().batch_size(3).workers(2));
  for (int epoch = 0; epoch < 2; ++epoch) {
    for (const data::Example<>& batch : *shuffled) SHOW(batch.data + batch.target.view({-1, 1, 1, 1}));
  }
  const auto ordered =
      data::make_data_loader<data::samplers::SequentialSampler>(Squares(), data::DataLoaderOptions(4).drop_last(true));
  for (std::vector<data::Example<>>& batch : *ordered) SHOW(batch.back().target);
  const auto rows = data::make_data_loader(
      data::datasets::TensorDataset(torch::eye(3)).map(data::transforms::Stack<data::TensorExample>()), 2);
  for (auto& batch : *rows) SHOW(batch.data);
}

// A few steps of a convolutional GAN, with a checkpoint in the middle.
inline void adversaries() {
  const auto generator_like = [] {
    return nn::Sequential(nn::ConvTranspose2d(nn::ConvTranspose2dOptions(4, 3, 4).bias(false)), nn::BatchNorm2d(3),
                          nn::ReLU(nn::ReLUOptions(true)),
                          nn::ConvTranspose2d(nn::ConvTranspose2dOptions(3, 1, 4).stride(2).padding(1)), nn::Tanh());
  };
  nn::Sequential generator = generator_like();
  nn::Sequential judge(nn::Conv2d(nn::Conv2dOptions(1, 2, 4).stride(2).padding(1)),
                       nn::LeakyReLU(nn::LeakyReLUOptions().negative_slope(0.2)), nn::Conv2d(2, 1, 4), nn::Sigmoid());
  const torch::Device device(torch::cuda::is_available() ? torch::kCUDA : torch::kCPU);
  generator->to(device), judge->to(device);
  const auto options = torch::optim::AdamOptions(2e-3).betas(std::make_tuple(0.5, 0.5));
  torch::optim::Adam of_generator(generator->parameters(), options), of_judge(judge->parameters(), options);
  for (int step = 0; step < 3; ++step) {
    judge->zero_grad();
    const Tensor real = torch::rand({5, 1, 8, 8}).to(device), labels = torch::empty(5, device).uniform_(0.8, 1.0);
    torch::binary_cross_entropy(judge->forward(real).reshape(labels.sizes()), labels).backward();
    const Tensor fake = generator->forward(torch::randn({5, 4, 1, 1}, device));
    torch::binary_cross_entropy(judge->forward(fake.detach()).view(-1), torch::zeros(5, device)).backward();
    of_judge.step();
    generator->zero_grad();
    const Tensor loss = torch::binary_cross_entropy(judge->forward(fake).view(-1), labels.fill_(1));
    loss.backward(), of_generator.step();
    SHOW(loss);
  }
  std::stringstream weights, tensors;
  torch::save(generator, weights), torch::save(judge->parameters(), tensors);
  nn::Sequential restored = generator_like();
  std::vector<Tensor> parameters;
  torch::load(restored, weights), torch::load(parameters, tensors);
  restored->eval();
  SHOW(restored->forward(torch::ones({1, 4, 1, 1})));
  SHOW(parameters[2]);
}

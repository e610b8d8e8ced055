// Train a small convolutional network to read handwritten digits, as ../mnist.py does.
//
//     mnist FOLDER [EPOCHS]
//
// The folder has MNIST's four IDX files, unpacked. `python prepare.py digits FOLDER` writes 5,000 digits in that form.
#include <torch/torch.h>

#include <chrono>
#include <cmath>
#include <iostream>

namespace nn = torch::nn;

constexpr int64_t kBatch = 64;

nn::Sequential network() {
  // One at a time, since each draws its weights and C++ may work out arguments in any order.
  nn::Sequential layers;
  for (auto [in, out, kernel] : {std::tuple(1, 16, 5), {16, 32, 3}}) {
    layers->push_back(nn::Conv2d(nn::Conv2dOptions(in, out, kernel).padding(kernel / 2)));
    layers->extend(*nn::Sequential(nn::BatchNorm2d(out), nn::ReLU(), nn::MaxPool2d(2)));
  }
  layers->extend(*nn::Sequential(nn::Flatten(), nn::Dropout(0.25), nn::Linear(32 * 7 * 7, 10)));
  return layers;
}

// The rate rises for the first 30% of the steps and then falls, while the momentum does the opposite.
void follow_one_cycle(torch::optim::AdamWOptions& options, int64_t step, int64_t steps) {
  const double peak = 0.3 * steps - 1, part = step <= peak ? step / peak : (steps - 1 - step) / (steps - 1 - peak);
  const double height = (1 - std::cos(std::acos(-1) * part)) / 2, lowest = step <= peak ? 4e-4 : 4e-8;
  options.lr(lowest + (0.01 - lowest) * height).betas({0.95 - 0.1 * height, 0.999});
}

void train(nn::Sequential& model, torch::data::datasets::MNIST digits, int epochs) {
  const int64_t count = *digits.size(), steps = epochs * ((count + kBatch - 1) / kBatch);
  auto loader = torch::data::make_data_loader(digits.map(torch::data::transforms::Stack<>()), kBatch);
  torch::optim::AdamW optimizer(model->parameters());
  int64_t step = 0;
  for (int epoch = 1; epoch <= epochs; ++epoch) {
    double total = 0;
    for (auto& batch : *loader) {
      follow_one_cycle(static_cast<torch::optim::AdamWOptions&>(optimizer.param_groups()[0].options()), step++, steps);
      optimizer.zero_grad();
      const torch::Tensor loss = nn::functional::cross_entropy(model->forward(batch.data), batch.target);
      loss.backward();
      optimizer.step();
      total += loss.item<double>() * batch.data.size(0);
    }
    std::cout << "Epoch " << epoch << ", loss " << total / count << "\n";
  }
}

double accuracy(nn::Sequential& model, const torch::data::datasets::MNIST& digits) {
  const torch::NoGradGuard unrecorded;
  model->eval();
  std::vector<torch::Tensor> guesses;
  for (const torch::Tensor& images : digits.images().split(250)) guesses.push_back(model->forward(images).argmax(1));
  return torch::cat(guesses).eq(digits.targets()).to(torch::kFloat).mean().item<double>();
}

int main(int count, char** arguments) try {
  const int epochs = count > 2 ? std::atoi(arguments[2]) : 6;
  TORCH_CHECK(count > 1 && epochs > 0, "Usage: mnist FOLDER [EPOCHS]");
  using torch::data::datasets::MNIST;
  const MNIST training(arguments[1]), test(arguments[1], MNIST::Mode::kTest);
  torch::manual_seed(0);
  nn::Sequential model = network();
  const auto start = std::chrono::steady_clock::now();
  train(model, training, epochs);
  std::cout << "Trained in " << std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count()
            << " s\n";
  std::cout << "Test accuracy: " << 100 * accuracy(model, test) << "% on " << *test.size()
            << " digits not trained on\n";
} catch (const c10::Error& error) {
  std::cerr << error.what_without_backtrace() << "\n";
  return 1;
}

// Prints the best time of a training step of a small network, with SGD and with Adam. libtorch.py runs it.
#include <torch/torch.h>

#include <chrono>
#include <iostream>

namespace nn = torch::nn;

template <class Optimizer>
void time_steps() {
  constexpr int kRounds = 100, kSteps = 50;
  nn::Sequential model(nn::Linear(16, 32), nn::ReLU(), nn::Linear(32, 32), nn::ReLU(), nn::Linear(32, 4));
  Optimizer optimizer(model->parameters(), 1e-4);
  const torch::Tensor inputs = torch::randn({16, 16}), labels = torch::randint(4, {16}, torch::kLong);
  std::chrono::duration<double, std::micro> best(1e9);
  for (int round = 0; round < kRounds; ++round) {
    const auto start = std::chrono::steady_clock::now();
    for (int step = 0; step < kSteps; ++step) {
      optimizer.zero_grad();
      nn::functional::cross_entropy(model->forward(inputs), labels).backward();
      optimizer.step();
    }
    best = std::min<decltype(best)>(best, std::chrono::steady_clock::now() - start);
  }
  std::cout << best.count() / kSteps << " us\n";
}

int main() { time_steps<torch::optim::SGD>(), time_steps<torch::optim::Adam>(); }

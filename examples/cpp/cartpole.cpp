// Learn to balance a pole with an advantage actor-critic, as ../cartpole.py does.
//
//     cartpole [EPISODES]
#include <torch/torch.h>

#include <array>
#include <cmath>
#include <iostream>
#include <numeric>

namespace nn = torch::nn;
using torch::Tensor;

constexpr double kDiscount = 0.99;
constexpr double kTraceDecay =
    0.95;  // At 0 an action is judged by the critic's next guess, and at 1 by the rewards alone.
constexpr size_t kLongest = 500, kRecent = 20;

// The cart and pole of Barto, Sutton and Anderson (1983), in steps of 20 ms. Every step earns 1.
class World {
 public:
  World() {
    for (float& each : state_) each = torch::empty({}).uniform_(-0.05, 0.05).item<float>();
  }

  Tensor state() { return torch::from_blob(state_.data(), {4}).clone(); }
  bool has_failed() const { return std::abs(state_[0]) > 2.4 || std::abs(state_[2]) > 0.2094; }

  void push(bool rightwards) {
    constexpr double kStep = 0.02, kPole = 0.1, kMass = 1.1, kHalfLength = 0.5;
    auto& [place, speed, angle, spin] = state_;
    const double sine = std::sin(angle), cosine = std::cos(angle);
    const double thrust = ((rightwards ? 10 : -10) + kPole * kHalfLength * spin * spin * sine) / kMass;
    const double turning = (9.8 * sine - cosine * thrust) / (kHalfLength * (4.0 / 3 - kPole * cosine * cosine / kMass));
    place += kStep * speed, speed += kStep * (thrust - kPole * kHalfLength * turning * cosine / kMass);
    angle += kStep * spin, spin += kStep * turning;
  }

 private:
  std::array<float, 4> state_;
};

struct Episode {
  Tensor states;  // The last included.
  Tensor actions;
  bool failed;
};

nn::Sequential network(int64_t outputs) {
  const nn::Linear first(4, 64);
  return nn::Sequential(first, nn::Tanh(), nn::Linear(64, outputs));
}

Episode play(nn::Sequential& actor) {
  const torch::NoGradGuard unrecorded;
  World world;
  std::vector<Tensor> states{world.state()};
  std::vector<int64_t> actions;
  while (!world.has_failed() && actions.size() < kLongest) {
    actions.push_back(actor->forward(states.back()).softmax(0).multinomial(1).item<int64_t>());
    world.push(actions.back());
    states.push_back(world.state());
  }
  return {torch::stack(states), torch::tensor(actions), world.has_failed()};
}

// How much better each step turned out than the critic expected.
Tensor advantages_of(const Tensor& values, bool failed) {
  const Tensor later = values.slice(0, 1).clone();
  if (failed) later[-1] = 0;  // An episode that only ran out of time would have gone on earning.
  const Tensor surprises = 1 + kDiscount * later - values.slice(0, 0, -1), times = torch::arange(later.size(0));
  return torch::pow(kDiscount * kTraceDecay, (times - times.unsqueeze(1)).abs()).triu().mv(surprises);
}

int main(int count, char** arguments) {
  const int episodes = count > 1 ? std::atoi(arguments[1]) : 200;
  if (episodes < 1) return std::cerr << "Usage: cartpole [EPISODES]\n", 1;
  torch::manual_seed(0);
  nn::Sequential actor = network(2), critic = network(1);
  torch::optim::Adam optimizer(critic->parameters(), 0.02);
  optimizer.add_param_group({actor->parameters(), std::make_unique<torch::optim::AdamOptions>(0.005)});

  std::vector<int64_t> lengths;
  for (int episode = 0; episode < episodes; ++episode) {
    const auto [states, actions, failed] = play(actor);
    const Tensor values = critic->forward(states).squeeze(1), judged = values.slice(0, 0, -1);
    const Tensor advantages = advantages_of(values.detach(), failed);
    const Tensor log_chances = actor->forward(states.slice(0, 0, -1)).log_softmax(1).gather(1, actions.unsqueeze(1));
    optimizer.zero_grad();
    (torch::mse_loss(judged, judged.detach() + advantages) - (log_chances.squeeze(1) * advantages).mean()).backward();
    optimizer.step();
    lengths.push_back(actions.size(0));
  }
  const size_t recent = std::min(kRecent, lengths.size());
  std::cout << "The last " << recent << " episodes lasted "
            << std::accumulate(lengths.end() - recent, lengths.end(), 0) / recent << " steps on average, of at most "
            << kLongest << "\n";
}

// What is rushlight's own: its refusals, its threads, and the files that it shares with Python. The first argument
// names a case, and the others are its paths.
#include <torch/torch.h>

#include <atomic>

namespace nn = torch::nn;
using torch::Tensor;

namespace {

std::vector<std::string> paths;

template <class Action>
void expect_refusal(const char* words, const Action& action) {
  try {
    action();
  } catch (const c10::Error& error) {
    TORCH_CHECK(error.msg().find(words) != std::string::npos, "Expected '", words, "' in: ", error.msg());
    return;
  }
  AT_ERROR("Expected an error with '", words, "'.");
}

nn::Sequential network() {
  const nn::Linear first(3, 4);
  return nn::Sequential(first, nn::BatchNorm1d(4), nn::ReLU(), nn::Linear(4, 2));
}

void refusals() {
  expect_refusal("CPU only", [] { torch::ones(1, torch::kCUDA); });
  expect_refusal("CPU only", [] { network()->to(torch::Device("cuda:0")); });
  expect_refusal("shapes (2, 3) and (2, 3) cannot be multiplied",
                 [] { torch::ones({2, 3}).matmul(torch::ones({2, 3})); });
  expect_refusal("not defined", [] { torch::ones(1).grad().size(0); });
  expect_refusal("not defined", [] { torch::ones(1) + Tensor(); });
  expect_refusal("not in the C++ API", [] {
    torch::embedding(torch::ones({2, 2}, torch::requires_grad()), torch::zeros(1, torch::kLong), -1, false, true);
  });
  expect_refusal("cannot do this for float16", [] { torch::randn(3, torch::kHalf); });
  expect_refusal("kMean or kSum, not reflect", [] { nn::MSELoss(torch::kReflect)(torch::ones(1), torch::ones(1)); });
  expect_refusal("output_padding",
                 [] { nn::Conv1d(nn::Conv1dOptions(1, 1, 1).output_padding(1))(torch::ones({1, 1, 1})); });
  expect_refusal("no such file", [] { torch::jit::load("/nowhere/model.pt"); });
  expect_refusal("cannot open", [] { torch::save(torch::ones(1), "/nowhere/tensor.pt"); });
  expect_refusal("is empty", [] { torch::jit::Module().forward({}); });
  expect_refusal("Error opening", [] { torch::data::datasets::MNIST("/nowhere"); });

  std::stringstream stream;
  torch::save(nn::Linear(2, 3), stream);
  nn::Linear wider(2, 4);
  nn::Sequential other = network();
  expect_refusal("'weight' has shape [3, 2] in the file, but [4, 2] here", [&] { torch::load(wider, stream); });
  expect_refusal("nothing called '0'", [&] { torch::load(other, stream); });

  // What a hook throws comes out as it is.
  const Tensor x = torch::ones(1, torch::requires_grad());
  x.register_hook([](Tensor) { throw std::domain_error("own"); });
  try {
    x.sum().backward();
  } catch (const std::domain_error&) {
    return;
  }
  AT_ERROR("The hook's exception was lost.");
}

// Threads share a model and its gradients, and each has its own mode.
void threads() {
  constexpr int kThreads = 4, kSteps = 200;
  const Tensor weight = torch::ones({256, 256}, torch::requires_grad());
  std::atomic<int> wrong = 0;
  std::vector<std::thread> running;
  for (int k = 0; k < kThreads; ++k) {
    running.emplace_back([&, k] {
      const torch::AutoGradMode mode(k % 2);
      for (int step = 0; step < kSteps; ++step) {
        const Tensor copy = weight, total = (copy * 2).sum();
        wrong += total.item<float>() != 2 * 256 * 256 || total.requires_grad() != k % 2;
        if (k % 2) total.backward();
      }
    });
  }
  for (std::thread& each : running) each.join();
  TORCH_CHECK(!wrong && weight.grad().eq(kThreads * kSteps).all().item<bool>());

  // A hook may wait for another thread that uses tensors.
  weight.register_hook([](Tensor grad) { std::thread([&] { grad.sum(); }).join(); });
  weight.sum().backward();
}

// A graph that is dropped frees its tensors, though a custom function has saved its own result.
struct Exp : torch::autograd::Function<Exp> {
  static Tensor forward(torch::autograd::AutogradContext* context, const Tensor& input, const Tensor& watched) {
    const Tensor result = input.exp();
    return context->save_for_backward({result, watched}), result;
  }
  static torch::autograd::tensor_list backward(torch::autograd::AutogradContext*, torch::autograd::tensor_list grads) {
    return {grads[0], Tensor()};
  }
};

void lifetimes() {
  float number = 1;
  int freed = 0;
  const auto watched = [&] { return torch::from_blob(&number, {1}, [&](void*) { ++freed; }); };
  const Tensor x = torch::ones(1, torch::requires_grad());
  Exp::apply(x, watched());
  TORCH_CHECK(freed == 1);
  const Tensor kept = x * watched();
  TORCH_CHECK(freed == 1);
  kept.sum().backward();
  TORCH_CHECK(freed == 2);
}

// `(weights, optimizer, tensors)`: one step from a fixed start.
void write_files() {
  torch::manual_seed(0);
  nn::Sequential model = network();
  torch::optim::Adam optimizer(model->parameters(), 0.25);
  model->forward(torch::randn({5, 3})).square().sum().backward(), optimizer.step();
  const Tensor table = torch::arange(6, torch::kInt16).view({2, 3});
  torch::save(model, paths[0]), torch::save(optimizer, paths[1]),
      torch::save(std::vector{table.t(), table[1], torch::ones(2, torch::kBFloat16)}, paths[2]);
}

// `(weights, optimizer)`: prints the results after one more step. Without an optimizer, it takes none.
void read_files() {
  nn::Sequential model = network();
  torch::optim::Adam optimizer(model->parameters());
  torch::load(model, paths[0]);
  model->eval();
  const Tensor x = torch::arange(3.0).view({1, 3});
  if (paths.size() > 1) torch::load(optimizer, paths[1]), model->forward(x).sum().backward(), optimizer.step();
  for (const Tensor& each : model->forward(x)[0].unbind()) std::cout << each.item<double>() << " ";
}

// `(traced, copy)`: halves every parameter, and saves it again.
void change_model() {
  torch::jit::Module model = torch::jit::load(paths[0]);
  for (const auto& each : model.named_parameters()) std::cout << each.name << " ", each.value.detach().mul_(0.5);
  model.eval(), model.save(paths[1]);
}

}  // namespace

int main(int count, char** arguments) try {
  const std::map<std::string, void (*)()> cases = {{"refusals", refusals},   {"threads", threads},
                                                   {"lifetimes", lifetimes}, {"write", write_files},
                                                   {"read", read_files},     {"change_model", change_model}};
  paths.assign(arguments + 2, arguments + count);
  cases.at(arguments[1])();
} catch (const c10::Error& error) {
  std::cerr << error.what() << "\n";
  return 1;
}

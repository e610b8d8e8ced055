// For each path on its input: runs that model on the arguments in `<path>.in`, and writes what came of it to
// `<path>.out`.
//
// With seeds for the results, that is the results, their gradients, and the gradients of the sum of those gradients'
// squares. Without, it is what `forward` returned. An error gives its message.
#include <torch/script.h>

using torch::IValue, torch::Tensor;

static std::vector<char> contents_of(const std::string& path) {
  std::ifstream file(path, std::ios::binary);
  return {std::istreambuf_iterator<char>(file), {}};
}

static std::vector<Tensor> gradients(const std::vector<Tensor>& results, const std::vector<Tensor>& leaves,
                                     const std::vector<Tensor>& seeds, bool again) {
  std::vector<Tensor> grads = results.empty() ? std::vector<Tensor>(leaves.size())
                                              : torch::autograd::grad(results, leaves, seeds, true, again, true);
  for (size_t k = 0; k < grads.size(); ++k) grads[k] = grads[k].defined() ? grads[k] : torch::zeros_like(leaves[k]);
  return grads;
}

static IValue outcome(const std::string& path) {
  torch::jit::Module model = torch::jit::load(path);
  const c10::List<IValue> given = torch::pickle_load(contents_of(path + ".in")).toList();
  torch::manual_seed(0);
  const IValue returned = model.forward(given[0].toList());
  if (given[1].isNone()) return returned;

  std::vector<Tensor> leaves, tracked, squares;
  for (const IValue& input : given[0].toList()) {
    if (input.toTensor().requires_grad()) leaves.push_back(input.toTensor());
  }
  for (const Tensor& result : returned.toTensorVector()) {
    if (result.requires_grad()) tracked.push_back(result);
  }
  const std::vector<Tensor> seeds = given[1].toTensorVector();
  for (const Tensor& grad : gradients(tracked, leaves, seeds, true)) {
    if (grad.requires_grad()) squares.push_back(grad.square().sum());
  }
  return std::tuple(returned, gradients(tracked, leaves, seeds, false), gradients(squares, leaves, {}, false));
}

int main() {
  for (std::string path; std::getline(std::cin, path);) {
    std::vector<char> bytes;
    try {
      bytes = torch::pickle_save(outcome(path));
    } catch (const c10::Error& error) {
      bytes = torch::pickle_save(error.msg());
    }
    std::ofstream(path + ".out", std::ios::binary).write(bytes.data(), bytes.size());
  }
}

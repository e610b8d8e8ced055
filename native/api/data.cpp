#include "rushlight/data.h"

#include <fstream>

namespace torch::data {
namespace {

// An IDX file of bytes is two zeros, an 8, the number of dimensions, their sizes in 32 bits from the top, and the data.
Tensor read_idx(const std::string& path, int dims) {
  std::ifstream file(path, std::ios::binary | std::ios::ate);
  TORCH_CHECK(file, "Error opening ", path, ". Download MNIST's four files there, and unpack them.");
  const int64_t length = file.tellg();
  const auto next_word = [&] {
    int64_t word = 0;
    for (int k = 0; k < 4; ++k) word = word << 8 | uint8_t(file.get());
    return word;
  };
  file.seekg(0);
  TORCH_CHECK(next_word() == 0x800 + dims, path, " is no IDX file of bytes with ", dims,
              " dimensions. If it is compressed, unpack it.");
  std::vector<int64_t> sizes;
  double count = 1;
  for (int d = 0; d < dims; ++d) count *= sizes.emplace_back(next_word());
  TORCH_CHECK(file && count <= length - 4 * (1 + dims), path, " ends before the ", count,
              " bytes that it announces. Download it again.");
  const Tensor bytes = at::empty(sizes, kByte);
  TORCH_CHECK(file.read(static_cast<char*>(bytes.data_ptr()), bytes.numel()), "Error reading ", path, ".");
  return bytes;
}

}  // namespace

namespace datasets {

TensorDataset::TensorDataset(Tensor tensor) : tensor(std::move(tensor)) {}
TensorExample TensorDataset::get(size_t index) { return tensor[index]; }

MNIST::MNIST(const std::string& root, Mode mode) : mode_(mode) {
  const std::string start = root + (root.ends_with('/') ? "" : "/") + (is_train() ? "train" : "t10k");
  images_ = read_idx(start + "-images-idx3-ubyte", 3).unsqueeze(1).to(kFloat32).div_(255);
  targets_ = read_idx(start + "-labels-idx1-ubyte", 1).to(kInt64);
  TORCH_CHECK(images_.size(0) == targets_.size(0), "MNIST: ", root, " has ", images_.size(0), " images but ",
              targets_.size(0), " labels.");
}

Example<> MNIST::get(size_t index) { return {images_[index], targets_[index]}; }

}  // namespace datasets

namespace samplers {

void SequentialSampler::reset(std::optional<size_t> new_size) { size_ = new_size.value_or(size_), index_ = 0; }

std::optional<std::vector<size_t>> SequentialSampler::next(size_t batch_size) {
  if (index_ == size_) return {};
  std::vector<size_t> batch(std::min(batch_size, size_ - index_));
  for (size_t& each : batch) each = index_++;
  return batch;
}

// It draws an order here and again as each epoch starts, as LibTorch's does.
RandomSampler::RandomSampler(int64_t size) : SequentialSampler(size), order_(randperm(size)) {}
void RandomSampler::reset(std::optional<size_t> new_size) {
  SequentialSampler::reset(new_size), order_ = randperm(size_);
}

std::optional<std::vector<size_t>> RandomSampler::next(size_t batch_size) {
  std::optional<std::vector<size_t>> batch = SequentialSampler::next(batch_size);
  const int64_t* const order = order_.data_ptr<int64_t>();
  for (size_t k = 0; batch && k < batch->size(); ++k) (*batch)[k] = order[(*batch)[k]];
  return batch;
}

}  // namespace samplers
}  // namespace torch::data

// A list of instructions over numbered buffers. Running one needs nothing of the host, and any number of threads may.
#pragma once

#include <functional>

#include "graph/operation.h"

namespace rushlight::graph {

// The memory of one run. The first buffers are the slots of the trace. The two after them hold its scalars, as floats
// and as doubles.
class Frame {
 public:
  Frame() = default;
  Frame(const Frame&) = delete;
  ~Frame() { clear(); }

  void reset(size_t buffer_count) { buffers_.resize(buffer_count); }
  void clear() noexcept;

  char* address(Place place) const { return buffers_[place.slot].address + place.offset; }
  // With `input`, releasing the buffer frees that storage's memory, unless something else still holds the storage.
  void lend(int buffer, char* address, Storage* input = nullptr) { buffers_[buffer] = {address, false, input}; }
  void own(int buffer, char* memory) { buffers_[buffer] = {memory, true}; }
  void allocate(int buffer, int64_t bytes);
  void release(int buffer) noexcept;
  // The memory becomes the caller's.
  char* take(int buffer) { return std::exchange(buffers_[buffer], {}).address; }

  std::span<const Ref<Object>> scalars;
  // Tensors that stand in for operands, for kernels that take such.
  std::vector<Ref<Tensor>> puppets;

 private:
  struct Buffer {
    char* address = nullptr;
    bool is_owned = false;
    Storage* input = nullptr;
  };

  std::vector<Buffer> buffers_;
};

using Instruction = std::function<void(Frame&)>;

struct Program {
  std::vector<Instruction> instructions;
  int buffer_count = 0;
  size_t puppet_count = 0;
  std::vector<double> constants;  // They follow the scalars.
  // For each slot, whether it is a result that is still wanted when the program runs.
  std::vector<uint8_t> wanted;
  // The scalars that a pattern took to have certain values.
  std::vector<std::pair<int, double>> assumptions;
  // The host's account of an optimized program. Without one, the program makes the calls of its trace one by one.
  Ref<Object> description;
  int64_t runs = 0;
  int attempts = 0;  // To optimize it.

  bool is_optimized() const { return description; }
};

}  // namespace rushlight::graph

#include "graph/program.h"

#include "runtime/buffers.h"

namespace rushlight::graph {

void Frame::clear() noexcept {
  for (const Buffer& buffer : buffers_) {
    if (buffer.is_owned) release_buffer(buffer.address);
  }
  buffers_.clear();
}

void Frame::allocate(int buffer, int64_t bytes) {
  void* const memory = allocate_buffer(bytes);
  if (!memory) fail<OutOfMemory>("Unable to allocate ", bytes, " bytes");
  own(buffer, static_cast<char*>(memory));
}

void Frame::release(int buffer) noexcept {
  const Buffer old = std::exchange(buffers_[buffer], {});
  if (old.is_owned) release_buffer(old.address);
  if (old.input && old.input->references == 1 && !old.input->owner && !old.input->weak_references) {
    release_buffer(std::exchange(old.input->data, nullptr)), old.input->size = 0;
  }
}

}  // namespace rushlight::graph

#include "core/tensor.h"

namespace rushlight::core {

constinit thread_local ThreadState* this_thread_state = nullptr;
int64_t last_tick = 0;

// The host may put off destroying a tensor whose count has reached zero.
Ref<Tensor> WeakTensor::lock() const { return target && target->references > 0 ? target : nullptr; }

Ref<Tensor> alias_of(Tensor& tensor, Ref<Array> array, void* type) {
  Ref<Tensor> alias = new_tensor(std::move(array), tensor.inference, type);
  alias->version = &tensor.own_version(), alias->wrap = tensor.wrap;
  return alias;
}

}  // namespace rushlight::core

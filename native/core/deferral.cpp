#include "core/deferral.h"

namespace rushlight::core {

void settle_claimed(Storage& storage, const char* cause, const Primitive* culprit) {
  if (thread_state().runs_program) fail("A finalizer has used a tensor that a compiled function was still computing.");
  const Ref<Storage> held(&storage);
  struct Counted {
    Counted() { ++Deferral::settling_count; }
    ~Counted() { --Deferral::settling_count; }
  } counted;
  if (storage.holder) storage.holder->flush(cause, culprit);
  while (storage.claims) {
    // The other claims are those of other threads. Flushing changes the list.
    for (size_t k = 0; k < Deferral::claiming.size() && storage.claims; ++k) {
      Deferral::claiming[k]->flush(cause, culprit);
    }
    if (storage.claims) host::let_others_run();
  }
}

void settle_arguments(const Primitive& primitive, Args args, bool writes, const char* cause) {
  for (Object* arg : args) {
    const Tensor* tensor = as_tensor(arg);
    Storage* const storage = tensor ? tensor->array->storage.get() : nullptr;
    if (storage && (writes ? storage->claims > 0 : storage->awaited)) {
      settle_claimed(*storage, cause, &primitive);
    }
  }
}

}  // namespace rushlight::core

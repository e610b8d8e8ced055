#include "ops/growing_cache.h"

#include <unordered_set>

#include "core/deferral.h"
#include "core/layouts.h"
#include "ops/copies.h"
#include "ops/dense.h"

namespace rushlight::core {
namespace {

constexpr int64_t kLeastBytes = 1 << 16;

// Storages that attention has read as they lie. One that has died since can only make a log start in vain.
std::unordered_set<const Storage*>& attended = *new std::unordered_set<const Storage*>;
// A cache that is also read in other ways would be copied twice at each step. So some then go without a log.
int64_t chances_to_skip = 0;

struct Log {
  Ref<Array> steps;
  int64_t used = 0;

  Ref<Array> part(int64_t first, int64_t count) const {
    Dims shape(steps->shape());
    shape[2] = count;
    return view_of(*steps, first * steps->strides()[2], shape, steps->strides().data());
  }
};

// The claim on the storage of the first `length` steps of a log. It lasts until that storage is filled, or dies.
class LoggedCache final : public Deferral {
 public:
  const std::shared_ptr<Log> log;
  const int64_t length;

  static Ref<Array> promise(std::shared_ptr<Log> log, int64_t length) {
    const Ref<Array> logged = log->part(0, length);
    const Ref<Array> array = array_over(host::create<Storage>(), *logged->kind, 0, logged->shape(), nullptr);
    array->storage->size = array->reach;
    new LoggedCache(std::move(log), length, *array->storage);
    return array;
  }

  // Null unless `array` is all of such a storage, in its first shape.
  static LoggedCache* of(const Array& array) {
    auto* const cache = dynamic_cast<LoggedCache*>(array.storage->holder);
    if (!cache || !array.contiguous || array.offset || array.ndim != 4 || array.kind != cache->log->steps->kind)
      return nullptr;
    const Shape own = array.shape(), whole = cache->log->steps->shape();
    return same_shape(own, sizes({whole[0], whole[1], cache->length, whole[3]})) ? cache : nullptr;
  }

  void flush(const char*, const Primitive*) override {
    // A long copy lets other threads in. One of them may get there first, and end this claim.
    const Ref<Storage> storage(&storage_);
    const Ref<Array> copy = contiguous_copy(*Log(*log).part(0, length));
    if (!storage->unfilled) return;
    storage->data = std::exchange(copy->storage->data, nullptr);
    chances_to_skip = std::min<int64_t>(chances_to_skip + 32, 4096);
    forget(0);
  }

  void forget(int) noexcept override {
    storage_.holder = nullptr, storage_.awaited = storage_.unfilled = false, --storage_.claims;
    std::erase(claiming, this), --claiming_count;
    delete this;
  }

  // No thread defers its calls to this.
  bool run(const KernelCall&, Results&) override { return false; }
  void run(Pass&, std::span<Tensor* const>) override {}

 private:
  LoggedCache(std::shared_ptr<Log> log, int64_t length, Storage& storage)
      : log(std::move(log)), length(length), storage_(storage) {
    claiming.push_back(this), ++claiming_count;
    storage.holder = this, storage.claims = 1, storage.awaited = storage.unfilled = true;
  }

  Storage& storage_;
};

// Whether no gradient, transform or subclass has a say in calls on it.
bool is_bare(const Tensor& tensor) {
  const ThreadState& state = thread_state();
  const Array& array = *tensor.array;
  return array.ndim == 4 && !state.grad_enabled && !state.level && !state.tracing && tensor.type == host::tensor_type &&
         !tensor.wrap && array.kind->is_cpu && !has_layout(*array.kind) && !array.is_lazy();
}

}  // namespace

Ref<Tensor> grow_cache(Tensor& cache, Tensor& step) {
  const Ref<Array> old = cache.array, added = step.array;
  if (old->reach < kLeastBytes || !is_bare(cache) || !is_bare(step) || Deferral::settling_count) return nullptr;
  const int64_t length = old->shape()[2], count = added->shape()[2];
  if (count > length / 8) return nullptr;
  std::shared_ptr<Log> log;
  if (const LoggedCache* logged = LoggedCache::of(*old)) {
    log = logged->log;
  } else if (!old->contiguous || !attended.erase(old->storage) || (chances_to_skip && chances_to_skip--)) {
    return nullptr;
  }
  const Ref<Array> kept = log ? log->part(0, length) : old;
  const auto copy = [](const Array& to, const Array& from) {
    if (from.storage->awaited) settle_claimed(*from.storage, kCannotWait, &primitive_named<"cat">());
    elements_of<char>(&from);
    convert(to, from);
  };
  // A cache from which another has grown already, as in a search, needs a log of its own.
  if (!log || log->used != length || length + count > log->steps->shape()[2]) {
    Dims shape(old->shape());
    shape[2] += length / 4;
    log = std::make_shared<Log>(Log{new_array(*old->kind, shape)});
    copy(*log->part(0, length), *kept);
  }
  log->used = length + count;
  copy(*log->part(length, count), *added);
  return new_tensor(LoggedCache::promise(std::move(log), length + count), thread_state().inference);
}

Ref<Tensor> read_cache(Tensor& keys) {
  const Ref<Array> array = keys.array;
  if (array->reach < kLeastBytes || !is_bare(keys)) return &keys;
  if (const LoggedCache* logged = LoggedCache::of(*array)) {
    const Log log = *logged->log;
    return new_tensor(log.part(0, array->shape()[2]), keys.inference);
  }
  if (attended.size() >= 1024) attended.clear();
  attended.insert(array->storage);
  return &keys;
}

}  // namespace rushlight::core

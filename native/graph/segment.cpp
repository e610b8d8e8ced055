#include "graph/segment.h"

#include "ops/dense.h"
#include "runtime/buffers.h"

namespace rushlight::graph {
namespace {

constexpr int64_t kMostCopiedBytes = 1 << 16;

Ref<Tensor> new_puppet(Kind& any_kind) {
  Ref<Storage> storage = host::create<Storage>();
  storage->owner = host::none;
  return new_tensor(array_over(std::move(storage), any_kind, 0, {}, nullptr), false);
}

}  // namespace

Segment::~Segment() { release(0); }

bool Segment::bind_input(const Array& array, bool written, Place& place) {
  Storage& storage = *array.storage;
  if (!array.kind->is_cpu || storage.holder || storage.awaited || storage.unfilled) return false;
  if (written && storage.claims) return false;
  // Others could read or write such memory without our noticing.
  if (storage.exposed || (storage.owner && !host::is_private(storage))) return !written && bind_copy(array, place);
  // Offsets count from the first use, so that slices of a data set share one program.
  place = {slot_count(), 0};
  return add(&storage, array.offset), true;
}

bool Segment::bind_copy(const Array& array, Place& place) {
  for (size_t k = first_reusable_; k < copies_.size(); ++k) {
    const Copy& copy = copies_[k];
    if (copy.original != array.storage || copy.begin > array.offset || copy.end < array.reach) continue;
    return place = {copy.slot, array.offset - copy.begin}, true;
  }
  const int64_t bytes = array.reach - array.offset, length = bytes / array.kind->item_size;
  if (bytes > kMostCopiedBytes) return false;
  const Ref<Array> copy = new_array(*array.kind, {&length, 1});
  std::memcpy(copy->data(), array.data(), bytes);
  place = {slot_count(), 0};
  if (first_reusable_ != SIZE_MAX) {
    // The claim tells whether a rule looks at the values.
    copies_.push_back({array.storage, array.offset, array.reach, slot_count()});
    ++array.storage->claims;
  }
  return add(copy->storage, 0), true;
}

void Segment::reuse_copies(bool reuses) { first_reusable_ = reuses ? copies_.size() : SIZE_MAX; }

void Segment::add(Ref<Storage> input, int64_t base) {
  enlist();
  slots_.push_back({input, base, true});
  input->holder = &holder_, input->slot = slot_count() - 1, ++input->claims;
  input.release();
}

Ref<Storage> Segment::promise(int slot, int64_t size) {
  enlist();
  Ref<Storage> storage = host::create<Storage>();
  storage->size = size, storage->holder = &holder_, storage->slot = slot, storage->claims = 1;
  storage->awaited = storage->unfilled = true;
  slots_[slot].storage = storage;
  return storage;
}

void Segment::enlist() {
  if (enlisted_) return;
  Deferral::claiming.push_back(&holder_);
  ++Deferral::claiming_count, enlisted_ = true;
}

void Segment::release(int slot_count) noexcept {
  // Letting go may run the host's code, which must find everything in order.
  Small<Ref<Storage>, 64> dropped;
  for (const Slot& slot : std::span(slots_).subspan(slot_count)) {
    Storage* const storage = slot.storage;
    if (!storage) continue;
    if (storage->holder == &holder_) storage->holder = nullptr;
    // Only the one that will write to a storage has a claim on it.
    --storage->claims, storage->awaited = false;
    if (std::exchange(storage->unfilled, false) && !storage->data) storage->size = 0;
    if (slot.is_input || running_) dropped.push_back(Ref<Storage>::adopt(storage));
  }
  slots_.resize(slot_count);
  for (; !copies_.empty() && copies_.back().slot >= slot_count; copies_.pop_back()) {
    --copies_.back().original->claims, dropped.push_back(std::move(copies_.back().original));
  }
  if (slot_count > 0) return;
  scalars.clear(), running_ = false;
  if (std::exchange(enlisted_, false)) std::erase(Deferral::claiming, &holder_), --Deferral::claiming_count;
}

void Segment::find_wanted(std::vector<uint8_t>& wanted) const {
  wanted.resize(slots_.size());
  std::ranges::transform(slots_, wanted.begin(), [](const Slot& slot) { return slot.storage && !slot.is_input; });
}

void Segment::run(const Program& program) {
  running_ = true;
  frame_.reset(program.buffer_count);
  for (int k = 0; k < slot_count(); ++k) {
    const auto [storage, base, is_input] = slots_[k];
    if (!storage) continue;
    // Other threads may now claim the inputs too, to read them.
    storage->holder = nullptr;
    is_input ? frame_.lend(k, storage->data + base, storage) : void(++storage->references);
  }
  try {
    execute(program);
  } catch (const std::bad_alloc& error) {
    frame_.clear(), release(0);
    fail("compile: not enough memory: ", error.what(), ". Use smaller tensors or batches.");
  } catch (...) {
    frame_.clear(), release(0);
    throw;
  }
  for (int k = 0; k < slot_count(); ++k) {
    if (slots_[k].storage && !slots_[k].is_input) slots_[k].storage->data = frame_.take(k);
  }
  frame_.clear(), release(0);
}

void Segment::execute(const Program& program) {
  ThreadState& state = thread_state();
  // Python has gone past these calls, so Ctrl-C has to wait for them.
  const Switched whole(state.runs_program, true);
  const Switched eager(state.deferral, nullptr);
  while (frame_.puppets.size() < program.puppet_count) frame_.puppets.push_back(new_puppet(kind_on_cpu(DType::kBool)));
  const size_t count = scalars.size() + program.constants.size();
  const Scratch<float> floats(count);
  const Scratch<double> doubles(count);
  for (size_t k = 0; k < count; ++k) {
    floats[k] = doubles[k] =
        k < scalars.size() ? host::read_number(scalars[k]).real : program.constants[k - scalars.size()];
  }
  frame_.scalars = scalars;
  frame_.lend(slot_count(), reinterpret_cast<char*>(floats.data()));
  frame_.lend(slot_count() + 1, reinterpret_cast<char*>(doubles.data()));
  for (const Instruction& instruction : program.instructions) instruction(frame_);
}

}  // namespace rushlight::graph

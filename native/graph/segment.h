// The storages and numbers of the calls that one thread has deferred, and running a program on them.
#pragma once

#include "graph/traces.h"

namespace rushlight::graph {

class Segment {
 public:
  explicit Segment(Deferral& holder) : holder_(holder) {}
  Segment(const Segment&) = delete;
  ~Segment();

  std::vector<Ref<Object>> scalars;

  int slot_count() const { return slots_.size(); }
  bool is_running() const { return running_; }
  char* address(Place place) const { return slots_[place.slot].storage->data + slots_[place.slot].base + place.offset; }
  bool is_awaited(Place place) const { return !slots_[place.slot].is_input || slots_[place.slot].storage->awaited; }

  // Finds where an operand lies, and claims its storage if that is new. False if a call on it must not wait.
  bool bind(const Array& array, bool written, Place& place) {
    const Storage& storage = *array.storage;
    if (array.size == 0 || array.is_lazy() || array.reach > storage.size || !array.is_aligned()) return false;
    if (storage.holder != &holder_) return bind_input(array, written, place);
    place = {storage.slot, array.offset - slots_[storage.slot].base};
    return !written || storage.claims == 1;
  }
  // Takes back the claims that were made since there were so many slots.
  void unbind(int slot_count) {
    if (slot_count < this->slot_count()) release(slot_count);
  }
  // Until this is switched off, no user's code runs, and so one copy of exposed memory serves every call that reads it.
  void reuse_copies(bool reuses);

  void add_slots(int count) { slots_.resize(slots_.size() + count); }
  // The storage, not yet filled, of the result in a slot. The segment does not keep it alive.
  Ref<Storage> promise(int slot, int64_t size);
  void forget(int slot) noexcept { slots_[slot].storage = nullptr; }

  void find_wanted(std::vector<uint8_t>& wanted) const;
  // Fills the results and gives up every claim. If it throws, the results are left without memory.
  void run(const Program& program);

 private:
  struct Slot {
    Storage* storage = nullptr;  // An input is held, and a result is null once it has been forgotten.
    int64_t base = 0;
    bool is_input = false;
  };
  // The bytes from `begin` to `end` of an exposed storage, as they were.
  struct Copy {
    Ref<Storage> original;
    int64_t begin, end;
    int slot;
  };

  bool bind_input(const Array& array, bool written, Place& place);
  bool bind_copy(const Array& array, Place& place);
  void add(Ref<Storage> input, int64_t base);
  void enlist();
  void release(int slot_count) noexcept;
  void execute(const Program& program);

  Deferral& holder_;
  std::vector<Slot> slots_;
  std::vector<Copy> copies_;
  size_t first_reusable_ = SIZE_MAX;
  bool enlisted_ = false, running_ = false;
  Frame frame_;
};

}  // namespace rushlight::graph

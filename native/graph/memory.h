// The memory of a replayed program. Every array that it touches is a `Place`: a layout at an offset in a numbered
// storage. Views cost nothing, since they are only other places, and a storage may have other memory in every run.
#pragma once

#include <vector>

#include "python/broadcast.h"

namespace rushlight::replay {

// The bytes from the start of an array to the end of its last element.
int64_t extent_of(nb::handle model);

struct Place {
  int storage;
  int64_t offset;           // In bytes.
  nb::object model;         // An array with the dtype, shape and strides. Its elements are never read.
  mutable nb::object view;  // Kept for a storage that is always the same.

  PyArrayObject* layout() const { return as_numpy(model); }
  Operand operand() const { return operand_of(layout()); }
  int64_t size() const { return PyArray_SIZE(layout()); }
};

class Memory {
 public:
  // A storage that has the layout of `model`. If `fixed`, that array is its memory for good.
  int add(nb::handle model, bool fixed);

  // From `(storage, offset, model)`. It is refused unless it lies within the storage.
  Place place(nb::handle description, bool written) const;

  char* data(const Place& place) const {
    char* start = storages_[place.storage].data;
    if (!start) fail("replay: storage ", place.storage, " is used while it has no memory");
    return start + place.offset;
  }

  nb::object array(const Place& place) const;
  void allocate(int storage);
  void adopt(int storage, nb::handle array);
  // For what a NumPy `forward` returns, which may be a scalar, or share memory with anything.
  void adopt_or_copy(int storage, nb::object made);
  void release(int storage);
  void release_all();

 private:
  struct Storage {
    nb::object model, owner;
    char* data;
    int64_t bytes;
    bool fixed;
    mutable bool written;
  };
  std::vector<Storage> storages_;
};

}  // namespace rushlight::replay

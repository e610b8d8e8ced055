// Memory, and the ways of looking at it. None of this knows of gradients.
#pragma once

#include "core/host.h"
#include "runtime/errors.h"

namespace rushlight::core {

// In the order of `_base/dtypes.py`.
// clang-format off
enum class DType : uint8_t {
  kBool, kUInt8, kUInt16, kUInt32, kUInt64, kInt8, kInt16, kInt32, kInt64,
  kFloat8E4M3, kFloat8E4M3Uz, kFloat8E5M2, kFloat8E5M2Uz, kFloat8E8M0, kFloat16, kBFloat16, kFloat32, kFloat64,
  kComplex32, kComplex64, kComplex128,
};
// clang-format on

// A dtype on a device. There is one for each pair, and it lives for good.
struct Kind : Object {
  DType dtype;
  uint16_t number;  // Unique among kinds.
  int64_t item_size;
  bool is_cpu, is_meta;
  bool differentiable, is_complex;
  bool is_narrow;  // Only stored as such, and computed in a wider type.
  // The host's descriptions.
  Ref<Object> host_dtype, device, array_dtype, siblings;
};

// A block of bytes. Resizing or sharing it swaps `data`, and so moves every tensor over it at once.
struct Storage : Object {
  char* data = nullptr;  // Null on the meta device.
  int64_t size = 0;
  int64_t written_at = 0;  // By any tensor over it, on the clock of `tensor.h`.
  bool writable = true;
  // Its address has been given out, so it may be read or written at any time.
  bool exposed = false;
  // For `deferral.h`: whether a deferred call will write to it, and whether it has no memory until then.
  bool awaited = false, unfilled = false;
  int claims = 0;
  // The claimant that is still collecting calls, and its number for this storage.
  int slot = 0;
  Deferral* holder = nullptr;
  // What keeps the memory. Without one, it is from the buffer cache and is ours to release.
  Ref<Object> owner;
  // The first of the arrays over this storage that have a mirror.
  Array* mirrored = nullptr;
  void* weak_references = nullptr;

  ~Storage();
};

// Elements in a storage. An array never changes: a tensor that changes its layout takes another, and whoever holds the
// old one, as a running kernel or a node does, keeps what it had.
struct Array : Object {
  Ref<Storage> storage;
  Kind* kind;
  int64_t offset, reach;  // In bytes from the start of the storage: the first element, and the end of the last.
  int64_t size;
  int ndim;
  bool contiguous;
  bool row_major;                            // Contiguous, with the usual strides for dimensions of length 1 too.
  bool conjugated = false, negated = false;  // What the stored elements still have to undergo.
  Small<int64_t, 10> layout;
  // Made on demand by the host: its own view of these elements, and the shape as its tuple and as users see it.
  Ref<Object> mirror, shape_tuple, shown_shape;
  Array *previous_mirrored = nullptr, *next_mirrored = nullptr;
  void* weak_references = nullptr;

  ~Array();

  Shape shape() const { return {layout.data(), size_t(ndim)}; }
  Shape strides() const { return {layout.data() + ndim, size_t(ndim)}; }  // In bytes.
  char* data() const { return storage->data + (size ? offset : 0); }
  bool is_lazy() const { return conjugated || negated; }
  // A storage may be freed or shrunk under its tensors.
  bool fits() const { return reach <= storage->size && !storage->unfilled; }
  // Whether a native kernel may read it.
  bool is_plain() const { return kind->is_cpu && !is_lazy() && fits(); }
  bool is_aligned() const {
    return !((reinterpret_cast<uintptr_t>(storage->data) + (size ? offset : 0)) & (kind->item_size - 1) & 7);
  }
  bool is_dense() const;
  bool may_overlap_itself() const;

  void set_mirror(Ref<Object> view);
  Ref<Object> take_mirror();
};

// These are row-major if `strides`, in bytes, is null.

// Uninitialised memory on the CPU, or none on the meta device.
Ref<Array> new_array(Kind& kind, Shape shape, const int64_t* strides = nullptr);
Ref<Array> array_over(Ref<Storage> storage, Kind& kind, int64_t offset, Shape shape, const int64_t* strides);
// With the layout of `model`, from the start of `storage`.
Ref<Array> array_like(const Array& model, Ref<Storage> storage);
// With the kind and the flags of `whole`, from `shift` bytes after its first element.
Ref<Array> view_of(const Array& whole, int64_t shift, Shape shape, const int64_t* strides);

// The strides in elements, as PyTorch shows them: none is zero along a dimension that is never stepped along.
void shown_strides(const Array& array, Dims& strides);
Object* shape_tuple(Array& array);

inline bool same_shape(Shape a, Shape b) {
  if (a.size() != b.size()) return false;
  for (size_t d = 0; d < a.size(); ++d) {
    if (a[d] != b[d]) return false;
  }
  return true;
}

bool broadcasts_to(Shape shape, Shape target);
void broadcast_shapes(const char* op, std::span<const Shape> shapes, Dims& result);

}  // namespace rushlight::core

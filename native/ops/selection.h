// The items of a table that an int64 index names along one dimension. The index has either the shape of the moved
// items, or one dimension, in which case it names whole slices.
#pragma once

#include <optional>

#include "kernels/indexing/scatter.h"
#include "ops/broadcast.h"

namespace rushlight {

class Selection {
 public:
  Operand table, index;
  bool suits;  // Whether the shapes do. Nothing else may be used otherwise.

  Selection(const Operand& table, int dim, const Operand& index);

  Shape dims() const { return {shape_, size_t(table.ndim)}; }  // Of the moved items.

  // These return false if an index is out of bounds. With `checks_first`, nothing has then been written.
  bool gather(const Operand& moved) const;
  bool scatter(const Operand& moved, Summand type = {}, std::optional<Combine> how = {},
               bool checks_first = true) const;

 private:
  int64_t count() const;
  bool fits() const;
  Indexed plan_for(const Operand& moved) const;

  int dim_;
  int64_t shape_[kMaxDims];
};

}  // namespace rushlight

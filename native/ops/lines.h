// Reductions of a few elements along adjacent dimensions. Their arguments are `(input, dims, keepdim)`.
#pragma once

#include "core/primitive.h"
#include "kernels/reductions/lines.h"
#include "ops/dtypes.h"

namespace rushlight::core {

// The input of a reduction, in row-major order. It is null unless the dimensions are adjacent, and it has few
// elements or, with `takes_many`, is contiguous.
struct Reduced {
  Ref<Array> input;
  Lines lines{1, 1, 1};
  Dims shape;  // The result's.

  explicit Reduced(Args args, bool takes_many = false);

  bool has_floats() const {
    return input && (input->kind->dtype == DType::kFloat32 || input->kind->dtype == DType::kFloat64);
  }
  Element element() const { return input->kind->dtype == DType::kFloat32 ? Element::kFloat : Element::kDouble; }

  // Calls `visit(line, at)` for each line, where `at(k)` is its element k.
  template <class T, class Visit>
  void for_each_line(const Visit& visit) const {
    const char* const data = input->data();
    for (int64_t outer = 0, line = 0; outer < lines.outer; ++outer) {
      for (int64_t inner = 0; inner < lines.inner; ++inner) {
        const char* const first = data + (outer * lines.length * lines.inner + inner) * sizeof(T);
        visit(line++, [&](int64_t k) { return load<T>(first + k * lines.inner * sizeof(T)); });
      }
    }
  }
};

bool sum_integers(Args args, Results& results);

enum Wanted { kValues = 1, kIndices = 2, kValuesAndIndices = 3 };
bool find_extremes(Args args, Results& results, bool largest, Wanted wanted);

}  // namespace rushlight::core

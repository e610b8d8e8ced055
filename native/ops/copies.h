// Copies, casts and fills on the CPU.
#pragma once

#include <optional>

#include "kernels/elementwise/casts.h"
#include "ops/broadcast.h"

namespace rushlight::core {

// Copies items of one size, broadcasting `source`. The two may overlap.
void copy_items(const Operand& target, const Operand& source);

std::optional<Castable> castable(const Kind& kind);
bool can_convert(const Kind& to, const Kind& from);
// Copies, broadcasts and casts between plain arrays that `can_convert`.
void convert(const Array& target, const Array& source);

// A row-major and aligned copy of a plain array.
Ref<Array> contiguous_copy(const Array& array);

// Writes a bool, an int or a float as an element of `kind`, if that is simple. An int may wrap only if `wraps`.
bool store_number(const Kind& kind, Object* number, bool wraps, void* element);

}  // namespace rushlight::core

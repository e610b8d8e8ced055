// The instructions that call kernels. Each is checked and set up once, and then only looks up its addresses.
#pragma once

#include <functional>

#include "graph/memory.h"

namespace rushlight::replay {

using Instruction = std::function<void()>;

// In all of these a place is `(storage, offset, model)`, and what is written overlaps nothing that is read.

// `operands` are places and numbers, which broadcast to `out`.
Instruction elementwise(Memory& memory, const char* name, nb::handle out, nb::list operands);

// Elementwise ops on `size` contiguous elements, run block by block so that what passes between them stays in cache.
// A link is `(name, out, operands)`. An int stands for one of `kChainRegisters` buffers that hold just one block.
constexpr int kChainRegisters = 8;
Instruction chain(Memory& memory, int64_t size, int64_t item_size, nb::list links);

Instruction copy(Memory& memory, nb::handle out, nb::handle source);

// `out` is row-major, with size 1 in the dimensions that are summed.
Instruction sum(Memory& memory, nb::handle out, nb::handle source);

// `out = a @ b`, plus `bias` in each row or else what `out` held; then the elementwise op `activation`, if named.
Instruction product(Memory& memory, nb::handle out, nb::handle a, nb::handle b, nb::handle bias, bool accumulate,
                    nb::handle activation);

}  // namespace rushlight::replay

// Elementwise ops from floats to bools, as loops in the manner of NumPy's. They are those that it lacks, or runs
// without vectors.
#pragma once

#include "kernels/elementwise/casts.h"

namespace rushlight {

// The inputs come first and the output last, at any steps in bytes. `options` points at doubles: the op's other
// arguments.
using PredicateLoop = void (*)(char** data, const intptr_t* count, const intptr_t* steps, void* options);

// Null if there is none.
RUSHLIGHT_KERNEL(find_predicate, PredicateLoop(const char* name, Castable type));

}  // namespace rushlight

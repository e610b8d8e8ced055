// The commonest calls of the commonest functions, taken straight to their primitives. A model that gives one token at a
// time makes a thousand of them for each. Every other call, and so every error, is left to the definition in Python.
#pragma once

#include "python/core.h"

namespace rushlight::core {

// Its arguments suit the function's schema, and keywords have become places, with null in the gaps. Null declines.
using Shortcut = Ref<Object> (*)(Args args);

Shortcut find_shortcut(std::string_view qualified_name);

// Of subscripts.cpp.
Ref<Object> split_index(Ref<Array> input, Object* index, bool is_converted);

}  // namespace rushlight::core
